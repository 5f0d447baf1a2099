"""Classical MDS: coordinates whose inner products best match those that the distances imply."""

from typing import Any, Self

import numpy as np

from hdgram.errors import HdgramError
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, peak_signs
from hdgram.methods.method import Method
from hdgram.methods.metrics import Distances
from hdgram.methods.pca import PCA, leading_eigenpairs

_LANDMARKS = 600


class Triangulation:
    """Fitted to the distances among some rows, it places any row from its distances to them."""

    def __init__(self, distances: Array, dims: int) -> None:
        products = np.square(distances, out=distances)
        self._typical = products.mean(axis=0)
        products -= self._typical
        products -= (self._typical - self._typical.mean())[:, None]
        products *= -0.5
        values, vectors = leading_eigenpairs(products, min(dims, len(products)))
        real = values > 1e-12 * values[0]
        self._axes = np.zeros((len(products), dims))
        self._axes[:, np.flatnonzero(real)] = (vectors * peak_signs(vectors)[:, None])[
            real
        ].T / np.sqrt(values[real])

    def place(self, distances: Array) -> Array:
        return (self._typical - np.square(distances)) @ self._axes / 2


class ClassicalMDS(Method):
    label = "classical MDS"

    def __init__(self, dims: int = 2, metric: Any = "euclidean") -> None:
        self.dims, self.metric = dims, metric

    def fit(self, x: Array) -> Self:
        if self.dims > len(x):
            raise HdgramError(
                f"Classical MDS cannot make {self.dims} dimensions of {len(x)} rows. Lower dims."
            )
        # Euclidean distances give the principal components, with no n × n matrix.
        self._pca = PCA(min(self.dims, x.shape[1])).fit(x) if self.metric == "euclidean" else None
        if self._pca is None:
            require_memory(
                16 * len(x) ** 2,
                f"Classical MDS of {len(x):,} rows",
                "Use reduce('tsne'), add sample()",
            )
            self._distances = Distances(x, self.metric)
            square = np.empty((len(x), len(x)))
            for span in self._distances.blocks(len(x)):
                square[span] = self._distances.among(span)
            self._triangulation = Triangulation(square, self.dims)
        return self

    def transform(self, x: Array) -> Array:
        if self._pca is not None:
            return np.pad(self._pca.transform(x), ((0, 0), (0, max(0, self.dims - x.shape[1]))))
        rows = self._distances.prepared(x)
        blocks = (self._distances.between(rows[span]) for span in self._distances.blocks(len(x)))
        return np.concatenate([self._triangulation.place(block) for block in blocks])


def classical_start(distances: Distances, dims: int, seed: int) -> Array:
    """Classical MDS of the fitted rows, by way of a sample of them if they are many."""
    if distances.metric == "euclidean":
        return ClassicalMDS(min(dims, distances.count)).fit_transform(distances.rows)
    marks = np.sort(np.random.default_rng(seed).permutation(distances.count)[:_LANDMARKS])
    triangulation = Triangulation(distances.among(marks, marks), dims)
    blocks = (distances.among(span, marks) for span in distances.blocks(distances.count))
    return np.concatenate([triangulation.place(block) for block in blocks])
