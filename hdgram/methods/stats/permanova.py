"""PERMANOVA (Anderson, 2001), and the test of equal dispersion that goes with it (Anderson, 2006).

Both follow from each row's inner product with the sum of its group. A batch of shuffles gets those
in one pass over the rows, at a cost that does not grow with the number of groups.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from hdgram.errors import HdgramError
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, Matrix, balanced_unit, is_sparse, spans, squared_norms
from hdgram.methods.neighbors.metrics import Distances, inner_products
from hdgram.methods.stats.permutation import Exchange, is_powerless, p_value
from hdgram.methods.workers import Workers
from hdgram.progress import progress

_BATCH_CELLS = 500_000


class Permanova(NamedTuple):
    pseudo_f: float
    r2: float
    p_value: float
    #: Of the distances to the groups' centroids, as vegan's `betadisper` and `permutest` give them.
    dispersion_f: float
    dispersion_p_value: float
    #: Allows for small groups lying nearer to their centroids, and moves those with each shuffle.
    adjusted_dispersion_p_value: float


class Geometry(Protocol):
    """Rows as points, known by their inner products about any origin."""

    #: Each row's product with itself, and how many shuffles to take at once.
    squares: Array
    batch: int

    def with_own_group(self, labels: Array, *, precise: bool = False) -> Array:
        """For (rows, shuffles) labels, each row's product with the sum of its group's rows."""


class Coordinates:
    """For Euclidean distances, which need no value for every two rows."""

    def __init__(self, x: Matrix) -> None:
        self._x = x = x.astype(float) if is_sparse(x) else x - x.mean(axis=0, dtype=float)
        self.squares = x.multiply(x).sum(axis=1) if is_sparse(x) else squared_norms(x)
        self.batch = 1 if is_sparse(x) else max(1, _BATCH_CELLS // x.size)

    def with_own_group(self, labels: Array, *, precise: bool = False) -> Array:
        from scipy.sparse import csc_array

        x, (rows, batch), groups = self._x, labels.shape, _apart(labels)
        members = csc_array((np.ones(groups.size), groups.ravel(), batch * np.arange(rows + 1)))
        sums = members @ x
        if is_sparse(x):
            return np.take_along_axis(inner_products(sums, x).T, groups, axis=1)
        return np.einsum("ip,ibp->ib", x, sums[groups])


class SquaredDistances:
    """For any distances: −d²/2 serves for the inner products, since no result needs an origin."""

    batch = 32

    def __init__(self, distances: Distances, rows: Array) -> None:
        self._matrix = matrix = np.empty((len(rows), len(rows)), np.float32)
        self.squares, unit = np.zeros(len(rows)), balanced_unit(distances.among(rows[:1], rows))
        for span in distances.blocks(len(rows)):
            block = distances.among(rows[span], rows[: span.stop]) / unit
            matrix[span, : span.stop] = block * block / -2
            matrix[: span.start, span] = matrix[span, : span.start].T

    def with_own_group(self, labels: Array, *, precise: bool = False) -> Array:
        from hdgram.methods.stats.group_sums import sums_in_own_group

        zero = 0.0 if precise else np.float32(0)
        return sums_in_own_group(self._matrix, np.array(labels.T, np.int32, order="C"), zero)


def require_room(rows: int, metric: Any) -> None:
    if metric != "euclidean":
        job = f"Testing the distances among {rows:,} rows"
        require_memory(4 * rows**2, job, "Add sample(), use Euclidean distances")


def geometry_of(x: Matrix, rows: Array, metric: Any) -> Geometry:
    """Of some `rows` of `x`. A metric may take its scale, or its columns, from all of them."""
    require_room(len(rows), metric)
    is_wide = not is_sparse(x) and x.shape[1] > max(100, len(rows) / 8) and len(rows) < 10_000
    if metric == "euclidean" and not is_wide:
        return Coordinates(x[rows])
    return SquaredDistances(Distances(x.astype(float, copy=False), metric), rows)


def permanova(
    geometry: Geometry, labels: Array, exchange: Exchange, permutations: int, seed: int
) -> tuple[Permanova, bool]:
    """For groups numbered from zero: the tests, and whether the design allows too few shuffles."""
    rows, count, batch = len(labels), int(labels.max()) + 1, geometry.batch
    statistics = _Statistics(geometry, labels)
    found = [statistics(np.arange(rows)[:, None])]
    with Workers(rows * permutations // _BATCH_CELLS + 1) as workers:
        rounds = exchange.shuffles(permutations, 4 * workers.count * batch, seed)
        for donors in progress(rounds, "PERMANOVA"):
            parts = (donors[:, span] for span in spans(donors.shape[1], batch))
            found += workers.map(statistics, parts)
    explained, dispersion, adjusted = np.concatenate(found, axis=1)
    r2, dispersion[0] = statistics.r2, statistics.dispersion_f
    pseudo_f = r2 / (1 - r2) * (rows - count) / (count - 1) if r2 < 1 - 1e-12 else np.inf
    result = Permanova(
        pseudo_f,
        r2,
        p_value(explained),
        statistics.dispersion_f,
        p_value(dispersion),
        p_value(adjusted),
    )
    return result, is_powerless(explained)


class _Statistics:
    """Called with shuffles, it gives R² and both F ratios of dispersion for each."""

    def __init__(self, geometry: Geometry, labels: Array) -> None:
        self._geometry, self._labels, rows = geometry, labels, len(labels)
        grand = geometry.with_own_group(np.zeros((rows, 1), int), precise=True).sum() / rows
        self._total = geometry.squares.sum() - grand
        if not self._total > 1e-14 * geometry.squares.sum():
            raise HdgramError("test() needs rows that differ, and these are all the same.")
        groups = _Groups(labels[:, None])
        explained, distances = self._spread(groups, precise=True)
        self.r2, self.dispersion_f = explained.item(), groups.anova(distances).item()
        self._residuals = distances - groups.means(distances)

    def __call__(self, donors: Array) -> Array:
        groups = _Groups(self._labels[donors])
        explained, distances = self._spread(groups)
        # The correction of Stier and others (2013). A row that is alone says nothing of spread.
        distances *= np.sqrt(groups.sizes / np.maximum(groups.sizes - 1, 1))
        return np.array(
            [explained, groups.anova(self._residuals), groups.anova(distances, smallest=2)]
        )

    def _spread(self, groups: _Groups, *, precise: bool = False) -> tuple[Array, Array]:
        """R², and each row's distance to its group's centroid."""
        products = self._geometry.with_own_group(groups.labels, precise=precise) / groups.sizes
        squares = self._geometry.squares[:, None] - 2 * products + groups.means(products)
        # Where distances are not Euclidean, a square can fall below zero, and so can R².
        is_real = squares > 1e-12 * self._total / len(squares)
        explained = np.minimum(1 - squares.sum(axis=0) / self._total, 1)
        return explained, np.sqrt(np.where(is_real, squares, 0))


class _Groups:
    """Several groupings of the rows, one to a column."""

    def __init__(self, labels: Array) -> None:
        self.labels, self._groups = labels, _apart(labels)
        self._counts = np.bincount(self._groups.ravel()).reshape(-1, labels.shape[1])
        self.sizes = self._counts.ravel()[self._groups].astype(float)

    def means(self, values: Array) -> Array:
        """For each row, the mean of its group."""
        return self._sums(values).ravel()[self._groups] / self.sizes

    def anova(self, values: Array, smallest: int = 1) -> Array:
        """Each grouping's F ratio, over the groups of at least the `smallest` size."""
        counted = self._counts >= smallest
        sums, squares = self._sums(values) * counted, self._sums(values * values) * counted
        rows, count = (self._counts * counted).sum(axis=0), counted.sum(axis=0)
        fitted, total = (sums * sums / self._counts).sum(axis=0), squares.sum(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            between, within = fitted - sums.sum(axis=0) ** 2 / rows, total - fitted
            ratio = between / (count - 1) / (within / (rows - count))
        return np.where((within > 1e-10 * total) & (count > 1), np.maximum(ratio, 0), np.nan)

    def _sums(self, values: Array) -> Array:
        weights = np.broadcast_to(values, self._groups.shape).ravel()
        return np.bincount(self._groups.ravel(), weights).reshape(self._counts.shape)


def _apart(labels: Array) -> Array:
    """Labels renumbered so that no two columns share one."""
    return labels * labels.shape[1] + np.arange(labels.shape[1])
