"""Locally linear embedding (Roweis and Saul, 2000)."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from hdgram.limits import require_pairs
from hdgram.methods.arrays import Array, peak_signs, spans
from hdgram.methods.manifold.graph import GraphEmbedding
from hdgram.methods.manifold.laplacian import lowest_eigenvectors
from hdgram.methods.method import Tags
from hdgram.methods.workers import Workers
from hdgram.records.registry import register


@register
class LLE(GraphEmbedding):
    name, label = "lle", "LLE"
    full_name = "locally linear embedding (LLE)"
    tags = Tags(nested=True, quadratic=True)
    usual_neighbors = 12

    def require_room(self, rows: int) -> None:
        require_pairs(8, rows, self.label)

    def _embed(self, x: Array, workers: Workers) -> Array:
        self._rows, self._k = x, self._neighbor_count(len(x))
        found, _ = self._neighbors.graph(self._k, workers)

        def flattest(weights: csr_array, dims: int) -> Array:
            residual = diags_array(weights.sum(axis=1)) - weights  # a cut row's sum is not one
            y = lowest_eigenvectors(residual.T @ residual, dims + 1, self.seed)[:, 1:]
            return y * peak_signs(y.T)

        return self._by_parts(self._graph(found, self._weights(x, found, workers)), flattest)

    def transform(self, x: Array) -> Array:
        with Workers() as workers:
            found, _ = self._neighbors.query(x, self._k, workers)
            return np.einsum("nk,nkd->nd", self._weights(x, found, workers), self.embedding_[found])

    def _weights(self, x: Array, found: Array, workers: Workers) -> Array:
        """For each row, the mixture of its neighbours that comes nearest to it."""

        def solve(span: slice) -> Array:
            away = self._rows[found[span]] - x[span, None].astype(float)
            gram = away @ away.mT
            sizes = np.trace(gram, axis1=1, axis2=2)[:, None, None]
            ridge = 1e-3 * np.where(sizes > 0, sizes, 1) * np.eye(self._k)
            weights = np.linalg.solve(gram + ridge, np.ones(self._k))
            return weights / weights.sum(axis=1, keepdims=True)

        pieces = spans(len(x), 500_000 // (self._k * max(self._k, x.shape[1])))
        return np.concatenate(workers.map(solve, pieces))
