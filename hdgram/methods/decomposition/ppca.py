"""Probabilistic PCA (Tipping and Bishop, 1999)."""

from hdgram.methods.arrays import Array, gaps_per_column
from hdgram.methods.bases import (
    Projection,
)
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.impute.ppca import PPCAImputer
from hdgram.methods.lazy import Lazy
from hdgram.methods.method import ScoringMethod, Tags
from hdgram.records.registry import register


@register
class ProbabilisticPCA(Projection, ScoringMethod):
    """PCA of the rows that a probabilistic PCA model expects. A whole row stays as it is."""

    name, label = "ppca", "PPCA"
    full_name = "probabilistic PCA"
    tags = Tags(linear=True, units=True, gaps=True, sparse=True)

    def fit_transform(self, x: Array) -> Array:
        imputer = PPCAImputer(seed=self.seed, dims=max(self.dims, 15))
        self._imputer = Lazy(lambda: imputer.fit(x))
        scores = (pca := PCA(dims=self.dims)).fit_transform(self._filled(x))
        self.mean_, self.components_ = pca.mean_, pca.components_
        self.explained_variance_ratio_ = pca.explained_variance_ratio_
        return scores

    def transform(self, x: Array) -> Array:
        return super().transform(self._filled(x))

    def _filled(self, x: Array) -> Array:
        return self._imputer().transform(x) if gaps_per_column(x).any() else x
