"""A chart divided between Vega and Agg, and where each plot lies in the picture."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image

from hdgram.methods.arrays import Array
from hdgram.render.paint.moment import LayerInTime
from hdgram.render.paint.painter import Painter
from hdgram.render.stills import convert
from hdgram.render.vega import to_vega_lite
from hdgram.scene.model import MEMBERS, Figure, Layer, Plot, Scene

#: Which of a plot's layers Agg is to paint.
Share = Callable[[Plot], tuple[Layer, ...]]


class Easel:
    def __init__(self, scene: Scene, scale: float, share: Share) -> None:
        self._scene, self._scale = scene, scale
        without = replace(scene, figure=_without(scene.figure, share), brushed=False)
        self._spec = to_vega_lite(without, transparent=True)
        graph = convert(self._spec, "scenegraph")
        # H.264 needs even sides.
        width, height = (2 * int(np.ceil(graph[side] * scale / 2)) for side in ("width", "height"))
        self._renderer = RendererAgg(width, height, 72)
        #: The picture so far, as RGBA.
        self.pixels = np.asarray(self._renderer.buffer_rgba())
        corners = dict(_corners(graph["scenegraph"], np.array(graph["origin"], float)))
        self._plots = []
        for number, plot in enumerate(scene.figure.plots()):
            left, top = corners.get(f"plot{number}_group", corners["root"])
            origin = np.array([left * scale, height - (top + plot.height) * scale])
            shown = (layer for layer in share(plot) if len(layer.rows) and _shows(layer))
            painter = Painter(self._renderer, plot, scene.theme, origin, scale)
            self._plots.append((painter, [LayerInTime(layer, plot) for layer in shown]))

    def drawn_by_vega(self) -> Image.Image:
        """Everything that is not Agg's share, on nothing."""
        png, (height, width) = convert(self._spec, "png", scale=self._scale), self.pixels.shape[:2]
        return Image.open(io.BytesIO(png)).convert("RGBA").crop((0, 0, width, height))

    def paint_ground(self) -> None:
        self.pixels.view(np.uint32)[:] = np.frombuffer(
            bytes.fromhex(f"{self._scene.theme.page[1:]}ff"), np.uint32
        )
        for painter, _ in self._plots:
            painter.paint_ground()

    def paint_marks(self, progress: float | None) -> None:
        """At this share of the loop, or else as in the still."""
        for painter, layers in self._plots:
            for layer in layers:
                painter.paint(layer.at(progress))


def _shows(layer: Layer) -> bool:
    """Whether a layer can be seen before the reader does anything."""
    has_rim = layer.shape in ("polygon", "ellipsoid")
    return (layer.opacity > 0 or has_rim) and layer.summary is None and layer.tag != MEMBERS


def _without(figure: Figure, share: Share) -> Figure:
    """Layers that Vega is not to draw lose their rows, and keep their legends."""
    if not isinstance(figure, Plot):
        return figure.replaced(cells=tuple(_without(cell, share) for cell in figure.cells))
    painted = share(figure)
    layers = (
        layer.replaced(rows=layer.rows.take(np.zeros(0, int)), tag="", summary=None)
        if layer in painted or not _shows(layer)
        else layer.replaced(tag="")
        for layer in figure.layers
    )
    return figure.replaced(layers=tuple(layers), brushable=None, clickable=None)


def _corners(mark: dict[str, Any], origin: Array) -> Iterator[tuple[str, Array]]:
    """Each named group's top left corner in the picture."""
    if mark.get("marktype") == "group":
        for group in mark["items"]:
            corner = origin + np.array([group.get("x", 0), group.get("y", 0)])
            yield mark.get("name", ""), corner
            for child in group.get("items", []):
                yield from _corners(child, corner)
