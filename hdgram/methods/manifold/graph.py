"""What the embeddings of the graph of nearest neighbours share."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csgraph, csr_array

from hdgram.errors import Caveat, HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.manifold.collapse import dots, is_collapsed, side_by_side
from hdgram.methods.manifold.embedding import Embedding
from hdgram.records.kinds import Whole
from hdgram.records.record import option


class GraphEmbedding(Embedding):
    usual_neighbors = 15
    n_neighbors: int | None = option(Whole(2), default=None, compares=True)

    @property
    def neighbors_wanted(self) -> int:
        return self.n_neighbors or self.usual_neighbors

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
        k = self.n_neighbors_ = self.n_neighbors or min(self.usual_neighbors, n - 1)
        self.details_ += (f"{k} neighbours",)
        return k

    def _graph(self, found: Array, weights: Array) -> csr_array:
        """The neighbour graph. If it falls apart, the caption says so."""
        n, k = found.shape
        indices, starts = found.ravel().astype(np.int32), np.arange(0, n * k + 1, k, dtype=np.int32)
        graph = csr_array((weights.ravel().astype(float), indices, starts), shape=(n, n))
        if (parts := csgraph.connected_components(graph, directed=False)[0]) > 1:
            self.details_ += (_in_parts(parts),)
        return graph

    def _by_parts(self, graph: csr_array, embed: Callable[[csr_array, int], Array]) -> Array:
        """Parts that are separate or barely touch would each be a dot, so each goes alone."""
        parts = csgraph.connected_components(graph, directed=False)[1]
        y = side_by_side(graph, parts, embed, self.dims)
        if is_collapsed(self._neighbors.distances, y):
            y = side_by_side(graph, parts := dots(graph, y), embed, self.dims)
            self.details_ = (self.details_[0], _in_parts(parts.max() + 1))
            if is_collapsed(self._neighbors.distances, y):
                raise HdgramError(
                    f"{self.label} put rows that differ widely on one dot. Raise n_neighbors, "
                    "or use 'tsne' or 'isomap'."
                )
        return y


def _in_parts(count: int) -> Caveat:
    return Caveat(f"the map is in {count} separate parts, whose placing means little")
