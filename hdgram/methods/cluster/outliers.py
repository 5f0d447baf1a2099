"""Outlier scores: Mahalanobis distance, and the local outlier factor (Breunig and others, 2000)."""

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, squared_norms, typical
from hdgram.methods.bases import (
    Detector,
)
from hdgram.methods.batches import map_chunks
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.method import Tags, Weighing
from hdgram.methods.stats.scaling import ZScore
from hdgram.methods.workers import Workers
from hdgram.records.kinds import Whole
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class Mahalanobis(Detector):
    """Distance from the mean in units of the covariance, shrunk if rows are few beside features."""

    name, label = "mahalanobis", "Mahalanobis distance"
    tags = Tags(weighing=Weighing.NONE)

    def fit_predict(self, x: Array) -> Array:
        self._scale = ZScore().fit(x)
        self._pca = PCA(dims=None).fit(self._scale.transform(x.astype(float, copy=False)))
        (n, p), variances = x.shape, self._pca.explained_variance_
        # With about as many features as rows, every row would be equally far out.
        shrink = 0.0 if n > 2 * p else p / (n + p)
        self._floor = max(shrink, 1e-10)
        self._variances = np.maximum((1 - shrink) * variances + shrink, self._floor)
        return self.predict(x)

    def predict(self, x: Array) -> Array:
        return map_chunks(self._distances, x, 1)[:, 0]

    def _distances(self, x: Array) -> Array:
        z, axes = self._scale.transform(x.astype(float)) - self._pca.mean_, self._pca.components_
        scores = z @ axes.T
        squares = np.square(scores) @ (1 / self._variances)
        if len(axes) < x.shape[1]:
            squares += squared_norms(z - scores @ axes) / self._floor
        return np.sqrt(squares)[:, None]


@register
class LocalOutlierFactor(Detector):
    """How much sparser a row's neighbourhood is than those of its neighbours."""

    name, label = "lof", "local outlier factor"
    full_name = "the local outlier factor"
    n_neighbors: int = option(Whole(1), default=20, compares=True)

    def fit_predict(self, x: Array) -> Array:
        from hdgram.methods.neighbors.knn import Neighbors
        from hdgram.methods.neighbors.search import without_self

        if len(x) < 2:
            raise HdgramError(
                "outliers('lof') compares rows with their neighbours, and there is one."
            )
        self._k = min(self.n_neighbors, len(x) - 1)
        with Workers(most=len(x) // 400 + 1) as workers:
            self._neighbors = Neighbors(x, "euclidean", workers, self.seed)
            order = self._neighbors.order
            near = self._neighbors.query(x[order], self._k + 1, workers)
        found, distances = without_self(*(each[np.argsort(order)] for each in near))
        # Among many copies of a row, the density would be infinite.
        self._reaches, self._floor = distances[:, -1], 1e-10 * typical(distances[:, -1])
        self._densities = self._density(found, distances)
        return self._densities[found].mean(axis=1) / self._densities

    def predict(self, x: Array) -> Array:
        with Workers() as workers:
            found, distances = self._neighbors.query(x, self._k, workers)
        return self._densities[found].mean(axis=1) / self._density(found, distances)

    def _density(self, found: Array, distances: Array) -> Array:
        return 1 / (np.maximum(distances, self._reaches[found]).mean(axis=1) + self._floor)
