"""Kernel PCA (Schölkopf, Smola and Müller, 1998)."""

from dataclasses import replace

import numpy as np

from hdgram.errors import HdgramError
from hdgram.limits import require_pairs
from hdgram.methods.arrays import (
    Array,
    as_queries,
    as_targets,
    middle,
    spans,
    squared_norms,
    typical,
)
from hdgram.methods.bases import (
    Reducer,
)
from hdgram.methods.decomposition.kernel_axes import BLOCK_CELLS, KernelAxes
from hdgram.methods.method import ScoringMethod, Tags, Weighing
from hdgram.records.kinds import Choice, Number
from hdgram.records.record import option
from hdgram.records.registry import register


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
        pieces = (rows[span] for span in spans(len(x), max(128, BLOCK_CELLS // n)))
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
