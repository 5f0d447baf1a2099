"""Rows taken a batch at a time, and a matrix taken a piece at a time on every core."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, Protocol, TypeVar

import numpy as np

from hdgram.methods.arrays import Array, Matrix, is_by_columns, spans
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
    return written(lambda rows, out: np.copyto(out, function(rows), "unsafe"), x, width, dtype)


def written(
    write: Callable[[Array, Array], Any], x: Array, width: int, dtype: Any,
    order: Literal["C", "F"] | None = None,
) -> Array:  # fmt: skip
    """The same, for a function that writes to its second argument. Laid out as `x` by default."""
    by_columns = is_by_columns(x)
    result = np.empty((len(x), width), dtype, order or ("F" if by_columns else "C"))
    pieces = spans(len(x), max(_PIECE_CELLS // 4 // max(x.shape[1], 1), 512 * by_columns))
    with Workers(most=x.size // _PIECE_CELLS + 1) as workers:
        workers.map(lambda span: write(x[span], result[span]), pieces)
    return result


def copied(x: Array, dtype: Any = None, order: Literal["C", "F"] | None = None) -> Array:
    """A private copy of a matrix."""
    return written(lambda rows, out: np.copyto(out, rows), x, x.shape[1], dtype or x.dtype, order)


def by_rows(x: Matrix) -> Matrix:
    """Laid out for work that goes from row to row."""
    return copied(x, order="C") if is_by_columns(x) else x
