"""A scene as a plain Vega-Lite dict, within what version 5.6 understands."""

from collections.abc import Iterable
from functools import partial

from hdgram.errors import HdgramError
from hdgram.render.vega.brush import Links
from hdgram.render.vega.datasets import Spec, Store
from hdgram.render.vega.guides import config
from hdgram.render.vega.headings import headed
from hdgram.render.vega.layers import VEGA_CHANNELS, LayerWriter
from hdgram.render.vega.navigation import Navigation
from hdgram.render.vega.playback import Playback
from hdgram.render.vega.projection import Projection
from hdgram.scene.layout.legends import lines_beside_points
from hdgram.scene.model import Figure, Grid, Layer, Plot, Scene, layers_in
from hdgram.scene.text import clean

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
    layers = [layer for layer in layers_in(scene.figure) if not layer.live]
    # Of a layer that changes frame by frame, few rows are marks at any one time.
    marks = sum(len(layer.rows) // (1 if layer.rows.frame is None else 5) for layer in layers)
    if marks > MAX_MARKS:
        raise HdgramError(
            f"This chart would have {marks:,} marks, and Vega runs out of memory not far past "
            f"{MAX_MARKS:,}. Lower style(max_points=…), allow a raster, or draw fewer panels."
        )


class Writer[L: Links]:
    def __init__(self, scene: Scene, store: Store, links: type[L]) -> None:
        _require_room(scene)
        self.scene = scene
        self.playback = Playback(scene, is_scripted=links.is_scripted)
        self.projections = {
            plot: Projection(plot, number, self.playback)
            for number, plot in enumerate(scene.figure.plots())
        }
        self.store, self.followers = store, lines_beside_points(scene.figure)
        self.links = links(scene, self.projections, self.store, self.playback)

    def spec(self) -> Spec:
        scene = self.scene
        with scene.font.measuring():
            body = self._figure(scene.figure, VEGA_CHANNELS)
        spec = {"$schema": SCHEMA, "description": clean(scene.alt), **body}
        spec["config"] = {**config(scene), **self.playback.config()}
        if params := [*self.playback.params, *self.links.params()]:
            spec["params"] = params
        if options := self.playback.embed_options():
            spec["usermeta"] = {"embedOptions": options}
        return {**spec, "datasets": self.store.datasets()}

    def _figure(self, figure: Figure, apart: Iterable[str]) -> Spec:
        """It shares no legend of the channels that are `apart`."""
        body = self._plot(figure) if isinstance(figure, Plot) else self._grid(figure)
        return headed(body, figure, self.scene, self._resolve(apart))

    def _grid(self, grid: Grid) -> Spec:
        cells = [self._figure(cell, grid.apart) for cell in grid.cells]
        spec: Spec = {"concat": cells, "columns": grid.columns, "spacing": round(grid.spacing, 2)}
        spec |= {"align": "each", **self._resolve(grid.apart)}
        return spec | ({"description": RIGID} if grid.rigid else {})

    def _resolve(self, apart: Iterable[str]) -> Spec:
        names = [VEGA_CHANNELS[name] for name in sorted(apart)] + ["stroke"] * bool(self.followers)
        return {"resolve": {"scale": dict.fromkeys(names, "independent")}} if names else {}

    def _plot(self, plot: Plot) -> Spec:
        projection, theme, coordinates = self.projections[plot], self.scene.theme, plot.coordinates

        def write(layer: Layer, follows: bool) -> list[Spec]:
            return LayerWriter(layer, projection, self.links, self.scene).specs(follows=follows)

        layers = [
            spec
            for layer in plot.layers
            for spec in self.links.drawn(
                layer, plot, partial(write, follows=layer in self.followers)
            )
        ]
        has_box = coordinates.framed and coordinates.is_bare
        ground = plot.ground or theme.page
        return {
            "name": f"plot{projection.number}",
            "width": plot.width,
            "height": plot.height,
            "view": {
                "fill": ground,
                "stroke": theme.rule if has_box else None,
                "strokeWidth": self.scene.font.points(1),
            },
            "encoding": {name: self.links.axis(plot, name) for name in "xy"},
            "layer": [*layers, *self.links.own_layers(plot)],
        }
