"""`lines`: rows joined in the order of time."""

from typing import Any

import numpy as np

from hdgram.data.groups import Keys
from hdgram.records.columns import KEYS, Column
from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.marks.mark import Mark
from hdgram.scene.marks.paths import joined, timeline_of
from hdgram.scene.marks.points import Points
from hdgram.scene.model import Layer, Rows
from hdgram.scene.scales.channels import ColorText

_DOTTED_ROWS = 40


@register
class Lines(Mark):
    verb = "lines"
    draws_rows = True
    by: Keys | None = option(KEYS, default=None)
    on: Keys | None = option(KEYS, default=None)
    dash: Any = option(Column(key=True), default=None)
    width: float | None = option(Number(0, 100), default=None)
    color: str | None = option(ColorText(), default=None)
    opacity: float | None = option(Number(0, 1), default=None)

    def layers(self, ctx: MarkContext) -> list[Layer]:
        timeline = timeline_of(ctx.panel, self.by, self.on, self.verb)
        timeline.require_no_repeat(self.verb)
        rows = joined(ctx, timeline)
        return [self.layer(ctx, rows), *_lone_points(ctx, rows)]

    def layer(self, ctx: MarkContext, rows: Rows) -> Layer:
        if self.color:
            rows = rows.replaced(channels={k: v for k, v in rows.channels.items() if k != "color"})
        weight = np.log10(max(ctx.crowd, 1))
        width = round(float(np.interp(weight, [2.5, 4.2], [2, 0.8])), 2)
        opacity = round(float(np.interp(weight, [2.7, 4.2], [0.95, 0.6])), 2)
        return Layer(
            "path",
            rows,
            ctx.panel.ink(self.color),
            ctx.panel.constants.get("opacity", opacity) if self.opacity is None else self.opacity,
            width if self.width is None else self.width,
            dash=ctx.panel.constants.get("dash", ()),
        )


def _lone_points(ctx: MarkContext, rows: Rows) -> list[Layer]:
    """Points for what segments cannot show: a path of one row, or the colour of a last row."""
    assert rows.path is not None
    color = rows.channels.get("color")
    is_short_and_mixed = color and len(rows) <= _DOTTED_ROWS and not rows.is_steady(color.values)
    alone = np.flatnonzero((np.bincount(rows.path)[rows.path] == 1) | bool(is_short_and_mixed))
    return [Points().layer(ctx, rows.take(alone).replaced(path=None))] if len(alone) else []
