"""Ways to put features, or rows, on a common scale. Gaps stay gaps."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from hdgram.errors import Caveat, HdgramError, counted
from hdgram.methods.arrays import Array, Matrix, is_sparse
from hdgram.methods.bases import (
    Scaler,
)
from hdgram.methods.batches import InMemory, Passes, map_chunks
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.method import (
    Method,
    StreamingMethod,
    Tags,
    transformed,
)
from hdgram.methods.stats.sorted_columns import (
    by_sorted_columns,
    outlier_shares,
    quantiles,
    sorted_distinct,
    sorted_quantiles,
)
from hdgram.methods.stats.summaries import Moments
from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.records.registry import register

_SIMPLE = Tags(gaps=True, columnwise=True)

TOTAL = Number(1e-100)
FEW_VALUES = 10
MANY_OUTLIERS = 0.05


class _Affine(Scaler):
    """Subtracts `centre_` and divides by `spread_`. Zero spread divides by one."""

    tags = _SIMPLE

    def _keep(self, centre: Array, spread: Array) -> Self:
        self.centre_, self.spread_ = centre, np.where(spread > 0, spread, 1.0)
        return self

    def transform(self, x: Array) -> Array:
        scaled = x - self.centre_  # in float64, so that a float32 result is rounded once
        scaled /= self.spread_
        return scaled.astype(x.dtype, copy=False)

    def inverse_transform(self, x: Array) -> Array:
        return x * self.spread_ + self.centre_


@register
class ZScore(_Affine, StreamingMethod):
    name, label = "zscore", "z-scored"

    def passes(self) -> Passes:
        moments = yield Moments.of
        self._keep(moments.centre, moments.sd)

    @classmethod
    def of(cls, moments: Moments, scaled: Array) -> Self:
        """For only the columns that are true in `scaled`."""
        return cls()._keep(np.where(scaled, moments.centre, 0), moments.sd * scaled)


@register
class Center(_Affine, StreamingMethod):
    name, label = "center", "centred"
    tags = replace(_SIMPLE, rescales=False)

    def passes(self) -> Passes:
        centre = (yield Moments.of).centre
        self._keep(centre, np.ones_like(centre))


@register
class Unit(_Affine, StreamingMethod):
    name, label = "unit", "scaled to 0–1"

    def passes(self) -> Passes:
        moments = yield Moments.of
        spread = np.where(moments.varies, moments.high - moments.low, 0)
        self._keep(np.where(moments.count, moments.low, 0), spread)


@register
class Sum(_Affine, StreamingMethod):
    name, label = "sum", "scaled to sum to 1"
    tags = replace(_SIMPLE, sparse=True)
    total: float = option(TOTAL, default=1, compares=True)

    def __post_init__(self) -> None:
        self.label = f"scaled to sum to {self.total:,g}"

    def passes(self) -> Passes:
        sums, negatives = yield _sums_and_negatives
        if negatives:
            raise HdgramError(
                f"Shares of a sum need values of zero or more, and {negatives:,} are negative. "
                "Use normalize('zscore') or normalize('unit')."
            )
        self._keep(np.zeros_like(sums), sums / self.total)

    def transform(self, x: Matrix) -> Matrix:
        return x.multiply(1 / self.spread_).tocsr() if is_sparse(x) else super().transform(x)


def _sums_and_negatives(x: Matrix) -> tuple[Array, int]:
    return x.sum(axis=0) if is_sparse(x) else np.nansum(x, 0, float), (x < 0).sum()


@register
class Robust(_Affine):
    """Median and interquartile range; the standard deviation where that range is zero."""

    name, label = "robust", "scaled by median and IQR"

    def fit(self, x: Array) -> Self:
        low, median, high = quantiles(x, [0.25, 0.5, 0.75])
        spread = high - low
        if (flat := ~Moments.of(np.array([low, high], x.dtype)).varies).any():
            spread[flat] = Moments.of(x[:, flat]).sd
        return self._keep(median, spread)


class _RowWise(Scaler, StreamingMethod):
    """One that learns nothing."""

    def passes(self) -> Passes:
        yield from ()


@register
class Log1p(_RowWise):
    name, label = "log1p", "log(1 + x)"
    _effect = "transformed by log(1 + x)"
    tags = replace(_SIMPLE, sparse=True, corrects=True)

    def transform(self, x: Matrix) -> Matrix:
        if (low := np.fmin.reduce(x.data if is_sparse(x) else x, axis=None, initial=0)) <= -1:
            raise HdgramError(
                f"log1p needs values above -1, and one is {low:g}. Use normalize('robust') instead."
            )
        return x.log1p() if is_sparse(x) else np.log1p(x)

    def inverse_transform(self, x: Array) -> Array:
        return np.expm1(x)


@register
class Counts(Scaler, StreamingMethod):
    """Each row scaled to one total, by default the median of those above zero, and then logged."""

    name, label = "counts", "log-normalised"
    _effect = "scaled to one total per row, then logged"
    tags = Tags(gaps=True, sparse=True, rescales=False, corrects=True)
    total: float | None = option(TOTAL, default=None, compares=True)

    def passes(self) -> Passes:
        if self.total is None:
            totals = np.concatenate((yield lambda x: [_totals(x, "counts")]))
            self.total = float(np.median(totals[totals > 0])) if totals.any() else 1.0

    def transform(self, x: Matrix) -> Matrix:
        return _at_total(x, self.total or 1, np.log1p, self.name)


@register
class Hellinger(_RowWise):
    """The root of each value's share of its row (Legendre and Gallagher, 2001)."""

    name, label = "hellinger", "root of each row's shares"
    _effect = "Hellinger-transformed"
    tags = Counts.tags

    def transform(self, x: Matrix) -> Matrix:
        return _at_total(x, 1, np.sqrt, self.name)


@register
class CenteredLogRatio(Scaler, StreamingMethod):
    """Logs, less their mean in the row (Aitchison, 1986).

    A zero is taken as half of the smallest value above zero, in whichever row that is.
    """

    name, label = "clr", "centred log-ratios"
    _effect = "turned into centred log-ratios"
    tags = Tags(gaps=True, rescales=False, corrects=True)

    def passes(self) -> Passes:
        least = min((yield lambda x: [np.min(x, where=x > 0, initial=np.inf)]))
        self._zero = least / 2 if least < np.inf else 1.0
        if zeros := (yield lambda x: np.count_nonzero(x == 0)):
            self.details_ = (Caveat(f"{counted(zeros, 'zero')} taken as {self._zero:.3g}"),)

    def transform(self, x: Array) -> Array:
        _require_amounts(x, self.name)
        logs = np.log(np.where(x == 0, self._zero, x))
        return logs - np.nanmean(logs, axis=1, keepdims=True)


def _at_total(x: Matrix, total: float, then: np.ufunc, name: str) -> Matrix:
    """Each row scaled to a total, and then put through a function that keeps zero."""
    totals = _totals(x, name)
    factors = (total / np.where(totals > 0, totals, 1)).astype(np.result_type(x.dtype, np.float32))
    if not is_sparse(x):
        return then(x * factors[:, None])
    values = factors.repeat(np.diff(x.indptr))
    values *= x.data
    return type(x)((then(values, out=values), x.indices, x.indptr), x.shape)


def _totals(x: Matrix, name: str) -> Array:
    _require_amounts(x, name)
    return np.asarray(x.sum(axis=1), float) if is_sparse(x) else np.nansum(x, 1, float)


def _require_amounts(x: Matrix, name: str) -> None:
    if (low := np.fmin.reduce(x.data if is_sparse(x) else x, axis=None, initial=0)) < 0:
        raise HdgramError(
            f"normalize({name!r}) needs values of zero or more, and one is {low:g}. "
            "These may have been scaled already."
        )


@register
class Sphere(Scaler, StreamingMethod):
    """Principal components of unit variance, without those that hold none."""

    name, label = "sphere", "sphered"
    _effect = "sphered: made uncorrelated, with equal variances"
    tags = Tags(rotates=True, crosses_features=True)

    def fit(self, x: Array) -> Self:
        units = self._units(InMemory(x).map_reduce(Moments.of))
        return self._keep(PCA(dims=None).fit(x if (units == 1).all() else x / units), units)

    def passes(self) -> Passes:
        units = self._units((yield Moments.of))
        yield from (pca := PCA(dims=None)).passes(lambda x: x / units)
        self._keep(pca, units)

    def _units(self, moments: Moments) -> Array:
        """One, unless rounding would lose a small feature beside a large. A constant's is ∞."""
        self._mean, sd = moments.centre, moments.sd
        if not sd.any():
            raise HdgramError("Sphering needs features that vary, and these are constant.")
        return np.where(sd > 0, sd if sd.max() > 1e6 * sd[sd > 0].min() else 1, np.inf)

    def _keep(self, pca: PCA, units: Array) -> Self:
        sd = np.sqrt(pca.explained_variance_)
        spreads = np.sqrt(pca.explained_variance_ @ np.square(pca.components_))
        # Judged against the features that load on it, a small component can still be real.
        kept = sd > np.maximum(1e-6 * (np.abs(pca.components_) @ spreads), 1e-14 * sd[0])
        axes, sd = pca.components_[kept], sd[kept, None]
        self.components_ = axes / sd / units
        self._back = axes * sd * np.where(units < np.inf, units, 0)
        return self

    def transform(self, x: Array) -> Array:
        axes = self.components_
        return map_chunks(lambda rows: (rows - self._mean) @ axes.T, x, len(axes))

    def inverse_transform(self, x: Array) -> Array:
        return x @ self._back + self._mean


class OverRows(_RowWise):
    """Scales each row as `method` would scale a column."""

    method: Callable[[], Scaler]

    def __post_init__(self) -> None:
        own = self.method()
        self.label, self.tags = (
            f"rows {own.label}",
            replace(own.tags, rescales=False, corrects=True),
        )
        self._effect = own.effect
        self.makes_shares = isinstance(own, Sum) and own.total == 1

    def transform(self, x: Matrix) -> Matrix:
        if is_sparse(x):
            return self._of_columns(x).tocsr()
        return map_chunks(self._of_columns, x, x.shape[1], x.dtype)

    def _of_columns(self, x: Matrix) -> Any:
        return transformed(self.method(), x.T, fit=True).T


class PerColumn(Scaler):
    """One method per column, or None to leave it alone."""

    label = "scaled by column"
    tags = Tags(gaps=True)
    methods: list[Callable[[], Method] | None]

    def fit(self, x: Array) -> Self:
        self._parts = []
        for method in filter(None, dict.fromkeys(self.methods)):
            columns = np.flatnonzero([other is method for other in self.methods])
            (own := method()).fit(x[:, columns])
            self._parts.append((columns, own))
        return self

    def transform(self, x: Array) -> Array:
        result = x.copy()
        for columns, method in self._parts:
            result[:, columns] = transformed(method, x[:, columns])
        return result

    def inverse_transform(self, x: Array) -> Array:
        result = x.copy()
        for columns, method in self._parts:
            result[:, columns] = method.inverse_transform(x[:, columns])
        return result


@register
class Auto(PerColumn):
    """The unit interval for few values, median and IQR for many outliers, else z-scores."""

    name, label = "auto", "scaled one by one"
    _effect = "scaled one by one: to 0–1, by median and IQR, or as z-scores"

    def fit(self, x: Array) -> Self:
        def traits(ordered: Array, _: int) -> Array:
            shares = outlier_shares(ordered, *sorted_quantiles(ordered, [0.25, 0.75]))
            return np.stack([sorted_distinct(ordered) <= FEW_VALUES, shares > MANY_OUTLIERS])

        kinds = [
            Unit if few else Robust if wild else ZScore
            for few, wild in by_sorted_columns(traits, x).T
        ]
        self.methods, self.choices_ = list(kinds), tuple(kind.name for kind in kinds)
        return super().fit(x)
