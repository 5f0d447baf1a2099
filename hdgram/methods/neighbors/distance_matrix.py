"""Distances that are given, not measured: triangles, and pairs that are missing."""

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, spans, typical

#: An adjacency matrix also has a zero diagonal, but more zeros than this share.
_MAX_ZEROS = 0.2
_LANDMARKS = 300


def mirrored(x: Array) -> Array:
    """A square matrix with a zero or empty diagonal, each gap filled from across the diagonal.

    Zeros count as gaps if they fill one side of it.
    """
    if not (np.isnan(x).any() or _is_blank_above(x) or _is_blank_above(x.T)):
        return x
    x = x.T if _is_blank_above(x.T) else x
    is_gap = np.isnan(x) | (~np.tri(len(x), dtype=bool) if _is_blank_above(x) else False)
    whole = np.where(is_gap, x.T, x)
    np.fill_diagonal(whole, np.nan_to_num(np.diagonal(x)))
    return whole


def _is_blank_above(x: Array) -> bool:
    return not any(np.nan_to_num(row[place + 1 :]).any() for place, row in enumerate(x))


def fault_in(x: Array) -> str:
    """Why a square, mirrored matrix holds no distances, or nothing if it does."""
    slack = 1e-6 * typical(np.abs(x[:: len(x) // 50 + 1]))
    if (np.abs(np.diagonal(x)) > slack).any():
        return "so the diagonal must be zero. Turn similarities into distances first"
    for span in spans(len(x), 1_000_000 // len(x)):
        rows = x[span]
        with np.errstate(invalid="ignore"):
            lopsided = np.abs(rows - x[:, span].T) > slack + 1e-5 * np.abs(rows)
        for faults, rule in ((rows < -slack, "negative"), (lopsided, "not symmetric")):
            if faults.any():
                row, column = np.argwhere(faults)[0]
                return f"and they are {rule} at row {row + span.start}, column {column}"
    return ""


def looks_like_distances(x: Array) -> bool:
    if fault_in(x := mirrored(x)):
        return False
    known = np.count_nonzero(~np.isnan(x)) - len(x)
    return bool(known and np.count_nonzero(x == 0) - len(x) <= _MAX_ZEROS * known)


def as_distances(x: Array) -> Array:
    """The whole matrix, with NaN for missing pairs. Anything but distances is refused."""
    where = "metric='precomputed' takes the features as distances between the rows"
    if x.shape[0] != x.shape[1]:
        raise HdgramError(f"{where}, so they must be square, not {x.shape[0]:,} × {x.shape[1]:,}.")
    if fault := fault_in(x := mirrored(x)):
        raise HdgramError(f"{where}, {fault}.")
    return x


def with_estimates(rows: Array, among: Array) -> Array:
    """Distances from some rows to those of the square `among`, with each gap estimated.

    The estimate lies midway between the bounds that triangles through other rows set on it.
    """
    filled, gappy = rows.copy(), np.flatnonzero(np.isnan(rows).any(axis=1))
    for row in gappy:
        gaps, known = (np.flatnonzero(np.isnan(rows[row]) == is_gap) for is_gap in (True, False))
        # The nearest rows give the tightest bounds.
        via = known[np.argsort(rows[row, known], kind="stable")[:_LANDMARKS]]
        here, there = rows[row, via], among[np.ix_(gaps, via)]
        most = np.fmin.reduce(there + here, axis=1, initial=np.inf)
        least = np.fmax.reduce(np.abs(there - here), axis=1, initial=0)
        filled[row, gaps] = np.where(most < np.inf, (least + most) / 2, np.nan)
    return filled


def completed(x: Array) -> Array:
    """A distance matrix with every missing pair estimated."""
    while gaps := np.count_nonzero(np.isnan(x)):
        x = with_estimates(x, x)
        x = (np.fmin(x, x.T) + np.fmax(x, x.T)) / 2
        if np.count_nonzero(np.isnan(x)) == gaps:
            a, b = np.argwhere(np.isnan(x))[0]
            raise HdgramError(
                f"No chain of known distances joins row {a} to row {b}, so one map cannot hold "
                "both. Add distances between them, or drop one with filter()."
            )
    return x
