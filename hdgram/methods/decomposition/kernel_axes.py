"""Principal axes from the inner products of rows, as kernel PCA, classical MDS and Isomap need.

Lanczos iteration reads half the matrix, which is in float32 past 500 rows.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from hdgram.limits import require_pairs
from hdgram.methods.arrays import (
    Array,
    peak_signs,
    spans,
)
from hdgram.methods.decomposition.lanczos import lanczos_eigenpairs
from hdgram.methods.decomposition.pca import leading_eigenpairs
from hdgram.methods.workers import parallel_map

#: A square matrix with a longer side is held in float32, which halves its time and room.
_PRECISE_SIDE = 500
BLOCK_CELLS = 500_000


def lower_triangle(
    side: int, write: Callable[[slice, Array], Any], *, precise: bool = False
) -> Array:
    """A symmetric matrix, of which `write` is given some rows at a time, up to the diagonal."""
    square = np.zeros((side, side), float if precise or side <= _PRECISE_SIDE else np.float32)
    pieces = spans(side, max(128, BLOCK_CELLS // side))[::-1]
    parallel_map(lambda rows: write(rows, square[rows, : rows.stop]), pieces)
    return square


class KernelAxes:
    """Fitted to the lower triangle of some rows' `products`, times `factor`, it places any row."""

    def __init__(self, products: Array, dims: int, factor: float = 1.0) -> None:
        from scipy.linalg import get_blas_funcs

        n, count, symv = len(products), min(dims, len(products)), get_blas_funcs("symv", [products])

        def times(vector: Array) -> Array:
            return symv(1.0, products.T, vector.astype(products.dtype)).astype(float)

        def centred(vector: Array) -> Array:
            return (image := times(vector - vector.mean()) * np.sign(factor)) - image.mean()

        self._typical, probe = times(np.ones(n)) / n, np.random.default_rng(0).normal(size=n)
        self.mean_product = float(self._typical.mean())
        eps = np.finfo(products.dtype).eps
        if n > 100 and count < n // 20 and (size := np.linalg.norm(centred(probe))):
            values, vectors = lanczos_eigenpairs(
                lambda v: centred(v) / size, n, count, tol=10 * eps
            )
            values *= size
        else:
            whole = np.tril(products) + np.tril(products, -1).T - self._typical
            whole -= whole.mean(axis=1, keepdims=True)
            values, vectors = leading_eigenpairs(whole * np.sign(factor), count)
        #: Whether the last axis is so small beside the first that rounding may have decided it.
        self.is_blurred = products.dtype == np.float32 and values[-1] < 1e-4 * values[0]
        real = np.flatnonzero(values > max(eps, 1e-14) * abs(values[0]))
        vectors = vectors[real] - vectors[real].mean(axis=1, keepdims=True)
        vectors, roots = vectors.T * peak_signs(vectors), np.sqrt(values[real] * abs(factor))
        #: Where the fitted rows fall.
        self.scores, self._axes = np.zeros((2, n, dims))
        self.scores[:, real], self._axes[:, real] = vectors * roots, vectors / roots * factor

    @classmethod
    def of(cls, side: int, write: Callable[[slice, Array], Any], dims: int, factor: float) -> Self:
        """In float32 if that resolves every axis, and else again in float64."""
        if not (axes := cls(lower_triangle(side, write), dims, factor)).is_blurred:
            return axes
        require_pairs(8, side, "Resolving axes of very different sizes in a map")
        return cls(lower_triangle(side, write, precise=True), dims, factor)

    def place(self, products: Array) -> Array:
        return (products - self._typical) @ self._axes
