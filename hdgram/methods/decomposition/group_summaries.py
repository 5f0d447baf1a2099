"""Representative factors (Turkay and others, 2012): a few columns to stand for many."""

from typing import Self

import numpy as np

from hdgram.methods.arrays import Array, Matrix
from hdgram.methods.batches import InMemory, Passes
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.method import Method, ScoringMethod, StreamingMethod
from hdgram.methods.stats.correlation import correlations
from hdgram.methods.stats.summaries import Moments


class SignedPCA(StreamingMethod):
    """Principal components, signed to rise with the members as a whole."""

    tags = PCA.tags
    dims: int

    def fit(self, x: Matrix) -> Self:
        return self._signed(PCA(dims=self.dims).fit(x), InMemory(x).map_reduce(Moments.of).sd)

    def passes(self) -> Passes:
        yield from (pca := PCA(dims=self.dims)).passes()
        self._signed(pca, (yield Moments.of).sd)

    def transform(self, x: Array) -> Array:
        return self._pca.transform(x)

    def _signed(self, pca: PCA, spreads: Array) -> Self:
        # A member's correlation with a component is its loading, times the ratio of their spreads.
        together = pca.components_ @ (1 / np.where(spreads > 0, spreads, np.inf))
        pca.components_ *= _signs(together * np.sqrt(pca.explained_variance_))[:, None]
        self._pca = pca
        return self


def _signs(together: Array) -> Array:
    return np.where(together < -1e-9, -1, 1)


class SignedMDS(ScoringMethod):
    """MDS, signed in the same way."""

    dims: int

    def fit_transform(self, x: Array) -> Array:
        from hdgram.methods.manifold.mds import StressMDS

        self._projection = StressMDS(dims=self.dims, seed=self.seed)
        scores = self._projection.fit_transform(x)
        self._signs = _signs(np.nansum(correlations(x, scores), axis=0))
        return scores * self._signs

    def transform(self, x: Array) -> Array:
        return self._projection.transform(x) * self._signs


class Medoid(Method):
    """The member that is most correlated with the others."""

    def fit(self, x: Array) -> Self:
        self.member_ = int(np.nansum(np.abs(correlations(x, x)), axis=0).round(9).argmax())
        return self

    def transform(self, x: Array) -> Array:
        return x[:, [self.member_]]


class DistributionModel(Method):
    """The members' average quantile function, read at each row's mean rank."""

    def fit(self, x: Array) -> Self:
        self._quantiles, self._ranks = np.sort(x, axis=0).mean(axis=1), []
        for column in x.T:
            values, counts = np.unique(column, return_counts=True)
            self._ranks.append((values, np.cumsum(counts) - (counts + 1) / 2))
        return self

    def transform(self, x: Array) -> Array:
        ranks = np.mean(
            [np.interp(column, *known) for column, known in zip(x.T, self._ranks, strict=True)],
            axis=0,
        )
        return np.interp(ranks, np.arange(len(self._quantiles)), self._quantiles)[:, None]
