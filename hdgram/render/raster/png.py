"""A scene as a PNG or a TIFF."""

import io
from typing import Any

from hdgram.render.raster.canvas import Canvas, scene_graph
from hdgram.scene.model import Scene


def as_png(scene: Scene, scale: float) -> bytes:
    return _as_file(scene, scale, "png", compress_level=3)


def as_tiff(scene: Scene, scale: float) -> bytes:
    return _as_file(scene, scale, "tiff", compression="tiff_lzw")


def painted_width(scene: Scene) -> float:
    return scene_graph(scene, set())["width"]


def _as_file(scene: Scene, scale: float, form: str, **options: Any) -> bytes:
    picture = Canvas(scene, scale, playing=False).picture.convert("RGB")
    if scene.dpi or form == "tiff":
        options["dpi"] = (scene.dpi or 72 * scale,) * 2
    picture.save(file := io.BytesIO(), form, **options)
    return file.getvalue()
