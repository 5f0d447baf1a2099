"""Laplacian eigenmaps (Belkin and Niyogi, 2003)."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hdgram.methods.arrays import Array
from hdgram.methods.bases import (
    METRIC,
)
from hdgram.methods.manifold.graph import GraphEmbedding
from hdgram.methods.manifold.laplacian import smoothest_modes
from hdgram.methods.method import Tags
from hdgram.methods.workers import Workers
from hdgram.records.registry import register


@register
class Spectral(GraphEmbedding):
    name, label, axis = "spectral", "spectral embedding", "Spectral"
    full_name = "spectral embedding with Laplacian eigenmaps"
    tags = Tags(nested=True)
    metric: Any = METRIC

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
