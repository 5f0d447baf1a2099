"""EM for one Gaussian (Dempster, Laird and Rubin, 1977), with a ridge prior on its covariance."""

import numpy as np

from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, spans
from hdgram.methods.batches import Passes
from hdgram.methods.impute.model import ModelImputer
from hdgram.records.registry import register

_MAX_PASSES = 30
_TOLERANCE = 2e-3
_BLOCK_CELLS = 1 << 20


@register
class GaussianImputer(ModelImputer):
    name, label = "gaussian", "Gaussian EM"
    full_name = "expectation–maximisation under a multivariate Gaussian model"

    def _learn(self) -> Passes:
        p = len(self._centre)
        require_memory(64 * p**2, f"impute('gaussian') of {p:,} features", "Use impute('ppca')")
        self._mean, self._precision = np.zeros(p), np.eye(p)
        covariance = np.eye(p)
        # The weight, in rows, of the belief that the features are independent.
        prior = 2 + 4 * p / self._moments.count.max()
        for _ in range(_MAX_PASSES):
            n, total, products = yield self._e_step
            self._mean = total / n
            scatter = products - n * np.outer(self._mean, self._mean)
            previous, covariance = covariance, (scatter + prior * np.eye(p)) / (n + prior)
            self._precision = np.linalg.inv(covariance)
            if np.linalg.norm(covariance - previous) < _TOLERANCE * np.linalg.norm(covariance):
                break

    def _e_step(self, x: Array) -> tuple[int, Array, Array]:
        filled, unexplained = self._condition(self._standard(x))
        return len(x), filled.sum(axis=0), filled.T @ filled + unexplained

    def _expected(self, z: Array) -> Array:
        return self._condition(z)[0]

    def _condition(self, z: Array) -> tuple[Array, Array]:
        """The rows with their gaps at the conditional mean, and the summed conditional covariance.

        Working from the precision matrix, a row costs the cube of its gaps, not of its features.
        Rows with equally many gaps are solved together.
        """
        p = z.shape[1]
        gaps = np.isnan(z)
        centred = np.where(gaps, 0, z - self._mean)
        pulls = centred @ self._precision
        unexplained = np.zeros(p * p)
        counts = gaps.sum(axis=1)
        for count in np.unique(counts[counts > 0]):
            alike = np.flatnonzero(counts == count)
            for span in spans(len(alike), _BLOCK_CELLS // count**2):
                rows = alike[span, None]
                columns = np.nonzero(gaps[alike[span]])[1].reshape(-1, count)
                cells = columns[:, :, None] * p + columns[:, None, :]
                covariances = np.linalg.inv(self._precision.take(cells))
                centred[rows, columns] = -np.einsum("rij,rj->ri", covariances, pulls[rows, columns])
                np.add.at(unexplained, cells.ravel(), covariances.ravel())
        return centred + self._mean, unexplained.reshape(p, p)
