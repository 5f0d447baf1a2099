"""Classical MDS (Torgerson, 1952): the best match to the inner products that distances imply."""

from typing import Any, Self

import numpy as np

from hdgram.errors import Caveat, HdgramError, counted
from hdgram.limits import require_pairs
from hdgram.methods.arrays import Array, sampled_rows
from hdgram.methods.bases import (
    METRIC,
    Reducer,
)
from hdgram.methods.decomposition.kernel_axes import KernelAxes
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.method import Tags
from hdgram.methods.neighbors.metrics import Distances
from hdgram.records.registry import register

_LANDMARKS = 600
#: Past so many rows, the share of the negative eigenvalues is that in a sample.
_SPECTRUM_ROWS = 1_000
#: Distances that were written with a few digits have eigenvalues about this far below zero.
_ROUNDING = 1e-5


class Triangulation:
    """Fitted to the distances among some rows, it places any row from its distances to them."""

    def __init__(self, axes: KernelAxes, unit: float) -> None:
        """From the axes of the squared distances, which are counted in `unit`s."""
        self._axes, self._unit, self.scores = axes, unit, axes.scores
        #: The sum of all the eigenvalues, given that a row's distance to itself is zero.
        self.total = axes.mean_product * len(axes.scores) * unit**2 / 2

    @classmethod
    def among(cls, distances: Distances, rows: Array, dims: int) -> Triangulation:
        unit = float(distances.among(rows[:1], rows).max()) or 1.0

        def write(span: slice, out: Array) -> None:
            np.square(distances.among(rows[span], rows[: span.stop]) / unit, out=out)

        return cls(KernelAxes.of(len(rows), write, dims, -0.5 * unit**2), unit)

    def place(self, distances: Array) -> Array:
        return self._axes.place(np.square(distances / self._unit))


@register
class ClassicalMDS(Reducer):
    name, label = "classical_mds", "classical MDS"
    full_name = "classical multidimensional scaling, or principal coordinates analysis"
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
            self._account()
        else:
            shares = self._pca.explained_variance_ratio_
            self.explained_variance_ratio_ = np.pad(shares, (0, self.dims - len(shares)))
        return self

    def measures(self) -> dict[str, float]:
        return {} if self._pca else {"negative_share": self._negative}

    def _account(self) -> None:
        """Shares are of the positive eigenvalues. Negative ones are what no space can hold."""
        distances = self._distances
        rows = sampled_rows(distances.count, _SPECTRUM_ROWS, self.seed)
        squares = np.square(distances.among(rows, rows))
        squares -= squares.mean(axis=0)
        values = np.linalg.eigvalsh(squares.mean(axis=1, keepdims=True) - squares) / 2
        negative = values[values < -_ROUNDING * values[-1]]
        self._negative = float(np.abs(negative).sum() / (values[values > 0].sum() or 1))
        drawn = np.square(self._triangulation.scores).sum(axis=0)
        positive = self._triangulation.total / (1 - self._negative)
        self.explained_variance_ratio_ = drawn / (positive or 1)
        if len(negative):
            is_sample = len(rows) < distances.count
            who = (
                "negative eigenvalues"
                if is_sample
                else counted(len(negative), "negative eigenvalue")
            )
            size = f"{self._negative:.0%}" if self._negative >= 0.01 else "under 1%"
            self.verdict_ = f"{who}, {'about ' * is_sample}{size} of the positive ones in all"
            if -negative[0] > values[-min(self.dims, 2)]:
                self.verdict_ = Caveat(f"the distances fit no flat map: {self.verdict_}")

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
    marks = sampled_rows(distances.count, _LANDMARKS, seed)
    triangulation = Triangulation.among(distances, marks, dims)
    blocks = (distances.among(span, marks) for span in distances.blocks(distances.count))
    return np.concatenate([triangulation.place(block) for block in blocks])
