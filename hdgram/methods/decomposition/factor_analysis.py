"""Factor analysis by maximum likelihood (Barber, 2012, algorithm 21.1).

Each round wants the leading axes of the rows, in units of the features' noise. Those change little
from round to round, so one step of subspace iteration keeps up with them.
"""

from contextlib import nullcontext
from typing import Self

import numpy as np

from hdgram.methods.arrays import Array, peak_signs, polar
from hdgram.methods.bases import (
    Projection,
    iterations,
)
from hdgram.methods.batches import InMemory
from hdgram.methods.decomposition.pca import covariance_sketch
from hdgram.methods.method import Tags, Weighing
from hdgram.methods.stats.summaries import Moments
from hdgram.methods.workers import Workers
from hdgram.progress import progress
from hdgram.records.kinds import Choice
from hdgram.records.record import option
from hdgram.records.registry import register

#: The rounds end when the log-likelihood of all rows gains less than this.
_TOLERANCE = 1e-2
_LEAST_NOISE = 1e-12
#: Up to this many rows or features, the subspace is the whole space, and each round is exact.
_FEW = 40
_SPARE_AXES = 10


@register
class FactorAnalysis(Projection):
    name, label, axis = "fa", "factor analysis", "Factor"
    tags = Tags(linear=True, may_fade=True, weighing=Weighing.NONE)
    rotation: str | None = option(Choice("varimax", "quartimax"), default=None, compares=True)
    max_iter: int = iterations(1_000)

    def fit(self, x: Array) -> Self:
        self.require_components(*x.shape)
        rows = covariance_sketch(x)
        self.details_ = (self.rotation,) if self.rotation else ()
        mean = self.mean_ = rows.mean(axis=0, dtype=float)
        rows = rows - mean
        # Fitted in units of each feature's spread, so that neither start nor floor depends on them.
        sd = InMemory(x).map_reduce(Moments.of).sd
        rows /= (units := np.where(sd > 0, sd, np.inf))
        with Workers() if rows.size < 1_000_000 else nullcontext():  # too small for BLAS's threads
            loadings, noise = self._likeliest(rows, len(x))
        loadings, noise = loadings * sd, noise * np.square(units)
        loadings = _rotated(loadings, self.rotation) if self.rotation else loadings
        self.components_ = loadings * peak_signs(loadings)[:, None]
        weighted = self.components_ / noise
        precision = np.eye(self.dims) + weighted @ self.components_.T
        self.weights_ = np.linalg.solve(precision, weighted).T
        return self

    def _likeliest(self, rows: Array, count: int) -> tuple[Array, Array]:
        """The loadings and each feature's noise, from centred rows that stand for `count`."""
        p, side = rows.shape[1], min(rows.shape)
        variances, noise = np.einsum("ij,ij->j", rows, rows) / count, np.ones(p)
        size = side if side <= _FEW else min(self.dims + _SPARE_AXES, side)
        summary, likelihood = np.random.default_rng(self.seed).normal(size=(size, p)), -np.inf
        for _ in range(3 * (size < side)):
            summary = _refined(rows, summary, noise)
        for _ in progress(range(self.max_iter), self.label):
            summary, units = _refined(rows, summary, noise), np.sqrt(noise)
            _, lengths, axes = np.linalg.svd(summary / units, full_matrices=False)
            squares = np.square(lengths[: self.dims]) / count
            gains = np.maximum(squares - 1, 0)
            loadings = np.sqrt(gains)[:, None] * axes[: self.dims] * units
            misfit = (np.log1p(gains) - gains).sum() + (variances / noise + np.log(noise)).sum()
            previous, likelihood = likelihood, -count / 2 * misfit
            if likelihood - previous < _TOLERANCE:
                return loadings, noise
            noise = np.maximum(variances - np.square(loadings).sum(axis=0), _LEAST_NOISE)
        self.details_ += ("not converged",)
        return loadings, noise


def _refined(rows: Array, summary: Array, noise: Array) -> Array:
    """A few orthonormal mixtures of the rows, which hold their leading axes better."""
    units = np.sqrt(noise)
    axes = np.linalg.qr((summary / units).T).Q.T / units
    return np.linalg.qr((axes @ rows.T).T).Q.T @ rows


def _rotated(loadings: Array, rotation: str) -> Array:
    """Turned to raise their fourth powers: about each factor's mean square, for varimax."""
    turned, reached = loadings, 0.0
    for _ in range(100):
        squares = np.square(turned)
        if rotation == "varimax":
            squares -= squares.mean(axis=1, keepdims=True)
        slope = (squares * turned) @ loadings.T
        turn = polar(slope)
        turned, previous, reached = turn @ loadings, reached, float(np.vdot(turn, slope))
        if reached <= previous * (1 + 1e-6):
            break
    return turned
