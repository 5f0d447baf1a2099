"""HDBSCAN (Campello, Moulavi and Sander, 2013). Its costly spanning tree is found here."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hdgram.errors import HdgramError
from hdgram.limits import memory_limit
from hdgram.methods.arrays import Array, middle, spans
from hdgram.methods.bases import (
    Clusterer,
)
from hdgram.methods.decomposition.kernel_axes import lower_triangle
from hdgram.methods.jit import kernel
from hdgram.methods.neighbors.metrics import Distances
from hdgram.methods.neighbors.search import NeighborIndex
from hdgram.methods.workers import Workers
from hdgram.progress import progress
from hdgram.records.kinds import Whole
from hdgram.records.record import option
from hdgram.records.registry import register

_RUN = 1_024
#: From this many features, it pays to find all distances by matrix products, if they can be held.
_BROAD = 200


@register
class HDBSCAN(Clusterer):
    name, label = "hdbscan", "HDBSCAN"
    min_size: Any = option(Whole(2), default=None, compares=True)

    def fit_predict(self, x: Array) -> Array:
        from sklearn import cluster

        self.min_size = self.min_size or int(np.clip(len(x) // 50, 5, 100))
        if len(x) < max(self.min_size, 2):
            raise HdgramError(
                f"HDBSCAN looks for clusters of {self.min_size:,} rows or more, and there are "
                f"{len(x):,} in all. Lower min_size."
            )
        with Workers(most=len(x) // 400 + 1) as workers:
            cores = NeighborIndex(x, workers, self.seed).query(x, self.min_size, workers)[1][:, -1]
        # Given the tree alone and one neighbour, scikit-learn takes its lengths as they are.
        pruner = cluster.HDBSCAN(self.min_size, min_samples=1, metric="precomputed", copy=False)
        return pruner.fit_predict(_spanning_tree(x, cores.astype(float)))


def _spanning_tree(x: Array, cores: Array) -> csr_array:
    """By Prim's method, where no edge is shorter than the `cores` at its ends."""
    n, centre = len(x), middle(x)
    unit = float(np.median(cores) or cores.max() or np.abs(x - centre).max()) or 1.0
    is_held = x.shape[1] >= _BROAD and 4 * n**2 < memory_limit() / 4
    apart = _squared_distances(x, unit) if is_held else None
    x = x if apart is None else x[:, :0]
    moved = (x - centre[: x.shape[1]]).T
    columns = np.ascontiguousarray(np.clip(moved / unit, -1e15, 1e15), np.float32)
    floors = np.square(np.minimum(cores / unit, 1e15)).astype(np.float32)
    rows, parents, squares = np.arange(n), np.zeros(n, np.int32), np.full(n, np.inf, np.float32)
    for steps in progress(spans(n - 1, 1_000_000_000 // (x.size + 10 * n)), "HDBSCAN"):
        _grow(columns, apart, floors, rows, parents, squares, steps.start, steps.stop)
    lengths = np.sqrt(np.maximum(squares[1:], 1e-30, dtype=float))
    tree = csr_array((lengths, (rows[1:].astype(np.int32), parents[1:])), (n, n))
    return tree + tree.T


def _squared_distances(x: Array, unit: float) -> Array:
    """Their lower triangle."""
    distances = Distances(x)

    def write(span: slice, out: Array) -> None:
        np.square(np.minimum(distances.among(span, slice(span.stop)) / unit, 1e15), out=out)

    return lower_triangle(len(x), write)


@kernel
def _grow(
    columns: Array,
    apart: Array | None,
    floors: Array,
    rows: Array,
    parents: Array,
    squares: Array,
    start: int,
    stop: int,
) -> None:
    """The first places hold the rows in the tree. Each step brings the nearest of the rest next."""
    n, sums, bits = len(rows), np.empty(_RUN, np.float32), squares.view(np.int32)
    for last in range(start, stop):
        floor, parent, least, where = floors[last], np.int32(rows[last]), np.int32(2**31 - 1), 0
        for first in range(last + 1, n, _RUN):
            run = slice(first, min(first + _RUN, n))
            own_floors, own_parents, own_bits = floors[run], parents[run], bits[run]
            for j in range(len(own_bits)):
                sums[j] = 0
                if apart is not None:
                    other = rows[first + j]
                    sums[j] = apart[max(other, parent), min(other, parent)]
            for feature in range(len(columns)):
                values, value = columns[feature][run], columns[feature, last]
                for j in range(len(values)):
                    sums[j] += (values[j] - value) * (values[j] - value)
            low = least
            for j in range(len(own_bits)):
                # Floats above zero sort as their bits do, and a minimum of integers vectorises.
                offer = np.float32(max(sums[j], own_floors[j], floor)).view(np.int32)
                own_parents[j] = parent if offer < own_bits[j] else own_parents[j]
                own_bits[j] = min(offer, own_bits[j])
                low = min(low, own_bits[j])
            least, where = (low, first) if low < least else (least, where)
        while bits[where] != least:
            where += 1
        a, b = last + 1, where
        for feature in range(len(columns)):
            columns[feature, a], columns[feature, b] = columns[feature, b], columns[feature, a]
        floors[a], floors[b], rows[a], rows[b] = floors[b], floors[a], rows[b], rows[a]
        parents[a], parents[b], bits[a], bits[b] = parents[b], parents[a], bits[b], bits[a]
