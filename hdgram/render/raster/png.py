"""A scene as a PNG."""

from hdgram.render.raster.canvas import Canvas
from hdgram.render.stills import require_pixels
from hdgram.scene.model import Scene
from hdgram.scene.pictures import png_of


def as_png(scene: Scene, scale: float) -> bytes:
    require_pixels(scene, scale)
    return png_of(Canvas(scene, scale, playing=False).picture.convert("RGB"))
