"""A coarser problem, whose map is a large one's start.

About one row in eight is a landmark, and each other row belongs to its nearest. A landmark keeps
its own affinities, each handed to the landmark of the row at its other end. So a cluster too small
to be seen in a sample stays as loosely tied to the rest as it was.
"""

import numpy as np
from scipy.sparse import csr_array

from hdgram.methods.arrays import Array

_SHARE = 1 / 8
#: A row with no landmark among so many neighbours becomes one.
_REACH = 30
#: The landmarks are drawn tighter than the rows will be.
_ROOM = 1.4


class Landmarks:
    def __init__(self, neighbors: Array, seed: int) -> None:
        """`neighbors` has each row's, nearest first."""
        self._rng = np.random.default_rng(seed)
        near, every = neighbors[:, :_REACH], np.arange(len(neighbors))
        chosen = self._rng.random(len(near)) < _SHARE
        nearest = near[every, chosen[near].argmax(axis=1)]
        chosen |= ~chosen[nearest]
        self.rows = np.flatnonzero(chosen)
        self._owners = (np.cumsum(chosen, dtype=np.int32) - 1)[np.where(chosen, every, nearest)]

    def affinities(self, whole: csr_array) -> csr_array:
        own = whole[self.rows]
        own = csr_array((own.data, self._owners[own.indices], own.indptr), (len(self.rows),) * 2)
        own.sum_duplicates()
        # One whose affinity stayed among its own rows would drift off, and pass for an outlier.
        own.data[own.indices == np.arange(len(self.rows)).repeat(np.diff(own.indptr))] = 0
        own.data /= np.maximum(own.sum(axis=1), 1e-20).repeat(np.diff(own.indptr))
        return (own + own.T) / np.float32(2 * own.sum(dtype=float))

    def spread(self, positions: Array) -> Array:
        """Every row at its landmark, in a map grown to make room. Noise parts them."""
        growth = _ROOM * np.sqrt(len(self._owners) / len(self.rows))
        # A landmark that is tied to none is pushed far out, which would shrink the picture.
        positions = positions - positions.mean(axis=1, keepdims=True)
        radii = np.hypot(*positions)
        rim = 1.15 * np.quantile(radii, 0.995)
        start = (growth * positions * rim / np.maximum(radii, rim))[:, self._owners]
        return start + self._rng.normal(0, 0.01, start.shape)
