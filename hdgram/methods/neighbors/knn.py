"""The k nearest neighbours under any metric, by whichever search suits it."""

from functools import cached_property
from typing import Any

import numpy as np

from hdgram.limits import require_neighbors
from hdgram.methods.arrays import Array, spans
from hdgram.methods.neighbors.metrics import RANKED_AS_EUCLIDEAN, Distances
from hdgram.methods.neighbors.projected import ProjectedIndex, measured
from hdgram.methods.neighbors.search import EXACT_ROWS, NeighborIndex, without_self
from hdgram.methods.neighbors.sharing import MAX_SHARED, USUAL, shared
from hdgram.methods.workers import Workers
from hdgram.progress import progress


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
        # Without an index, the choice among tied rows depends on how many are asked for.
        most = MAX_SHARED if self._index else USUAL
        if k > most or len(self._x) <= EXACT_ROWS:
            return self._searched(k, workers)
        how = self._metric, self._seed
        return shared(self._x, how, k, lambda count: self._searched(min(count, most), workers))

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
