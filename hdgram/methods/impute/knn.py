"""Gaps filled from the nearest rows that have the feature (Troyanskaya and others, 2001)."""

from typing import Self

import numpy as np

from hdgram.methods.arrays import Array, spans
from hdgram.methods.bases import (
    Imputer,
)
from hdgram.methods.impute.model import with_gaps_filled
from hdgram.methods.jit import kernel
from hdgram.methods.stats.scaling import ZScore
from hdgram.records.kinds import Whole
from hdgram.records.record import option
from hdgram.records.registry import register

_BLOCK_CELLS = 1_000_000


@register
class NeighborImputer(Imputer):
    """Rows are compared by z-scores, over the features that both have. Nearer ones weigh more."""

    name, label = "knn", "nearest neighbours"
    full_name = "a weighted mean of the nearest neighbours"
    n_neighbors: int = option(Whole(1), default=5, compares=True)

    def fit(self, x: Array) -> Self:
        self._scale = ZScore().fit(x)
        self._donors = np.ascontiguousarray(self._scale.transform(x.astype(float)).T)
        z = np.where(seen := ~np.isnan(self._donors), self._donors, 0)
        self._terms, self._seen = np.vstack([seen, -2 * z, z * z]), seen.astype(np.float32)
        return self

    def transform(self, x: Array) -> Array:
        return with_gaps_filled(x, self._guessed)

    def _guessed(self, x: Array) -> Array:
        scores = self._scale.transform(x.astype(float))
        z = np.where(seen := ~np.isnan(scores), scores, 0)
        terms, k = np.hstack([z * z, z, seen]), min(self.n_neighbors, self._donors.shape[1])
        for span in spans(len(x), max(_BLOCK_CELLS // self._donors.shape[1], min(x.shape[1], 128))):
            shared = seen[span].astype(np.float32) @ self._seen
            _fill(z[span], seen[span], terms[span] @ self._terms, shared, self._donors, k)
        return self._scale.inverse_transform(z)


@kernel
def _fill(z: Array, seen: Array, squares: Array, shared: Array, donors: Array, k: int) -> None:
    """A gap that no comparable row can fill keeps its zero, which is the mean."""
    nearest, values = np.empty(k), np.empty(k)
    for i in range(len(z)):
        apart = squares[i]
        for j in range(len(apart)):
            apart[j] = abs(apart[j]) / shared[i, j] if shared[i, j] > 0 else np.inf
        for column in range(z.shape[1]):
            if seen[i, column]:
                continue
            nearest[:], values[:], offered, worst = np.inf, 0, donors[column], np.inf
            for j in range(len(apart)):
                if apart[j] < worst and not np.isnan(offered[j]):
                    place = k - 1
                    while place > 0 and nearest[place - 1] > apart[j]:
                        nearest[place], values[place] = nearest[place - 1], values[place - 1]
                        place -= 1
                    nearest[place], values[place] = apart[j], offered[j]
                    worst = nearest[k - 1]
            total, weights = 0.0, 0.0
            for place in range(k):
                # Rounding keeps copies of a row from a distance of just zero.
                weight = 1 / np.sqrt(nearest[place]) if nearest[place] > 1e-14 else 1e20
                total, weights = total + weight * values[place], weights + weight
            z[i, column] = total / weights if weights else 0
