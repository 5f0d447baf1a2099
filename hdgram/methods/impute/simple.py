"""Fill each column from itself."""

from collections.abc import Callable
from typing import Self

import numpy as np

from hdgram.methods.arrays import Array, Matrix, is_sparse
from hdgram.methods.bases import (
    Imputer,
)
from hdgram.methods.batches import Passes
from hdgram.methods.method import (
    Method,
    StreamingMethod,
    Tags,
    transformed,
)
from hdgram.methods.stats.sorted_columns import by_sorted_columns, quantiles
from hdgram.methods.stats.summaries import Moments
from hdgram.records.registry import register


class _Constant(Imputer):
    tags = Tags(gaps=True, sparse=True, sparse_gaps=True)
    fill_: Array

    def transform(self, x: Matrix) -> Matrix:
        if is_sparse(x):
            values, gaps = x.data.copy(), np.flatnonzero(np.isnan(x.data))
            values[gaps] = self.fill_[x.indices[gaps]]
            return type(x)((values, x.indices, x.indptr), x.shape)
        return np.where(np.isnan(x), self.fill_.astype(x.dtype), x)


@register
class Mean(_Constant, StreamingMethod):
    """The mean, or for a column of just two values the commoner value."""

    name = "mean"
    full_name = "each feature's mean"

    def passes(self) -> Passes:
        moments = yield Moments.of
        low, high = np.where(moments.count, [moments.low, moments.high], 0)
        # Only two-valued columns reach the largest variance that their range and mean allow.
        most = moments.count * (high - moments.mean) * (moments.mean - low)
        # A few rows can have two values by chance.
        is_telling = moments.count >= np.where(high - low == 1, 3, 8)
        is_binary = (moments.squares >= most * (1 - 1e-9)) & is_telling
        commoner = np.where(moments.mean > (low + high) / 2, high, low)
        self.fill_ = np.where(is_binary, commoner, moments.centre)


@register
class Median(_Constant):
    name = "median"
    full_name = "each feature's median"

    def fit(self, x: Matrix) -> Self:
        self.fill_ = quantiles(x, [0.5])[0]
        return self


@register
class Mode(_Constant):
    """The commonest value, and the smallest of those that tie."""

    name = "mode"
    full_name = "each feature's mode"

    def fit(self, x: Matrix) -> Self:
        self.fill_ = by_sorted_columns(_longest_runs, x)
        return self


def _longest_runs(ordered: Array, zeros: Array | int) -> Array:
    columns, places = ordered.T, np.arange(len(ordered), dtype=np.int32)
    starts = np.zeros(columns.shape, np.int32)
    np.multiply(columns[:, 1:] != columns[:, :-1], places[1:], out=starts[:, 1:])
    lengths = places - np.maximum.accumulate(starts, axis=1)
    if np.any(zeros):
        lengths += (columns == 0) * np.reshape(zeros, (-1, 1))
    return columns[np.arange(len(columns)), lengths.argmax(axis=1)]


class WithCategories(Imputer):
    """Gives each block of one-hot columns its commonest category, and the rest to `numeric`."""

    numeric: Callable[[], Method]
    blocks: list[Array]

    def fit(self, x: Array) -> Self:
        self._modes = np.zeros(x.shape[1])
        for block in self.blocks:
            patterns, counts = np.unique(
                x[~np.isnan(x[:, block[0]])][:, block], axis=0, return_counts=True
            )
            self._modes[block] = patterns[counts.argmax()]
        self._model = self.numeric()
        self._model.fit(self._categories_filled(x))
        return self

    def transform(self, x: Array) -> Array:
        return transformed(self._model, self._categories_filled(x))

    def _categories_filled(self, x: Array) -> Array:
        is_category = np.isin(np.arange(x.shape[1]), np.concatenate(self.blocks))
        return np.where(np.isnan(x) & is_category, self._modes, x)


class LeavingEmpty(Imputer):
    """Fills all but the `empty` columns, of which the fitted rows have no value."""

    method: Method
    empty: Array

    def fit(self, x: Array) -> Self:
        self.method.fit(np.where(self.empty, 0, x))
        return self

    def transform(self, x: Array) -> Array:
        return np.where(self.empty, x, transformed(self.method, np.where(self.empty, 0, x)))


@register
class Linear(Imputer):
    """Joins each column's observed values by lines, and is flat beyond the first and the last."""

    name, label = "linear", "linear interpolation"
    tags = Tags(gaps=True, along_time=True)
    times: Array

    def fit(self, x: Array) -> Self:
        return self

    def transform(self, x: Array) -> Array:
        filled, gaps = x.copy(), np.isnan(x)
        for j in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)):
            own = gaps[:, j]
            filled[own, j] = np.interp(self.times[own], self.times[~own], x[~own, j])
        return filled
