"""Rows taken a batch at a time, and a matrix taken a piece at a time on every core."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any, Literal, Protocol, TypeVar, cast

import numpy as np

from hdgram.methods.arrays import Array, Matrix, is_by_columns, is_sparse, spans, tiles
from hdgram.methods.stats.summaries import CrossProducts, Moments
from hdgram.methods.workers import Workers

S = TypeVar("S")

_PIECE_CELLS = 1 << 20
#: A matrix is turned over in squares of this side, which stay in cache.
_SIDE = 500


class Batches(Protocol):
    """Rows that can be read again and again, a matrix at a time."""

    def map_reduce(self, summarise: Callable[[Array], S]) -> S:
        """The sum, by `+`, of every batch's summary."""


@dataclass(frozen=True)
class InMemory:
    x: Matrix

    def map_reduce(self, summarise: Callable[[Array], S]) -> S:
        return summarise_pieces(self.x, summarise)


def summarise_pieces(x: Matrix, summarise: Callable[[Array], S]) -> S:
    """Summarise a matrix in pieces that fit in cache, on every core. A sparse one goes whole."""
    if is_sparse(x):
        return summarise(x)
    if summarise == Moments.of and is_by_columns(x) and len(x) <= _PIECE_CELLS < x.size:
        with _sharing(x) as workers:  # a few whole columns lie together
            cuts = spans(x.shape[1], _PIECE_CELLS // 8 // len(x))
            return cast(S, Moments.beside(workers.map(lambda cut: Moments.of(x[:, cut]), cuts)))
    # Cross-products are as large as the width squared, so they need long pieces to pay their way.
    fewest = (
        min(24 * x.shape[1], 18_000) if summarise == CrossProducts.of else min(x.shape[1], 2_048)
    )
    count = -(-len(x) // max(_PIECE_CELLS // max(x.shape[1], 1), fewest))
    if count < 2:
        return summarise(x)
    with Workers() as workers:
        pieces = spans(len(x), -(-len(x) // (count + -count % workers.count)))  # even shares
        shares = [pieces[part :: workers.count] for part in range(min(workers.count, len(pieces)))]
        add: Callable[[Any, Any], Any] = operator.add
        totals = workers.map(lambda share: reduce(add, (summarise(x[s]) for s in share)), shares)
    return reduce(add, totals)


def by_tiles(work: Callable[[slice, slice], S], x: Array) -> list[S]:
    """Work on each tile, given its rows and its columns."""
    with _sharing(x) as workers:
        return workers.map(lambda tile: work(*tile), tiles(x))


def cellwise(write: Callable[[Array, Array, slice], Any], x: Array, dtype: Any = None) -> Array:
    """A matrix like `x`. `write` is given a tile, the result's own, and which columns they have."""
    result = np.empty(x.shape, dtype or x.dtype, "F" if is_by_columns(x) else "C")
    by_tiles(lambda rows, columns: write(x[rows, columns], result[rows, columns], columns), x)
    return result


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
    with _sharing(x) as workers:
        workers.map(lambda span: write(x[span], result[span]), pieces)
    return result


def copied(x: Array, dtype: Any = None, order: Literal["C", "F"] | None = None) -> Array:
    """A private copy of a matrix."""
    if order in (None, "F" if is_by_columns(x) else "C"):
        return cellwise(lambda tile, out, _: np.copyto(out, tile), x, dtype)
    result = np.empty(x.shape, dtype or x.dtype, order)
    squares = product(spans(len(x), _SIDE), spans(x.shape[1], _SIDE**2 // min(len(x) + 1, _SIDE)))
    with _sharing(x) as workers:
        workers.map(lambda square: np.copyto(result[square], x[square]), squares)
    return result


def rows_of(x: Matrix, rows: Array) -> Matrix:
    """Laid out as `x` is, which is the quickest to copy. Columns of `rows` go side by side."""
    if is_sparse(x):
        return x[rows]
    picks, width = np.atleast_2d(rows.T), x.shape[1]
    if not is_by_columns(x):
        taken = x.take(rows, axis=0) if x.flags.c_contiguous else x[rows]
        return taken.reshape(len(rows), len(picks) * width)
    taken = np.empty((len(picks), width, len(rows)), x.dtype)

    def fill(piece: tuple[int, slice]) -> None:
        x.T[piece[1]].take(picks[piece[0]], axis=1, out=taken[piece], mode="wrap")

    with _sharing(taken) as workers:
        workers.map(fill, product(range(len(picks)), spans(width, _PIECE_CELLS // max(len(x), 1))))
    return taken.reshape(len(picks) * width, len(rows)).T


def by_rows(x: Matrix) -> Matrix:
    """Laid out for work that goes from row to row."""
    return copied(x, order="C") if is_by_columns(x) else x


def _sharing(x: Array) -> Workers:
    return Workers(most=x.size // _PIECE_CELLS + 1)
