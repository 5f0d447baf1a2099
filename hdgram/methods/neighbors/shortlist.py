"""Each query's k best candidates so far, kept without a heap.

A candidate is one 64-bit key, its float32 distance above its index, so keys sort by distance and
ties break the same way every time. Candidates under a query's limit are appended; when the list
is full, one selection keeps the best k and lowers the limit.
"""

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.methods.jit import kernel

_EMPTY = np.iinfo(np.uint64).max
_RUN = 32


class Shortlists:
    def __init__(self, queries: int, k: int) -> None:
        self.k = k
        self._keys = np.empty((queries, 2 * k + 2 * _RUN), np.uint64)
        self._sizes = np.zeros(queries, np.int64)
        self._limits = np.full(queries, np.inf, np.float32)

    def offer(self, distances: Array, queries: Array, first: int) -> None:
        """Offer candidates `first`, `first + 1`, ... to `queries`, a row of distances each."""
        distances = np.ascontiguousarray(distances, np.float32)
        _offer(distances, queries, first, self.k, self._keys, self._sizes, self._limits)

    def best(self) -> tuple[Array, Array]:
        """Indices and distances, nearest first, both (queries, k)."""
        self._keys[np.arange(self._keys.shape[1]) >= self._sizes[:, None]] = _EMPTY
        keys = np.sort(self._keys, axis=1)[:, : self.k]
        return keys.astype(np.int32), (keys >> 32).astype(np.uint32).view(np.float32)


@kernel
def _offer(
    distances: Array, queries: Array, first: int, k: int, keys: Array, sizes: Array, limits: Array
) -> None:
    width = distances.shape[1]
    for row in range(len(queries)):
        query = queries[row]
        size, limit = sizes[query], limits[query]
        for start in range(0, width, _RUN):
            run = distances[row, start : start + _RUN]
            hits = 0
            for j in range(len(run)):
                hits += run[j] <= limit
            if hits == 0:
                continue
            for j in range(len(run)):
                bits = np.float32(max(run[j], np.float32(0))).view(np.uint32) & 0x7FFFFFFF
                keys[query, np.uint64(size)] = (bits << 32) | (first + start + j)
                size += run[j] <= limit
            is_last = start + _RUN >= width
            if size > keys.shape[1] - _RUN - 1 or (is_last and size > k + k // 2):
                last = _keep_smallest(keys[query], size, k)
                size, limit = k, np.uint32(last >> np.uint64(32)).view(np.float32)
        sizes[query], limits[query] = size, limit


@kernel
def _keep_smallest(keys: Array, size: int, k: int) -> np.uint64:
    """Move the k smallest of `size` distinct keys to the front, and return the largest of them."""
    low, high = 0, size - 1
    while low < high:
        middle = (low + high) // 2
        pivot = keys[middle]
        keys[middle] = keys[high]
        cut = low
        for i in range(low, high):  # swaps every key, as a branch here is a coin toss
            key = keys[np.uint64(i)]
            keys[np.uint64(i)] = keys[np.uint64(cut)]
            keys[np.uint64(cut)] = key
            cut += key < pivot
        keys[high] = keys[cut]
        keys[cut] = pivot
        if cut < k:
            low = cut + 1
        if cut >= k - 1:
            high = cut - 1
    return keys[k - 1]
