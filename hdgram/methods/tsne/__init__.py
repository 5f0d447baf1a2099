"""t-SNE in one to three dimensions."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, distinct_rows
from hdgram.methods.batches import Method
from hdgram.methods.neighbors import NeighborIndex
from hdgram.methods.pca import PCA
from hdgram.methods.tsne.affinity import joint_affinities
from hdgram.methods.tsne.descent import Descent
from hdgram.methods.workers import Workers
from hdgram.progress import progress

PERPLEXITY = 30.0
_ROWS_PER_THREAD = 400


class TSNE(Method):
    """Copies of a row are embedded once and share a position, so they cannot pose as a cluster."""

    def __init__(
        self,
        dims: int = 2,
        seed: int = 0,
        perplexity: float | None = None,
        iterations: int = 300,
        exaggeration: float = 1.0,
        init: str = "pca",
    ) -> None:
        self.dims = dims
        self.seed = seed
        self.perplexity = perplexity
        self.iterations = iterations
        self.exaggeration = exaggeration
        self.init = init

    def fit(self, x: Array) -> Self:
        self.fit_transform(x)
        return self

    def fit_transform(self, x: Array) -> Array:
        first, copies = distinct_rows(x)
        n = len(first)
        x = x[first] if n < len(x) else x
        self.repeated_rows_ = len(copies) - n
        self.perplexity_ = self._checked_perplexity(n)
        with Workers(most=n // _ROWS_PER_THREAD + 1) as workers:
            index = NeighborIndex(x, workers, self.seed)
            neighbors, distances = index.graph(min(n - 1, int(3 * self.perplexity_)), workers)
            order, rank = index.order, np.argsort(index.order).astype(np.int32)
            affinities = joint_affinities(
                rank[neighbors[order]], distances[order], self.perplexity_, workers
            )
            del neighbors, distances
            descent = Descent(affinities, self._start(x)[:, order], workers)
            for exaggeration, momentum in progress(list(self._schedule(n)), "t-SNE"):
                descent.step(exaggeration, n / exaggeration, momentum)
        positions = descent.positions[: self.dims, rank].T.astype(float)
        self.embedding_ = positions - positions.mean(axis=0)
        return self.embedding_[copies]

    def transform(self, x: Array) -> Array:
        raise NotImplementedError

    def _checked_perplexity(self, n: int) -> float:
        if n < 2:
            raise HdgramError(
                "t-SNE needs at least two different rows, and these are all the same. "
                "Check the features, or draw them with xy()."
            )
        if self.perplexity is None:
            return min(PERPLEXITY, max(1.0, (n - 1) / 3))
        if self.perplexity > n - 1:
            raise HdgramError(
                f"perplexity={self.perplexity:g} is too large for {n:,} distinct rows: it counts "
                f"each row's neighbours. Use at most {n - 1}, or leave it out."
            )
        return self.perplexity

    def _start(self, x: Array) -> Array:
        """Tiny principal component scores, (dims, n). A 1-D map gets a second axis of zeros."""
        start = np.zeros((max(self.dims, 2), len(x)))
        rng = np.random.default_rng(self.seed)
        start[: self.dims] = rng.normal(size=(self.dims, len(x)))
        if self.init == "pca":
            scores = PCA(min(self.dims, *x.shape)).fit_transform(x).T
            # A trace of noise parts rows that differ only outside these components.
            start *= 1e-5
            start[: len(scores)] += scores / scores[0].std()
        return start * 1e-4

    def _schedule(self, n: int) -> Iterator[tuple[float, float]]:
        """Exaggeration and momentum for each step."""
        early = max(12.0, self.exaggeration)
        for exaggeration in np.r_[np.full(80, early), np.geomspace(early, self.exaggeration, 40)]:
            yield float(exaggeration), 0.8
        # A large map has far to spread. The last steps slow down so that it settles.
        hurried = self.iterations * 5 // 6 if n > 10_000 else 0
        for step in range(self.iterations):
            yield self.exaggeration, 0.9 if step < hurried else 0.8
