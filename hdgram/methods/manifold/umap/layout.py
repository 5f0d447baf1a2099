"""UMAP's layout, in epochs that give the same map on any number of threads.

Each row moves from the last epoch's map, by Adam (Kingma and Ba, 2015). It is drawn by all its
edges in proportion to their weights, where umap-learn samples them. It is repelled by random rows,
which for a block of rows are runs of a shuffled copy of the map. So every loop vectorises.
"""

import numpy as np
from scipy.sparse import csr_array

from hdgram.methods.arrays import Array
from hdgram.methods.jit import kernel
from hdgram.methods.workers import Workers
from hdgram.progress import progress

F = np.float32
_BLOCK = 256
#: How many rows repel each in an epoch, and how many they stand for, to each unit of edge weight.
_REPELLERS, _REPULSION = 16, 5


def laid_out(
    graph: csr_array,
    start: Array,
    curve: tuple[float, float],
    epochs: int,
    seed: int,
    workers: Workers,
) -> Array:
    n, rng = len(start), np.random.default_rng(seed)
    y, blocks = np.array(start.T, F, order="C"), -(-n // _BLOCK)
    following, moments = np.empty_like(y), np.zeros((len(y) + 1, n), F)
    starts, tails = graph.indptr.astype(np.int64), graph.indices.astype(np.uint32)
    weights, repulsion = (
        graph.data.astype(F),
        (graph.sum(axis=1) * _REPULSION / _REPELLERS).astype(F),
    )
    ring = np.resize(rng.permutation(n), n + _BLOCK)
    shares = np.linspace(0, blocks, min(blocks, 2 * workers.count) + 1).astype(int)

    for epoch in progress(range(epochs), "UMAP"):
        shuffled, runs = y.take(ring, axis=1), rng.integers(n, size=(blocks, _REPELLERS))
        # This keeps as many neighbours as a linear decay from 1 does in twice the epochs.
        rate = 3 * (1 - epoch / epochs) ** 3
        rate *= np.sqrt(1 - 0.9 ** (epoch + 1)) / (1 - 0.5 ** (epoch + 1))
        inputs = (starts, tails, weights, repulsion, y, shuffled, runs, *map(F, (*curve, rate)))
        workers.map(
            lambda j, rest=(*inputs, moments, following): _move(shares[j], shares[j + 1], *rest),  # type: ignore[misc]
            range(len(shares) - 1),
        )
        y, following = following, y
    return y.T.astype(float)


@kernel
def _move(
    first: int, last: int, starts: Array, tails: Array, weights: Array, repulsion: Array, y: Array,
    shuffled: Array, runs: Array, a: F, b: F, rate: F, moments: Array, following: Array,
) -> None:  # fmt: skip
    dims, n = y.shape
    most = _BLOCK
    for block in range(first, last):
        most = max(most, starts[min((block + 1) * _BLOCK, n)] - starts[block * _BLOCK])
    apart, force = np.empty((dims, most), F), np.empty(most, F)
    pulls, pushes = np.empty((dims, _BLOCK), F), np.empty((dims, _BLOCK), F)
    for block in range(first, last):
        low = block * _BLOCK
        count = min(_BLOCK, n - low)
        own = starts[low : low + count + 1]
        edges = own[count] - own[0]
        ends, strengths = tails[own[0] : own[count]], weights[own[0] : own[count]]
        for e in range(edges):
            force[e] = F(1e-12)
        for d in range(dims):
            gaps, places = apart[d], y[d]
            for i in range(count):
                here = places[low + i]
                for e in range(np.uint64(own[i] - own[0]), np.uint64(own[i + 1] - own[0])):
                    gaps[e] = here - places[ends[e]]
            for e in range(edges):
                force[e] += gaps[e] * gaps[e]
        for e in range(edges):
            near = a * _power(force[e], b)
            force[e] = F(-2) * b * near / (force[e] * (F(1) + near))
        for d in range(dims):
            gaps = apart[d]
            for e in range(edges):  # twice, since each edge is in the sum from both its ends
                gaps[e] = F(2) * strengths[e] * min(max(force[e] * gaps[e], F(-4)), F(4))
            for i in range(count):
                total = F(0)
                for e in range(np.uint64(own[i] - own[0]), np.uint64(own[i + 1] - own[0])):
                    total += gaps[e]
                pulls[d, i], pushes[d, i] = total, F(0)

        for run in runs[block]:
            for i in range(count):
                force[i] = F(1e-12)
            for d in range(dims):
                gaps, places, others = apart[d], y[d, low:], shuffled[d, run:]
                for i in range(count):
                    gaps[i] = places[i] - others[i]
                    force[i] += gaps[i] * gaps[i]
            for i in range(count):
                force[i] = F(2) * b / ((F(1e-3) + force[i]) * (F(1) + a * _power(force[i], b)))
            for d in range(dims):
                gaps, push = apart[d], pushes[d]
                for i in range(count):
                    push[i] += min(max(force[i] * gaps[i], F(-4)), F(4))

        for i in range(count):
            row, square = np.uint64(low + i), F(0)
            for d in range(dims):
                gradient = pulls[d, i] + pushes[d, i] * repulsion[row]
                moments[d, row] = F(0.5) * (moments[d, row] + gradient)
                square += gradient * gradient
            moments[dims, row] = F(0.9) * moments[dims, row] + F(0.1) * square / F(dims)
            step = rate / (np.sqrt(moments[dims, row]) + F(1e-7))
            for d in range(dims):
                following[d, row] = y[d, row] + step * moments[d, row]


@kernel
def _power(x: F, exponent: F) -> F:
    """To three digits, from the bits of the float, since no `pow` vectorises."""
    bits = F(x).view(np.int32)
    m = np.int32((bits & 0x7FFFFF) | 0x3F800000).view(F) - F(1)
    log = exponent * (F((bits >> 23) - 127) + m * (F(1.42086) + m * (F(-0.57725) + m * F(0.15639))))
    whole = np.floor(log)
    rest = log - whole
    scale = np.int32((np.int32(whole) + 127) << 23).view(F)
    return scale * (F(1) + rest * (F(0.69583) + rest * (F(0.22607) + rest * F(0.0781))))
