"""Nearest neighbours by matrix products: exact on small inputs, by k-means cells on large ones.

Products are in float32, and redone in float64 for rows too close to rank. Past 6,000 rows, each
searches only as many cells as trial rows need to find 98% of their neighbours, its own first.
"""

import numpy as np

from hdgram.limits import require_neighbors
from hdgram.methods.arrays import (
    Array,
    as_queries,
    as_targets,
    balanced_unit,
    middle,
    spans,
    squared_norms,
)
from hdgram.methods.batches import map_chunks
from hdgram.methods.neighbors.sharing import MAX_SHARED, USUAL
from hdgram.methods.neighbors.shortlist import Shortlists
from hdgram.methods.workers import Workers
from hdgram.progress import progress

EXACT_ROWS = 6_000
RECALL = 0.98
#: Only the nearest so many count towards the recall. Farther ones weigh little in any map.
_VITAL = 30
_TRIAL_QUERIES = 256
_EXACT_CELL = 512
#: So many distances stay in cache between their product and their sifting.
_BLOCK_CELLS = 150_000
# float32 products cannot rank distances much smaller than this share of a row's squared norm.
_RESOLUTION = 1e-4


class NeighborIndex:
    """Euclidean neighbours among the rows of `x`.

    Above `EXACT_ROWS`, a query searches only its nearest cells: as many as it takes for trial
    queries to find `RECALL` of their true neighbours. Unclustered data gets a wide search.
    """

    def __init__(self, x: Array, workers: Workers, seed: int = 0) -> None:
        self._seed = seed
        self._mean, width = middle(x), float(np.max(x.max(axis=0) - x.min(axis=0)))
        reaches = np.abs(x[:: len(x) // 200 + 1] - self._mean).max(axis=1)
        self._unit = balanced_unit(np.r_[reaches, width])
        if len(x) <= EXACT_ROWS:
            self._centres = None
            cells = np.arange(len(x)) // _EXACT_CELL
        else:
            self._centres, cells = _kmeans_cells(self._scaled(x, np.float32), workers, seed)
        #: Row numbers cell by cell, an order that keeps neighbours close in memory.
        self.order = np.argsort(cells, kind="stable")
        self._bounds = np.r_[0, np.cumsum(np.bincount(cells))]
        self._x = x

    def graph(self, k: int, workers: Workers) -> tuple[Array, Array]:
        """Each row's k nearest other rows and its distances to them, both (n, k)."""
        return without_self(*self.query(self._x, k + 1, workers, visit=self.order))

    def query(
        self, queries: Array, k: int, workers: Workers, visit: Array | None = None
    ) -> tuple[Array, Array]:
        """The k rows nearest to each query and the distances to them, nearest first."""
        require_neighbors(len(queries), k)
        found = np.empty((len(queries), k), np.int32)
        squares = np.empty((len(queries), k), np.float32)
        pending = np.arange(len(queries)) if visit is None else visit
        for precision in (np.float32, np.float64):
            targets = np.empty((len(self._x), self._x.shape[1] + 2), precision)
            for span in spans(len(targets), _BLOCK_CELLS // targets.shape[1]):
                targets[span] = as_targets(self._scaled(self._x[self.order[span]], precision))
            probes = self._probes_needed(targets, k)

            def search(block: Array, targets: Array = targets, probes: int = probes) -> Array:
                points = self._scaled(queries[block], targets.dtype)
                places, squares[block] = self._search(points, targets, k, probes)
                found[block] = self.order[places]
                return block[
                    squares[block, min(k - 1, USUAL)] < _RESOLUTION * squared_norms(points)
                ]

            # Small enough for Ctrl-C to be heard, large enough for efficient products.
            size = np.clip(2e10 * self._cells / (probes * targets.size), 64, 2048)
            size = min(size, -(-len(pending) // workers.count))
            blocks = [pending[span] for span in spans(len(pending), int(size))]
            unsure = []
            for batch in progress(spans(len(blocks), 4 * workers.count), "neighbours"):
                unsure += workers.map(search, blocks[batch])
            pending = np.concatenate(unsure)
            if not len(pending):
                break
        is_moderate = 1e-30 < self._unit < 1e30
        return found, np.sqrt(squares, out=squares) * (np.float32 if is_moderate else np.float64)(
            self._unit
        )

    @property
    def _cells(self) -> int:
        return len(self._bounds) - 1

    def _scaled(self, x: Array, precision: np.typing.DTypeLike) -> Array:
        return map_chunks(lambda rows: (rows - self._mean) / self._unit, x, x.shape[1], precision)

    def _search(self, points: Array, targets: Array, k: int, probes: int) -> tuple[Array, Array]:
        queries = as_queries(points)
        if self._centres is None or probes == self._cells:
            return _nearest(queries, targets, k)
        lists, cells = Shortlists(len(points), k), _nearest(queries, self._centres, probes)[0]
        # A query's own cell comes first, and sets a limit that most later candidates fail.
        for asked in (cells[:, :1], cells[:, 1:]):
            askers = np.argsort(asked, axis=None, kind="stable") // max(asked.shape[1], 1)
            ends = np.cumsum(counts := np.bincount(asked.ravel()))
            for cell in np.flatnonzero(counts):
                rows = askers[ends[cell] - counts[cell] : ends[cell]]
                start, stop = self._bounds[cell : cell + 2]
                for span in spans(len(rows), max(_BLOCK_CELLS // (stop - start), targets.shape[1])):
                    lists.offer(queries[rows[span]] @ targets[start:stop].T, rows[span], start)
        return lists.best()

    def _probes_needed(self, targets: Array, k: int) -> int:
        if self._centres is None:
            return self._cells
        trial = np.random.default_rng(self._seed).choice(len(targets), _TRIAL_QUERIES)
        points = targets[trial, :-2] / -2
        true, _ = self._search(points, targets, _VITAL, self._cells)
        ranks = (as_queries(points) @ self._centres.T).argsort(axis=1).argsort(axis=1)
        homes = np.searchsorted(self._bounds, true, side="right") - 1
        for_recall = np.quantile(np.take_along_axis(ranks, homes, axis=1), RECALL) + 1
        fewest = np.cumsum(np.sort(np.diff(self._bounds)))
        for_count = np.searchsorted(fewest, max(k, MAX_SHARED + 1)) + 1
        probes = int(max(for_recall, for_count))
        return probes if probes < 0.7 * self._cells else self._cells


def _nearest(queries: Array, targets: Array, k: int) -> tuple[Array, Array]:
    lists, everyone = Shortlists(len(queries), k), np.arange(len(queries))
    for span in spans(len(targets), _EXACT_CELL):
        lists.offer(queries @ targets[span].T, everyone, span.start)
    return lists.best()


def without_self(found: Array, distances: Array) -> tuple[Array, Array]:
    """Take each row out of its own list of neighbours."""
    others = found != np.arange(len(found))[:, None]
    others[others.all(axis=1), -1] = False  # copies of the row crowded it out
    return found[others].reshape(len(found), -1), distances[others].reshape(len(found), -1)


def _kmeans_cells(x: Array, workers: Workers, seed: int) -> tuple[Array, Array]:
    """A rough k-means: the centres (as targets) of the cells in use, and each row's cell."""
    from scipy.sparse import csr_array

    def assign(points: Array, centres: Array) -> tuple[Array, Array]:
        targets = as_targets(centres)
        nearest = workers.map(
            lambda span: (as_queries(points[span]) @ targets.T).argmin(axis=1),
            spans(len(points), 1024),
        )
        used, cells = np.unique(np.concatenate(nearest), return_inverse=True)
        return targets[used], cells

    count = int(max(0.8, len(x) ** 0.25 / 25) * np.sqrt(len(x)))
    sample = x[np.random.default_rng(seed).permutation(len(x))[: 60 * count]]
    centres = sample[:count]
    for _ in range(5):
        _, cells = assign(sample, centres)
        shares = (1 / np.bincount(cells))[cells].astype(x.dtype)
        centres = csr_array((shares, (cells, np.arange(len(sample))))) @ sample
    return assign(x, centres[_tour(centres)])


def _tour(centres: Array) -> list[int]:
    """An order in which each centre is near the last, so that a block of rows asks few cells."""
    apart, order = as_queries(centres) @ as_targets(centres).T, [0]
    for _ in range(len(centres) - 1):
        apart[:, order[-1]] = np.inf
        order.append(int(apart[order[-1]].argmin()))
    return order
