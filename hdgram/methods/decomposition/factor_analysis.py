"""Factor analysis by maximum likelihood (Barber, 2012, algorithm 21.1).

Each round wants the leading axes of the rows, in units of the features' noise. Those change little
from round to round, so one step of subspace iteration keeps up with them.
"""

from contextlib import nullcontext
from typing import Self

import numpy as np

from hdgram.errors import Caveat, counted
from hdgram.methods.arrays import Array, peak_signs
from hdgram.methods.bases import (
    Projection,
    iterations,
)
from hdgram.methods.batches import InMemory
from hdgram.methods.decomposition.pca import covariance_sketch, leading_eigenpairs
from hdgram.methods.decomposition.rotations import OBLIQUE, ROTATIONS
from hdgram.methods.method import NOT_CONVERGED, Tags, Weighing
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
#: Up to this many features, the maximum is then found to several digits.
_POLISHED = 150
#: Noise that runs towards zero, a Heywood case, stops at this share, as in R's factanal.
_HEYWOOD = 0.005


@register
class FactorAnalysis(Projection):
    name, label, axis = "fa", "factor analysis", "Factor"
    full_name = "maximum-likelihood factor analysis"
    tags = Tags(linear=True, may_fade=True, weighing=Weighing.NONE)
    rotation: str | None = option(Choice(*ROTATIONS), default=None, compares=True)
    max_iter: int = iterations(1_000)

    def fit(self, x: Array) -> Self:
        self.require_components(*x.shape)
        rows, count = covariance_sketch(x), max(len(x) - 1, 1)
        self.details_ = (f"{self.rotation} rotation",) if self.rotation else ()
        mean = self.mean_ = rows.mean(axis=0, dtype=float)
        rows = rows - mean
        # Fitted in units of each feature's spread, so that neither start nor floor depends on them.
        sd = InMemory(x).map_reduce(Moments.of).sd
        rows /= (units := np.where(sd > 0, sd, np.inf))
        with Workers() if rows.size < 1_000_000 else nullcontext():  # too small for BLAS's threads
            loadings, noise, has_settled = self._maximise_likelihood(rows, count)
            p = x.shape[1]
            is_identified = (p - self.dims) ** 2 >= p + self.dims and sd.all() and p < len(x)
            if is_identified and p <= _POLISHED:
                loadings, noise = _polished(rows / np.sqrt(count), noise, self.dims)
                self._note_heywood(noise)
            elif not has_settled:
                self.details_ += (NOT_CONVERGED,)
        turn = self._turn(loadings.T)
        turn = turn * peak_signs(turn.T @ loadings * sd)
        # Scores by regression, of the factors as they were found, and then of the turned ones.
        weighted, back = loadings / noise, np.linalg.inv(turn)
        scoring = np.linalg.solve(np.eye(self.dims) + weighted @ loadings.T, weighted)
        self.components_, self.weights_ = turn.T @ loadings * sd, (back @ scoring / units).T
        self.correlations_ = back @ back.T
        if self.rotation in OBLIQUE and self.dims > 1:
            most = np.abs(self.correlations_ - np.eye(self.dims)).max()
            size = f"{'up to ' * (self.dims > 2)}{most:.2f}"
            self.details_ += (Caveat(f"the factors correlate by {size}"),)
        return self

    def measures(self) -> dict[str, float]:
        return correlation_measures(self.correlations_) if self.rotation in OBLIQUE else {}

    def _turn(self, loadings: Array) -> Array:
        """The rotation, with the largest factor first. Factors that are empty stay last."""
        turn, filled = np.eye(self.dims), int(loadings.any(axis=0).sum())
        if self.rotation and filled > 1:
            own = ROTATIONS[self.rotation](loadings[:, :filled])
            sizes = np.square(loadings[:, :filled] @ own).sum(axis=0)
            turn[:filled, :filled] = own[:, np.argsort(-sizes, kind="stable")]
        return turn

    def _note_heywood(self, noise: Array) -> None:
        if (spent := int((noise <= 1.001 * _HEYWOOD).sum())) and not _is_clean(noise):
            who = counted(spent, "feature")
            self.verdict_ = Caveat(f"the factors leave {who} no noise, and so may be too many")

    def _maximise_likelihood(self, rows: Array, count: int) -> tuple[Array, Array, bool]:
        """The loadings, each feature's noise, and whether they have settled.

        The rows are centred, and have `count` degrees of freedom.
        """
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
                return loadings, noise, True
            noise = np.maximum(variances - np.square(loadings).sum(axis=0), _LEAST_NOISE)
        return loadings, noise, False


def _refined(rows: Array, summary: Array, noise: Array) -> Array:
    """A few orthonormal mixtures of the rows, which hold their leading axes better."""
    units = np.sqrt(noise)
    axes = np.linalg.qr((summary / units).T).Q.T / units
    return np.linalg.qr((axes @ rows.T).T).Q.T @ rows


def _is_clean(noise: Array) -> bool:
    """Whether most features have next to no noise, so that none is a Heywood case."""
    return bool(np.median(noise) <= 2 * _HEYWOOD)


def _polished(rows: Array, noise: Array, dims: int) -> tuple[Array, Array]:
    """The maximum itself, by quasi-Newton steps in the noise (Jöreskog, 1967).

    `rows` have the features' correlations for their cross-products.
    """
    from scipy.optimize import minimize

    correlations = rows.T @ rows

    def fitted(logs: Array) -> tuple[Array, Array]:
        units = np.exp(logs / 2)
        squares, axes = leading_eigenpairs(correlations / np.outer(units, units), dims)
        gains = np.maximum(squares - 1, 0)
        return gains, np.sqrt(gains)[:, None] * axes * units

    def misfit(logs: Array) -> tuple[float, Array]:
        (gains, loadings), inverse = fitted(logs), np.exp(-logs)
        value = (np.log1p(gains) - gains).sum() + (inverse + logs).sum()
        return value, 1 - (1 - np.square(loadings).sum(axis=0)) * inverse

    floors = np.minimum(noise, _HEYWOOD) if _is_clean(noise) else np.full(len(noise), _HEYWOOD)
    bounds = [(np.log(own), 0) for own in floors]
    options = {"ftol": 1e-15, "gtol": 1e-7}
    # There may be several maxima. The second start is Jöreskog's, from what the others leave.
    unshared = 1 / np.diag(np.linalg.pinv(correlations, hermitian=True))
    starts = noise, np.clip((1 - dims / 2 / len(noise)) * unshared, _HEYWOOD, 1)
    found = (minimize(misfit, np.log(s), jac=True, bounds=bounds, options=options) for s in starts)
    logs = min(found, key=lambda own: round(own.fun, 8)).x
    return fitted(logs)[1], np.exp(logs)


def correlation_measures(correlations: Array) -> dict[str, float]:
    """Of each two factors, by their numbers."""
    pairs = zip(*np.triu_indices(len(correlations), 1), strict=True)
    return {f"correlation_{i + 1}_{j + 1}": float(correlations[i, j]) for i, j in pairs}
