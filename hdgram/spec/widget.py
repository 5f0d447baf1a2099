"""A live chart. The browser reports what the user does, and everything is worked out here."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import anywidget
import numpy as np
import polars as pl
import traitlets

from hdgram.data.names import ROW
from hdgram.engine import results
from hdgram.engine.chain import Chain
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.tours.frames import steered
from hdgram.records.record import Record
from hdgram.render.page import CONTROLS_CSS, WIDGET_SCRIPT, bundle, for_bundle
from hdgram.render.vega import to_vega_lite
from hdgram.scene.composition import Composition, Plan, chains
from hdgram.scene.coords.systems import Touring
from hdgram.scene.model import Plot
from hdgram.scene.scales import palettes
from hdgram.scene.scales.channels import Color
from hdgram.scene.views.dual import Dual, FeatureRows

if TYPE_CHECKING:
    from hdgram.spec.charts import Chart

_GROUPS = tuple("ABCDEF")


class ChartWidget(anywidget.AnyWidget):
    _esm = f"{{{bundle()}}}\n" + WIDGET_SCRIPT.read_text(encoding="utf-8")
    _css = CONTROLS_CSS
    _spec = traitlets.Dict().tag(sync=True)
    _signals = traitlets.Dict().tag(sync=True)
    _paints = traitlets.Dict().tag(sync=True)
    #: The numbers of the brushed rows, and in `dual()` the names of the brushed features.
    selection = traitlets.List(traitlets.Int())
    dimensions = traitlets.List(traitlets.Unicode())

    def __init__(self, chart: "Chart") -> None:
        super().__init__()
        self._chart, self._labels = chart, dict[int, str]()
        #: In a tour: the (features, dims) projection that was last brushed or steered to.
        self.frame: Array | None = None
        self._draw()
        self._chain = chains(chart._plan)[0]
        self._table = results.first_run(self._chain).table
        if self._table.input_rows:
            self._paints = dict(zip(_GROUPS, palettes.OKABE_ITO, strict=True))
        self.on_msg(lambda _, message, buffers: getattr(self, f"_on_{message['kind']}")(message))

    def selected(self) -> pl.DataFrame:
        """The brushed rows of the first panel's table, as `collect()` gives them."""
        ids = self._table.select([ROW]).to_series()
        return self._table.collect().filter(ids.is_in(self.selection))

    @property
    def painted(self) -> pl.Series:
        """For each input row, the group that it was painted into, or null."""
        if self._table.input_rows is None:
            raise HdgramError("Painting marks input rows, and a step in this chain makes new ones.")
        return pl.Series(
            "painted", [self._labels.get(row) for row in range(self._table.input_rows())], pl.String
        )

    def paint(self, group: str) -> None:
        """Put the brushed rows into a group, and colour the chart by the groups so far."""
        self._labels |= dict.fromkeys(self.selection, group)
        self._draw()

    def _draw(self) -> None:
        added: list[Record] = []
        if self._labels:
            groups = list(dict.fromkeys([*_GROUPS, *self._labels.values()]))
            colors = dict(zip(groups, palettes.default_colors(len(groups)), strict=True))
            added.append(Color(column=self.painted, palette=colors))
        scene = type(self._chart)(_changed(self._chart._plan, added, self.dimensions))._scene()
        self._plots = list(scene.figure.plots())
        self._spec = for_bundle(to_vega_lite(scene))

    def _on_paint(self, message: dict[str, Any]) -> None:
        self.paint(message["group"])

    def _on_brush(self, message: dict[str, Any]) -> None:
        """Judged on all rows, also those that a sampled chart does not hold."""
        for number, plot in enumerate(self._plots):
            box = [message["brush"].get(f"{axis}{number}") for axis in "xy"]
            if plot.brushable is None or plot.brushable.ids is None or None in box:
                continue
            page = self._as_seen(plot, message["held"].get(str(number))).project(plot.brushable.at)
            low, high = np.sort(np.array(box, float), axis=1).T
            picked = plot.brushable.ids[((low <= page) & (page <= high)).all(axis=1)].tolist()
            if isinstance(origin := plot.brushable.origin, FeatureRows):
                self.dimensions = [origin.names[j] for j in picked]
                self._draw()
            else:
                self.selection = picked
            return
        self.selection = []

    def _on_steer(self, message: dict[str, Any]) -> None:
        frame = np.array(message["basis"]).T
        row = frame[message["feature"]].copy()
        row[:2] = message["to"]
        self.frame = steered(frame, message["feature"], row)
        self._signals = {message["signal"]: self.frame.T.tolist()}

    def _as_seen(self, plot: Plot, basis: Any) -> Any:
        if not isinstance(plot.coordinates, Touring) or basis is None:
            return plot.coordinates
        self.frame = np.array(basis).T
        return plot.coordinates.replaced(bases=self.frame[None], still=0)


def _changed(plan: Plan, added: list[Record], dimensions: list[str]) -> Plan:
    """The plan with more records on each chain, and with `dual` limited to some features."""
    if isinstance(plan, Composition):
        return replace(plan, parts=tuple(_changed(part, added, dimensions) for part in plan.parts))
    chosen = Dual(features=dimensions) if len(dimensions) > 1 else None
    records = (chosen if chosen and isinstance(r, Dual) else r for r in plan.records)
    # The labels that the chart had stay out of the features, or the picture would change.
    return Chain(plan.source, plan.seed, (*records, *added), plan.claims())
