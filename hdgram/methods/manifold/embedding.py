"""What the methods that work from neighbours share: distinct rows, and placing new ones."""

from abc import abstractmethod

import numpy as np

from hdgram.methods.arrays import Array, spans
from hdgram.methods.bases import Reducer
from hdgram.methods.manifold.affinity import conditional_affinities
from hdgram.methods.method import ScoringMethod
from hdgram.methods.neighbors.distinct import DistinctRows
from hdgram.methods.neighbors.knn import Neighbors
from hdgram.methods.workers import Workers


class Embedding(ScoringMethod, Reducer):
    """Embeds each distinct row once, so that copies share a position and cannot pose as a cluster.

    A new row goes where its nearest fitted rows gather.
    """

    #: The distance in the map within which points count as neighbours. None takes it from the map.
    closeness: float | None = None

    @abstractmethod
    def _embed(self, x: Array, workers: Workers) -> Array:
        """Positions for distinct rows, whose `_neighbors` are ready."""

    def fit_transform(self, x: Array) -> Array:
        self._distinct = DistinctRows(x, self.metric, self.label)
        self.repeated_rows_ = len(x) - len(self._distinct.rows)
        x = self._distinct.rows
        self.require_room(len(x))
        with Workers(most=len(x) // 400 + 1) as workers:
            self._neighbors = Neighbors(x, self.metric, workers, self.seed)
            self.embedding_ = np.asarray(self._embed(x, workers), float)
        return self.embedding_[self._distinct.copies]

    def transform(self, x: Array) -> Array:
        with Workers() as workers:
            x = self._distinct.comparable(x)
            return place(self._neighbors, self.embedding_, x, self.closeness, workers)


def place(
    neighbors: Neighbors, map_: Array, x: Array, closeness: float | None, workers: Workers
) -> Array:
    """Minimise t-SNE's attraction to each row's neighbours in a map that stays as it is.

    The heavy tail leads to one gathering of the neighbours, never to the gap between two.
    """
    found, distances = neighbors.query(x, min(len(map_), 15), workers)
    unit = closeness or float(map_.std(axis=0).max()) / 30 or 1.0

    def settle(span: slice) -> Array:
        anchors = map_[found[span]] / unit
        p = conditional_affinities(distances[span], min(5, (found.shape[1] + 1) / 2))
        apart = np.square(anchors[:, :, None] - anchors[:, None]).sum(axis=3)
        y = anchors[np.arange(len(p)), np.einsum("nij,nj->ni", np.log1p(apart), p).argmin(axis=1)]
        for _ in range(25):
            weights = p / (1 + np.square(anchors - y[:, None]).sum(axis=2))
            y = np.einsum("nk,nkd->nd", weights, anchors) / weights.sum(axis=1, keepdims=True)
        return y * unit

    placed = np.concatenate(workers.map(settle, spans(len(x), 1024)))
    return np.where(distances[:, :1] == 0, map_[found[:, 0]], placed)
