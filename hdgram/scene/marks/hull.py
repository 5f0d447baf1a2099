"""`hull`: the convex outline of each colour group."""

from typing import Any

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.marks.mark import PageMark, stacked
from hdgram.scene.model import Layer


@register
class Hull(PageMark):
    verb = "hull"
    keywords_only = True
    is_ground = True
    opacity: float = option(Number(0, 1), default=0.12)

    def page_layers(self, ctx: MarkContext, page: Array) -> list[Layer]:
        pixels = ctx.frame.coordinates.pixels(page, 1, 1)
        outlines = [
            paint.path(page[own[hull.vertices]])
            for own, paint in ctx.color_groups()
            if (hull := _hull(pixels[own])) is not None
        ]
        return [Layer("polygon", stacked(outlines), ctx.panel.ink(), self.opacity, 1.2)]

    def cube_layers(self, ctx: MarkContext) -> list[Layer]:
        parts = []
        for own, paint in ctx.color_groups():
            if (hull := _hull(at := ctx.at[own])) is not None:
                sides = np.vstack([hull.simplices[:, pair] for pair in ([0, 1], [1, 2], [0, 2])])
                a, b = np.unique(np.sort(sides, axis=1), axis=0).T
                parts.append(paint.rows(at[a], to=at[b]))
        return [Layer("segment", stacked(parts, 3), ctx.panel.ink(), 0.4)]


def _hull(at: Array) -> Any:
    from scipy.spatial import ConvexHull

    # Joggling lets points in a line, or all alike, have a hull too.
    return ConvexHull(at, qhull_options="QJ") if len(at) > at.shape[1] else None
