"""Maps that put rows which differ widely on one dot, and how to open those dots."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csgraph, csr_array

from hdgram.methods.arrays import Array
from hdgram.methods.neighbors.metrics import Distances

_JUDGED_ROWS = 400


def is_collapsed(distances: Distances, y: Array) -> bool:
    """True if many pairs are within 1% of the map's width, and over 10% of the data's apart."""
    rows = np.arange(len(y))[:: len(y) // _JUDGED_ROWS + 1]
    before, after = distances.among(rows, rows), Distances(y[rows]).among(slice(None))
    width = np.linalg.norm(np.ptp(y, axis=0))
    return bool(np.mean((after < 0.01 * width) & (before > 0.1 * before.max())) > 0.15)


def dots(graph: csr_array, y: Array) -> Array:
    """Each row's part, once the links that are long in the map are cut. Strays join the nearest."""
    links = graph.tocoo()
    short = np.linalg.norm(y[links.row] - y[links.col], axis=1) < 0.01 * np.ptp(y, axis=0).max()
    kept = csr_array((np.ones(short.sum()), (links.row[short], links.col[short])), graph.shape)
    parts = csgraph.connected_components(kept, directed=False)[1]
    sizes = np.bincount(parts)
    homes = np.flatnonzero(sizes[parts] >= min(sizes.max(), max(10, len(y) // 50)))
    nearest = csgraph.dijkstra(
        abs(graph), False, homes, return_predecessors=True, unweighted=True, min_only=True
    )[2]
    whole = csgraph.connected_components(graph, directed=False)[1]
    return np.unique(
        np.where(nearest < 0, -1 - whole, parts[nearest.clip(0)]), return_inverse=True
    )[1]


def side_by_side(
    graph: csr_array, parts: Array, embed: Callable[[csr_array, int], Array], dims: int
) -> Array:
    """Each part's own embedding, on a grid from the largest down."""
    sizes, y = np.bincount(parts), np.zeros((len(parts), dims))
    if len(sizes) == 1:
        return embed(graph, dims)
    members = np.split(np.argsort(parts, kind="stable"), np.cumsum(sizes)[:-1])
    across = len(sizes) if dims == 1 else int(np.ceil(np.sqrt(len(sizes))))
    for place, rows in enumerate(sorted(members, key=len, reverse=True)):
        own = embed(graph[rows][:, rows], min(dims, len(rows) - 1))
        y[rows, : own.shape[1]] = own * max(0.3, np.sqrt(len(rows) / sizes.max())) / abs(own).max()
        y[rows, :2] += 2.6 * np.array([place % across, -(place // across)])[:dims]
    return y
