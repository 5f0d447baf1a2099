"""A scene as a PNG. Where marks are many, Agg paints them beneath what Vega draws."""

import io
from concurrent.futures import ThreadPoolExecutor

from hdgram.render.stills import convert, require_pixels
from hdgram.render.vega import to_vega_lite
from hdgram.scene.model import Layer, Plot, Scene

#: Vega draws this many points in the time that it takes to bring in Agg.
_FEW_POINTS = 4_000
# What other marks cost Vega, in points.
_CLIPPED, _STROKE, _RASTER = 20, 5, _FEW_POINTS


def as_png(scene: Scene, scale: float) -> bytes:
    require_pixels(scene, scale)
    plots = scene.figure.plots()
    if sum(_cost(layer, plot) for plot in plots for layer in _paintable(plot)) < _FEW_POINTS:
        return convert(to_vega_lite(scene), "png", scale=scale)
    return painted_png(scene, scale)


def painted_png(scene: Scene, scale: float) -> bytes:
    from PIL import Image

    from hdgram.render.paint.easel import Easel

    easel, file = Easel(scene, scale, _paintable), io.BytesIO()
    with ThreadPoolExecutor(1) as pool:
        rest = pool.submit(easel.drawn_by_vega)
        easel.paint_ground()
        easel.paint_marks(None)
    picture = Image.alpha_composite(Image.fromarray(easel.pixels), rest.result())
    picture.convert("RGB").save(file, "png", compress_level=3)
    return file.getvalue()


def _paintable(plot: Plot) -> tuple[Layer, ...]:
    """Words stay with Vega, which has the fonts."""
    return tuple(layer for layer in plot.layers if layer.shape != "text")


def _cost(layer: Layer, plot: Plot) -> int:
    if layer.shape == "image" and layer.rows.to is not None:
        return _RASTER
    each = _CLIPPED if plot.is_clipped else _STROKE if layer.shape in ("path", "segment") else 1
    return len(layer.rows) * each
