"""Statistics that come from sorting each column."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hdgram.methods.arrays import Array, Matrix, as_lines, is_by_columns, is_sparse, spans
from hdgram.methods.workers import parallel_map

PIECE_CELLS = 200_000


def quantiles(x: Matrix, levels: list[float]) -> Array:
    """Per column, as `np.nanquantile` gives them, without its loop over columns."""
    return by_sorted_columns(lambda ordered, zeros: sorted_quantiles(ordered, levels, zeros), x)


def by_sorted_columns(function: Callable[[Array, Any], Array], x: Matrix) -> Array:
    """Sort a few columns at a time, with gaps last, and join what `function` makes of them.

    It is also told how many zeros each column has that are not written out.
    """
    lines = as_lines(x)

    def of_piece(columns: slice) -> Array:
        ordered, zeros = written_out(lines[columns])
        ordered.sort()
        return function(ordered.T, zeros)

    longest = np.diff(lines.indptr).max() + 1 if is_sparse(x) else len(x)
    pieces = spans(x.shape[1], max(8 if is_by_columns(lines) else 1, PIECE_CELLS // longest))
    return np.concatenate(parallel_map(of_piece, pieces), axis=-1)


def written_out(lines: Matrix, dtype: Any = None) -> tuple[Array, Any]:
    """A copy to sort, and how many zeros each line has more.

    A sparse line gives its values and one of its zeros, padded with NaN.
    """
    if not is_sparse(lines):
        return np.array(lines, dtype, order="C"), 0
    counts = np.diff(lines.indptr)
    values, zeros = np.full((len(counts), counts.max() + 1), np.nan), lines.shape[1] - counts
    values[np.arange(values.shape[1]) < counts[:, None]] = lines.data
    values[zeros > 0, -1] = 0
    return values, np.maximum(zeros - 1, 0)


def sorted_quantiles(ordered: Array, levels: list[float], zeros: Array | int = 0) -> Array:
    """A column that holds a zero may have `zeros` more, which are not written out."""
    places = np.outer(levels, np.maximum((~np.isnan(ordered)).sum(axis=0) + zeros - 1, 0))
    ranks = np.stack([np.floor(places), np.ceil(places)]).astype(int)
    if np.any(zeros):
        ranks -= np.clip(ranks - (ordered < 0).sum(axis=0), 0, zeros)
    below, above = (np.take_along_axis(ordered, own, 0) for own in ranks)
    return below + (above - below) * (places % 1)


def sorted_distinct(ordered: Array) -> Array:
    return (ordered[1:] > ordered[:-1]).sum(axis=0) + ~np.isnan(ordered[0])


def outlier_shares(x: Array, q1: Array, q3: Array, zeros: Array | int = 0) -> Array:
    """Per column, the share of observed values beyond 1.5 IQR from the quartiles."""
    low, high = q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1)
    beyond = ((x < low) | (x > high)).sum(axis=0) + zeros * ((low > 0) | (high < 0))
    return beyond / np.maximum((~np.isnan(x)).sum(axis=0) + zeros, 1)
