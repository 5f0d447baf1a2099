"""`violin`: the spread of each category's values."""

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.coords.systems import Flat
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
        kinds = [axis.kind == "category" for axis in (system.x, system.y)]
        if sum(kinds) != 1 or type(system) is not Flat:
            raise HdgramError(
                "violin() needs one numeric and one categorical axis, as in xy('cluster', 'gene')."
            )
        across = kinds.index(True)
        axis, order = (system.y, system.x)[across], slice(None, None, 1 - 2 * across)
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
                middle, (along, density) = (
                    place + (2 * lane + 1) * half - _WIDTH / 2,
                    self._density(own),
                )
                sides = middle + 0.95 * half * np.r_[density, -density[::-1]]
                outlines.append(
                    paint.path(
                        np.column_stack([sides, axis.uneven(np.r_[along, along[::-1]])])[:, order]
                    )
                )
                median = axis.uneven(np.median(own))
                ends = np.array([[middle - half / 2, median], [middle + half / 2, median]])[
                    :, order
                ]
                medians.append(Rows(ends[:1], ends[1:]))
        ctx.panel.note("violins are equally wide, with a line at the median")
        return [
            Layer("polygon", stacked(outlines), ctx.panel.ink(), 0.55, 1),
            Layer("segment", stacked(medians), ctx.panel.theme.ink, size=1.5),
        ]

    def _density(self, values: Array) -> tuple[Array, Array]:
        """From the least value to the greatest and no further, under a kernel of Scott's width."""
        from scipy.ndimage import gaussian_filter1d

        if not (spread := np.ptp(values)):
            return values[:1], np.ones(1)
        counts = np.histogram((values - values.min()) / spread, _CELLS, (0, 1))[0].astype(float)
        width = self.bandwidth * values.std() * len(values) ** -0.2 / spread * _CELLS
        density = gaussian_filter1d(counts, max(width, 1), mode="constant")
        return np.linspace(values.min(), values.max(), _CELLS), density / density.max()
