"""UMAP (McInnes, Healy and Melville, 2018), from the principal components."""

from typing import Any

import numpy as np

from hdgram.methods.arrays import Array, typical
from hdgram.methods.bases import METRIC, iterations
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.manifold.classical_mds import classical_start
from hdgram.methods.manifold.graph import GraphEmbedding
from hdgram.methods.manifold.umap.layout import laid_out
from hdgram.methods.neighbors.fuzzy_graph import fuzzy_graph
from hdgram.methods.workers import Workers
from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class UMAP(GraphEmbedding):
    name, label = "umap", "UMAP"
    full_name = "uniform manifold approximation and projection (UMAP)"
    metric: Any = METRIC
    min_dist: float = option(Number(0, 1), default=0.1, compares=True)
    max_iter: int = iterations(250)

    @property
    def neighbors_wanted(self) -> int:
        return super().neighbors_wanted - 1

    def _embed(self, x: Array, workers: Workers) -> Array:
        # A row counts as its own first neighbour, as in umap-learn.
        found, distances = self._neighbors.graph(self._neighbor_count(len(x)) - 1 or 1, workers)
        order = self._neighbors.order
        rank = np.argsort(order).astype(np.int32)
        graph = fuzzy_graph(rank[found[order]], distances[order], workers)
        y = laid_out(
            graph, self._start(x)[order], _curve(self.min_dist), self.max_iter, self.seed, workers
        )
        return (y - y.mean(axis=0))[rank]

    def _start(self, x: Array) -> Array:
        """About ten wide. No stray row is let squeeze the others, and noise parts any that tie."""
        if self.metric == "euclidean":
            scores = PCA(dims=min(self.dims, *x.shape), rough=True).fit_transform(x)
        else:
            scores = classical_start(self._neighbors.distances, self.dims, self.seed)
        scores = scores - np.median(scores, axis=0)
        start = np.random.default_rng(self.seed).normal(0, 1e-3, (len(x), self.dims))
        start[:, : scores.shape[1]] += np.clip(
            3 * scores / typical(np.abs(scores).max(axis=1)), -12, 12
        )
        return start


def _curve(min_dist: float) -> tuple[float, float]:
    """The a and b for which 1 / (1 + a d²ᵇ) is most like 1 up to `min_dist`, and then decays."""
    from scipy.optimize import curve_fit

    d = np.linspace(0, 3, 300)
    wanted = np.exp(-np.maximum(d - min_dist, 0))
    a, b = curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), d, wanted)[0]
    return float(a), float(b)
