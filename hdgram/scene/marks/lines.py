"""`lines`: rows joined in the order of time."""

from typing import Any

import numpy as np

from hdgram.data.keys import Keys
from hdgram.records.columns import KEYS, Column
from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.scene.channels import ColorText
from hdgram.scene.marks.mark import Mark
from hdgram.scene.marks.points import Points
from hdgram.scene.model import Layer, Rows
from hdgram.scene.paths import joined, timeline_of
from hdgram.scene.sheet import MarkContext

_DOTTED_ROWS = 40


class Lines(Mark):
    verb = "lines"
    draws_rows = True
    by: Keys | None = option(KEYS, default=None)
    on: Keys | None = option(KEYS, default=None)
    dash: Any = option(Column(key=True), default=None)
    width: float | None = option(Number(0, 100), default=None)
    color: str | None = option(ColorText(), default=None)
    opacity: float | None = option(Number(0, 1), default=None)

    def layers(self, sheet: MarkContext) -> list[Layer]:
        timeline = timeline_of(sheet.panel, self.by, self.on, self.verb)
        timeline.require_no_repeat(self.verb)
        rows = joined(sheet, timeline)
        return [self.layer(sheet, rows), *lone_points(sheet, rows)]

    def layer(self, sheet: MarkContext, rows: Rows) -> Layer:
        if self.color:
            rows = rows.replaced(channels={k: v for k, v in rows.channels.items() if k != "color"})
        weight = np.log10(max(sheet.crowd, 1))
        width = round(float(np.interp(weight, [2.5, 4.2], [2, 0.8])), 2)
        opacity = round(float(np.interp(weight, [2.7, 4.2], [0.95, 0.6])), 2)
        return Layer(
            "path",
            rows,
            sheet.panel.ink(self.color),
            sheet.panel.constants.get("opacity", opacity) if self.opacity is None else self.opacity,
            width if self.width is None else self.width,
            dash=sheet.panel.constants.get("dash", ()),
        )


def lone_points(sheet: MarkContext, rows: Rows) -> list[Layer]:
    """Points for what segments cannot show: a path of one row, or the colour of a last row."""
    assert rows.path is not None
    color = rows.channels.get("color")
    is_short_and_mixed = color and len(rows) <= _DOTTED_ROWS and not rows.is_steady(color.values)
    alone = np.flatnonzero((np.bincount(rows.path)[rows.path] == 1) | bool(is_short_and_mixed))
    return [Points().layer(sheet, rows.take(alone).replaced(path=None))] if len(alone) else []
