"""The picture: what stands still is painted once, and each frame's moving marks go on top."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.render.raster.guides import Guides
from hdgram.render.raster.moment import LayerInTime
from hdgram.render.raster.painter import Painter
from hdgram.render.raster.viewport import Viewport
from hdgram.render.stills import convert, load_font
from hdgram.render.vega import to_vega_lite
from hdgram.scene.model import MEMBERS, Layer, Plot, Scene

_MAX_PIXELS = 200_000_000
#: A video needs the memory of about this many stills.
_VIDEO_COPIES = 8


class Canvas:
    """Holds the still or, if the scene is `playing`, all but its moving plots' marks."""

    def __init__(self, scene: Scene, scale: float, *, playing: bool) -> None:
        plots = list(scene.figure.plots())
        area = sum(plot.width * plot.height for plot in plots)
        _require_pixels(area * scale**2 * (_VIDEO_COPIES if playing else 1))
        moving = {plot for plot in plots if playing and plot.duration}
        # Words that stand still stay with Vega, which has the fonts.
        layers = {
            plot: [
                LayerInTime(layer, plot)
                for layer in plot.layers
                if _shows(layer) and (layer.shape != "text" or plot in moving)
            ]
            for plot in plots
        }
        guides = Guides(scene_graph(scene, moving), scene, scale)
        with ThreadPoolExecutor(1) as pool:
            atlas = pool.submit(guides.atlas)
            shapes = {own.layer.shape for plot in plots for own in layers[plot]}
            renderer = self._allocate(guides.size, with_agg=not shapes <= Painter.SHAPES)
            self.picture.paste(scene.theme.page, (0, 0, *guides.size))
            self._moving: list[tuple[Painter, LayerInTime]] = []
            for number, plot in enumerate(plots):
                corner = guides.corner(f"plot{number}_group")
                painter = Painter(self.picture, renderer, Viewport(plot, scene, corner, scale))
                painter.paint_ground()
                for layer in layers[plot]:
                    if plot in moving:
                        self._moving.append((painter, layer))
                    else:
                        painter.paint(layer.at(None))
        guides.paint(self.picture, atlas.result())
        self.ground = self._pixels.copy() if playing else self._pixels

    def frame(self, progress: float) -> Array:
        """The picture at this share of the loop, as RGBA. The next call paints over it."""
        self._pixels[:] = self.ground
        for painter, layer in self._moving:
            painter.paint(layer.at(progress))
        return self._pixels

    def _allocate(self, size: tuple[int, int], *, with_agg: bool) -> object:
        """Make one block of pixels for Pillow and Agg to share. Agg is slow to import."""
        renderer, self._pixels = None, np.empty((*size[::-1], 4), np.uint8)
        if with_agg:
            from matplotlib.backends.backend_agg import RendererAgg

            renderer = RendererAgg(*size, 72)
            self._pixels = np.asarray(renderer.buffer_rgba())
        self.picture = Image.frombuffer("RGBX", size, self._pixels, "raw", "RGBX", 0, 1)
        self.picture.readonly = False  # or Pillow would paint on a copy
        return renderer


def scene_graph(scene: Scene, moving: set[Plot]) -> dict[str, Any]:
    """Where Vega puts the plots, their guides, and the words of those that are not `moving`."""
    load_font(scene.font.path)
    figure = scene.figure.map_plots(lambda plot: _only_words(plot, moves=plot in moving))
    bare = replace(scene, figure=figure, brushed=False)
    return convert(to_vega_lite(bare, is_still=True), "scenegraph")


def _shows(layer: Layer) -> bool:
    """Whether a layer can be seen before the reader does anything."""
    is_inked = layer.opacity > 0 or layer.shape in ("polygon", "ellipsoid")
    return bool(len(layer.rows)) and is_inked and layer.summary is None and layer.tag != MEMBERS


def _only_words(plot: Plot, *, moves: bool) -> Plot:
    """Every other layer loses its rows, and keeps its legends."""
    layers = (
        layer.replaced(tag="")
        if layer.shape == "text" and not moves and _shows(layer)
        else layer.emptied().replaced(tag="", summary=None)
        for layer in plot.layers
    )
    return plot.replaced(layers=tuple(layers), brushable=None, clickable=None)


def _require_pixels(pixels: float) -> None:
    if pixels > _MAX_PIXELS:
        raise HdgramError(
            f"This picture would have {pixels / 1e6:,.0f} million pixels, and the limit "
            f"is {_MAX_PIXELS / 1e6:,.0f} million. Lower scale= or dpi=, or the width and height."
        )
