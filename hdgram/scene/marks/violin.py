"""`violin`: the spread of each category's values."""

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.coords.systems import Flat
from hdgram.scene.marks.kde import binned_kde
from hdgram.scene.marks.mark import Mark, stacked
from hdgram.scene.model import Layer, Rows

_CELLS = 80
#: The share of a category's band that its violins take.
_WIDTH = 0.86


@register
class Violin(Mark):
    verb = "violin"
    keywords_only = draws_rows = is_ground = True
    bandwidth: float = option(Number(0.05, 20), default=1, compares=True)

    def layers(self, ctx: MarkContext) -> list[Layer]:
        system = ctx.frame.coordinates
        if system.kinds.count("category") != 1 or type(system) is not Flat:
            raise HdgramError(
                "violin() needs one numeric and one categorical axis, as in xy('cluster', 'gene')."
            )
        across = system.kinds.index("category")
        axis, order = system.axes[1 - across], [across, 1 - across]
        places, values = ctx.at[:, across], axis.even(ctx.at[:, 1 - across])
        groups, outlines, medians = list(ctx.color_groups()), [], []
        for place in np.unique(places):
            here = [
                (own, paint)
                for rows, paint in groups
                if len(own := values[rows[places[rows] == place]])
            ]
            half = _WIDTH / len(here) / 2
            for lane, (own, paint) in enumerate(here):
                middle = place + (2 * lane + 1) * half - _WIDTH / 2
                along, density = self._density(own)
                sides = middle + 0.95 * half * np.r_[density, -density[::-1]]
                outline = np.column_stack([sides, axis.uneven(np.r_[along, along[::-1]])])
                outlines.append(paint.path(outline[:, order]))
                median = axis.uneven(np.median(own))
                ends = np.array([[middle - half / 2, median], [middle + half / 2, median]])
                medians.append(Rows(ends[:1, order], ends[1:, order]))
        ctx.panel.note("violins are equally wide, with a line at the median")
        return [
            Layer("polygon", stacked(outlines), ctx.panel.ink(), 0.55, 1),
            Layer("segment", stacked(medians), ctx.panel.theme.ink, size=1.5),
        ]

    def _density(self, values: Array) -> tuple[Array, Array]:
        """From the least value to the greatest and no further: the places, and heights to 1."""
        if not (spread := np.ptp(values)):
            return values[:1], np.ones(1)
        shares = (values[:, None] - values.min()) / spread
        density = binned_kde(shares, _CELLS, self.bandwidth, min_sigma=1)
        return np.linspace(values.min(), values.max(), _CELLS), density / density.max()
