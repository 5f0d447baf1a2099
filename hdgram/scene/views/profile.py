"""`profile`: a factor's statistics against its members'."""

from typing import Literal

import numpy as np
import polars as pl

from hdgram.engine.correlations import member_correlations
from hdgram.engine.runner import Run
from hdgram.engine.step import Need
from hdgram.errors import HdgramError, unknown
from hdgram.limits import MAX_PANELS
from hdgram.methods.arrays import Array
from hdgram.records.columns import NAMES
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import Panel
from hdgram.scene.coords.placement import categorical
from hdgram.scene.coords.systems import Axis, Flat
from hdgram.scene.model import Figure, Grid, Layer, Plot, Rows
from hdgram.scene.scales.scale import Encoded, correlation_scale
from hdgram.scene.text import clean
from hdgram.scene.views.facet import wrapped_columns
from hdgram.scene.views.view import View
from hdgram.steps.dimensions import Dimensions

_SHOWN = ("mean", "median", "sd", "iqr", "skew", "kurtosis", "unique", "outliers")
_IN_UNITS = _SHOWN[:4]
#: In pixels: the room for the number at each end of a line.
_NUMBER = 46


@register
class Profile(View):
    verb = "profile"
    factors: tuple[str, ...] | None = option(NAMES, default=None)

    def completed(self, run: Run) -> Run:
        while any(isinstance(stage.step, Dimensions) for stage in run.stages):
            run = run.undone()
        return run.ensure(Need.FEATURES)

    def figure(self, panel: Panel) -> Figure:
        table = panel.table
        names = self.factors or [
            name for name in table.features.names if name in table.space.factors
        ]
        if not 0 < len(names) <= MAX_PANELS:
            raise HdgramError(
                f"profile() draws 1 to {MAX_PANELS} factors, and there are {len(names)}. "
                "Add factors(), or name some."
            )
        for name in set(names) - table.space.factors.keys():
            raise unknown("factor", name, table.space.factors)
        panel.note("diamonds are factors and dots their members; each statistic has its own scale")
        panel.applied.add("columns")
        columns = panel.style.columns or min(4, wrapped_columns(len(names)))
        plots = tuple(_plot(panel, name) for name in names)
        return Grid(plots, columns, spacing=16) if len(plots) > 1 else Grid(plots, 1)


def _plot(panel: Panel, factor: str) -> Plot:
    from hdgram.methods.stats.distributions import describe

    members, count = panel.table.space.factors[factor], len(_SHOWN)
    statistics = describe(panel.table.viewing([*members, factor]).matrix())
    values = np.column_stack([statistics[name] for name in _SHOWN])
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    varies = high - low > 1e-9 * np.where(
        np.isin(_SHOWN, _IN_UNITS), np.fmax.reduce(statistics["sd"]), 1
    )
    shares = np.where(varies, (values - low) / np.where(varies, high - low, 1), 0.5)
    which, line = np.indices(values.shape).reshape(2, -1)
    hover = {
        "dimension": pl.Series([*members, factor]).gather(which),
        "value": pl.Series(values.ravel()),
    }
    strengths = np.r_[member_correlations(panel.table, factor), np.nan][which]
    color = Encoded(correlation_scale("color", "r with the factor"), strengths)
    rows = Rows(np.column_stack([shares.ravel(), line]), None, {"color": color}, hover)
    is_known, is_member = np.isfinite(values.ravel()), which < len(members)
    dots, diamonds = (rows.take(np.flatnonzero(is_known & own)) for own in (is_member, ~is_member))
    lefts, rights = (np.column_stack([np.full(count, x), np.arange(count)]) for x in (0.0, 1.0))

    def ends(at: Array, numbers: Array, align: Literal["left", "right"], nudge: float) -> Layer:
        texts = pl.Series([f"{round(n, 9) + 0:.3g}" if np.isfinite(n) else "" for n in numbers])
        words = Layer("text", Rows(at, text=texts), panel.theme.quiet, size=9, guide=True)
        return words.replaced(align=align, nudge=(nudge, 0))

    layers = (
        Layer("segment", Rows(lefts, rights), panel.theme.rule, guide=True),
        Layer("point", dots, size=55, opacity=0.9, halo=True),
        Layer("point", diamonds.replaced(channels={}), panel.theme.ink, size=75, symbol="diamond"),
        ends(lefts, low, "right", -7),
        ends(rights, high, "left", 7),
    )
    width = panel.style.width or 230
    room = _NUMBER / max(width - 2 * _NUMBER, 20)
    axes = (
        Axis("", (-room, 1 + room), ticks=False),
        categorical("", _SHOWN),  # in every panel, since a narrow page stacks them
    )
    return Plot(
        Flat(*axes, framed=False),
        layers,
        width,
        panel.style.height or 20 * count,
        clean(factor),
        min_width=3 * _NUMBER,
    )
