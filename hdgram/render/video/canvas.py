"""The picture that frames are painted on, and where each moving plot lies in it."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image

from hdgram.methods.arrays import Array
from hdgram.render.stills import convert, require_pixels
from hdgram.render.vega import to_vega_lite
from hdgram.render.video.moment import LayerInTime
from hdgram.render.video.painter import Painter
from hdgram.scene.model import MEMBERS, Figure, Plot, Scene


class Canvas:
    def __init__(self, scene: Scene, scale: float) -> None:
        plots = list(scene.figure.plots())
        require_pixels(sum(plot.width * plot.height for plot in plots) * 8, scale)
        spec = to_vega_lite(replace(scene, figure=_emptied(scene.figure), brushed=False))
        picture = np.asarray(
            Image.open(io.BytesIO(convert(spec, "png", scale=scale))).convert("RGBA")
        )
        # H.264 needs even sides.
        self.ground = np.pad(
            picture, [(0, side % 2) for side in (*picture.shape[:2], 0)], mode="edge"
        )
        height, width = self.ground.shape[:2]
        self._renderer = RendererAgg(width, height, 72)
        graph = convert(spec, "scenegraph")
        corners = dict(_corners(graph["scenegraph"], np.array(graph["origin"], float)))
        self._moving = []
        for number, plot in enumerate(plots):
            if plot.duration:
                left, top = corners.get(f"plot{number}_group", corners["root"])
                origin = np.array([left * scale, height - (top + plot.height) * scale])
                painter = Painter(self._renderer, plot, scene.theme, origin, scale)
                self._moving.append(
                    (
                        painter,
                        [
                            LayerInTime(layer, plot)
                            for layer in plot.layers
                            if len(layer.rows) and layer.tag != MEMBERS
                        ],
                    )
                )

    def paint(self, progress: float) -> Array:
        """The frame at this share of the loop, as RGBA. The next call paints over it."""
        pixels = np.asarray(self._renderer.buffer_rgba())
        pixels[:] = self.ground
        for painter, layers in self._moving:
            for layer in layers:
                painter.paint(layer.at(progress))
        return pixels


def _emptied(figure: Figure) -> Figure:
    """Moving plots keep their axes and legends, and lose their rows."""
    if not isinstance(figure, Plot):
        return figure.replaced(cells=tuple(map(_emptied, figure.cells)))
    if not figure.duration:
        return figure.replaced(
            brushable=None,
            clickable=None,
            layers=tuple(each.replaced(tag="") for each in figure.layers),
        )
    layers = tuple(
        layer.replaced(rows=layer.rows.take(np.zeros(0, int))) for layer in figure.layers
    )
    return figure.replaced(layers=layers, brushable=None)


def _corners(mark: dict[str, Any], origin: Array) -> Iterator[tuple[str, Array]]:
    """Each named group's top left corner in the picture."""
    if mark.get("marktype") == "group":
        for group in mark["items"]:
            corner = origin + np.array([group.get("x", 0), group.get("y", 0)])
            yield mark.get("name", ""), corner
            for child in group.get("items", []):
                yield from _corners(child, corner)
