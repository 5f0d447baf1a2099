"""From distances between neighbours to t-SNE's affinities."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array, vstack

from hdgram.methods.arrays import Array, spans
from hdgram.methods.workers import Workers

#: The share of each row's affinity that its faintest links may hold and still be dropped.
NEGLIGIBLE = 0.05
_TOLERANCE = 1e-4
#: A thread holds several copies of the rows that it symmetrises.
_SHARE_ROWS = 125_000


def conditional_affinities(distances: Array, perplexity: float) -> Array:
    """Gaussian weights over each row's sorted distances, as wide as gives the perplexity."""
    gaps = np.square(distances / np.maximum(distances[:, -1:], np.finfo(distances.dtype).tiny))
    gaps -= gaps[:, :1]
    gaps /= np.maximum(gaps[:, [min(int(perplexity), gaps.shape[1] - 1)]], 1e-12)
    weights = np.empty_like(gaps)
    rows = np.arange(len(gaps))
    # Newton's method on the log precision, kept inside a shrinking bracket.
    log_beta, low, high = (np.full(len(gaps), v, gaps.dtype) for v in (1.0, -30.0, 12.0))
    for _ in range(40):
        energy = np.minimum(gaps[rows] * np.exp(log_beta)[:, None], 60)
        p = np.exp(-energy)
        total = p.sum(axis=1)
        p /= total[:, None]
        weights[rows] = p
        p *= energy
        mean = p.sum(axis=1)
        excess = np.log(total) + mean - np.float32(np.log(perplexity))
        slope = np.einsum("ij,ij->i", p, energy) - mean**2
        low, high = np.where(excess > 0, log_beta, low), np.where(excess > 0, high, log_beta)
        guess = log_beta + np.clip(excess / np.maximum(slope, 1e-12), -2, 2)
        log_beta = np.where((low < guess) & (guess < high), guess, (low + high) / 2)
        open_ = np.abs(excess) > _TOLERANCE
        rows, log_beta, low, high = rows[open_], log_beta[open_], low[open_], high[open_]
        if not len(rows):
            break
    return weights


def joint_affinities(
    neighbors: Array, distances: Array, perplexity: float, workers: Workers
) -> csr_array:
    """The symmetric matrix P, which sums to one, without its negligible entries."""

    def strong_links(span: slice) -> tuple[Array, Array, Array]:
        weights = conditional_affinities(distances[span], perplexity)
        keep = np.cumsum(weights, axis=1) - weights < 1 - NEGLIGIBLE
        weights /= (weights * keep).sum(axis=1, keepdims=True) * (2 * len(neighbors))
        return weights[keep], neighbors[span][keep], keep.sum(axis=1)

    n = len(neighbors)
    weights, columns, counts = map(
        np.concatenate, zip(*workers.map(strong_links, spans(n, 1024)), strict=True)
    )
    starts = np.r_[0, np.cumsum(counts)].astype(np.int32)
    both_ways = partial(_symmetrised, csr_array((weights, columns, starts), (n, n)))
    parts = workers.map(both_ways, spans(n, min(-(-n // workers.count), _SHARE_ROWS)))
    del both_ways, weights, columns
    return vstack(parts, "csr")


def _symmetrised(matrix: csr_array, rows: slice) -> csr_array:
    return matrix[rows] + matrix[:, rows].T
