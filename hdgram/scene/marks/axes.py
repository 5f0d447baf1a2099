"""`axes`: arrows for the strongest loadings, or for columns that are fitted to the map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.dtypes import is_numeric
from hdgram.engine.chain import Measuring, Variant
from hdgram.engine.design import Design
from hdgram.engine.fitted import last_projection, loadings
from hdgram.engine.load import Load
from hdgram.engine.provenance import made_from_features
from hdgram.engine.runner import Run
from hdgram.errors import Caveat, Finding, HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.decomposition.correspondence import Correspondence
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.stats.permutation import LEVEL
from hdgram.methods.stats.vector_fit import FittedVector, fitted_vector
from hdgram.records.columns import KEYS, Column
from hdgram.records.kinds import Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext, Panel
from hdgram.scene.coords.placement import XY, placement_of
from hdgram.scene.coords.systems import Flat, Touring, evened
from hdgram.scene.guides.arrows import arrow_layers
from hdgram.scene.guides.column_points import column_layers
from hdgram.scene.marks.mark import Mark
from hdgram.scene.model import Layer
from hdgram.scene.panels import completed
from hdgram.scene.text import as_numbers, is_time

#: In a tour, rows lie in the unit ball, and the longest arrow is this long.
_TOURING_LENGTH = 0.8
_ARROWS, _POINTS = 8, 20


@register
class Axes(Mark, Measuring):
    verb = "axes"
    is_channel = True
    columns: tuple[str, ...] | None = option(KEYS, default=None)
    n: int | None = option(Whole(1, 200), default=None)
    subject: str | None = option(Column(key=True), default=None)

    def check(self) -> None:
        if self.columns == ():
            raise HdgramError("axes() needs a column to fit, or none to draw the loadings.")
        if idle := self.chosen().keys() & {"n" if self.columns else "subject"}:
            case = "with" if self.columns else "without"
            raise HdgramError(f"axes({idle.pop()}=…) does nothing {case} columns to fit. Drop it.")

    @property
    def is_supervised(self) -> bool:
        return bool(self.columns)

    def over(self, ctx: MarkContext, beneath: Sequence[Layer]) -> list[Layer]:
        if self.columns:
            return self._fitted_layers(ctx, beneath)
        system, fit = ctx.frame.coordinates, last_projection(ctx.panel.run)
        if isinstance(system, Touring):
            names, arrows = _for_tour(ctx, self.n or _ARROWS)
        # Columns lie further out than rows, and only a plane widens to hold them.
        elif type(system) is Flat and fit and isinstance(fit.method, Correspondence):
            return _correspondence_layers(ctx, fit.method, fit.inputs, self.n or _POINTS, beneath)
        else:
            names, weights = _strongest(ctx.panel, self.n or _ARROWS, _drawn_dimensions(ctx))
            arrows = weights / ctx.frame.radius
        return arrow_layers(ctx, *_among_rows(ctx, ctx.at, arrows), names, beneath)

    def measures(self, run: Run, variant: Variant) -> dict[str, Any]:
        if not self.columns:
            return {}
        run = completed(run, variant).then(Load(), implied=True)
        placement = placement_of(run.table, variant)
        at = evened(placement.axes, placement.at)
        rows = np.flatnonzero(np.isfinite(at).all(axis=1))
        fits = {name: self._fit(run, variant, name, at[rows], rows) for name in self.columns}
        return {
            f"{name}_{measure}": getattr(fit, measure) if fit else np.nan
            for name, fit in fits.items()
            for measure in ("r2", "p_value")
        }

    def _fitted_layers(self, ctx: MarkContext, beneath: Sequence[Layer]) -> list[Layer]:
        panel, system = ctx.panel, ctx.frame.coordinates
        if ctx.dims < 2 or "category" in system.kinds:
            raise HdgramError("axes() fits columns to a map with two or more numeric axes.")
        # Fitted on the page, an arrow is square to its contours whatever the axes' scales.
        is_flat = type(system) is Flat
        at = ctx.pixels(ctx.at) if is_flat else ctx.at
        fits = {}
        for name in self.columns or ():
            if fit := self._fit(panel.run, panel.variant, name, at, ctx.members):
                fits[name] = fit
            else:
                ctx.notes.append(Caveat(f"no arrow for {name}: too few different values"))
        if not fits:
            return []
        directions, r2, p_values = map(np.array, zip(*fits.values(), strict=True))
        origin, tips = _among_rows(ctx, at, directions * np.sqrt(r2)[:, None])
        if is_flat:
            origin, tips = ctx.from_pixels(origin), ctx.from_pixels(tips)
        said = [_figures(fit) for fit in fits.values()]
        each = "; ".join(f"{name}, {own}" for name, own in zip(fits, said, strict=True))
        ctx.notes.append(Finding(f"fit to the map: {each}", brief=f"fit of {each}"))
        if (is_doubtful := p_values > LEVEL).any():
            panel.note(Finding("dashed arrows could be chance"))
        hover = {"column": pl.Series(list(fits)), "fit": pl.Series(said)}
        return arrow_layers(
            ctx, origin, tips, list(fits), beneath, hover=hover, is_doubtful=is_doubtful
        )

    def _fit(
        self, run: Run, variant: Variant, name: str, at: Array, rows: Array
    ) -> FittedVector | None:
        """To the positions of these rows. A column that the map was made from gets no test."""
        column = run.table.column(name, original=True)
        if not (is_numeric(column.dtype) or is_time(column.dtype)):
            raise HdgramError(
                f"axes() fits numbers, and {name!r} holds categories. Use color({name!r}) with "
                f"test({name!r}), or make numbers of them with with_columns()."
            )
        values = as_numbers(column)[rows]
        known = np.isfinite(values)
        if known.sum() < at.shape[1] + 2 or not np.ptp(values[known]):
            return None
        xy, exchange = variant.last(XY), None
        is_axis = xy and any(isinstance(own, str) and own == name for own in xy.columns())
        if not (is_axis or made_from_features(run, name)):
            exchange = Design.of(run.table, column, rows[known], self.subject).exchange
        return fitted_vector(at[known], values[known], exchange, run.seed)


def _figures(fit: FittedVector) -> str:
    return f"r² = {fit.r2:.2f}" + ("" if np.isnan(fit.p_value) else f", p = {fit.p_value:.2g}")


def _drawn_dimensions(ctx: MarkContext) -> list[int]:
    if (dimensions := ctx.drawn_features) is None:
        raise HdgramError(
            "axes() draws loadings on two or three components, as in xy('dim1', 'dim3'). For "
            "other axes, name the columns to fit, as in axes(['depth'])."
        )
    return dimensions


def _correspondence_layers(
    ctx: MarkContext, method: Correspondence, names: Sequence[str], count: int,
    beneath: Sequence[Layer],
) -> list[Layer]:  # fmt: skip
    """Counts and categories lie among the rows. Numbers have only correlations, so are arrows."""
    dims = _drawn_dimensions(ctx)
    inertia = method.eigenvalues_[dims] @ method.contributions_[dims]
    at = method.components_[dims].T
    drawable = np.flatnonzero(at.any(axis=1))
    chosen = drawable[np.argsort(-inertia[drawable], kind="stable")[:count]]
    points, numbers = chosen[method.is_point_[chosen]], chosen[~method.is_point_[chosen]]
    if len(chosen) < len(drawable):
        noun = "categories" if method.tags.categories and not len(numbers) else "columns"
        ctx.panel.note(f"the {len(chosen)} of {len(drawable):,} {noun} that weigh most are shown")
    layers = []
    if len(numbers):
        ends = _among_rows(ctx, ctx.at, at[numbers] / ctx.frame.radius)
        layers += arrow_layers(ctx, *ends, [names[j] for j in numbers], beneath)
    if len(points):
        layers += column_layers(ctx, at[points], [names[j] for j in points], [*beneath, *layers])
    return layers


def _for_tour(ctx: MarkContext, count: int) -> tuple[list[str], Array]:
    """The original features if the tour is of their components, and else the principal axes."""
    panel, x = ctx.panel, ctx.at
    if (fit := last_projection(panel.run)) and fit.method.components_ is not None:
        return _strongest(panel, count, slice(None))
    pca = PCA(dims=min(count, 3, *x.shape)).fit(x)
    names = [f"PC {j + 1}" for j in range(len(pca.components_))]
    return names, pca.components_ * np.sqrt(pca.explained_variance_)[:, None]


def _strongest(panel: Panel, count: int, dimensions: list[int] | slice) -> tuple[list[str], Array]:
    names, weights = loadings(panel.run, "axes()")
    weights = weights[:, dimensions]
    strongest = np.argsort(-np.linalg.norm(weights, axis=1), kind="stable")[:count]
    if len(strongest) < len(names):
        panel.note(f"arrows show the {len(strongest)} strongest of {len(names):,} loadings")
    return [names[j] for j in strongest], weights[strongest]


def _among_rows(ctx: MarkContext, at: Array, arrows: Array) -> tuple[Array, Array]:
    """Their origin and their tips, at the largest scale that keeps them well among the rows."""
    if isinstance(ctx.frame.coordinates, Touring):
        longest = np.linalg.norm(arrows, axis=1).max() or 1
        return np.zeros_like(arrows[:1]), arrows * _TOURING_LENGTH / longest
    origin = at.mean(axis=0, keepdims=True)
    room = np.where(arrows > 0, at.max(axis=0) - origin, origin - at.min(axis=0))
    return origin, origin + arrows * 0.85 * (room / np.maximum(np.abs(arrows), 1e-12)).min()
