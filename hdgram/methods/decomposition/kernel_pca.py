"""Principal components from inner products: kernel PCA (Schölkopf, Smola and Müller, 1998).

Lanczos iteration reads half the matrix, which is in float32 past 500 rows.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from hdgram.errors import HdgramError
from hdgram.limits import require_pairs
from hdgram.methods.arrays import (
    Array,
    as_queries,
    as_targets,
    middle,
    peak_signs,
    spans,
    squared_norms,
    typical,
)
from hdgram.methods.bases import (
    Reducer,
)
from hdgram.methods.decomposition.lanczos import lanczos_eigenpairs
from hdgram.methods.decomposition.pca import leading_eigenpairs
from hdgram.methods.method import ScoringMethod, Tags, Weighing
from hdgram.methods.workers import Workers
from hdgram.records.kinds import Choice, Number
from hdgram.records.record import option
from hdgram.records.registry import register

#: A square matrix with a longer side is held in float32, which halves its time and room.
_PRECISE_SIDE = 500
_BLOCK_CELLS = 500_000


def lower_triangle(
    side: int, write: Callable[[slice, Array], Any], *, precise: bool = False
) -> Array:
    """A symmetric matrix, of which `write` is given some rows at a time, up to the diagonal."""
    square = np.zeros((side, side), float if precise or side <= _PRECISE_SIDE else np.float32)
    pieces = spans(side, max(128, _BLOCK_CELLS // side))[::-1]
    with Workers(most=len(pieces)) as workers:
        workers.map(lambda rows: write(rows, square[rows, : rows.stop]), pieces)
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


@register
class KernelPCA(ScoringMethod, Reducer):
    """The RBF kernel's default width suits the spread of the rows."""

    name, label = "kernel_pca", "kernel PCA"
    tags = Tags(quadratic=True, nested=True, may_fade=True)
    kernel: str = option(Choice("rbf", "poly", "cosine", "linear"), default="rbf", compares=True)
    gamma: float | None = option(
        Number(0), default=None, compares=True, only={"kernel": (None, "rbf", "poly")}
    )

    def __post_init__(self) -> None:
        if self.kernel == "cosine":
            self.tags = replace(self.tags, weighing=Weighing.AS_GIVEN)

    def require_room(self, rows: int) -> None:
        require_pairs(4, rows, "Kernel PCA")

    def fit_transform(self, x: Array) -> Array:
        self.require_room(len(x))
        self._centre = middle(compared := self._compared(x))
        norms = squared_norms(compared - self._centre)
        if self.dims > len(x) or norms.mean() <= 1e-28 * (self._centre @ self._centre):
            raise HdgramError("Kernel PCA needs rows that differ, and at least as many as dims.")
        # One far row must not set the width for all.
        usual = compared[norms < 1_000 * typical(norms)]
        spread = float(usual.var(axis=0, dtype=float).sum()) or typical(norms)
        self.gamma_ = 1 / spread if self.gamma is None else self.gamma
        rows = self._rows(x)
        self._known = -as_targets(rows) if self.kernel == "rbf" else rows
        # The unbounded kernels are brought near one, since float32 has a short range.
        self._unit = 1.0 if self.kernel == "rbf" else self._largest(squared_norms(rows).max())
        known = self._known
        # Unless the kernel is narrow, float32 products lose little more than keeping them does.
        is_wide = self.kernel == "rbf" and 1e-20 < -known[:, -1].min() < 30

        def write(span: slice, out: Array) -> None:
            precision = out.dtype if is_wide else float
            self._products(
                rows[span].astype(precision), known[: span.stop].astype(precision, copy=False), out
            )

        self._axes = KernelAxes.of(len(x), write, self.dims, self._unit)
        return self._axes.scores

    def transform(self, x: Array) -> Array:
        rows, n = self._rows(x), len(self._known)
        pieces = (rows[span] for span in spans(len(x), max(128, _BLOCK_CELLS // n)))
        return np.vstack(
            [
                self._axes.place(self._products(p, self._known, np.empty((len(p), n))))
                for p in pieces
            ]
        )

    def _compared(self, x: Array) -> Array:
        if self.kernel != "cosine":
            return x
        lengths = np.sqrt(squared_norms(x.astype(float)))[:, None]
        return x / np.where(lengths, lengths, 1)

    def _rows(self, x: Array) -> Array:
        if self.kernel == "poly":  # the one kernel to which the origin matters
            return x.astype(float) * np.sqrt(self.gamma_)
        return (self._compared(x) - self._centre) * (
            self.gamma_**0.5 if self.kernel == "rbf" else 1
        )

    def _largest(self, product: float) -> float:
        return float((product + 1) ** 3 if self.kernel == "poly" else product) or 1.0

    def _products(self, rows: Array, known: Array, out: Array) -> Array:
        """With the first fitted rows. A constant is taken off, which centring would remove."""
        known = known[: out.shape[1]].T
        if self.kernel == "rbf":
            np.clip(as_queries(rows) @ known, -1e30, 0, out=out)
            if out[0].min() > -0.1:  # so wide a kernel needs the slower, exact function
                return np.expm1(out, out=out)
            return np.subtract(np.exp(out, out=out), 1, out=out)
        dots = rows @ known
        dots = dots * (dots * (dots + 3) + 3) if self.kernel == "poly" else dots
        return np.divide(dots, self._unit, out=out)
