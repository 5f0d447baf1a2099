"""Probabilistic PCA (Tipping and Bishop, 1999) and FastICA (Hyvärinen, 1999), both from PCA."""

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, gaps_per_column, peak_signs
from hdgram.methods.batches import by_rows
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.impute.ppca import PPCAImputer
from hdgram.methods.lazy import Lazy
from hdgram.methods.method import ScoringMethod, require_components
from hdgram.methods.sklearn_adapter import SklearnAdapter


class ProbabilisticPCA(ScoringMethod):
    """PCA of the rows that a probabilistic PCA model expects. A whole row stays as it is."""

    any_layout = True

    def __init__(self, dims: int = 2, seed: int = 0) -> None:
        self._untaught, self._pca = PPCAImputer(seed, max(dims, 15)), PCA(dims)

    def fit_transform(self, x: Array) -> Array:
        imputer = self._untaught
        self._imputer = Lazy(lambda: imputer.fit(by_rows(x)))
        scores = self._pca.fit_transform(self._filled(x))
        self.components_ = self._pca.components_
        self.explained_variance_ratio_ = self._pca.explained_variance_ratio_
        return scores

    def _filled(self, x: Array) -> Array:
        return self._imputer().transform(by_rows(x)) if gaps_per_column(x).any() else x

    def transform(self, x: Array) -> Array:
        return self._pca.transform(self._filled(x))

    def inverse_transform(self, scores: Array) -> Array:
        return self._pca.inverse_transform(scores)


class ICA(SklearnAdapter):
    label, any_layout = "ICA", True

    def __init__(self, dims: int = 2, seed: int = 0, max_iter: int = 400) -> None:
        from sklearn.decomposition import FastICA

        super().__init__(FastICA(dims, max_iter=max_iter, random_state=seed))

    def fit_transform(self, x: Array) -> Array:
        require_components(self.label, self.estimator.n_components, *x.shape)
        # FastICA whitens by a full SVD, and divides by the zeros that constant features give it.
        self._pca = PCA(self.estimator.n_components).fit(x)
        self._unit = np.sqrt(self._pca.explained_variance_)
        if self._unit[-1] <= 1e-10 * self._unit[0]:
            raise HdgramError(
                f"ICA needs rows that vary in {len(self._unit)} directions, and these do not. "
                "Lower dims."
            )
        scores = super().fit_transform(self._pca.transform(x) / self._unit)
        self.components_ = self.components_ / self._unit @ self._pca.components_
        return scores

    def transform(self, x: Array) -> Array:
        return super().transform(self._pca.transform(x) / self._unit)

    def inverse_transform(self, scores: Array) -> Array:
        return self._pca.inverse_transform(super().inverse_transform(scores) * self._unit)

    def _chosen_signs(self, scores: Array) -> Array:
        return peak_signs(self.estimator.components_)
