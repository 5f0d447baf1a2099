"""For SVG and PDF: points that are too many to be a shape each, as one image."""

import numpy as np
import polars as pl
from PIL import Image

from hdgram.limits import require_memory
from hdgram.render.raster.moment import LayerInTime
from hdgram.render.raster.painter import Painter
from hdgram.scene.model import Figure, Layer, Plot, Rows, Scene
from hdgram.scene.pictures import url_of

#: With more in one plot, a drawing program is slow to open the file.
MOST_SHAPES = 5_000


def with_dense_points_painted(figure: Figure, scene: Scene, dpi: float) -> Figure:
    if not isinstance(figure, Plot):
        cells = tuple(with_dense_points_painted(cell, scene, dpi) for cell in figure.cells)
        return figure.replaced(cells=cells)
    layers = []
    for layer in figure.layers:
        is_dense = layer.shape == "point" and layer.opacity > 0 and len(layer.rows) > MOST_SHAPES
        if is_dense and not figure.keeps_points:
            # With no rows, it still has its legends.
            bare = layer.replaced(rows=layer.rows.take(np.zeros(0, int)))
            layers += [_painted(layer, figure, scene, dpi / 72), bare]
        else:
            layers.append(layer)
    return figure.replaced(layers=tuple(layers))


def _painted(layer: Layer, plot: Plot, scene: Scene, scale: float) -> Layer:
    size = round(plot.width * scale), round(plot.height * scale)
    require_memory(16 * size[0] * size[1], "An image of the points", "Lower save(dpi=…)")
    # On clear black, ink piles up as premultiplied colour, with its cover in the fourth band.
    picture = Image.new("RGBX", size, (0, 0, 0, 0))
    painter = Painter(picture, None, plot, scene, np.zeros(2), scale)
    painter.paint(LayerInTime(layer, plot).at(None))
    url = url_of(Image.frombytes("RGBa", size, picture.tobytes()).convert("RGBA"))
    corners = plot.coordinates.from_pixels(np.array([[0, 0], [1, 1]]), 1, 1)
    return Layer("image", Rows(corners[:1], corners[1:], text=pl.Series([url])), flat=True)
