"""One column, or a few, to stand for a group of features."""

from typing import Any, Self

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.correlation import correlations
from hdgram.methods.method import Method, ScoringMethod
from hdgram.methods.pca import PCA


class Projected(ScoringMethod):
    """Principal components or MDS, signed to rise with the members as a whole."""

    def __init__(self, method: str, dims: int, seed: int) -> None:
        self.method, self.dims, self.seed = method, dims, seed

    def fit_transform(self, x: Array) -> Array:
        if x.shape[1] < self.dims:
            raise HdgramError(f"it has fewer features than dims={self.dims}.")
        self._projection: Any = PCA(self.dims)
        if self.method == "mds":
            from hdgram.methods.mds import StressMDS

            self._projection = StressMDS(self.dims, self.seed)
        scores = self._projection.fit_transform(x)
        rows = slice(None, None, len(x) // 2_000 + 1)
        together = np.nansum(correlations(x[rows], scores[rows]), axis=0)
        self._signs = np.where(together < -1e-9, -1, 1)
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
