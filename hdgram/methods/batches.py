"""Methods that fit by summarising batches of rows and merging the summaries.

Such a method is written once and serves memory, lazy scans and clusters alike.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, spans
from hdgram.methods.workers import Workers

S = TypeVar("S")

_PIECE_CELLS = 1 << 20


class Batches(Protocol):
    """Rows that can be read again and again, a matrix at a time."""

    def total(self, summarise: Callable[[Array], S]) -> S:
        """The sum, by `+`, of every batch's summary."""


@dataclass(frozen=True)
class InMemory:
    x: Array

    def total(self, summarise: Callable[[Array], S]) -> S:
        return summarise_pieces(self.x, summarise)


def summarise_pieces(x: Array, summarise: Callable[[Array], S]) -> S:
    """Summarise a matrix in pieces that fit in cache, on every core."""
    # Cross-products are as large as the width squared, so they need long pieces to pay their way.
    pieces = spans(
        len(x),
        max(
            _PIECE_CELLS // max(x.shape[1], 1),
            min(24 * x.shape[1], 18_000) if summarise == Scatter.of else min(x.shape[1], 2_048),
        ),
    )
    if len(pieces) < 2:
        return summarise(x)
    with Workers() as workers:
        shares = [pieces[part :: workers.count] for part in range(min(workers.count, len(pieces)))]
        add: Callable[[Any, Any], Any] = operator.add
        totals = workers.map(lambda share: reduce(add, (summarise(x[s]) for s in share)), shares)
    return reduce(add, totals)


def by_pieces(
    function: Callable[[Array], Array], x: Array, width: int, dtype: Any = float
) -> Array:
    """Apply a row-wise function that gives `width` columns, in pieces and on every core."""
    result = np.empty((len(x), width), dtype)

    def fill(span: slice) -> None:
        result[span] = function(x[span])

    if x.size <= 4 * _PIECE_CELLS:
        fill(slice(None))
        return result
    with Workers() as workers:
        workers.map(fill, spans(len(x), _PIECE_CELLS // x.shape[1]))
    return result


def rough_centre(x: Array) -> Array:
    """Near enough to the mean to remove any large offset: zero, if that spares a large copy."""
    glimpse = x[:: -(-len(x) // 64)].astype(float)
    rough = glimpse.mean(axis=0)
    is_near_zero = len(x) > 1_000 and (np.abs(rough) <= 4 * glimpse.std(axis=0)).all()
    return (0 * rough if is_near_zero else rough).astype(x.dtype)


def copied(x: Array, dtype: Any = None) -> Array:
    """A private copy of a matrix, laid out by rows."""
    return by_pieces(np.asarray, x, x.shape[1], dtype or x.dtype)


class Method(ABC):
    """scikit-learn's protocol, without the second it takes to import scikit-learn."""

    @abstractmethod
    def fit(self, x: Array) -> Self: ...

    @abstractmethod
    def transform(self, x: Array) -> Array: ...

    def fit_transform(self, x: Array) -> Array:
        return self.fit(x).transform(x)


class StreamingMethod(Method):
    @abstractmethod
    def fit_batches(self, batches: Batches) -> Self: ...

    def fit(self, x: Array) -> Self:
        return self.fit_batches(InMemory(x))


@dataclass(frozen=True)
class Sums:
    """Arrays that merge by plain addition."""

    parts: tuple[Any, ...]

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(tuple(a + b for a, b in zip(self.parts, other.parts, strict=True)))


@dataclass(frozen=True)
class Moments:
    """Per column, over its observed cells. `squares` is the sum of squared deviations."""

    count: Array
    mean: Array
    squares: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, x: Array) -> "Moments":
        # NumPy reduces fastest along memory, so a narrow matrix is first laid out by columns.
        x = np.asfortranarray(x) if x.shape[1] < 48 else x
        gaps = np.isnan(x)
        count = len(x) - (gaps.sum(axis=0) if gaps.any() else np.zeros(x.shape[1], int))
        deviations = x.astype(float)
        np.copyto(deviations, 0, where=gaps)
        mean = deviations.sum(axis=0) / np.maximum(count, 1)
        deviations -= mean
        np.copyto(deviations, 0, where=gaps)
        low = np.fmin.reduce(x, axis=0, initial=np.inf).astype(float)
        high = np.fmax.reduce(x, axis=0, initial=-np.inf).astype(float)
        return cls(count, mean, np.einsum("ij,ij->j", deviations, deviations), low, high)

    def __add__(self, other: "Moments") -> "Moments":
        count, gap = self.count + other.count, other.mean - self.mean
        share = other.count / np.maximum(count, 1)
        return Moments(
            count,
            self.mean + gap * share,
            self.squares + other.squares + gap * gap * self.count * share,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
        )

    @property
    def centre(self) -> Array:
        """The mean, which for a constant column is its exact value."""
        return np.where(self.low == self.high, self.low, self.mean)

    @property
    def sd(self) -> Array:
        """With divisor n − 1, and exactly zero for a constant column."""
        sd = np.sqrt(self.squares / np.maximum(self.count - 1, 1))
        return np.where(self.high > self.low, sd, 0.0)


@dataclass(frozen=True)
class Scatter:
    """The count, mean and centred cross-products of complete rows."""

    count: int
    mean: Array
    products: Array

    @classmethod
    def of(cls, x: Array) -> "Scatter":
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

    def __add__(self, other: "Scatter") -> "Scatter":
        count, gap = self.count + other.count, other.mean - self.mean
        share = other.count / max(count, 1)
        products = np.outer(gap * (self.count * share), gap)
        products += self.products
        products += other.products
        return Scatter(count, self.mean + gap * share, products)
