"""A scene as a PNG."""

import numpy as np

from hdgram.render.raster.canvas import Canvas
from hdgram.render.stills import require_pixels
from hdgram.scene.model import Scene
from hdgram.scene.pictures import png_of


def as_png(scene: Scene, scale: float) -> bytes:
    require_pixels(scene, scale)
    picture = Canvas(scene, scale, playing=False).picture
    rows = np.frombuffer(picture.tobytes("raw", "RGB"), np.uint8).reshape(picture.height, -1)
    return png_of(rows, 3)
