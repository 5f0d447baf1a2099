"""Sparse PCA: the rows as scores of unit length times loadings, with a lasso on the loadings.

The objective is scikit-learn's (Mairal and others, 2009). It is fitted to 2p rows
that have the covariance of all n.
"""

from typing import Self

import numpy as np

from hdgram.methods.arrays import Array, peak_signs, squared_norms
from hdgram.methods.bases import (
    Projection,
    iterations,
)
from hdgram.methods.decomposition.pca import PCA, covariance_sketch
from hdgram.methods.method import NOT_CONVERGED, Tags
from hdgram.methods.workers import Workers
from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.records.registry import register

_TOLERANCE = 1e-8
#: Steadies the scores where loadings overlap or vanish.
_RIDGE = 0.01


@register
class SparsePCA(Projection):
    name, label = "sparse_pca", "sparse PCA"
    tags = Tags(linear=True, units=True, may_fade=True)
    alpha: float = option(Number(0), default=1, compares=True)
    max_iter: int = iterations(1_000)

    def fit(self, x: Array) -> Self:
        self.require_components(*x.shape)
        rows = covariance_sketch(x)
        start = PCA(dims=self.dims).fit(rows)
        self.mean_ = start.mean_
        with Workers(most=2 if rows.size > 10_000 else 1):  # too small for BLAS's threads
            loadings = self._loadings(rows - self.mean_, start.components_)
        loadings = loadings[np.argsort(-np.linalg.norm(loadings, axis=1), kind="stable")]
        lengths = np.linalg.norm(loadings, axis=1)
        self.components_ = (
            loadings * (peak_signs(loadings) / np.where(lengths, lengths, 1))[:, None]
        )
        overlaps = self.components_ @ self.components_.T + _RIDGE * np.eye(self.dims)
        self.weights_ = np.linalg.solve(overlaps, self.components_).T
        return self

    def _loadings(self, x: Array, axes: Array) -> Array:
        """Block coordinate descent: soft-threshold each component's loadings, then fit scores."""
        scores = axes @ x.T
        lengths = np.linalg.norm(scores, axis=1, keepdims=True)
        scores, loadings = scores / np.where(lengths, lengths, 1), axes * lengths
        total, cost = squared_norms(x).sum(), np.inf
        for _ in range(self.max_iter):
            overlaps, pulls = scores @ scores.T, scores @ x
            for k in np.flatnonzero(np.diag(overlaps)):
                free = pulls[k] - overlaps[k] @ loadings + overlaps[k, k] * loadings[k]
                loadings[k] = (free - np.clip(free, -self.alpha, self.alpha)) / overlaps[k, k]
            misfit = total + np.vdot(overlaps @ loadings - 2 * pulls, loadings)
            previous, cost = cost, misfit / 2 + self.alpha * np.abs(loadings).sum()
            if previous - cost <= _TOLERANCE * abs(cost):
                return loadings
            overlaps, pulls = loadings @ loadings.T, loadings @ x.T
            for k in np.flatnonzero(np.diag(overlaps)):
                scores[k] += (pulls[k] - overlaps[k] @ scores) / overlaps[k, k]
                scores[k] /= max(np.linalg.norm(scores[k]), 1)
        self.details_ += (NOT_CONVERGED,)
        return loadings
