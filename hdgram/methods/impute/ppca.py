"""Probabilistic PCA (Tipping and Bishop, 1999) by variational EM, with no p × p matrix."""

from typing import Any

import numpy as np

from hdgram.methods.arrays import Array, distinct_rows
from hdgram.methods.batches import Passes
from hdgram.methods.impute.model import ModelImputer
from hdgram.records.kinds import Whole
from hdgram.records.record import option
from hdgram.records.registry import register

_MAX_PASSES = 40
_TOLERANCE = 5e-3
_LEAST_NOISE = 1e-8


@register
class PPCAImputer(ModelImputer):
    """Up to `dims` factors. Each has a prior of its own, which fades out those not needed."""

    name, label = "ppca", "PPCA"
    full_name = "probabilistic PCA"
    dims: int = option(Whole(1, 100), default=15, compares=True)

    def _learn(self) -> Passes:
        counts = self._moments.count
        p = len(counts)
        k = max(1, min(self.dims, p - 1, int(counts.max()) - 1))
        # The last factor is the constant one, whose loadings are the means.
        self._loadings = np.random.default_rng(self.seed).normal(size=(p, k + 1)) / np.sqrt(p)
        self._loadings[:, k] = 0
        #: For each feature, the posterior covariance of its loadings.
        self._posterior = np.zeros((p, k + 1, k + 1))
        self._noise, relevance = 0.1, np.full(k + 1, 1e-3)
        for step in range(_MAX_PASSES):
            n, overall, seconds, crosses, squares = yield self._e_step
            inverse = np.linalg.inv(seconds + np.diag(self._noise * relevance))
            loadings = np.einsum("jab,jb->ja", inverse, crosses)
            self._loadings, self._posterior = loadings, self._noise * inverse
            residual = squares - 2 * np.vdot(loadings, crosses) + np.vdot(self._seconds(), seconds)
            previous, self._noise = self._noise, max(residual / counts.sum(), _LEAST_NOISE)
            relevance[:k] = p / self._whiten(overall[:k, :k] / n)
            if step > 5 and abs(previous - self._noise) < _TOLERANCE * self._noise:
                break

    def _whiten(self, factor_seconds: Array) -> Array:
        """Turn the factors to be white with orthogonal loadings, which EM nears only slowly.

        Returns the squared size of each factor's loadings.
        """
        k = len(factor_seconds)
        root = np.linalg.cholesky(factor_seconds)
        products = (self._loadings.T @ self._loadings + self._posterior.sum(axis=0))[:k, :k]
        sizes, axes = np.linalg.eigh(root.T @ products @ root)
        turn = np.eye(k + 1)
        turn[:k, :k] = root @ axes
        self._loadings, self._posterior = self._loadings @ turn, turn.T @ self._posterior @ turn
        return np.maximum(sizes, _LEAST_NOISE)

    def _seconds(self) -> Array:
        return self._loadings[:, :, None] * self._loadings[:, None, :] + self._posterior

    def _factors(self, seen: Array, z: Array) -> tuple[Array, Array]:
        """Each row's expected factors, (n, k + 1), and their covariance, (n, k, k)."""
        k = self._loadings.shape[1] - 1
        # Rows with the same gaps share one inverse.
        examples, which = distinct_rows(np.packbits(seen > 0, axis=1))
        grams = _mixed(seen[examples], self._seconds())
        inverse = np.linalg.inv(grams[:, :k, :k] + self._noise * np.eye(k))[which]
        factors = np.einsum("iab,ib->ia", inverse, z @ self._loadings[:, :k] - grams[which, :k, k])
        return np.column_stack([factors, np.ones(len(z))]), self._noise * inverse

    def _e_step(self, x: Array) -> tuple[Any, ...]:
        seen, z = _split_gaps(self._standard(x))
        factors, covariances = self._factors(seen, z)
        seconds = factors[:, :, None] * factors[:, None, :]
        seconds[:, :-1, :-1] += covariances
        per_feature = _mixed(seen.T, seconds)
        return len(z), seconds.sum(axis=0), per_feature, z.T @ factors, np.vdot(z, z)

    def _expected(self, z: Array) -> Array:
        return self._factors(*_split_gaps(z))[0] @ self._loadings.T


def _mixed(weights: Array, symmetric: Array) -> Array:
    """Each row of weights sums the matrices. Only half of each need be multiplied."""
    side = symmetric.shape[1]
    (rows, columns), places = np.tril_indices(side), np.empty((side, side), int)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    half = symmetric.reshape(-1, side * side).take(rows * side + columns, axis=1)
    return (weights @ half).take(places, axis=1)


def _split_gaps(z: Array) -> tuple[Array, Array]:
    seen = ~np.isnan(z)
    return seen.astype(float), np.where(seen, z, 0)
