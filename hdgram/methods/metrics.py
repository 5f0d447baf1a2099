"""Distances between rows, a block at a time."""

from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, Matrix, dense, is_sparse, spans, squared_norms

#: Under these metrics, rows can be prepared so that Euclidean distance ranks them the same.
RANKED_AS_EUCLIDEAN = ("euclidean", "cosine", "correlation")
BLOCK_CELLS = 500_000


class Distances:
    """From any rows to the rows of `x`. Under "precomputed", rows are their distances to those."""

    def __init__(self, x: Matrix, metric: Any = "euclidean") -> None:
        self.metric, self.count = metric, x.shape[0]
        x = x if metric == "euclidean" else dense(x)
        if metric == "precomputed":
            check_precomputed(x)
        self._centre = (
            x.mean(axis=0, dtype=float) if metric == "euclidean" and not is_sparse(x) else None
        )
        #: The rows as the metric compares them.
        self.rows = self.prepared(x)
        self._is_binary = metric in ("hamming", "manhattan", "jaccard") and _is_binary(self.rows)
        if metric in RANKED_AS_EUCLIDEAN or self._is_binary:
            self._norms = _squares(self.rows)

    def prepared(self, x: Matrix) -> Matrix:
        metric = self.metric
        if is_sparse(x):
            return x.astype(float) if metric == "euclidean" else self.prepared(dense(x))
        if metric == "euclidean":
            return x if self._centre is None else x - self._centre
        if metric in ("cosine", "correlation"):
            return _unit_rows(x, metric)
        if metric in ("jensenshannon", "js_divergence") and (
            (x < 0).any() or not x.any(axis=1).all()
        ):
            raise HdgramError(
                f"metric={metric!r} compares distributions, so each row needs values of zero or "
                "more, and not all zero. Drop any normalize() that centres them."
            )
        return (x != 0).astype(float) if metric == "jaccard" else x.astype(float, copy=False)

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


def check_precomputed(x: Array) -> None:
    where = "metric='precomputed' takes the features as distances between the rows"
    if x.shape[0] != x.shape[1]:
        raise HdgramError(f"{where}, so they must be square, not {x.shape[0]:,} × {x.shape[1]:,}.")
    slack = 1e-6 * np.abs(x).max()
    for faults, rule in ((x < -slack, "negative"), (np.abs(x - x.T) > slack, "not symmetric")):
        if faults.any():
            row, column = np.argwhere(faults)[0]
            raise HdgramError(f"{where}, and they are {rule} at row {row}, column {column}.")
    if (np.diag(x) > slack).any():
        raise HdgramError(
            f"{where}, so the diagonal must be zero. Turn similarities into distances first."
        )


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
    distances = cdist(a, b, "cityblock" if metric == "manhattan" else metric)
    if callable(metric) and not (np.isfinite(distances) & (distances > -1e-9)).all():
        raise HdgramError(
            "The metric function must return a finite distance of zero or more for every two rows."
        )
    return np.maximum(distances, 0)
