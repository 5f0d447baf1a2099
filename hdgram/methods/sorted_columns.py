"""Statistics that come from sorting each column."""

from collections.abc import Callable

import numpy as np

from hdgram.methods.arrays import Array, is_by_columns, spans
from hdgram.methods.workers import Workers


def quantiles(x: Array, levels: list[float]) -> Array:
    """Per column, as `np.nanquantile` gives them, without its loop over columns."""
    return by_sorted_columns(lambda ordered: sorted_quantiles(ordered, levels), x)


def by_sorted_columns(function: Callable[[Array], Array], x: Array) -> Array:
    """Sort a few columns at a time, with gaps last, and join what `function` makes of them."""

    def of_piece(columns: slice) -> Array:
        ordered = np.array(x[:, columns].T, order="C")
        ordered.sort()
        return function(ordered.T)

    pieces = spans(x.shape[1], max(1 if is_by_columns(x) else 8, 200_000 // len(x)))
    with Workers(most=len(pieces)) as workers:
        return np.concatenate(workers.map(of_piece, pieces), axis=-1)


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
