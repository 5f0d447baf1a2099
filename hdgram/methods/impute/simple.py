"""Fill each column from itself."""

from typing import Self

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.methods.batches import Batches, Method, Moments, StreamingMethod
from hdgram.methods.scaling import quantiles


class _Constant(Method):
    fill_: Array

    def transform(self, x: Array) -> Array:
        return np.where(np.isnan(x), self.fill_.astype(x.dtype), x)


class Mean(_Constant, StreamingMethod):
    def fit_batches(self, batches: Batches) -> Self:
        self.fill_ = batches.total(Moments.of).centre
        return self


class Median(_Constant):
    def fit(self, x: Array) -> Self:
        self.fill_ = quantiles(x, [0.5])[0]
        return self


class Mode(_Constant):
    """The commonest value, and the smallest of those that tie."""

    def fit(self, x: Array) -> Self:
        ordered = np.sort(x, axis=0)
        places = np.arange(len(x))[:, None]
        repeats = np.vstack([np.zeros(x.shape[1], bool), ordered[1:] == ordered[:-1]])
        run_lengths = places - np.maximum.accumulate(np.where(repeats, 0, places), axis=0)
        self.fill_ = ordered[run_lengths.argmax(axis=0), np.arange(x.shape[1])]
        return self


def interpolate(x: Array, times: Array) -> Array:
    """Join each column's observed values by straight lines over sorted `times`, flat at the ends."""
    filled = x.copy()
    for column in filled.T:
        gaps = np.isnan(column)
        if gaps.any() and not gaps.all():
            column[gaps] = np.interp(times[gaps], times[~gaps], column[~gaps])
    return filled
