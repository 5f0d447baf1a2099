"""Ward's agglomerative clustering (1963), by the nearest-neighbour chain algorithm."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array, csgraph

from hdgram.limits import require_memory
from hdgram.methods.arrays import (
    Array,
    as_queries,
    as_targets,
    balanced_unit,
    middle,
    spans,
    squared_norms,
)
from hdgram.methods.cluster.partition import Partition
from hdgram.methods.jit import kernel
from hdgram.methods.method import Tags
from hdgram.methods.workers import parallel_map
from hdgram.records.registry import register

_NEVER = np.iinfo(np.int32).max
_TILE = 512


@register
class Ward(Partition):
    name, label = "agglomerative", "Ward's method"
    full_name = "Ward's hierarchical method"
    tags = Tags(quadratic=True)

    def require_room(self, rows: int) -> None:
        job = f"Agglomerative clustering of {rows:,} rows"
        require_memory(4 * rows**2, job, "Use 'kmeans', add sample()")

    def fit_predict(self, x: Array) -> Array:
        return self._labels_by_k(x)(self.k)

    def _labels_by_k(self, x: Array) -> Callable[[int], Array]:
        pairs, costs = _merges(_squared_distances(x))
        pairs, n = pairs[np.argsort(costs, kind="stable")], len(x)

        def cut(k: int) -> Array:
            joins = coo_array((np.ones(n - k), pairs[: n - k].T), (n, n))
            return csgraph.connected_components(joins, directed=False)[1]

        return cut


def _squared_distances(x: Array) -> Array:
    """In float32, and exactly symmetric, which a chain needs if it is to end."""
    x = x - middle(x)
    x /= balanced_unit(np.sqrt(squared_norms(x)))
    queries, targets = as_queries(x), as_targets(x)
    squares, cuts = np.empty((len(x), len(x)), np.float32), spans(len(x), _TILE)

    def fill(tile: tuple[slice, slice]) -> None:
        rows, columns = tile
        block = np.abs(queries[rows] @ targets[columns].T, dtype=np.float32)
        block = np.maximum(block, block.T) if rows == columns else block
        squares[rows, columns], squares[columns, rows] = block, block.T

    parallel_map(fill, [(a, b) for place, a in enumerate(cuts) for b in cuts[place:]])
    return squares


@kernel
def _merges(squares: Array) -> tuple[Array, Array]:
    """A row from each of the two clusters in every merge, and the merge's cost."""
    n = len(squares)
    # Floats above zero sort as their bits do, and a minimum of integers vectorises.
    bits, barred, sizes = squares.view(np.int32), np.zeros(n, np.int32), np.ones(n, np.float32)
    pairs, costs = np.empty((n - 1, 2), np.int64), np.empty(n - 1, np.float32)
    chain, length, merged = np.zeros(n, np.int64), 0, 0
    while merged < n - 1:
        if length == 0:
            chain[0], length = barred.argmin(), 1
        a = chain[length - 1]
        row, least = bits[a], np.int32(_NEVER)
        row[a] = _NEVER
        for j in range(n):
            least = min(least, max(row[j], barred[j]))
        if length == 1 or row[chain[length - 2]] > least:
            b = 0
            while max(row[b], barred[b]) != least:
                b += 1
            chain[length], length = b, length + 1
            continue
        b, length = chain[length - 2], length - 2
        cost, of_a, of_b, size_a, size_b = squares[a, b], squares[a], squares[b], sizes[a], sizes[b]
        pairs[merged, 0], pairs[merged, 1], costs[merged], merged = a, b, cost, merged + 1
        for j in range(n):
            joined = (size_a + sizes[j]) * of_a[j] + (size_b + sizes[j]) * of_b[j] - sizes[j] * cost
            # A merge brings no cluster nearer, and rounding must not either.
            of_b[j] = max(joined / (size_a + size_b + sizes[j]), min(of_a[j], of_b[j]))
        barred[a], sizes[b] = _NEVER, size_a + size_b
        for j in range(n):
            if not barred[j]:
                squares[j, b] = of_b[j]
    return pairs, costs
