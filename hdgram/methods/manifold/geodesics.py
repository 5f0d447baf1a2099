"""The shortest paths between all the nodes of a graph.

Dijkstra's method serves one source at a time. Here a batch of nearby sources shares each sweep of
the nodes, one to a lane of the processor's vectors. Sweeps run outward from the batch, so that
nearly every path is found in the first few.
"""

import numpy as np
from scipy.sparse import csr_array

from hdgram.methods.arrays import Array, spans
from hdgram.methods.jit import kernel
from hdgram.methods.workers import Workers
from hdgram.progress import progress

_LANES = 32


def squared_geodesics(graph: csr_array, workers: Workers) -> Array:
    """(n, n) in float32, of a connected graph whose edges go both ways."""
    # A length of zero would read as no edge.
    graph = csr_array((np.maximum(graph.data, 1e-20), graph.indices, graph.indptr), graph.shape)
    graph, n = graph.maximum(graph.T).tocsr(), graph.shape[0]
    edges = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32)
    lengths, squares = graph.data.astype(np.float32), np.empty((n, n), np.float32)
    waiting = np.ones(n, bool)

    def fill(batch: tuple[Array, Array]) -> None:
        sources, order = batch
        squares[sources] = np.square(_swept(*edges, lengths, sources, order).T[: len(sources)])

    for stretch in progress(spans(-(-n // _LANES), 16 * workers.count), "geodesics"):
        batches = []
        for _ in range(stretch.start, stretch.stop):
            order = _outward(*edges, int(waiting.argmax()))
            sources = order[waiting[order]][:_LANES]
            waiting[sources] = False
            batches.append((sources, order))
        workers.map(fill, batches)
    return squares


@kernel
def _outward(starts: Array, ends: Array, first: int) -> Array:
    """The nodes by their number of hops from the first."""
    order, seen = np.empty(len(starts), np.uint32), np.zeros(len(starts) - 1, np.uint8)
    order[0], seen[first], count = first, 1, 1
    for place in range(len(seen)):
        for edge in range(starts[order[place]], starts[order[place] + 1]):
            order[count] = ends[edge]
            count += 1 - seen[ends[edge]]
            seen[ends[edge]] = 1
    return order[:-1]


@kernel
def _swept(starts: Array, ends: Array, lengths: Array, sources: Array, order: Array) -> Array:
    """(nodes, lanes): each node's distance from each source."""
    distances = np.full((len(order), _LANES), np.inf, np.float32)
    # Floats above zero sort as their bits do, and a minimum of integers vectorises.
    bits, stale = distances.view(np.int32), np.zeros(len(order), np.bool_)
    for lane in range(len(sources)):
        distances[sources[lane], lane], stale[sources[lane]] = 0, True
    own, step = np.empty(_LANES, np.float32), 1
    while stale.any():
        for node in order[::step]:
            if not stale[node]:
                continue
            stale[node] = False
            for lane in range(len(own)):
                own[lane] = distances[node, lane]
            for edge in range(starts[node], starts[node + 1]):
                other, length, gains = bits[ends[edge]], lengths[edge], np.int32(0)
                for lane in range(len(other)):
                    nearer = min(other[lane], np.float32(own[lane] + length).view(np.int32))
                    gains = np.int32(gains | np.int32(nearer ^ other[lane]))
                    other[lane] = nearer
                stale[ends[edge]] |= gains != 0
        step = -step
    return distances
