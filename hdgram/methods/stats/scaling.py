"""Ways to put features, or rows, on a common scale. Gaps stay gaps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, Matrix, is_sparse
from hdgram.methods.batches import Batches, InMemory, map_chunks
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.method import Method, StreamingMethod
from hdgram.methods.stats.sorted_columns import (
    by_sorted_columns,
    outlier_shares,
    quantiles,
    sorted_distinct,
    sorted_quantiles,
)
from hdgram.methods.stats.summaries import Moments, Sums

S = TypeVar("S")

FEW_VALUES = 10
MANY_OUTLIERS = 0.05


class _Affine(Method):
    """Subtracts `centre_` and divides by `spread_`. Zero spread divides by one."""

    any_layout = True

    def _keep(self, centre: Array, spread: Array) -> Self:
        self.centre_, self.spread_ = centre, np.where(spread > 0, spread, 1.0)
        return self

    def transform(self, x: Array) -> Array:
        scaled = x - self.centre_  # in float64, so that a float32 result is rounded once
        scaled /= self.spread_
        return scaled.astype(x.dtype, copy=False)

    def inverse_transform(self, x: Array) -> Array:
        return x * self.spread_ + self.centre_


class ZScore(_Affine, StreamingMethod):
    def fit_batches(self, batches: Batches) -> Self:
        moments = batches.map_reduce(Moments.of)
        return self._keep(moments.centre, moments.sd)

    @classmethod
    def of(cls, moments: Moments, scaled: Array) -> Self:
        """For only the columns that are true in `scaled`."""
        return cls()._keep(np.where(scaled, moments.centre, 0), moments.sd * scaled)


class Center(_Affine, StreamingMethod):
    def fit_batches(self, batches: Batches) -> Self:
        centre = batches.map_reduce(Moments.of).centre
        return self._keep(centre, np.ones_like(centre))


class Unit(_Affine, StreamingMethod):
    def fit_batches(self, batches: Batches) -> Self:
        moments = batches.map_reduce(Moments.of)
        return self._keep(
            np.where(moments.count, moments.low, 0),
            np.where(moments.varies, moments.high - moments.low, 0),
        )


class Sum(_Affine, StreamingMethod):
    def fit_batches(self, batches: Batches) -> Self:
        sums, negatives = batches.map_reduce(_sums_and_negatives).parts
        if negatives:
            raise HdgramError(
                f"Shares of a sum need values of zero or more, and {negatives:,} are negative. "
                "Use normalize('zscore') or normalize('unit')."
            )
        return self._keep(np.zeros_like(sums), sums)

    def transform(self, x: Matrix) -> Matrix:
        return x.multiply(1 / self.spread_).tocsr() if is_sparse(x) else super().transform(x)


def _sums_and_negatives(x: Matrix) -> Sums:
    if is_sparse(x):
        return Sums((x.sum(axis=0), (x < 0).sum()))
    sums = x.sum(axis=0, dtype=float)
    return Sums((np.nansum(x, 0, float) if np.isnan(sums).any() else sums, np.count_nonzero(x < 0)))


class Robust(_Affine):
    """Median and interquartile range; the standard deviation where that range is zero."""

    def fit(self, x: Array) -> Self:
        low, median, high = quantiles(x, [0.25, 0.5, 0.75])
        spread = high - low
        if (flat := ~Moments.of(np.array([low, high], x.dtype)).varies).any():
            spread[flat] = Moments.of(x[:, flat]).sd
        return self._keep(median, spread)


class Log1p(StreamingMethod):
    any_layout = True

    def fit_batches(self, batches: Batches) -> Self:
        return self

    def transform(self, x: Matrix) -> Matrix:
        if (low := np.fmin.reduce(x.data if is_sparse(x) else x, axis=None, initial=0)) <= -1:
            raise HdgramError(
                f"log1p needs values above -1, and one is {low:g}. Use normalize('robust') instead."
            )
        return x.log1p() if is_sparse(x) else np.log1p(x)

    def inverse_transform(self, x: Array) -> Array:
        return np.expm1(x)


class Sphere(StreamingMethod):
    """Principal components of unit variance, without those that hold none."""

    crosses_features = any_layout = True

    def fit(self, x: Array) -> Self:
        units = self._units(InMemory(x))
        return self._keep(PCA(None).fit(x if (units == 1).all() else x / units), units)

    def fit_batches(self, batches: Batches) -> Self:
        units = self._units(batches)
        return self._keep(PCA(None).fit_batches(_Divided(batches, units)), units)

    def _units(self, batches: Batches) -> Array:
        """One, unless rounding would lose a small feature beside a large. A constant's is ∞."""
        moments = batches.map_reduce(Moments.of)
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


@dataclass(frozen=True)
class _Divided:
    batches: Batches
    units: Array

    def map_reduce(self, summarise: Callable[[Array], S]) -> S:
        units = self.units
        return self.batches.map_reduce(lambda x: summarise(x / units))


class OverRows(StreamingMethod):
    """Scales each row as `method` would scale a column."""

    any_layout = True

    def __init__(self, method: Callable[[], Method]) -> None:
        self.method = method

    def fit_batches(self, batches: Batches) -> Self:
        return self

    def transform(self, x: Matrix) -> Matrix:
        if is_sparse(x):
            return self.method().fit_transform(x.T).T.tocsr()  # type: ignore[attr-defined]
        return map_chunks(
            lambda rows: self.method().fit_transform(rows.T).T, x, x.shape[1], x.dtype
        )


class PerColumn(Method):
    """One method per column, or None to leave it alone."""

    any_layout = True

    def __init__(self, methods: list[type[Method] | None]) -> None:
        self.methods = methods

    def fit(self, x: Array) -> Self:
        self._parts = []
        for method in dict.fromkeys(self.methods):
            if method is not None:
                columns = np.flatnonzero([other is method for other in self.methods])
                self._parts.append((columns, method().fit(x[:, columns])))
        return self

    def transform(self, x: Array) -> Array:
        return self._each("transform", x)

    def inverse_transform(self, x: Array) -> Array:
        return self._each("inverse_transform", x)

    def _each(self, action: str, x: Array) -> Array:
        result = x.copy("K")
        for columns, method in self._parts:
            result[:, columns] = getattr(method, action)(x[:, columns])
        return result


class Auto(PerColumn):
    """The unit interval for few values, median and IQR for many outliers, else z-scores."""

    def __init__(self) -> None:
        super().__init__([])

    def fit(self, x: Array) -> Self:
        def traits(ordered: Array, _: int) -> Array:
            shares = outlier_shares(ordered, *sorted_quantiles(ordered, [0.25, 0.75]))
            return np.stack([sorted_distinct(ordered) <= FEW_VALUES, shares > MANY_OUTLIERS])

        few, wild = by_sorted_columns(traits, x)
        self.methods = [
            Unit if f else Robust if w else ZScore for f, w in zip(few, wild, strict=True)
        ]
        return super().fit(x)
