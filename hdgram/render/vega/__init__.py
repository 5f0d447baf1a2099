"""A scene as a plain Vega-Lite dict, within what version 5.6 understands."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Generic, TypeVar

from hdgram.errors import HdgramError
from hdgram.render.vega.brush import Links
from hdgram.render.vega.datasets import Store
from hdgram.render.vega.guides import config
from hdgram.render.vega.headings import headed
from hdgram.render.vega.layers import VEGA_CHANNELS, LayerWriter
from hdgram.render.vega.navigation import Navigation
from hdgram.render.vega.playback import Playback
from hdgram.render.vega.projection import Projection
from hdgram.scene.model import Figure, Grid, Layer, Plot, Scene
from hdgram.scene.scales.scale import Scale
from hdgram.scene.text import clean

Spec = dict[str, Any]
L = TypeVar("L", bound=Links)

#: By this a page knows a grid whose cells it must not stack.
RIGID = "A matrix of plots"
MAX_MARKS = 300_000
SCHEMA = "https://vega.github.io/schema/vega-lite/v5.json"


def to_vega_lite(scene: Scene, *, as_csv: bool = True, is_still: bool = False) -> Spec:
    """CSV is a third the size of records, but Python's tools, such as Streamlit, need records."""
    spec = Writer(scene, Store(as_csv=as_csv), Links if is_still else Navigation).spec()
    # Unless told, Streamlit squeezes the legend and axes into the plot's size, and so distorts it.
    return spec if is_still else {**spec, "autosize": "pad"}


def _require_room(scene: Scene) -> None:
    layers = [layer for layer in _layers(scene.figure) if not layer.live]
    # Of a layer that changes frame by frame, few rows are marks at any one time.
    marks = sum(len(layer.rows) // (1 if layer.rows.frame is None else 5) for layer in layers)
    if marks > MAX_MARKS:
        raise HdgramError(
            f"This chart would have {marks:,} marks, and Vega runs out of memory not far past "
            f"{MAX_MARKS:,}. Lower style(max_points=…), allow a raster, or draw fewer panels."
        )


class Writer(Generic[L]):
    def __init__(self, scene: Scene, store: Store, links: type[L]) -> None:
        _require_room(scene)
        self.scene = scene
        self.playback = Playback(scene, is_scripted=links.is_scripted)
        self.projections = {
            plot: Projection(plot, number, self.playback)
            for number, plot in enumerate(scene.figure.plots())
        }
        self.store, self.followers = store, _lines_beside_points(scene.figure)
        self.links = links(scene, self.projections, self.store, self.playback)

    def spec(self) -> Spec:
        scene = self.scene
        body = self._figure(scene.figure, set(), top=True)
        spec = {"$schema": SCHEMA, "description": clean(scene.alt), **body}
        spec["config"] = {**config(scene.theme), **self.playback.config()}
        if params := [*self.playback.params, *self.links.params()]:
            spec["params"] = params
        if options := self.playback.embed_options():
            spec["usermeta"] = {"embedOptions": options}
        return {**spec, "datasets": self.store.datasets()}

    def _figure(self, figure: Figure, muted: set[Scale], *, top: bool = False) -> Spec:
        body = self._plot(figure, muted) if isinstance(figure, Plot) else self._grid(figure, muted)
        return headed(body, figure, self.scene.theme, top=top)

    def _grid(self, grid: Grid, muted: set[Scale]) -> Spec:
        """Cells share a channel's legend if they agree on it. Else each scale's shows once."""
        own = [self._scales(_layers(cell)) for cell in grid.cells]
        every = set().union(*own)
        differing = {s.channel for s in every if sum(t.channel == s.channel for t in every) > 1}
        cells = []
        for place, cell in enumerate(grid.cells):
            later = {s for scales in own[place + 1 :] for s in scales if s.channel in differing}
            cells.append(self._figure(cell, muted | later))
        spec: Spec = {"concat": cells, "columns": grid.columns, "spacing": grid.spacing}
        spec["align"] = "each"
        spec |= {"description": RIGID} if grid.rigid else {}
        # A legend that one cell alone needs stays beside it.
        elsewhere = self._scales(set(_layers(self.scene.figure)) - set(_layers(grid)))
        alone = (s for s in every - elsewhere if sum(s in scales for scales in own) == 1)
        differing |= {s.channel for s in alone if len(own) > 1}
        apart = [VEGA_CHANNELS[name] for name in sorted(differing)]
        if apart := apart + (["stroke"] if self.followers else []):
            spec["resolve"] = {"scale": dict.fromkeys(apart, "independent")}
        return spec

    def _scales(self, layers: Iterable[Layer]) -> set[Scale]:
        """Those that have a legend."""
        scales: set[Scale] = set()
        for layer in layers:
            channels = layer.channels.keys() - ({"color"} if layer in self.followers else set())
            scales |= {layer.channels[name].scale for name in channels}
            scales |= {layer.shade} if layer.shade else set()
        return scales

    def _plot(self, plot: Plot, muted: set[Scale]) -> Spec:
        projection, theme, coordinates = self.projections[plot], self.scene.theme, plot.coordinates

        def write(layer: Layer, follows: bool) -> list[Spec]:
            return LayerWriter(layer, projection, self.links, theme, muted).specs(follows=follows)

        layers = [
            spec
            for layer in plot.layers
            for spec in self.links.drawn(
                layer, plot, partial(write, follows=layer in self.followers)
            )
        ]
        is_bare = not (coordinates.x.ticks or coordinates.y.ticks)
        has_box = coordinates.framed and is_bare
        ground = plot.ground or theme.page
        return {
            "name": f"plot{projection.number}",
            "width": plot.width,
            "height": plot.height,
            "view": {"fill": ground, "stroke": theme.rule if has_box else None},
            "encoding": {name: self.links.axis(plot, name) for name in "xy"},
            "layer": [*layers, *self.links.own_layers(plot)],
        }


def _layers(figure: Figure) -> list[Layer]:
    return [layer for plot in figure.plots() for layer in plot.layers]


def _lines_beside_points(figure: Figure) -> set[Layer]:
    """Lines that must leave their colour bar to the points. Vega draws a shared one as dots."""
    colors = {
        layer: color.scale
        for layer in _layers(figure)
        if (color := layer.channels.get("color")) and color.scale.labels is None
    }
    filled = {scale for layer, scale in colors.items() if layer.shape == "point"}
    lines = (layer for layer in colors if layer.shape in ("path", "segment"))
    return {layer for layer in lines if colors[layer] in filled}
