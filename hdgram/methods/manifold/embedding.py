"""What the methods that work from neighbours share: the search, and placing new rows."""

import hashlib
from abc import abstractmethod
from typing import Any

import numpy as np

from hdgram.cached import cached_property
from hdgram.errors import HdgramError
from hdgram.limits import require_neighbors
from hdgram.methods.arrays import Array, distinct_rows, spans
from hdgram.methods.bases import Reducer
from hdgram.methods.manifold.affinity import conditional_affinities
from hdgram.methods.method import ScoringMethod
from hdgram.methods.neighbors.distance_matrix import as_distances, completed
from hdgram.methods.neighbors.metrics import RANKED_AS_EUCLIDEAN, Distances
from hdgram.methods.neighbors.projected import ProjectedIndex, measured
from hdgram.methods.neighbors.search import EXACT_ROWS, NeighborIndex, without_self
from hdgram.methods.workers import Workers
from hdgram.progress import progress

#: UMAP's and Leiden's usual number of neighbours.
_SHARED = 14
_last_graph: dict[Any, tuple[Array, Array]] = {}


class Neighbors:
    """The nearest rows of `x` under any metric."""

    def __init__(self, x: Array, metric: Any, workers: Workers, seed: int) -> None:
        self._x, self._metric, self._seed = x, metric, seed
        self._index: NeighborIndex | ProjectedIndex | None = None
        #: An order of the rows that keeps neighbours close in memory, if one is known.
        self.order = np.arange(len(x))
        if metric in RANKED_AS_EUCLIDEAN:
            rows = x if metric == "euclidean" else self.distances.rows
            projected = ProjectedIndex.if_faithful(rows, workers, seed)
            self._index = projected or NeighborIndex(rows, workers, seed)
            self.order = self._index.order

    @cached_property
    def distances(self) -> Distances:
        return Distances(self._x, self._metric)

    def graph(self, k: int, workers: Workers) -> tuple[Array, Array]:
        """Each row's k nearest other rows and its distances to them, nearest first."""
        if k > _SHARED or len(self._x) <= EXACT_ROWS:
            return self._searched(k, workers)
        # The steps of a chain often search the same rows, so the last such search is kept.
        digest = hashlib.sha1(np.ascontiguousarray(self._x).data, usedforsecurity=False).digest()
        key = digest, self._x.shape, self._metric, self._seed
        if (graph := _last_graph.get(key)) is None:
            graph = self._searched(_SHARED, workers)
            _last_graph.clear()
            _last_graph[key] = graph
        return graph[0][:, :k].copy(), graph[1][:, :k].copy()

    def _searched(self, k: int, workers: Workers) -> tuple[Array, Array]:
        if self._index is None:
            return without_self(*self.query(self._x, k + 1, workers))
        found, distances = self._index.graph(k, workers)
        return found, distances if self._metric == "euclidean" else np.square(distances) / 2

    def query(self, x: Array, k: int, workers: Workers) -> tuple[Array, Array]:
        """The same for other rows. A row's answer does not depend on the rows beside it."""
        require_neighbors(len(x), k)
        is_plain = self._metric == "euclidean"
        rows, known = (
            (x, self._x) if is_plain else (self.distances.prepared(x), self.distances.rows)
        )
        near = None if self._index is None else self._index.query(rows, k, workers)[0]

        def nearest(span: slice) -> tuple[Array, Array]:
            if near is None:
                block = self.distances.between(rows[span])
                found = np.argpartition(block, k - 1, axis=1)[:, :k]
                distances = np.take_along_axis(block, found, axis=1)
            else:  # measured afresh, since the search's rounding depends on the batch
                found = near[span]
                distances = measured(rows[span], known, found)
                distances = distances if is_plain else np.square(distances) / 2
            order = np.lexsort((found, distances))
            return np.take_along_axis(found, order, 1), np.take_along_axis(distances, order, 1)

        blocks = self.distances.blocks(len(x)) if near is None else spans(len(x), 1_024)
        parts = [
            p
            for batch in progress(spans(len(blocks), 16), "neighbours")
            for p in workers.map(nearest, blocks[batch])
        ]
        found, distances = map(np.concatenate, zip(*parts, strict=True))
        return found, distances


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
        x = completed(as_distances(x)) if self.metric == "precomputed" else x
        self._kept, copies = distinct_rows(x)
        self.repeated_rows_ = len(x) - len(self._kept)
        if len(self._kept) < 2:
            raise HdgramError(
                f"{self.label} needs at least two different rows, and "
                f"{'there is one' if len(x) == 1 else 'these are all the same'}. "
                "Check the features."
            )
        self.require_room(len(self._kept))
        x = self._columns(x[self._kept]) if self.repeated_rows_ else x
        with Workers(most=len(x) // 400 + 1) as workers:
            self._neighbors = Neighbors(x, self.metric, workers, self.seed)
            self.embedding_ = np.asarray(self._embed(x, workers), float)
        return self.embedding_[copies]

    def transform(self, x: Array) -> Array:
        with Workers() as workers:
            return place(
                self._neighbors, self.embedding_, self._columns(x), self.closeness, workers
            )

    def _columns(self, x: Array) -> Array:
        return x[:, self._kept] if self.metric == "precomputed" else x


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
