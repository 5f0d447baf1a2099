"""`trend`: a straight or smooth line through each colour group, or through all rows."""

import numpy as np

from hdgram.errors import HdgramError, listing
from hdgram.methods.arrays import Array
from hdgram.records.kinds import Choice, Flag, Number
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext, Paint
from hdgram.scene.coords.systems import evened
from hdgram.scene.marks.mark import PageMark, stacked
from hdgram.scene.model import Layer


@register
class Trend(PageMark):
    verb = "trend"
    method: str = option(Choice("linear", "lowess"), default="linear", compares=True)
    span: float = option(Number(0.01, 1), default=0.5, compares=True, only={"method": ("lowess",)})
    pooled: bool = option(Flag(), default=False, compares=True)

    def page_layers(self, ctx: MarkContext, page: Array) -> list[Layer]:
        from hdgram.methods.stats.smoothing import lowess

        coordinates = ctx.frame.coordinates
        if "category" in coordinates.kinds:
            raise HdgramError("trend() needs two numeric axes. Choose them with xy().")
        shares, parts, strengths = coordinates.pixels(page, 1, 1), [], []
        groups = [(np.arange(len(page)), Paint(None))] if self.pooled else ctx.color_groups()
        for own, paint in groups:
            x, y = shares[own].T
            if len(own) < 2 or not np.ptp(x):
                continue
            grid = np.linspace(x.min(), x.max(), 2 if self.method == "linear" else 60)
            if self.method == "linear":
                line = np.polyval(np.polyfit(x, y, 1), grid)
                even = evened(coordinates.axes, page[own])
                r = f"{np.corrcoef(even.T)[0, 1]:z.2f}" if np.ptp(y) else "undefined"
                strengths.append(f"{r} ({paint.label})" if paint.label else r)
            else:
                line = lowess(x, y, grid, self.span)
            parts.append(paint.path(coordinates.from_pixels(np.column_stack([grid, line]), 1, 1)))
        if self.method == "lowess":
            ctx.panel.note(f"the trend is a LOWESS curve (span {self.span:g})")
        elif strengths and not coordinates.frames:
            which = "pooled trend" if self.pooled else "trend"
            ctx.notes.append(f"the {which} is linear, with r = {listing(strengths, quote=False)}")
        return [Layer("path", stacked(parts), ctx.panel.theme.ink, 1, 2.2)]
