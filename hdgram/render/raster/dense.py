"""For SVG and PDF: points that are too many to be a shape each, as one image."""

import numpy as np
from PIL import Image

from hdgram.limits import require_memory
from hdgram.render.raster.moment import LayerInTime
from hdgram.render.raster.painter import Painter
from hdgram.render.raster.viewport import Viewport
from hdgram.scene.model import Layer, Plot, Scene
from hdgram.scene.pictures import picture_layer

#: With more in one plot, a drawing program is slow to open the file.
MAX_SHAPES = 5_000


def with_dense_points_painted(plot: Plot, scene: Scene, dpi: float) -> Plot:
    layers = []
    for layer in plot.layers:
        is_dense = layer.shape == "point" and layer.opacity > 0 and len(layer.rows) > MAX_SHAPES
        if is_dense and not plot.keeps_points:
            layers += [_painted(layer, plot, scene, dpi / 72), layer.emptied()]
        else:
            layers.append(layer)
    return plot.replaced(layers=tuple(layers))


def _painted(layer: Layer, plot: Plot, scene: Scene, scale: float) -> Layer:
    size = round(plot.width * scale), round(plot.height * scale)
    require_memory(16 * size[0] * size[1], "An image of the points", "Lower save(dpi=…)")
    # On clear black, ink piles up as premultiplied colour, with its cover in the fourth band.
    picture = Image.new("RGBX", size, (0, 0, 0, 0))
    painter = Painter(picture, None, Viewport(plot, scene, np.zeros(2), scale))
    painter.paint(LayerInTime(layer, plot).at(None))
    picture = Image.frombytes("RGBa", size, picture.tobytes()).convert("RGBA")
    corners = plot.coordinates.from_pixels(np.array([[0, 0], [1, 1]]), 1, 1)
    return picture_layer(picture, corners).replaced(flat=True)
