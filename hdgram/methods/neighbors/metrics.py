"""Distances between rows, a block at a time."""

from functools import cached_property
from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import (
    Array,
    Matrix,
    dense,
    is_sparse,
    middle,
    spans,
    squared_norms,
    typical,
)
from hdgram.methods.bases import TAKE_GAPS
from hdgram.methods.neighbors.distance_matrix import as_distances, completed, with_estimates
from hdgram.methods.neighbors.gower import Gower

#: Under these metrics, rows can be prepared so that Euclidean distance ranks them the same.
RANKED_AS_EUCLIDEAN = ("euclidean", "cosine", "correlation")
BLOCK_CELLS = 500_000


class Distances:
    """From any rows to the rows of `x`. Under "precomputed", rows are their distances to those."""

    def __init__(self, x: Matrix, metric: Any = "euclidean") -> None:
        self.metric, self.count = metric, x.shape[0]
        x = x if metric == "euclidean" else dense(x)
        #: Under "precomputed", the pairs whose distances are estimates, if there are any.
        self.missing: Array | None = None
        if metric == "precomputed" and (gaps := np.isnan(x := as_distances(x))).any():
            self.missing, x = gaps, completed(x)
        self._centre = middle(x) if metric == "euclidean" and not is_sparse(x) else None
        self._gower = Gower(x) if metric == "gower" else None
        #: The rows as the metric compares them.
        self.rows = self.prepared(x)
        self._has_gaps = metric in TAKE_GAPS and bool(np.isnan(self.rows).any())
        self._is_binary = metric in ("hamming", "manhattan", "jaccard") and _is_binary(self.rows)
        if metric in RANKED_AS_EUCLIDEAN or self._is_binary:
            self._norms = _squares(self.rows)

    def prepared(self, x: Matrix) -> Matrix:
        metric = self.metric
        if is_sparse(x):
            return x.astype(float) if metric == "euclidean" else self.prepared(dense(x))
        if metric == "euclidean":
            return x if self._centre is None else x - self._centre
        if self._gower:
            return self._gower.scaled(x)
        if metric in ("cosine", "correlation"):
            return _unit_rows(x, metric)
        if metric in ("jensenshannon", "js_divergence") and (
            (x < 0).any() or not x.any(axis=1).all()
        ):
            raise HdgramError(
                f"metric={metric!r} compares distributions, so each row needs values of zero or "
                "more, and not all zero. Drop any normalize() that centres them."
            )
        if metric == "braycurtis" and (x < 0).any():
            raise HdgramError(
                f"metric='braycurtis' compares amounts, which are zero or more, and one is "
                f"{x.min():g}. Drop any normalize() that centres them."
            )
        if metric == "precomputed" and np.isnan(x).any():
            return with_estimates(x, self.rows)
        return (
            np.abs(np.sign(x, dtype=float)) if metric == "jaccard" else x.astype(float, copy=False)
        )

    def blocks(self, count: int) -> list[slice]:
        """Cuts of `count` rows whose distances fit in cache, or repay a pass over long rows."""
        is_product = self.metric in RANKED_AS_EUCLIDEAN and not is_sparse(self.rows)
        fewest = np.clip(is_product * self.rows.shape[1] // 8, 16, 256)
        return spans(count, int(max(fewest, BLOCK_CELLS // self.count)))

    def among(self, rows: slice | Array, columns: slice | Array = slice(None)) -> Array:
        """Distances between the fitted rows."""
        return self.between(self.rows[rows], columns)

    def between(self, prepared: Matrix, columns: slice | Array = slice(None)) -> Array:
        """A new (rows, columns) array of distances from prepared rows to the fitted ones."""
        metric = self.metric
        if metric == "precomputed":
            return np.array(prepared[:, columns])
        is_all = isinstance(columns, slice) and columns == slice(None)
        targets = self.rows if is_all else self.rows[columns]  # SciPy copies even a whole slice
        if self._gower or (metric in TAKE_GAPS and (self._has_gaps or np.isnan(prepared).any())):
            distances = self._where_known(prepared, targets)
            return np.where(np.isnan(distances), self._usual, distances)
        if not (metric in RANKED_AS_EUCLIDEAN or (self._is_binary and _is_binary(prepared))):
            return _by_scipy(prepared, targets, metric)
        shared = inner_products(prepared, targets)
        sizes = _squares(prepared)[:, None] + self._norms[columns]
        squares = np.maximum(sizes - 2 * shared, 0)
        if metric == "jaccard":
            return squares / np.maximum(sizes - shared, 1)
        squares[squares < 1e-14 * sizes] = 0  # rounding, where rows are the same
        if metric == "euclidean":
            return np.sqrt(squares, out=squares)
        return squares / {"hamming": prepared.shape[1], "manhattan": 1}.get(metric, 2)

    @cached_property
    def _usual(self) -> float:
        """What stands for the distance between rows that have no cell in common."""
        rows = self.rows[:: self.count // 100 + 1]
        return typical(self._where_known(rows, rows))

    def _where_known(self, a: Array, b: Array) -> Array:
        return self._gower.between(a, b) if self._gower else _on_shared_cells(a, b, self.metric)


def _on_shared_cells(a: Array, b: Array, metric: str) -> Array:
    """Jaccard or Hamming distances over the cells that both rows have, or NaN if there are none."""
    has_a, has_b = (1.0 - np.isnan(rows) for rows in (a, b))
    cells = has_a @ has_b.T
    if all(_is_binary(np.nan_to_num(rows)) for rows in (a, b)):
        both = (a := np.nan_to_num(a)) @ (b := np.nan_to_num(b)).T
        either = a @ has_b.T + has_a @ b.T - both
        differing, counted = either - both, either if metric == "jaccard" else cells
    else:  # to SciPy, a gap differs from everything
        differing = np.rint(_by_scipy(a, b, metric) * a.shape[1]) - (a.shape[1] - cells)
        counted = cells
    return np.where(cells > 0, differing / np.maximum(counted, 1), np.nan)


def inner_products(few: Matrix, many: Matrix) -> Array:
    """Of sparse rows, the factor on the right is laid out afresh, so that is the few."""
    return (many @ few.T).T.toarray("C") if is_sparse(many) else few @ many.T


def _squares(x: Matrix) -> Array:
    return x.multiply(x).sum(axis=1) if is_sparse(x) else squared_norms(x)


def _is_binary(x: Array) -> bool:
    return bool(((x == 0) | (x == 1)).all())


def _unit_rows(x: Array, metric: str) -> Array:
    is_void = ~x.any(axis=1) if metric == "cosine" else np.ptp(x, axis=1) == 0
    if is_void.any():
        raise HdgramError(
            f"metric={metric!r} is undefined for {is_void.sum():,} rows that are "
            f"{'all zero' if metric == 'cosine' else 'constant'}. Drop them with filter(), or "
            "choose another metric."
        )
    x = x.astype(float) if metric == "cosine" else x - x.mean(axis=1, keepdims=True, dtype=float)
    return x / np.sqrt(squared_norms(x))[:, None]


def _by_scipy(a: Array, b: Array, metric: Any) -> Array:
    from scipy.spatial.distance import cdist

    if metric in ("jensenshannon", "js_divergence"):
        # SciPy works in nats, and gives NaN where rounding takes equal rows below zero.
        distances = np.nan_to_num(cdist(a, b, "jensenshannon")) / np.sqrt(np.log(2))
        return distances if metric == "jensenshannon" else np.square(distances)
    if metric == "braycurtis":  # two empty rows are alike, where SciPy divides 0 by 0
        return np.nan_to_num(cdist(a, b, metric), copy=False)
    distances = cdist(a, b, "cityblock" if metric == "manhattan" else metric)
    if callable(metric) and not (np.isfinite(distances) & (distances > -1e-9)).all():
        raise HdgramError(
            "The metric function must return a finite distance of zero or more for every two rows."
        )
    return np.maximum(distances, 0)
