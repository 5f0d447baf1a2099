"""`column_points`: the columns or categories of a correspondence analysis, among its rows."""

import numpy as np
import polars as pl

from hdgram.engine.fitted import last_projection
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.decomposition.correspondence import Correspondence
from hdgram.records.kinds import Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.coords.placement import XY
from hdgram.scene.guides.labels import Labels
from hdgram.scene.marks.mark import Mark
from hdgram.scene.model import Layer, Rows
from hdgram.scene.text import clean


@register
class ColumnPoints(Mark):
    verb = "column_points"
    n: int = option(Whole(1, 200), default=20)

    def layers(self, ctx: MarkContext) -> list[Layer]:
        panel, fit = ctx.panel, last_projection(ctx.panel.run)
        if fit is None or not isinstance(method := fit.method, Correspondence):
            raise HdgramError(
                "column_points() needs the chain to end in one reduce('ca'), 'mca' or 'famd' of "
                "all rows. For other projections, use axes()."
            )
        if not len(points := np.flatnonzero(method.is_point_)):
            raise HdgramError("column_points() found no categories to draw. Use axes().")
        dims = _drawn_dimensions(ctx)
        inertia = method.eigenvalues_[dims] @ method.contributions_[np.ix_(dims, points)]
        chosen = points[np.argsort(-inertia, kind="stable")[: self.n]]
        if len(chosen) < len(points):
            noun = "categories" if method.tags.categories else "columns"
            panel.note(f"the {len(chosen)} of {len(points):,} {noun} that weigh most are named")
        at = ctx.frame.inside(method.components_[np.ix_(dims, chosen)].T)
        names = [clean(fit.inputs[j]) for j in chosen]
        rows = Rows(at, hover={"column": pl.Series(names)})
        dots = Layer(
            "point", rows, panel.theme.ink, size=40, symbol="diamond", halo=True, reaches=True
        )
        crowd = Layer("point", Rows(np.vstack([ctx.at, at])))
        return [dots, *Labels(ctx, size=10, avoid=[crowd]).beside(at, names, gap=4).layers]


def _drawn_dimensions(ctx: MarkContext) -> Array:
    places, xy = ctx.panel.table.features.places, ctx.panel.variant.last(XY)
    names = xy.columns() if xy else list(places)
    is_map = all(isinstance(name, str) and name in places for name in names)
    if not is_map or len(names) != ctx.everything.at.shape[1]:
        raise HdgramError(
            "column_points() draws on two or more of the reduced dimensions, as in "
            "xy('dim1', 'dim3')."
        )
    return np.array([places[name] for name in names])
