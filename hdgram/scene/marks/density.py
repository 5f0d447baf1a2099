"""`density`: contours in two dimensions, and curves or a histogram in one."""

import numpy as np

from hdgram.errors import Caveat, HdgramError, counted
from hdgram.methods.arrays import Array
from hdgram.records.kinds import Choice, Many, Number, Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.coords.systems import Axis
from hdgram.scene.marks.kde import binned_kde
from hdgram.scene.marks.mark import PageMark, stacked
from hdgram.scene.marks.regions import simplified
from hdgram.scene.marks.violin import Violin
from hdgram.scene.model import Layer
from hdgram.scene.scales.scale import span
from hdgram.scene.text import percent


@register
class Density(PageMark):
    verb = "density"
    kind: str = option(Choice("smooth", "histogram"), default="smooth", compares=True)
    bandwidth: float = option(
        Number(0.05, 20), default=1, compares=True, only={"kind": ("smooth",)}
    )
    levels: tuple[float, ...] = option(Many(Number(0.01, 0.99)), default=(0.3, 0.6, 0.9))
    bins: int = option(Whole(2, 500), default=30, compares=True, only={"kind": ("histogram",)})

    def page_layers(self, ctx: MarkContext, page: Array) -> list[Layer]:
        coordinates, panel = ctx.frame.coordinates, ctx.panel
        groups = [(own, paint) for own, paint in ctx.color_groups() if len(own) > 1]
        if lone := len(page) - sum(len(own) for own, _ in groups):
            panel.note(Caveat(f"no density for {counted(lone, 'group')} of one row"))
        cells = (80 if ctx.dims == 1 else 48) if coordinates.frames else 128
        if ctx.dims == 1:
            if "levels" in self.chosen():
                raise HdgramError("density(levels=…) sets contours, and one dimension has none.")
            axis = self._profile_axis(ctx)
            shares = axis.share(page[:, 0])
            rows = stacked(
                [paint.path(self._profile(shares[own], len(page), cells)) for own, paint in groups]
            )
            rows = rows.replaced(at=np.column_stack([axis.value(rows.at[:, 0]), rows.at[:, 1]]))
            return [Layer("polygon", rows, panel.ink(), 0.3, 1.4, reaches=True)]
        if self.kind == "histogram":
            raise HdgramError(
                "density('histogram') draws one dimension. Use reduce(dims=1) or xy(x)."
            )
        if "category" in coordinates.kinds:
            return self._in_each_category(ctx)
        panel.note(f"contours hold {', '.join(map(percent, self.levels))} of rows")
        shares = coordinates.pixels(page, 1, 1)
        parts = [
            paint.path(coordinates.from_pixels(simplified(line), 1, 1))
            for own, paint in groups
            for line in self._contours(shares[own], cells * 2 // 3)
        ]
        return [Layer("path", stacked(parts), panel.ink(), 0.9, 1.3, reaches=True)]

    def _in_each_category(self, ctx: MarkContext) -> list[Layer]:
        """Nothing lies between two categories, so each gets the outline of its own values."""
        if ctx.frame.coordinates.x.kind == ctx.frame.coordinates.y.kind:
            raise HdgramError(
                "density() needs a numeric axis, and both hold categories. Use crosstab()."
            )
        outlines, *medians = Violin(bandwidth=self.bandwidth).layers(ctx)
        return [outlines.replaced(opacity=0.12), *medians]

    def _profile_axis(self, ctx: MarkContext) -> Axis:
        """The span to estimate over. The plot's own widens to hold the curve, so would not do."""
        axis = ctx.frame.coordinates.x
        if axis.fixed or ctx.frame.coordinates.frames:
            return axis
        axis = axis.replaced(domain=span(ctx.everything.at[:, 0], axis.title))
        room = 1e-9 if self.kind == "histogram" else 0.15
        return axis.replaced(domain=tuple(axis.value([-room, 1 + room])))

    def _smoothed(self, shares: Array, cells: int) -> Array:
        return binned_kde(shares, cells, self.bandwidth, min_sigma=0.6)

    def _profile(self, shares: Array, total: int, cells: int) -> Array:
        """An outline whose area is the group's share of all rows."""
        if self.kind == "histogram":
            counts, edges = np.histogram(shares, self.bins, (0, 1))
            x, y = edges.repeat(2), np.r_[0, counts.repeat(2), 0] * self.bins
        else:
            x = np.r_[0.5, np.arange(cells) + 0.5, cells - 0.5] / cells
            y = np.r_[0, self._smoothed(shares[:, None], cells), 0] * cells
        # The zeros between the ends and the curve say nothing.
        kept = np.convolve(y > 1e-4 * y.max(), np.ones(3), "same") > 0
        return np.column_stack([x, y / total])[kept]

    def _contours(self, shares: Array, cells: int) -> list[Array]:
        from contourpy import contour_generator

        grid = np.pad(self._smoothed(shares, cells), 1)
        own = grid[tuple(np.clip(shares * cells, 0, cells - 1).astype(int).T + 1)]
        centres = np.clip((np.arange(cells + 2) - 0.5) / cells, 0, 1)
        contours = contour_generator(centres, centres, grid.T)
        heights = np.quantile(own, 1 - np.array(self.levels))
        return [np.asarray(line) for height in heights for line in contours.lines(height)]
