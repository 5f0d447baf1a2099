"""A live chart. The browser reports what the user selects, paints and steers."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import anywidget
import numpy as np
import polars as pl
import traitlets

from hdgram.data.names import ROW
from hdgram.data.source import Source
from hdgram.data.table import Table
from hdgram.engine import results
from hdgram.engine.appending import Appending, appended_rows
from hdgram.engine.chain import Chain
from hdgram.engine.differences import differences
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.tours.frames import steered
from hdgram.records.record import Record
from hdgram.render.page import library
from hdgram.render.page.payload import as_payload
from hdgram.scene.composition import Composition, Plan, chains
from hdgram.scene.coords.systems import Touring
from hdgram.scene.scales import palettes
from hdgram.scene.scales.channels import Color
from hdgram.scene.views.dual import Dual, FeatureRows

if TYPE_CHECKING:
    from hdgram.spec.charts import Chart

_GROUPS = tuple("ABCDEF")


class ChartWidget(anywidget.AnyWidget):
    _esm = f"{library()}export default {{ render: hdgram.renderWidget }};"
    _page = traitlets.Dict().tag(sync=True)
    _signals = traitlets.Dict().tag(sync=True)
    _paints = traitlets.Dict().tag(sync=True)
    _reports = traitlets.Int().tag(sync=True)
    _remark = traitlets.Unicode().tag(sync=True)
    #: The numbers of the selected rows, and in `dual()` the names of the selected features.
    selection: traitlets.List[int] = traitlets.List()
    dimensions = traitlets.List(traitlets.Unicode())

    def __init__(self, chart: "Chart") -> None:  # noqa: UP037
        super().__init__()
        self._chart, self._labels = chart, dict[int, str]()
        self._appended: pl.DataFrame | Array | None = None
        #: In a tour: the (features, dims) projection that was last selected in or steered to.
        self.frame: Array | None = None
        self._draw(None)
        if self._table.input_rows:
            self._paints = dict(zip(_GROUPS, palettes.OKABE_ITO, strict=True))
        self.on_msg(self._on_message)

    def selected(self) -> pl.DataFrame:
        """The selected rows of the first panel's table, as `collect()` gives them."""
        return self._table.collect().filter(self._table.select([ROW])[ROW].is_in(self.selection))

    def distinctive(self, n: int = 10) -> pl.DataFrame:
        """The `n` features that most set the selected rows apart from the others.

        `difference` is that of the two means, in standard deviations of all rows.
        """
        return differences(self._table, self.selection).head(n)

    def append(self, rows: Any) -> None:
        """Place new rows by the chart's fit, and add them to it. No earlier row moves."""
        self._draw(appended_rows(self._appended, rows))

    @property
    def painted(self) -> pl.Series:
        """For each input row, the group that it was painted into, or null."""
        return self._painted(self._table)

    def _painted(self, table: Table) -> pl.Series:
        if table.input_rows is None:
            raise HdgramError("Painting marks input rows, and a step in this chain makes new ones.")
        return pl.Series("painted", map(self._labels.get, range(table.input_rows())), pl.String)

    def paint(self, group: str) -> None:
        """Put the selected rows into a group, and colour the chart by the groups so far."""
        self._labels |= dict.fromkeys(self.selection, group)
        self._draw(self._appended)

    def _draw(self, appended: pl.DataFrame | Array | None) -> None:
        """Nothing changes unless all of it succeeds."""
        run, added = results.first_run(chains(self._chart._plan)[0]), list[Record]()
        if appended is not None:
            added.append(appending := Appending().replaced(source=Source(appended)))
            run = appending.after(run)
        if self._labels:
            groups = list(dict.fromkeys([*_GROUPS, *self._labels.values()]))
            colors = dict(zip(groups, palettes.default_colors(len(groups)), strict=True))
            added.append(Color(column=self._painted(run.table), palette=colors))
        plan = _changed(self._chart._plan, added, self.dimensions)
        scene = type(self._chart)(plan)._scene(live=True)
        self._page = as_payload(scene)
        self._table, self._appended, self._plots = run.table, appended, list(scene.figure.plots())

    def _on_message(self, _: Any, message: dict[str, Any], buffers: list[Any]) -> None:
        if message["kind"] == "paint":
            self.paint(message["group"])
        elif message["kind"] == "steer":
            self._on_steer(message)
        else:
            self._on_select(message, np.frombuffer(buffers[0] if buffers else b"", "<u4").tolist())

    def _on_select(self, message: dict[str, Any], ids: list[int]) -> None:
        plot = self._plots[message["plot"]]
        if isinstance(plot.coordinates, Touring):
            self.frame = np.array(message["basis"]).T
        if plot.rows is not None and isinstance(origin := plot.rows.origin, FeatureRows):
            self.dimensions = [origin.names[j] for j in ids]
            self._draw(self._appended)
            return
        self.selection = ids
        apart = [f"{name} ({size:+.1f} sd)" for name, size in self.distinctive(5).iter_rows()]
        self._remark = f"Set apart by {', '.join(apart)}" if apart else ""

    def _on_steer(self, message: dict[str, Any]) -> None:
        frame = np.array(message["basis"]).T
        row = frame[message["feature"]].copy()
        row[:2] = message["to"]
        self.frame = steered(frame, message["feature"], row)
        self._signals = {message["signal"]: self.frame.T.tolist()}


def _changed(plan: Plan, added: list[Record], dimensions: list[str]) -> Plan:
    """The plan with more records on each chain, and with `dual` limited to some features."""
    if isinstance(plan, Composition):
        return replace(plan, parts=tuple(_changed(part, added, dimensions) for part in plan.parts))
    chosen = Dual(features=dimensions) if len(dimensions) > 1 else None
    records = (chosen if chosen and isinstance(r, Dual) else r for r in plan.records)
    # The labels that the chart had stay out of the features, or the picture would change.
    return Chain(plan.source, plan.seed, (*records, *added), plan.claims())
