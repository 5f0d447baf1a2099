"""A scene as a PNG. Agg paints all but the lightest charts' marks, beneath what Vega draws."""

import io
from concurrent.futures import ThreadPoolExecutor

from hdgram.render.stills import convert, require_pixels
from hdgram.render.vega import to_vega_lite
from hdgram.scene.model import Layer, Plot, Scene

#: Up to here, Vega draws plain points in less time than it takes to bring in Agg.
_FEW_POINTS = 3_000


def as_png(scene: Scene, scale: float) -> bytes:
    require_pixels(scene, scale)
    plots = list(scene.figure.plots())
    layers = [layer for plot in plots for layer in _paintable(plot)]
    # vl-convert is slow at clipping and at lines, and brightens translucent images.
    is_plain = all(layer.shape in ("point", "rect") for layer in layers)
    is_plain &= not any(plot.is_clipped for plot in plots)
    if is_plain and sum(len(layer.rows) for layer in layers) <= _FEW_POINTS:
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
