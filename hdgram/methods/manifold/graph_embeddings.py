"""Embeddings of the graph of nearest neighbours.

Isomap (Tenenbaum, de Silva and Langford, 2000), locally linear embedding (Roweis and Saul, 2000),
Laplacian eigenmaps (Belkin and Niyogi, 2003) and UMAP (McInnes, Healy and Melville, 2018).
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csgraph, csr_array, diags_array

from hdgram.errors import HdgramError
from hdgram.extras import require
from hdgram.limits import require_pairs
from hdgram.methods.arrays import Array, middle, peak_signs, spans, typical
from hdgram.methods.decomposition.kernel_pca import KernelAxes
from hdgram.methods.manifold.classical_mds import Triangulation
from hdgram.methods.manifold.collapse import dots, is_collapsed, side_by_side
from hdgram.methods.manifold.embedding import Embedding
from hdgram.methods.manifold.geodesics import squared_geodesics
from hdgram.methods.manifold.laplacian import lowest_eigenvectors, smoothest_modes
from hdgram.methods.neighbors.metrics import Distances
from hdgram.methods.sklearn_adapter import finite, library_errors
from hdgram.methods.workers import Workers
from hdgram.quiet import silenced


class _OnGraph(Embedding):
    usual_neighbors = 15

    def __init__(
        self,
        dims: int = 2,
        seed: int = 0,
        metric: Any = "euclidean",
        n_neighbors: int | None = None,
    ) -> None:
        super().__init__(dims, seed, metric)
        self.n_neighbors = n_neighbors

    def _neighbor_count(self, n: int) -> int:
        if n <= self.dims:
            raise HdgramError(
                f"{self.label} in {self.dims} dimensions needs more than {n} distinct rows. "
                "Lower dims."
            )
        if self.n_neighbors and self.n_neighbors >= n:
            raise HdgramError(
                f"n_neighbors={self.n_neighbors} is too many for {n:,} distinct rows. "
                f"Use at most {n - 1}."
            )
        k = self.n_neighbors or min(self.usual_neighbors, n - 1)
        self.details_.append(f"{k} neighbours")
        return k

    def _graph(self, found: Array, weights: Array) -> csr_array:
        """The neighbour graph. If it falls apart, the subtitle says so."""
        n, k = found.shape
        indices, starts = found.ravel().astype(np.int32), np.arange(0, n * k + 1, k, dtype=np.int32)
        graph = csr_array((weights.ravel().astype(float), indices, starts), shape=(n, n))
        if (parts := csgraph.connected_components(graph, directed=False)[0]) > 1:
            self.details_.append(f"graph in {parts} separate parts, whose placing means little")
        return graph

    def _by_parts(self, graph: csr_array, embed: Callable[[csr_array, int], Array]) -> Array:
        """Parts that are separate or barely touch would each be a dot, so each goes alone."""
        parts = csgraph.connected_components(graph, directed=False)[1]
        y = side_by_side(graph, parts, embed, self.dims)
        if is_collapsed(self._neighbors.distances, y):
            y = side_by_side(graph, parts := dots(graph, y), embed, self.dims)
            self.details_[1:] = [
                f"graph cut in {parts.max() + 1} parts, whose placing means little"
            ]
            if is_collapsed(self._neighbors.distances, y):
                raise HdgramError(
                    f"{self.label} put rows that differ widely on one dot. Raise n_neighbors, "
                    "or use 'tsne' or 'isomap'."
                )
        return y


class Isomap(_OnGraph):
    label = "Isomap"
    usual_neighbors = 10

    def require_room(self, rows: int) -> None:
        require_pairs(4, rows, self.label)

    def _embed(self, x: Array, workers: Workers) -> Array:
        self._k = self._neighbor_count(len(x))
        graph = self._bridged(self._graph(*self._neighbors.graph(self._k, workers)), workers)
        self._unit = float(graph.data.max()) or 1.0
        self._squares = squared_geodesics(graph / self._unit, workers)
        axes = KernelAxes(self._squares, self.dims, factor := -0.5 * self._unit**2)
        if axes.is_blurred:  # beside a far row, or along one long feature
            require_pairs(12, len(x), "Resolving axes of very different sizes in a map")
            self._squares = csgraph.dijkstra(graph / self._unit, directed=False)
            axes = KernelAxes(np.square(self._squares, out=self._squares), self.dims, factor)
        self._triangulation = Triangulation(axes, self._unit)
        return self._triangulation.scores

    def transform(self, x: Array) -> Array:
        with Workers() as workers:
            found, steps = self._neighbors.query(self._columns(x), self._k, workers)
        blocks = (
            (np.sqrt(self._squares[found[s]]) + steps[s, :, None] / self._unit).min(axis=1)
            * self._unit
            for s in spans(len(x), 64)
        )
        return np.concatenate([self._triangulation.place(block) for block in blocks])

    def _bridged(self, graph: csr_array, workers: Workers) -> csr_array:
        """Join each part but the largest to the nearest other, until the graph is whole."""
        while (split := csgraph.connected_components(graph, directed=False))[0] > 1:
            distances, parts = self._neighbors.distances, split[1]
            rows = np.flatnonzero(parts != np.bincount(parts).argmax())
            blocks = (rows[span] for span in distances.blocks(len(rows)))
            found = workers.map(partial(_nearest_outside, distances, parts), blocks)
            nearest, gaps = map(np.concatenate, zip(*found, strict=True))
            order = np.lexsort((gaps, parts[rows]))
            best = order[np.unique(parts[rows][order], return_index=True)[1]]
            lengths = np.maximum(gaps[best], np.finfo(float).tiny)
            graph = graph + csr_array((lengths, (rows[best], nearest[best])), shape=graph.shape)
        return graph


def _nearest_outside(distances: Distances, parts: Array, rows: Array) -> tuple[Array, Array]:
    """For each row, the nearest in another part, and the distance to it."""
    block = np.where(parts[rows, None] == parts, np.inf, distances.among(rows))
    return block.argmin(axis=1), block.min(axis=1)


class Spectral(_OnGraph):
    label = "spectral embedding"

    def _embed(self, x: Array, workers: Workers) -> Array:
        return self._by_parts(self._links(x, workers), partial(smoothest_modes, seed=self.seed))

    def _links(self, x: Array, workers: Workers) -> csr_array:
        found, _ = self._neighbors.graph(self._neighbor_count(len(x)), workers)
        graph = self._graph(found, np.full(found.shape, 0.5))
        return graph + graph.T


class SpectralModes(Spectral):
    """For clustering, to which a group on one dot is the best of results."""

    def _embed(self, x: Array, workers: Workers) -> Array:
        return smoothest_modes(self._links(x, workers), self.dims, self.seed)


class LLE(_OnGraph):
    label = "LLE"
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


class UMAP(_OnGraph):
    label = "UMAP"

    def __init__(
        self,
        dims: int = 2,
        seed: int = 0,
        metric: Any = "euclidean",
        n_neighbors: int | None = None,
        min_dist: float = 0.1,
        max_iter: int | None = None,
    ) -> None:
        super().__init__(dims, seed, metric, n_neighbors)
        self.min_dist, self.max_iter = min_dist, max_iter

    def _embed(self, x: Array, workers: Workers) -> Array:
        with silenced():
            umap = require("umap", "umap", "reduce('umap')")
        k = self._neighbor_count(len(x))
        found, distances = self._neighbors.graph(k - 1 or 1, workers)
        # umap-learn counts each row as its own first neighbour.
        found = np.column_stack([np.arange(len(x)), found])
        distances = np.column_stack(
            [np.zeros(len(x)), np.minimum(distances / typical(distances), 1e15)]
        ).astype(np.float32)
        estimator = umap.UMAP(
            found.shape[1],
            self.dims,
            min_dist=self.min_dist,
            n_epochs=self.max_iter,
            n_jobs=1,
            random_state=self.seed,
            precomputed_knn=(found, distances),
            force_approximation_algorithm=True,
            init="spectral" if len(x) > self.dims + 2 else "random",
        )
        # It reads the rows only to place separate parts of the graph.
        centred = np.nan_to_num(x - middle(np.nan_to_num(x)))
        rows = np.clip(centred / typical(np.abs(centred)), -1e3, 1e3)
        with library_errors(self.label):
            y = estimator.fit_transform(rows)
        return finite(y, self.label)
