"""Barnes-Hut t-SNE (van der Maaten, 2014): neighbours, affinities, a start and a schedule.

Affinities cover 3 × perplexity neighbours, without the faintest 5% of each row's weight. From the
principal components, 80 steps run at exaggeration 12 and 40 ease to 1. The learning rate is n over
the exaggeration.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array
from hdgram.methods.bases import (
    METRIC,
    iterations,
)
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.manifold.affinity import joint_affinities
from hdgram.methods.manifold.classical_mds import classical_start
from hdgram.methods.manifold.embedding import Embedding
from hdgram.methods.manifold.tsne.descent import Descent
from hdgram.methods.workers import Workers
from hdgram.progress import progress
from hdgram.records.kinds import Choice, Number
from hdgram.records.record import option
from hdgram.records.registry import register

PERPLEXITY = 30.0


@register
class TSNE(Embedding):
    name, label, max_dims = "tsne", "t-SNE", 3
    closeness = 1.0
    metric: Any = METRIC
    perplexity: float | None = option(Number(1), default=None, compares=True)
    exaggeration: float = option(Number(0.1, 100), default=1.0, compares=True)
    init: str = option(Choice("pca", "random"), default="pca", compares=True)
    max_iter: int = iterations(300)

    def require_room(self, rows: int) -> None:
        perplexity = self._checked_perplexity(rows)
        require_memory(
            rows * min(rows - 1, int(3 * perplexity)) * 40,
            f"t-SNE of {rows:,} rows at perplexity {perplexity:g}",
            "Lower perplexity=, add sample()",
        )

    def _embed(self, x: Array, workers: Workers) -> Array:
        n, perplexity = len(x), self._checked_perplexity(len(x))
        self.details_ = (f"perplexity {round(perplexity, 1):g}",)
        k = min(n - 1, int(3 * perplexity))
        found, distances = self._neighbors.graph(k, workers)
        order = self._neighbors.order
        rank = np.argsort(order).astype(np.int32)
        found, distances = rank[found[order]], distances[order]
        affinities = joint_affinities(found, distances, perplexity, workers)
        del found, distances
        descent = Descent(affinities, self._start(x)[:, order], workers)
        del affinities
        for exaggeration, momentum in progress(list(self._schedule(n)), self.label):
            descent.step(exaggeration, n / max(exaggeration, 1), momentum)
        positions = descent.positions[: self.dims, rank].T.astype(float)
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

    def _start(self, x: Array) -> Array:
        """Tiny principal coordinates, (dims, n). A 1-D map gets a second axis of zeros."""
        start = np.zeros((max(self.dims, 2), len(x)))
        start[: self.dims] = np.random.default_rng(self.seed).normal(size=(self.dims, len(x)))
        if self.init == "pca":
            if self.metric == "euclidean":
                scores = PCA(dims=min(self.dims, *x.shape)).fit_transform(x).T
            else:
                scores = classical_start(self._neighbors.distances, self.dims, self.seed).T
            # A trace of noise parts rows that differ only outside these components.
            start *= 1e-5
            start[: len(scores)] += scores / (scores[0].std() or 1)
        return start * 1e-4

    def _schedule(self, n: int) -> Iterator[tuple[float, float]]:
        """Exaggeration and momentum for each step."""
        early = max(12.0, self.exaggeration)
        for exaggeration in np.r_[np.full(80, early), np.geomspace(early, self.exaggeration, 40)]:
            yield float(exaggeration), 0.8
        # A large map has far to spread. The last steps slow down so that it settles.
        hurried = self.max_iter * 5 // 6 if n > 10_000 else 0
        for step in range(self.max_iter):
            yield self.exaggeration, 0.9 if step < hurried else 0.8
