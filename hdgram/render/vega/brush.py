"""One brush over all panels, which picks rows, not regions.

Panels over the same rows share one dataset that holds every row's position in each of them. A row
is picked if its position in the brushed panel is inside the brush.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hdgram.render.vega.datasets import Dataset, Fields, Spec, Store
from hdgram.render.vega.formula import point_of
from hdgram.render.vega.guides import axis
from hdgram.render.vega.playback import Playback
from hdgram.render.vega.projection import Projection
from hdgram.scene.model import CELLS, FACTORS, Layer, Plot, Rows, Scene
from hdgram.scene.scales.scale import Scale

ESCAPE = "window:keydown[event.key === 'Escape']"
RESET = f"dblclick, {ESCAPE}"
#: A drag brushes, and so pans only with Shift.
DRAG = "[pointerdown[{}event.shiftKey], window:pointerup] > window:pointermove!"


@dataclass
class _LinkedRows:
    """The rows of one origin, with their positions in every plot that can pick them."""

    dataset: Dataset
    #: Expressions that all hold for a picked row, and the fields that they read.
    tests: list[str]
    fields: list[str]


class Links:
    """What answers the reader. Its subclasses add zooming, or leave it all to a page's script."""

    is_scripted = False

    def __init__(
        self, scene: Scene, projections: dict[Plot, Projection], store: Store, playback: Playback
    ) -> None:
        self._projections, self._store, self._playback = projections, store, playback
        self._theme, self._font = scene.theme, scene.font
        self._plots = [plot for plot in projections if plot.brushable is not None]
        self._linked: dict[int, _LinkedRows] = {}
        self._clicks: list[Spec] = []
        self._link()

    def _link(self) -> None:
        for plot in self._plots:
            assert plot.brushable is not None
            self._add_brush(plot, plot.brushable)
        for plot in self._projections:
            if plot.clickable is not None:
                self._add_cells(plot, plot.clickable)
            if any(layer.tag == FACTORS for layer in plot.layers):
                self._add_click(plot, "factor", FACTORS, ["owner"])

    def fields(self, layer: Layer) -> Fields:
        """Where a layer's values go. Points over the same rows go into one dataset."""
        rows, linked = layer.rows, self._linked.get(id(layer.rows.origin))
        if rows.ids is None or rows.path is not None or not len(rows):
            return Fields(self._store.dataset(rows))
        if linked is None:
            return Fields(self._store.dataset((id(rows.origin), rows.ids.tobytes())))
        return _fields_in(linked.dataset, rows)

    def picked(self, layer: Layer, fields: Fields) -> tuple[list[Spec], str | None]:
        """The transforms that a layer needs to follow the brush, and the test for being picked."""
        linked = self._linked.get(id(layer.rows.origin))
        if linked is None or layer.rows.ids is None or not len(layer.rows):
            return [], None
        test = " && ".join(linked.tests)
        if fields.dataset is linked.dataset:
            return [], test
        assert linked.dataset.ids is not None
        # Vega-Lite misorders a lookup into a dataset that layers also draw, so it gets its own.
        table = Fields(self._store.dataset(("lookup", id(layer.rows.origin))))
        aliases = {table.of(linked.dataset.columns[name]): name for name in linked.fields}
        source = {
            "data": table.dataset.reference,
            "key": table.of(linked.dataset.ids),
            "fields": list(aliases),
        }
        names = [f"linked_{name}" for name in aliases.values()]
        lookup = {"lookup": fields.of(layer.rows.ids), "from": source, "as": names}
        return [lookup], test.replace("datum.", "datum.linked_")

    def isolated(self, scale: Scale, field: str) -> str | None:
        """The test that the legend leaves this colour in view."""
        return None

    def drawn(self, layer: Layer, plot: Plot, write: Callable[[Layer], list[Spec]]) -> list[Spec]:
        return write(layer)

    def axis(self, plot: Plot, name: str) -> Spec:
        return axis(plot, name, self._font)

    def own_layers(self, plot: Plot) -> list[Spec]:
        """An empty layer whose fields name the plot, so that the brush says where it is."""
        if plot.brushable is None:
            return []
        number = self._projections[plot].number
        return [empty_layer(f"brushed{number}", {name: f"{name}{number}" for name in "xy"})]

    def params(self) -> list[Spec]:
        if not self._plots:
            return self._clicks
        look = {"fill": self._theme.ink, "fillOpacity": 0.06, "stroke": self._theme.quiet}
        select = {"type": "interval", "encodings": ["x", "y"], "mark": look, "zoom": False}
        select |= {"on": DRAG.format("!"), "translate": DRAG.format("!"), "clear": RESET}
        views = [f"brushed{self._projections[plot].number}" for plot in self._plots]
        return [{"name": "brush", "select": select, "views": views}, *self._clicks]

    def _add_cells(self, plot: Plot, rows: Rows) -> None:
        """A click on a cell picks the rows that are in it."""
        linked, own = self._joined(plot, rows)
        cells = next(layer for layer in plot.layers if layer.tag == CELLS)
        theirs = position_fields(self.fields(cells), cells.rows.at, plot)
        cell = self._add_click(plot, "cell", CELLS, list(dict.fromkeys(theirs)))
        same = " && ".join(f"datum.{a} === {cell}.{b}[0]" for a, b in zip(own, theirs, strict=True))
        linked.tests.append(f"(!{cell}.{theirs[0]} || {same})")

    def _add_click(self, plot: Plot, stem: str, tag: str, fields: list[str]) -> str:
        """Select a mark of the plot's layer with this `tag`, and return the selection's name."""
        number = self._projections[plot].number
        select = {"type": "point", "fields": fields, "toggle": False, "clear": RESET}
        name = f"{stem}{number}"
        self._clicks.append({"name": name, "select": select, "views": [f"{tag}{number}"]})
        return name

    def _joined(self, plot: Plot, rows: Rows) -> tuple[_LinkedRows, list[str]]:
        """Add the rows' positions in this plot to the dataset of their origin."""
        if id(rows.origin) not in self._linked:
            layers = (layer for other in self._projections for layer in other.layers)
            shown = (layer.rows for layer in layers if layer.rows.origin is rows.origin)
            drawn = [each.ids for each in shown if each.ids is not None]
            ids = pl.Series(np.concatenate(drawn or [np.zeros(0, int)])).unique(maintain_order=True)
            dataset = self._store.dataset(id(rows.origin), ids.to_numpy())
            self._linked[id(rows.origin)] = _LinkedRows(dataset, [], [])
        linked = self._linked[id(rows.origin)]
        own = position_fields(_fields_in(linked.dataset, rows), rows.at, plot)
        linked.fields += [name for name in dict.fromkeys(own) if name not in linked.fields]
        return linked, own

    def _add_brush(self, plot: Plot, rows: Rows) -> None:
        (linked, own), projection = self._joined(plot, rows), self._projections[plot]
        number, held = projection.number, ""
        if projection.basis:  # a tour moves on, so remember how it stood when the brush last moved
            held = f"held{number}"
            remember = {"events": {"signal": "brush"}, "update": projection.basis}
            self._playback.signal(held, None, on=[remember])
            held = f"({held} || {projection.basis})"
        u, v = plot.coordinates.page(point_of(own), projection.entries(held), lambda v: v)[:2]
        x, y = (f"brush.{axis}{number}" for axis in "xy")
        inside = f"isValid(datum.{own[0]}) && inrange({u}, {x}) && inrange({v}, {y})"
        linked.tests.append(f"(!{x} || {inside})")


def empty_layer(name: str, fields: dict[str, str]) -> Spec:
    return {
        "name": name,
        "data": {"values": []},
        "mark": {"type": "point", "aria": False},
        "encoding": {channel: {"field": field} for channel, field in fields.items()},
    }


def position_fields(fields: Fields, at: Any, plot: Plot) -> list[str]:
    axes = plot.coordinates.axes
    digits = [7 if axis.kind == "log" or axis.fixed else axis.digits for axis in axes]
    return [fields.numbers(column, digits[min(j, 1)]) for j, column in enumerate(at.T)]


def _fields_in(dataset: Dataset, rows: Rows) -> Fields:
    assert dataset.ids is not None and rows.ids is not None
    if np.array_equal(dataset.ids, rows.ids):
        return Fields(dataset)
    places = pl.int_range(len(rows), eager=True)
    return Fields(
        dataset, pl.Series(dataset.ids).replace_strict(pl.Series(rows.ids), places, default=None)
    )
