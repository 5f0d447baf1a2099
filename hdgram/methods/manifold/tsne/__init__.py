"""Barnes-Hut t-SNE (van der Maaten, 2014): neighbours, affinities, a start and a schedule.

Affinities cover 3 × perplexity neighbours, without the faintest 5% of each row's weight. From the
principal components, 80 steps run at exaggeration 12 and 40 ease to 1. The learning rate is n over
the exaggeration. Past 40,000 rows that is done for landmarks, and all rows only refine their map.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hdgram.errors import HdgramError
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, spans
from hdgram.methods.bases import (
    METRIC,
    iterations,
)
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.manifold.affinity import joint_affinities
from hdgram.methods.manifold.classical_mds import classical_start
from hdgram.methods.manifold.embedding import Embedding
from hdgram.methods.manifold.tsne.descent import Descent
from hdgram.methods.manifold.tsne.landmarks import Landmarks
from hdgram.methods.workers import Workers
from hdgram.progress import progress
from hdgram.records.kinds import Choice, Number
from hdgram.records.record import option
from hdgram.records.registry import register

PERPLEXITY = 30.0
MANY_ROWS = 40_000
_EARLY = 12.0
#: A map of few points has narrower gaps between its clusters, and this makes up for that.
_LANDMARK_EXAGGERATION = 1.2
#: Exaggeration and momentum for each step.
Schedule = list[tuple[float, float]]


@register
class TSNE(Embedding):
    name, label, max_dims = "tsne", "t-SNE", 3
    full_name = "t-distributed stochastic neighbour embedding (Barnes–Hut t-SNE)"
    closeness = 1.0
    metric: Any = METRIC
    perplexity: float | None = option(Number(1), default=None, compares=True)
    exaggeration: float = option(Number(0.1, 100), default=1.0, compares=True)
    init: str = option(Choice("pca", "random"), default="pca", compares=True)
    max_iter: int = iterations(300)

    @property
    def neighbors_wanted(self) -> int:
        return int(3 * (self.perplexity or PERPLEXITY))

    def require_room(self, rows: int) -> None:
        perplexity = self._checked_perplexity(rows)
        require_memory(
            rows * min(rows - 1, int(3 * perplexity)) * 40,
            f"t-SNE of {rows:,} rows at perplexity {perplexity:g}",
            "Lower perplexity=, add sample()",
        )

    def _embed(self, x: Array, workers: Workers) -> Array:
        n, perplexity = len(x), self._checked_perplexity(len(x))
        self.perplexity_ = perplexity
        self.details_ = (f"perplexity {round(perplexity, 1):g}",)
        k = min(n - 1, int(3 * perplexity))
        found, distances = self._neighbors.graph(k, workers)
        order = self._neighbors.order
        rank = np.argsort(order).astype(np.int32)
        found, distances = _in_order(found, distances, order, rank, workers)
        affinities = joint_affinities(found, distances, perplexity, workers)
        # Other maps do not grow with their rows, as the landmarks' is taken to.
        is_large = n > MANY_ROWS and self.dims == 2 and self.exaggeration == 1
        landmarks = Landmarks(found, self.seed) if is_large else None
        del found, distances
        if landmarks:
            start = self._start(x, order[landmarks.rows])
            schedule = _schedule(_LANDMARK_EXAGGERATION, self.max_iter // 2, is_hurried=True)
            coarse = self._descend(landmarks.affinities(affinities), start, schedule, workers)
            start, schedule = landmarks.spread(coarse), _refinement(self.max_iter)
        else:
            start = self._start(x, order)
            schedule = _schedule(self.exaggeration, self.max_iter, is_hurried=n > 10_000)
        positions = self._descend(affinities, start, schedule, workers)
        positions = positions[: self.dims, rank].T.astype(float)
        return positions - positions.mean(axis=0)

    def _checked_perplexity(self, n: int) -> float:
        if self.perplexity is None:
            return min(PERPLEXITY, max(1.0, (n - 1) / 3))
        if self.perplexity > n - 1:
            raise HdgramError(
                f"perplexity={self.perplexity:g} is too large for {n:,} distinct rows: it counts "
                f"each row's neighbours. Use at most {n - 1}, or leave it out."
            )
        return self.perplexity

    def _start(self, x: Array, rows: Array) -> Array:
        """Tiny principal coordinates of some rows, (dims, n). A 1-D map gets an axis of zeros."""
        start = np.zeros((max(self.dims, 2), len(x)))
        start[: self.dims] = np.random.default_rng(self.seed).normal(size=(self.dims, len(x)))
        start = start[:, rows]
        if self.init == "pca":
            if self.metric == "euclidean":
                pca = PCA(dims=min(self.dims, *x.shape)).fit(x[np.sort(rows)])
                scores = pca.transform(x[rows]).T
            else:
                scores = classical_start(self._neighbors.distances, self.dims, self.seed)[rows].T
            # A trace of noise parts rows that differ only outside these components.
            start *= 1e-5
            start[: len(scores)] += scores / (scores[0].std() or 1)
        return start * 1e-4

    def _descend(
        self, affinities: csr_array, start: Array, schedule: Schedule, workers: Workers
    ) -> Array:
        descent = Descent(affinities, start, workers)
        for exaggeration, momentum in progress(schedule, self.label):
            descent.step(exaggeration, start.shape[1] / max(exaggeration, 1), momentum)
        return descent.positions


def _in_order(
    found: Array, distances: Array, order: Array, rank: Array, workers: Workers
) -> tuple[Array, Array]:
    """The neighbour lists, with rows numbered by their `rank`."""
    lists, lengths = np.empty(found.shape, np.int32), np.empty_like(distances)

    def move(span: slice) -> None:
        lists[span], lengths[span] = rank[found[order[span]]], distances[order[span]]

    workers.map(move, spans(len(order), 4_096))
    return lists, lengths


def _schedule(exaggeration: float, steps: int, *, is_hurried: bool) -> Schedule:
    """A large map has far to spread, so it hurries. The last steps slow down so that it settles."""
    early = max(_EARLY, exaggeration)
    easing = np.r_[np.full(80, early), np.geomspace(early, exaggeration, 40)].tolist()
    hurried = steps * 5 // 6 if is_hurried else 0
    late = [(exaggeration, 0.9 if step < hurried else 0.8) for step in range(steps)]
    return [(own, 0.8) for own in easing] + late


def _refinement(steps: int) -> Schedule:
    """Exaggeration draws each row in among its neighbours, wherever its landmark left it."""
    return [(own, 0.8) for own in np.geomspace(_EARLY, 1, 60).tolist() + [1.0] * (steps // 8)]
