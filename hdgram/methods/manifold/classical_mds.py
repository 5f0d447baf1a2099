"""Classical MDS (Torgerson, 1952): the best match to the inner products that distances imply."""

from typing import Any, Self

import numpy as np

from hdgram.errors import HdgramError
from hdgram.limits import require_pairs
from hdgram.methods.arrays import Array
from hdgram.methods.bases import (
    METRIC,
    Reducer,
)
from hdgram.methods.decomposition.kernel_pca import KernelAxes
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.method import Tags
from hdgram.methods.neighbors.metrics import Distances
from hdgram.records.registry import register

_LANDMARKS = 600


class Triangulation:
    """Fitted to the distances among some rows, it places any row from its distances to them."""

    def __init__(self, axes: KernelAxes, unit: float) -> None:
        """From the axes of the squared distances, which are counted in `unit`s."""
        self._axes, self._unit, self.scores = axes, unit, axes.scores

    @classmethod
    def among(cls, distances: Distances, rows: Array, dims: int) -> "Triangulation":
        unit = float(distances.among(rows[:1], rows).max()) or 1.0

        def write(span: slice, out: Array) -> None:
            np.square(distances.among(rows[span], rows[: span.stop]) / unit, out=out)

        return cls(KernelAxes.of(len(rows), write, dims, -0.5 * unit**2), unit)

    def place(self, distances: Array) -> Array:
        return self._axes.place(np.square(distances / self._unit))


@register
class ClassicalMDS(Reducer):
    name, label = "classical_mds", "classical MDS"
    tags = Tags(units=True, nested=True, quadratic=True)
    metric: Any = METRIC

    def require_room(self, rows: int) -> None:
        if self.metric != "euclidean":
            require_pairs(4, rows, "Classical MDS")

    def fit(self, x: Array) -> Self:
        if self.dims > len(x):
            raise HdgramError(
                f"Classical MDS cannot make {self.dims} dimensions of {len(x)} rows. Lower dims."
            )
        # Euclidean distances give the principal components, with no n × n matrix.
        self._pca = (
            PCA(dims=min(self.dims, x.shape[1])).fit(x) if self.metric == "euclidean" else None
        )
        if self._pca is None:
            self.require_room(len(x))
            self._distances = Distances(x, self.metric)
            self._triangulation = Triangulation.among(self._distances, np.arange(len(x)), self.dims)
        return self

    def fit_transform(self, x: Array) -> Array:
        return self._triangulation.scores if self.fit(x)._pca is None else self.transform(x)

    def transform(self, x: Array) -> Array:
        if self._pca is not None:
            return np.pad(self._pca.transform(x), ((0, 0), (0, max(0, self.dims - x.shape[1]))))
        rows = self._distances.prepared(x)
        blocks = (self._distances.between(rows[span]) for span in self._distances.blocks(len(x)))
        return np.concatenate([self._triangulation.place(block) for block in blocks])


def classical_start(distances: Distances, dims: int, seed: int) -> Array:
    """Classical MDS of the fitted rows, by way of a sample of them if they are many."""
    if distances.metric == "euclidean":
        return ClassicalMDS(dims=min(dims, distances.count)).fit_transform(distances.rows)
    marks = np.sort(np.random.default_rng(seed).permutation(distances.count)[:_LANDMARKS])
    triangulation = Triangulation.among(distances, marks, dims)
    blocks = (distances.among(span, marks) for span in distances.blocks(distances.count))
    return np.concatenate([triangulation.place(block) for block in blocks])
