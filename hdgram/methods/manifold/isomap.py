"""Isomap (Tenenbaum, de Silva and Langford, 2000): classical MDS of paths in the graph."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csgraph, csr_array

from hdgram.limits import require_pairs
from hdgram.methods.arrays import Array, spans
from hdgram.methods.bases import (
    METRIC,
)
from hdgram.methods.decomposition.kernel_axes import KernelAxes
from hdgram.methods.manifold.classical_mds import Triangulation
from hdgram.methods.manifold.geodesics import squared_geodesics
from hdgram.methods.manifold.graph import GraphEmbedding
from hdgram.methods.method import Tags
from hdgram.methods.neighbors.metrics import Distances
from hdgram.methods.workers import Workers
from hdgram.records.registry import register


@register
class Isomap(GraphEmbedding):
    name, label = "isomap", "Isomap"
    tags = Tags(units=True, nested=True, quadratic=True)
    metric: Any = METRIC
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
            found, steps = self._neighbors.query(self._distinct.comparable(x), self._k, workers)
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
