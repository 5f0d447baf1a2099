"""Chained regressions, as in MICE (van Buuren and Groothuis-Oudshoorn, 2011), without draws.

Each regression comes from cross-products, on the 50 most correlated features.
"""

from typing import NamedTuple

import numpy as np

from hdgram.methods.arrays import Array, spans
from hdgram.methods.bases import (
    Imputer,
)
from hdgram.methods.method import ScoringMethod
from hdgram.methods.stats.scaling import ZScore
from hdgram.methods.workers import Workers
from hdgram.progress import progress
from hdgram.records.registry import register

_ROUNDS = 10
_PREDICTORS = 50
#: The rounds end when no z-score moves by more than this.
_TOLERANCE = 1e-2
#: The flat priors on the precision of the noise, and of the weights.
_PRIOR = 2e-6


class _Regression(NamedTuple):
    target: int
    predictors: Array
    weights: Array
    intercept: float


@register
class IterativeImputer(ScoringMethod, Imputer):
    """On z-scores, by Bayesian ridge regression on the most correlated features."""

    name, label = "iterative", "iterative regression"
    full_name = "chained Bayesian ridge regressions"

    def fit_transform(self, x: Array) -> Array:
        self._scale, self._steps = ZScore().fit(x), list[_Regression]()
        z, gaps = self._start(x)
        predictors = _most_correlated(z)
        order = np.argsort([len(rows) for rows in gaps], kind="stable").tolist()
        with Workers():  # the products are too small for BLAS's threads to pay
            for _ in progress(range(_ROUNDS), "impute"):
                moved = 0.0
                for target in order:
                    self._steps.append(step := _fitted(z, target, predictors[target], gaps[target]))
                    moved = max(moved, _fill(z, step, gaps[target]))
                if moved < _TOLERANCE:
                    break
        return self._finished(x, z)

    def transform(self, x: Array) -> Array:
        z, gaps = self._start(x)
        for step in self._steps:
            _fill(z, step, gaps[step.target])
        return self._finished(x, z)

    def _start(self, x: Array) -> tuple[Array, list[Array]]:
        """(features, rows): the z-scores with zero for gaps, and each feature's rows with a gap."""
        z = np.ascontiguousarray(self._scale.transform(x.astype(float, copy=False)).T)
        gaps = np.isnan(z)
        return np.where(~gaps, z, 0), list(map(np.flatnonzero, gaps))

    def _finished(self, x: Array, z: Array) -> Array:
        return np.where(np.isnan(x), self._scale.inverse_transform(z.T), x).astype(x.dtype)


def _most_correlated(z: Array) -> Array:
    count, found = min(_PREDICTORS, len(z) - 1), []
    for span in spans(len(z), 256):
        weakness = -np.abs(z[span] @ z.T)
        weakness[np.arange(len(weakness)), np.arange(span.start, span.stop)] = np.inf
        found.append(np.argpartition(weakness, count, axis=1)[:, :count].copy())
    return np.vstack(found)


def _fill(z: Array, step: _Regression, rows: Array) -> float:
    """Returns the largest change."""
    guesses = step.weights @ z[np.ix_(step.predictors, rows)] + step.intercept
    moved, z[step.target, rows] = np.abs(guesses - z[step.target, rows]).max(initial=0), guesses
    return moved


def _fitted(z: Array, target: int, predictors: Array, gaps: Array) -> _Regression:
    """From the rows that have the target, with the ridge that makes them likeliest."""
    both, n = z[[*predictors, target]], max(z.shape[1] - len(gaps), 1)
    both[:, gaps] = 0
    means = both.sum(axis=1) / n
    products = both @ both.T - n * np.outer(means, means)
    squares, axes = np.linalg.eigh(products[:-1, :-1])
    squares, pulls, total = np.maximum(squares, 0), axes.T @ products[:-1, -1], products[-1, -1]
    ridge = max(total / n, _PRIOR)
    for _ in range(100):
        weights = pulls / (squares + ridge)
        used = (squares / (squares + ridge)).sum()
        misfit = max(total - weights @ (2 * pulls - squares * weights), 0)
        noise = (misfit + _PRIOR) / (max(n - used, 0) + _PRIOR)
        previous, ridge = ridge, noise * (used + _PRIOR) / (weights @ weights + _PRIOR)
        if abs(ridge - previous) < 1e-2 * ridge:
            break
    weights = axes @ (pulls / (squares + ridge))
    return _Regression(target, predictors, weights, means[-1] - weights @ means[:-1])
