"""Principal components (Hotelling, 1933), by whichever route suits the shape of the data.

That is the eigenvectors of the covariance if it is tall, those of the rows' products if it is wide,
and Lanczos iteration if it is both or sparse. Where products lose a component, an SVD finds it.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hdgram.limits import memory_limit
from hdgram.methods.arrays import (
    Array,
    Matrix,
    dense,
    is_sparse,
    peak_signs,
)
from hdgram.methods.bases import (
    Projection,
    Reducer,
)
from hdgram.methods.batches import InMemory, Passes
from hdgram.methods.decomposition.lanczos import lanczos_axes, lanczos_eigenpairs
from hdgram.methods.method import (
    Method,
    ScoringMethod,
    StreamingMethod,
    Tags,
    transformed,
)
from hdgram.methods.stats.summaries import CrossProducts
from hdgram.methods.workers import Workers
from hdgram.records.registry import register

#: With more rows and features than this, Lanczos iteration beats a full cross-product.
DIRECT_SIDE = 1_500


@register
class PCA(Projection, StreamingMethod):
    """Projects onto the `dims` directions of greatest variance, or onto all for `dims=None`.

    Each component's largest loading is positive. If `rough`, iteration may mix components whose
    variances differ by a few percent. Telling those apart takes long, and seldom matters.
    """

    name, label, axis = "pca", "PCA", "PC"
    full_name = "principal component analysis (PCA)"
    tags = Tags(linear=True, units=True, nested=True, sparse=True, crosses_features=True)

    def fit(self, x: Matrix) -> Self:
        dims, side = self._checked_dims(*x.shape), min(x.shape)
        if (side > _longest_direct_side(dims) or _is_thinly_filled(x, dims)) and dims < side // 4:
            return self._keep(x.shape[0], *lanczos_axes(x, dims, 1e-2 if self.rough else 1e-10))
        if x.shape[0] < x.shape[1]:
            return self._fit_wide(dense(x), dims)
        return self.fit_batches(InMemory(x, unpacks=True))

    def passes(self, prepare: Callable[[Array], Array] = np.asarray) -> Passes:
        scatter = yield lambda x: CrossProducts.of(prepare(x))
        dims = self._checked_dims(scatter.count, len(scatter.mean))
        squares, axes = leading_eigenpairs(scatter.products, dims)
        if _lost_in_rounding(squares):
            root = (yield lambda x: _Root.of(prepare(x) - scatter.mean)).triangle
            squares, axes = _leading_singular_pairs(root, dims)
        self._keep(scatter.count, scatter.mean, squares, axes, np.trace(scatter.products))

    def _checked_dims(self, rows: int, features: int) -> int:
        self.require_components(rows, features)
        return self.dims or min(rows, features)

    def _fit_wide(self, x: Array, dims: int) -> Self:
        mean = x.mean(axis=0, dtype=np.float64)
        centred = x - mean
        gram = centred @ centred.T
        squares, left = leading_eigenpairs(gram, dims)
        # Centred, n rows span n − 1 axes. An nth holds nothing, and need only stand square to them.
        real = max(1, min(dims, len(x) - 1))
        if _lost_in_rounding(squares[:real]):
            squares, axes = _leading_singular_pairs(centred, dims)
        else:
            axes, squares[real:] = left[:real] @ centred / np.sqrt(squares[:real])[:, None], 0
            axes = np.vstack([axes, _square_to(axes)]) if real < dims else axes
        return self._keep(len(x), mean, squares, axes, np.trace(gram))

    def _keep(self, rows: int, mean: Array, squares: Array, axes: Array, total: float) -> Self:
        self.mean_ = mean
        self.components_ = axes * peak_signs(axes)[:, None]
        self.explained_variance_ = squares / max(rows - 1, 1)
        self.explained_variance_ratio_ = squares / total if total > 0 else squares * 0
        return self


class AfterPCA(ScoringMethod, Reducer):
    """A method that needs a dense matrix, given the leading components of a sparse one."""

    tags = Tags(sparse=True)
    make: Callable[[], Method]

    def fit_transform(self, x: Matrix) -> Array:
        self._pca, self._method = PCA(dims=self.dims, rough=True), self.make()
        scores = transformed(self._method, self._pca.fit_transform(x), fit=True)
        self.label, self.details_ = self._method.label, self._method.details_
        return scores

    def transform(self, x: Matrix) -> Array:
        return transformed(self._method, self._pca.transform(x))

    def settings(self) -> dict[str, Any]:
        return self._method.settings()


def leading_eigenpairs(matrix: Array, count: int) -> tuple[Array, Array]:
    """The largest eigenvalues of a symmetric matrix, none below zero, and their vectors as rows."""
    if len(matrix) > 300 and count < len(matrix) // 20 and (size := np.abs(np.diag(matrix)).max()):
        # Woken for so little, BLAS's threads would spin on, and slow the pass that follows.
        with Workers() if len(matrix) <= DIRECT_SIDE else nullcontext():
            values, vectors = lanczos_eigenpairs((matrix / size).dot, len(matrix), count)
        return values * size, vectors
    values, vectors = np.linalg.eigh(matrix)
    return np.maximum(values[::-1][:count], 0), vectors.T[::-1][:count]


def _longest_direct_side(dims: int) -> float:
    """Past the first ten axes, each costs the iteration three more passes over the rows."""
    return min(DIRECT_SIDE * max(dims / 10, 1), (memory_limit() / 100) ** 0.5)


def _is_thinly_filled(x: Matrix, dims: int) -> bool:
    """Whether to iterate over the stored values. A dense product is 80 times as quick a cell."""
    if not is_sparse(x):
        return False
    (n, p), passes = x.shape, 20 + 7 * dims
    return bool(n < p or 80 * passes * x.nnz < n * p * p)


def covariance_sketch(x: Array) -> Array:
    """Rows with the mean and the cross-products of `x`: twice its width of them, if that is few."""
    if len(x) <= 3 * x.shape[1]:
        return x
    scatter = InMemory(x.astype(float, copy=False)).map_reduce(CrossProducts.of)
    lengths = np.sqrt(np.maximum(np.diag(scatter.products), 0))
    units = np.where(lengths > 0, lengths, 1)
    squares, axes = np.linalg.eigh(scatter.products / units / units[:, None])
    root = np.sqrt(np.maximum(squares, 0) / 2)[:, None] * axes.T * lengths
    return np.vstack([root, -root]) + scatter.mean


def _square_to(axes: Array) -> Array:
    other: Array = np.random.default_rng(0).normal(size=len(axes[0]))
    for _ in range(2):  # the second pass takes out the first one's rounding
        other -= (axes @ other) @ axes
    return other / np.linalg.norm(other)


def _leading_singular_pairs(matrix: Array, count: int) -> tuple[Array, Array]:
    _, singular, axes = np.linalg.svd(matrix, full_matrices=False)
    return singular[:count] ** 2, axes[:count]


def _lost_in_rounding(squares: Array) -> bool:
    """Cross-products square the condition number, which blurs very small components."""
    return bool(squares[-1] <= 1e-6 * squares[0])


@dataclass(frozen=True)
class _Root:
    """The R of a QR factorisation, which has the singular values of the rows that it sums up."""

    triangle: Array

    @classmethod
    def of(cls, x: Array) -> _Root:
        return cls(np.asarray(np.linalg.qr(x, mode="r")))

    def __add__(self, other: _Root) -> _Root:
        return _Root.of(np.vstack([self.triangle, other.triangle]))
