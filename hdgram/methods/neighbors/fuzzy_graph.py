"""UMAP's weighted graph of neighbours, on which Leiden clusters too."""

import numpy as np
from scipy.sparse import csr_array

from hdgram.methods.arrays import Array, spans
from hdgram.methods.workers import Workers


def fuzzy_graph(found: Array, distances: Array, workers: Workers) -> csr_array:
    """Each edge's weight is the chance that either end holds the other."""
    n, k = found.shape
    weights = workers.map(lambda rows: _memberships(distances[rows]), spans(n, 8_192))
    starts = np.arange(0, n * k + 1, k, dtype=np.int32)
    held = csr_array(
        (np.concatenate(weights).ravel(), found.ravel().astype(np.int32), starts), (n, n)
    )
    turned = held.T.tocsr()
    return held + turned - held.multiply(turned)


def _memberships(distances: Array) -> Array:
    """They fall off beyond the nearest neighbour, as fast as makes them sum to log₂(k + 1)."""
    gaps = distances - distances[:, :1]
    gaps = (gaps / np.maximum(gaps[:, -1:], np.finfo(gaps.dtype).tiny)).astype(np.float32)
    rate, wanted = np.zeros((len(gaps), 1), np.float32), np.float32(np.log2(gaps.shape[1] + 1))
    # The log of the sum is convex in the rate, so Newton's steps rise to it and never pass it.
    for _ in range(8):
        weights = np.exp(-np.minimum(gaps * rate, 60))
        total, slope = weights.sum(axis=1, keepdims=True), np.vecdot(weights, gaps)[:, None]
        rate = np.clip(rate + np.log(total / wanted) * total / np.maximum(slope, 1e-12), 0, 1e6)
    return weights
