"""Summaries of rows that merge by `+`, by the updates of Chan, Golub and LeVeque (1983)."""

import operator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from hdgram.limits import require_memory
from hdgram.methods.arrays import PIECE_NONZEROS, Array, Matrix, gaps_per_column, is_sparse, spans
from hdgram.methods.batches import added
from hdgram.methods.workers import parallel_map

_GLIMPSED_ROWS = 64


def rough_centre(x: Array) -> Array:
    """Near enough to the mean to remove any large offset: zero, if that spares a large copy."""
    rows = x[:: -(-len(x) // _GLIMPSED_ROWS)].astype(float)
    rough = rows.mean(axis=0)
    is_near_zero = len(x) > 1_000 and (np.abs(rough) <= 4 * rows.std(axis=0)).all()
    return (0 * rough if is_near_zero else rough).astype(x.dtype)


class Keyed(dict[Any, Any]):
    """Summaries that merge key by key."""

    def __add__(self, other: Keyed) -> Keyed:
        return Keyed(
            self | {k: added(self[k], own) if k in self else own for k, own in other.items()}
        )


@dataclass(frozen=True)
class Moments:
    """Per column, over its observed cells. `squares` is the sum of squared deviations."""

    count: Array
    mean: Array
    squares: Array
    low: Array
    high: Array
    #: The share of a value's size that rounding in its type can account for.
    grain: Array

    @classmethod
    def of(cls, x: Matrix) -> Moments:
        if is_sparse(x):
            return cls._of_sparse(x)
        # NumPy reduces fastest along memory, so a narrow matrix is first laid out by columns.
        x = np.asfortranarray(x) if x.shape[1] < 48 else x
        count, sums = np.full(x.shape[1], len(x)), x.sum(axis=0, dtype=float)
        if np.isnan(sums).any():
            seen = ~np.isnan(x)
            count, deviations = seen.sum(axis=0), np.where(seen, x, 0).astype(float, copy=False)
            mean = deviations.sum(axis=0) / np.maximum(count, 1)
            deviations -= mean
            deviations *= seen
        else:
            deviations = x - (mean := sums / max(len(x), 1))
        low = np.fmin.reduce(x, axis=0, initial=np.inf).astype(float)
        high = np.fmax.reduce(x, axis=0, initial=-np.inf).astype(float)
        return cls(count, mean, np.einsum("ij,ij->j", deviations, deviations), low, high, _grain(x))

    @classmethod
    def _of_sparse(cls, x: Matrix) -> Moments:
        n, p = x.shape

        def of_stored(span: slice) -> Moments:
            values, places = x.data[span].astype(float, copy=False), x.indices[span]
            if not (seen := ~np.isnan(values)).all():
                values, places = values[seen], places[seen]
            places = places.astype(np.intp, copy=False)
            count, low, high = np.bincount(places, None, p), np.full(p, np.inf), np.full(p, -np.inf)
            mean = np.bincount(places, values, p) / np.maximum(count, 1)
            np.minimum.at(low, places, values)
            np.maximum.at(high, places, values)
            squares = np.bincount(places, np.square(values - mean[places]), p)
            return cls(count, mean, squares, low, high, _grain(x))

        pieces = spans(max(x.nnz, 1), max(PIECE_NONZEROS, 20 * p))
        stored = reduce(operator.add, parallel_map(of_stored, pieces))
        zeros, nought = n - stored.count - gaps_per_column(x), np.zeros(p)
        edge = np.where(zeros, 0, np.inf)
        return stored + cls(zeros, nought, nought, edge, 0 - edge, stored.grain)

    def __add__(self, other: Moments) -> Moments:
        count, gap = self.count + other.count, other.mean - self.mean
        share = other.count / np.maximum(count, 1)
        return Moments(
            count,
            self.mean + gap * share,
            self.squares + other.squares + gap * gap * self.count * share,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            np.maximum(self.grain, other.grain),
        )

    @property
    def centre(self) -> Array:
        """The mean, which for a constant column is its exact value."""
        return np.where(self.low == self.high, self.low, self.mean)

    @property
    def sd(self) -> Array:
        """With divisor n − 1, and exactly zero for a constant column."""
        sd = np.sqrt(self.squares / np.maximum(self.count - 1, 1))
        return np.where(self.varies, sd, 0.0)

    @property
    def varies(self) -> Array:
        """Whether values differ by more than rounding, as sums that should all be one do not."""
        return self.high - self.low > self.grain * np.minimum(abs(self.low), abs(self.high))

    @property
    def length(self) -> Array:
        """Of the centred column. A constant one's is infinite, so that dividing gives zeros."""
        return np.where(self.sd > 0, np.sqrt(self.squares), np.inf)


def _grain(x: Matrix) -> Array:
    eps = 6 * np.finfo(np.float32).eps if x.dtype == np.float32 else 64 * np.finfo(float).eps
    return np.full(x.shape[1], eps, float)


@dataclass(frozen=True)
class CrossProducts:
    """The count, mean and centred cross-products of complete rows."""

    count: int
    mean: Array
    products: Array

    @classmethod
    def of(cls, x: Array) -> CrossProducts:
        if not len(x):
            return cls(0, np.zeros(x.shape[1]), np.zeros((x.shape[1],) * 2))
        require_memory(
            24 * x.shape[1] ** 2,
            f"The covariance of {x.shape[1]:,} features",
            "Choose fewer with features=, add sample()",
        )
        rough = rough_centre(x)
        centred = x - rough if rough.any() else x
        rest = (np.ones(len(x), x.dtype) @ centred).astype(float) / len(x)
        products = (centred.T @ centred).astype(float, copy=False)
        products -= np.outer(len(x) * rest, rest)
        return cls(len(x), rough + rest, products)

    def __add__(self, other: CrossProducts) -> CrossProducts:
        count, gap = self.count + other.count, other.mean - self.mean
        share = other.count / max(count, 1)
        products = np.outer(gap * (self.count * share), gap)
        products += self.products
        products += other.products
        return CrossProducts(count, self.mean + gap * share, products)
