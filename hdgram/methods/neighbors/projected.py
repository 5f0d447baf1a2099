"""Neighbours of wide rows: candidates from the leading principal components, then true distances.

What the components leave out of two neighbours is partly alike, so half of a candidate's left-out
square is added to its distance. Trial rows settle how many components are enough, if any are.
"""

from typing import Self

import numpy as np

from hdgram.methods.arrays import Array, as_queries, as_targets, spans, squared_norms
from hdgram.methods.batches import map_chunks
from hdgram.methods.jit import kernel
from hdgram.methods.neighbors.search import NeighborIndex, without_self
from hdgram.methods.neighbors.sharing import MAX_SHARED
from hdgram.methods.workers import Workers

#: With fewer rows or features, the plain search is as quick.
MIN_ROWS, MIN_WIDTH = 20_000, 300
_MAX_WIDTH = 2_000
_COMPONENTS = (48, 96, 160, 256)
#: The fewest candidates that are measured, and how many beyond the neighbours asked for.
_CANDIDATES, _SPARE = 45, 10
_TRIAL_ROWS, _TRIAL_NEIGHBORS, _RECALL = 128, 15, 0.985


class ProjectedIndex:
    """Answers as a `NeighborIndex` does."""

    def __init__(self, x: Array, basis: _Basis, scores: Array, workers: Workers, seed: int):
        self._x, self._basis, self._scores = x, basis, scores
        self._index = NeighborIndex(scores, workers, seed)
        self.order = self._index.order

    @classmethod
    def if_faithful(cls, x: Array, workers: Workers, seed: int) -> Self | None:
        if len(x) < MIN_ROWS or not MIN_WIDTH <= x.shape[1] <= _MAX_WIDTH:
            return None
        rng = np.random.default_rng(seed)
        full = _Basis.of(x[rng.permutation(len(x))[: 4 * x.shape[1]]])
        trial = rng.choice(len(x), _TRIAL_ROWS)
        true = _nearest_few(full.centred(x[trial]), x, full, workers)
        for count in (count for count in _COMPONENTS if 3 * count <= x.shape[1]):
            basis = full.leading(count)
            scores = basis.scores(x)
            apart = as_queries(_asking(scores[trial])) @ as_targets(scores).T
            reach = np.partition(apart, _CANDIDATES, axis=1)[:, [_CANDIDATES]]
            if np.mean(np.take_along_axis(apart, true, axis=1) < reach) >= _RECALL:
                return cls(x, basis, scores, workers, seed)
        return None

    def graph(self, k: int, workers: Workers) -> tuple[Array, Array]:
        count = max(k, MAX_SHARED) + 1 + _SPARE  # the same for all the searches that are shared
        nearest = self._nearest(self._x, self._scores, k + 1, count, workers, self.order)
        return without_self(*nearest)

    def query(self, queries: Array, k: int, workers: Workers) -> tuple[Array, Array]:
        scores, count = self._basis.scores(queries), max(_CANDIDATES, k + _SPARE)
        return self._nearest(queries, scores, k, count, workers, np.arange(len(queries)))

    def _nearest(
        self, queries: Array, scores: Array, k: int, count: int, workers: Workers, visit: Array
    ) -> tuple[Array, Array]:
        """The k nearest of `count` candidates."""
        count = min(count, len(self._x))
        candidates = self._index.query(_asking(scores), count, workers, visit)[0]
        found, distances = np.empty((len(queries), k), np.int32), np.empty((len(queries), k))

        def rank(span: slice) -> None:
            rows = visit[span]
            true = measured(queries[rows], self._x, candidates[rows])
            best = np.argsort(true, axis=1, kind="stable")[:, :k]
            found[rows] = np.take_along_axis(candidates[rows], best, axis=1)
            distances[rows] = np.take_along_axis(true, best, axis=1)

        workers.map(rank, spans(len(visit), 1_024))
        return found, distances


class _Basis:
    """Principal axes of a sample, in a unit that float32 holds."""

    def __init__(self, centre: Array, unit: float, axes: Array) -> None:
        self._centre, self._unit, self._axes = centre, unit, axes

    @classmethod
    def of(cls, sample: Array) -> Self:
        centre = sample.mean(axis=0, dtype=float)
        unit = float(np.abs(sample - centre).max()) or 1.0
        rows = ((sample - centre) / unit).astype(np.float32)
        return cls(centre.astype(sample.dtype), unit, np.linalg.eigh(rows.T @ rows)[1][:, ::-1])

    def leading(self, count: int) -> Self:
        return type(self)(self._centre, self._unit, np.ascontiguousarray(self._axes[:, :count]))

    def centred(self, x: Array) -> Array:
        rows = x - self._centre
        rows /= self._unit
        return rows.clip(-1e12, 1e12, out=np.empty(rows.shape, np.float32))

    def scores(self, x: Array) -> Array:
        """The scores, and a last column for what they leave out."""

        def project(rows: Array) -> Array:
            scores = (rows := self.centred(rows)) @ self._axes
            left_out = np.maximum(squared_norms(rows) - squared_norms(scores), 0)
            return np.column_stack([scores, np.sqrt(left_out / 2)])

        return map_chunks(project, x, self._axes.shape[1] + 1, np.float32)


def _asking(scores: Array) -> Array:
    """With no left-out part of its own, a query is charged the candidate's."""
    return np.column_stack([scores[:, :-1], np.zeros(len(scores), scores.dtype)])


def _nearest_few(trial: Array, x: Array, basis: _Basis, workers: Workers) -> Array:
    def ranking(span: slice) -> Array:
        rows = basis.centred(x[span])
        return squared_norms(rows) - 2 * trial @ rows.T

    apart = np.hstack(workers.map(ranking, spans(len(x), 1_024)))
    return np.argpartition(apart, _TRIAL_NEIGHBORS, axis=1)[:, :_TRIAL_NEIGHBORS]


@kernel
def measured(rows: Array, known: Array, found: Array) -> Array:
    """Each row's distances to those of `known` that it has `found`."""
    distances = np.empty(found.shape)
    for i in range(len(rows)):
        for j in range(found.shape[1]):
            row, other, total = rows[i], known[found[i, j]], 0.0
            for column in range(len(row)):
                total += np.float64(row[column] - other[column]) ** 2
            distances[i, j] = np.sqrt(total)
    return distances
