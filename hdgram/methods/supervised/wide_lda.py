"""Linear discriminant analysis of fewer rows than features, from the rows' cross-products."""

from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array


class WideLDA(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The classifier that scikit-learn's SVD gives, without finding an axis for every row.

    Within classes, the scaled rows are `z`. Their covariance has the pseudo-inverse zᵀ(zzᵀ)⁻²z.
    """

    def fit(self, x: Array, y: Array) -> Self:
        x = x.astype(float, copy=False)
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(counts) == len(x):
            raise HdgramError("lda needs more rows than classes. Use 'knn', or bring more rows.")
        # Taken from a row of its class, a feature that is constant in each is exactly zero.
        firsts = x[np.unique(codes, return_index=True)[1]]
        z = x - firsts[codes]
        rests = (np.arange(len(counts))[:, None] == codes) @ z / counts[:, None]
        z -= rests[codes]
        lengths = np.sqrt(np.einsum("ij,ij->j", z, z))
        spread = np.where(lengths > 0, lengths / np.sqrt(len(x)), 1)
        z /= spread * np.sqrt(len(x))
        squares, left = np.linalg.eigh(z @ z.T)
        real = squares > max(1e-8, 1e-13 * squares[-1])
        whitening = left[:, real] / squares[real]

        means, priors = firsts + rests, counts / len(x)
        self._centre = priors @ means
        whitened = (means - self._centre) / spread @ z.T @ whitening
        self._weights = whitened @ whitening.T @ z / spread
        self._offsets = np.log(priors) - np.vecdot(whitened, whitened) / 2
        return self

    def predict(self, x: Array) -> Array:
        return self.classes_[self.predict_proba(x).argmax(axis=1)]

    def predict_proba(self, x: Array) -> Array:
        return softmax((x - self._centre) @ self._weights.T + self._offsets, axis=1)
