"""Rows taken a batch at a time, and a matrix taken a piece at a time on every core."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Protocol, TypeVar

import numpy as np

from hdgram.methods.arrays import Array, spans
from hdgram.methods.summaries import Scatter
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


def copied(x: Array, dtype: Any = None) -> Array:
    """A private copy of a matrix, laid out by rows."""
    return by_pieces(np.asarray, x, x.shape[1], dtype or x.dtype)
