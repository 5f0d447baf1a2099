"""`correlations`: a heat map of the features, with those that go together side by side."""

from typing import Any

import numpy as np
import polars as pl

from hdgram.data.dtypes import is_numeric
from hdgram.data.features import as_floats
from hdgram.engine.chain import Chain
from hdgram.errors import Caveat, HdgramError
from hdgram.methods.arrays import Array, dense
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import Panel
from hdgram.scene.coords.placement import categorical
from hdgram.scene.coords.systems import Flat
from hdgram.scene.layout.axes import MIN_BAND
from hdgram.scene.model import Figure, Layer, Plot, Rows
from hdgram.scene.scales.scale import Encoded, Scale, correlation_scale
from hdgram.scene.text import clean
from hdgram.scene.views.cells import VECTOR_CELLS, cell_layers, cell_picture, cell_rows
from hdgram.scene.views.view import View
from hdgram.steps.factors import FEATURES

MAX_FEATURES = 2_000
_LONGEST_SIDE = 900


@register
class Correlations(View):
    verb = "correlations"
    against: Any = option(FEATURES, default=None)

    def figure(self, panel: Panel) -> Figure:
        down, across, r = self._ordered(panel)
        cell = float(np.clip(_LONGEST_SIDE / max(r.shape), 0.4, 34 if max(r.shape) <= 14 else 14))
        width = panel.style.width or cell * r.shape[1]
        height = panel.style.height or width * r.shape[0] / r.shape[1]
        scale = correlation_scale("color", "correlation")
        if r.size <= VECTOR_CELLS:
            cells = cell_rows(r, scale, down.alias("row"), across.alias("column"))
            words = [f"{v:z.2f}" if v == v else "" for v in r.ravel()]
            layers = cell_layers(cells, words if width >= 30 * r.shape[1] else None)
        else:
            zoom = max(1, _LONGEST_SIDE // max(r.shape))
            spots = _strongest(r, scale, down, across, is_square=self.against is None)
            layers = [cell_picture(r, scale, (zoom, zoom)), spots]
            if height < MIN_BAND * len(down):
                panel.note(f"only 1 name in {int(MIN_BAND * len(down) / height) + 1} is shown")
        if np.isnan(r).any():
            panel.note(Caveat("grey cells are undefined, as for a constant feature"))
        panel.note("correlations are Pearson's, ordered by clustering")
        x_axis, y_axis = (
            categorical("", tuple(clean(panel.table.title(name)) for name in names))
            for names in (across, down)
        )
        return Plot(Flat(x_axis, y_axis, framed=False), tuple(layers), width, height)

    def _ordered(self, panel: Panel) -> tuple[pl.Series, pl.Series, Array]:
        from scipy.cluster.hierarchy import leaves_list

        from hdgram.methods.stats.correlation import correlations, similar_together

        table, against = panel.table, self.against
        across = against.feature_names() if isinstance(against, Chain) else against or ()
        down = [name for name in table.features.names if name not in set(across)]
        if not 0 < len(down) <= MAX_FEATURES or len(across) > MAX_FEATURES:
            raise HdgramError(
                f"correlations() draws 1 to {MAX_FEATURES:,} features, "
                f"and there are {len(down):,}. Use factors(), or choose fewer."
            )

        def similar_first(r: Array) -> Array:
            return leaves_list(similar_together(r)) if len(r) > 1 else np.zeros(1, int)

        x = dense(table.values())
        if not across:
            rows = similar_first(r := correlations(x, x))
            return pl.Series(down)[rows], pl.Series(down)[rows], r[rows][:, rows].clip(-1, 1)
        others = table.select(across)
        if not all(map(is_numeric, others.dtypes)):
            raise HdgramError("correlations(against=…) takes numeric columns.")
        x, y = x[:, [table.features.places[name] for name in down]], as_floats(others)
        rows, columns = (similar_first(correlations(part, part)) for part in (x, y))
        r = correlations(x, y)[rows][:, columns].clip(-1, 1)
        return pl.Series(down)[rows], pl.Series(others.columns)[columns], r


def _strongest(
    r: Array, scale: Scale, down: pl.Series, across: pl.Series, *, is_square: bool
) -> Layer:
    """An unseen point on each row's strongest cell, which answers the pointer for a picture."""
    y = np.arange(len(r))
    x = np.nan_to_num(np.abs(r) - is_square * np.eye(*r.shape) * 2, nan=-1).argmax(axis=1)
    spots = Rows(
        np.column_stack([x, y]),
        None,
        {"color": Encoded(scale, r[y, x])},
        {"row": down, "column": across.gather(x)},
    )
    return Layer("point", spots, opacity=0, size=90)
