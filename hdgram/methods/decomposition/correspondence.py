"""Correspondence analysis of counts (Benzécri, 1973), of categories, and of mixed tables.

Each is a principal component analysis with weights, in the scaling of Husson, Lê and Pagès (2017).
"""

from abc import abstractmethod
from typing import ClassVar, Self

import numpy as np

from hdgram.errors import Caveat, HdgramError, counted
from hdgram.methods.arrays import Array, Matrix, dense, is_sparse, peak_signs
from hdgram.methods.bases import Reducer
from hdgram.methods.batches import InMemory
from hdgram.methods.decomposition.lanczos import lanczos_eigenpairs
from hdgram.methods.decomposition.pca import DIRECT_SIDE, PCA, leading_eigenpairs
from hdgram.methods.method import Tags, Weighing
from hdgram.methods.stats.indicators import indicator_blocks, is_binary
from hdgram.methods.stats.summaries import Moments
from hdgram.records.registry import register

#: An axis with less inertia than this holds only rounding.
_EMPTY = 1e-12


class Correspondence(Reducer):
    """Its `components_` are the columns' own coordinates, and rows are in principal ones."""

    spread = "inertia"
    #: What the rows that decide an axis alone are likely to have.
    _oddity: ClassVar[str]
    #: For each column, whether it is a point among the rows. If not, it is a correlation.
    is_point_: Array
    #: (dims, features): each column's share of each axis.
    contributions_: Array

    @abstractmethod
    def weighted(self, x: Matrix) -> Matrix:
        """The rows in the space whose Euclidean distances the map keeps."""

    def fit_transform(self, x: Matrix) -> Array:
        scores = self.fit(x).transform(x)
        if not self.verdict_:
            self._note_outliers(scores)
        return scores

    def measures(self) -> dict[str, float]:
        each = {f"eigenvalue_{j}": float(own) for j, own in enumerate(self.eigenvalues_, 1)}
        return {"inertia": self._inertia, **each}

    def _keep(self, eigenvalues: Array, axes: Array, inertia: float) -> None:
        filled = int((eigenvalues > _EMPTY * max(inertia, 1)).sum())
        if not filled:
            raise HdgramError(f"{self.label} found no difference between the rows to draw.")
        if filled < self.dims and not self.rough:
            raise HdgramError(
                f"{self.label} finds only {counted(filled, 'dimension')} in this table. "
                f"Use dims={filled}."
            )
        self.eigenvalues_, self._inertia = eigenvalues, float(inertia)
        self.explained_variance_ratio_ = eigenvalues / inertia
        self.contributions_ = np.square(axes)

    def _note_outliers(self, scores: Array) -> None:
        """Weights favour what is rare, so a few rows can take an axis for themselves."""
        is_shown = self.explained_variance_ratio_[:2] > _EMPTY
        for j, own in enumerate(np.nan_to_num(scores[:, :2][:, is_shown]).T, 1):
            reached = np.cumsum(np.sort(np.square(own))[::-1])
            few = int(np.searchsorted(reached, reached[-1] / 2)) + 1
            if len(own) >= 20 and few <= max(1, len(own) // 50):
                who = f"{counted(few, 'row')} with {self._oddity}"
                self.verdict_ = Caveat(f"axis {j} is mostly due to {who}")
                return


@register
class CA(Correspondence):
    """Keeps the χ² distances between the rows' profiles. A row of zeros has no position."""

    name, label, axis = "ca", "correspondence analysis", "CA"
    tags = Tags(linear=True, units=True, nested=True, sparse=True, weighing=Weighing.NONE)
    _oddity = "unusual counts"

    def fit(self, x: Matrix) -> Self:
        self.require_components(*x.shape)
        x = _counts(x)
        totals, self._total = x.sum(axis=0), x.sum() or 1
        self.is_point_, self._roots = totals > 0, np.sqrt(totals / self._total)
        scaled = _scaled(x, _inverse(np.sqrt(x.sum(axis=1))), _inverse(np.sqrt(totals)))
        cells = scaled.data if is_sparse(scaled) else scaled.ravel("K")
        eigenvalues, axes = _beyond_the_trivial(scaled, self._roots, self.dims)
        self._keep(eigenvalues, axes, cells @ cells - 1)
        self._axes = axes * peak_signs(axes)[:, None] * (eigenvalues > _EMPTY)[:, None]
        self.components_ = self._axes * _inverse(self._roots) * np.sqrt(eigenvalues)[:, None]
        if eigenvalues[0] > 1 - 1e-9:
            self.verdict_ = Caveat("some rows share no column with the rest, so map them apart")
        if empty := int((totals == 0).sum()):
            self.details_ = (Caveat(f"left out: {counted(empty, 'column')} of zeros"),)
        return self

    def weighted(self, x: Matrix) -> Matrix:
        x = _counts(x)
        return _scaled(x, _inverse(x @ self.is_point_), _inverse(self._roots))

    def transform(self, x: Matrix) -> Array:
        profiles = self.weighted(x)
        scores = profiles @ self._axes.T
        scores[profiles.sum(axis=1) == 0] = np.nan
        return scores

    def validated(self, x: Matrix, result: Matrix) -> Array:
        return result


@register
class FAMD(Correspondence):
    """Factor analysis of mixed data (Pagès, 2004): numbers and categories weigh alike.

    Numbers are z-scored, and each category's indicator is divided by the root of its share.
    A gap, like a category that is new, moves its row in no direction.
    """

    name, label = "famd", "FAMD"
    full_name = "factor analysis of mixed data (FAMD)"
    tags = Tags(
        units=True, nested=True, sparse=True, gaps=True, weighing=Weighing.NONE, categories=True
    )
    gaps_become = "taken as average"
    _oddity = "rare categories or extreme values"

    def fit(self, x: Matrix) -> Self:
        self.require_components(*x.shape)
        moments, n = InMemory(x).map_reduce(Moments.of), x.shape[0]
        blocks, self._mean = indicator_blocks(x, moments), moments.centre
        # A yes-or-no column needs no second indicator: z-scored, it weighs as much as both.
        spreads = np.sqrt(moments.squares / np.maximum(moments.count, 1)) * moments.varies
        for block in blocks:
            spreads[block] = np.sqrt(self._mean[block]) * moments.varies[block]
        share = self._share(x.shape[1] - sum(block.stop - block.start - 1 for block in blocks))
        self._scale = _inverse(spreads) * np.sqrt(share)
        pca = self._pca = PCA(dims=self.dims, rough=self.rough).fit(self.weighted(x))
        eigenvalues = pca.explained_variance_ * (n - 1) / n
        inertia = moments.squares @ np.square(self._scale) / n
        self._keep(eigenvalues, pca.components_, inertia)
        self.is_point_ = is_binary(moments) & moments.varies
        self.components_ = np.where(
            self.is_point_,
            self._categories(pca.components_ * _inverse(self._scale * self._mean)),
            pca.components_ * np.sqrt(eigenvalues)[:, None],
        )
        return self

    def weighted(self, x: Matrix) -> Matrix:
        if is_sparse(x):
            return _scaled(x, np.ones(x.shape[0]), self._scale)
        rows = x * self._scale
        np.copyto(rows, self._mean * self._scale, where=np.isnan(rows))
        return rows

    def transform(self, x: Matrix) -> Array:
        return self._pca.transform(self.weighted(x))

    def _share(self, variables: int) -> float:
        """The weight of each variable."""
        return 1

    def _categories(self, unscaled: Array) -> Array:
        """Each lies at the mean of its rows."""
        return unscaled * self.eigenvalues_[:, None]


@register
class MCA(FAMD):
    """Multiple correspondence analysis: that of the categories' indicator matrix."""

    name, label = "mca", "MCA"
    full_name = "multiple correspondence analysis (MCA)"
    takes_numbers = False
    _oddity = "rare categories"

    def _share(self, variables: int) -> float:
        return 1 / variables

    def _categories(self, unscaled: Array) -> Array:
        """In principal coordinates, as the rows are."""
        return unscaled * np.sqrt(self.eigenvalues_)[:, None]


def _counts(x: Matrix) -> Matrix:
    if (low := x.min()) < 0:
        raise HdgramError(
            f"Correspondence analysis needs counts, which are zero or more, and one is {low:g}. "
            "Drop any normalize() that centres them, fill gaps with impute('median'), or use "
            "reduce('pca')."
        )
    return x.astype(float, copy=False)


def _inverse(values: Array) -> Array:
    """Zero for zero, so that what is empty has no weight."""
    return 1 / np.where(values > 0, values, np.inf)


def _scaled(x: Matrix, rows: Array, columns: Array) -> Matrix:
    if not is_sparse(x):
        return x * rows[:, None] * columns
    values = x.data * rows.repeat(np.diff(x.indptr)) * columns[x.indices]
    return type(x)((values, x.indices, x.indptr), x.shape)


def _beyond_the_trivial(x: Matrix, trivial: Array, dims: int) -> tuple[Array, Array]:
    """The leading eigenpairs of xᵀx, after the one with eigenvalue 1 that the margins make."""
    width = x.shape[1]
    if width <= max(DIRECT_SIDE, 4 * dims):
        return leading_eigenpairs(dense(x.T @ x) - np.outer(trivial, trivial), dims)
    return lanczos_eigenpairs(lambda v: x.T @ (x @ v) - trivial * (trivial @ v), width, dims)
