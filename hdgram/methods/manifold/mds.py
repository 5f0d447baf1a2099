"""Stress MDS by SMACOF (de Leeuw, 1977), with Nesterov's momentum, on half a float32 matrix."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from hdgram.errors import Caveat, HdgramError
from hdgram.limits import require_pairs
from hdgram.methods.arrays import Array, sampled_rows, spans
from hdgram.methods.bases import (
    METRIC,
    Reducer,
    iterations,
)
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.jit import kernel
from hdgram.methods.manifold.classical_mds import classical_start
from hdgram.methods.manifold.collapse import is_collapsed
from hdgram.methods.manifold.monotone import Monotone
from hdgram.methods.method import ScoringMethod, Tags
from hdgram.methods.neighbors.metrics import Distances
from hdgram.methods.workers import Workers
from hdgram.progress import progress
from hdgram.records.kinds import Flag
from hdgram.records.record import option
from hdgram.records.registry import register

_TOLERANCE = 1e-6
_ANCHORS = 2_000
#: Random starts of ordinal MDS: so many, or as many as have this many pairs, to this tolerance.
_MAX_STARTS, _START_PAIRS, _ROUGH = 40, 200_000, 1e-4
#: Clarke's (1993) rule of thumb for stress-1.
_POOR = 0.2


@register
class StressMDS(ScoringMethod, Reducer):
    """Minimises the squared differences between distances in the map and under the metric.

    With `ordinal`, the distances may first be transformed in any way that keeps their order.
    """

    name, label = "mds", "MDS"
    full_name = "multidimensional scaling (MDS) with SMACOF"
    tags = Tags(units=True, quadratic=True)
    missing_pairs = "given no weight"
    metric: Any = METRIC
    ordinal: bool = option(Flag(), default=False, compares=True)
    max_iter: int = iterations(500)
    #: If it is ordinal: some distances, and what they became.
    _curve: tuple[Array, Array] | None = None

    def require_room(self, rows: int) -> None:
        require_pairs(32 if self.ordinal else 2, rows, "MDS")

    def fit_transform(self, x: Array) -> Array:
        n = len(x)
        if n < max(2, self.dims):
            raise HdgramError(
                f"MDS in {self.dims} dimensions needs more rows than {n}. Lower dims."
            )
        self.require_room(n)
        self._distances = Distances(x, self.metric)
        with Workers(most=n // 300 + 1) as workers:
            start = classical_start(self._distances, self.dims, self.seed)
            self._unit = float(np.abs(start).max()) or 1.0
            pairs = _Pairs(self._distances, self._unit, workers)
            y = pairs.minimise(start.T / self._unit, self.max_iter)
            if self.ordinal:
                y = self._ordinal(pairs, y)
        self._map = y.T - y.mean(axis=1, dtype=float)
        return self._map * self._unit

    def measures(self) -> dict[str, float]:
        return {"stress": self._stress} if self.ordinal else {}

    def _ordinal(self, pairs: _Pairs, metric_map: Array) -> Array:
        """The best from that start and from random ones, of which few rows need and allow most."""
        monotone, rng = Monotone(pairs.wanted), np.random.default_rng(self.seed)
        refit = partial(monotone.refit, wanted=pairs.wanted)
        count = min(_MAX_STARTS, _START_PAIRS // len(pairs.wanted))
        found = [pairs.minimise(metric_map, self.max_iter, refit)]
        for start in rng.normal(size=(count, *metric_map.shape)):
            found.append(pairs.minimise(start, self.max_iter, refit, _ROUGH))
        sound = [y for y in found if not is_collapsed(self._distances, y.T)]
        if not sound or sound[0] is not found[0]:
            self._stress = monotone.stress(metric_map)
            self.details_ = (Caveat("metric MDS was used, as non-metric MDS collapsed"),)
            return metric_map
        y = min(sound, key=monotone.stress)
        y = y if y is found[0] else pairs.minimise(y, self.max_iter, refit)
        y = PCA(dims=self.dims).fit_transform(y.T.astype(float)).T
        self._stress, self._curve = monotone.stress(y), monotone.curve(y)
        self.details_ = ("non-metric", f"stress {self._stress:.3f}")
        if self._stress > _POOR:
            self.verdict_ = Caveat("stress is high, so the map keeps the order of distances poorly")
        return y

    def transform(self, x: Array) -> Array:
        """Each new row minimises its own stress against fitted rows that stay where they are."""
        anchors = sampled_rows(len(self._map), _ANCHORS, self.seed)
        fixed, rows = (
            np.ascontiguousarray(self._map[anchors].T, np.float32),
            self._distances.prepared(x),
        )

        def settle(span: slice) -> Array:
            wanted = self._distances.between(rows[span], anchors) / self._unit
            placed = np.ascontiguousarray(fixed.T[wanted.argmin(axis=1)])
            wanted = wanted if self._curve is None else np.interp(wanted, *self._curve)
            _settle(placed, fixed, wanted.astype(np.float32), np.empty(len(anchors), np.float32))
            return placed

        with Workers() as workers:
            return np.concatenate(workers.map(settle, spans(len(x), 128))) * np.float64(self._unit)


class _Pairs:
    """The distance wanted for each pair i < j, row after row, or −1 if any will do."""

    def __init__(self, distances: Distances, unit: float, workers: Workers) -> None:
        n = self._n = distances.count
        self._workers = workers
        self._starts = np.r_[0, np.cumsum(np.arange(n - 1, -1, -1))]
        self.wanted = np.empty(self._starts[-1], np.float32)

        def fill(span: slice) -> None:
            block = distances.among(span, slice(span.start, None)) / unit
            if distances.missing is not None:
                block[distances.missing[span, span.start :]] = -1
            above = np.arange(block.shape[1]) > np.arange(len(block))[:, None]
            self.wanted[self._starts[span.start] : self._starts[span.stop]] = block[above]

        workers.map(fill, distances.blocks(n))
        cuts = np.searchsorted(self._starts, np.linspace(0, len(self.wanted), workers.count + 1))
        self._shares = list(zip(cuts[:-1].tolist(), cuts[1:].tolist(), strict=True))

    def minimise(
        self, start: Array, steps: int, refit: Callable[[Array], None] | None = None,
        tolerance: float = _TOLERANCE,
    ) -> Array:  # fmt: skip
        y = previous = np.ascontiguousarray(start, np.float32)
        last, streak = np.inf, 0
        for step in progress(range(steps), "MDS"):
            if refit and step % 5 == 0:
                refit(y)
            ahead = y + np.float32(streak / (streak + 3)) * (y - previous)
            previous, (y, stress) = y, self._guttman(ahead)
            streak = 0 if stress > last else streak + 1
            if 0 <= last - stress <= tolerance * stress and not (refit and step % 5):
                break
            last = stress
        return y

    def _guttman(self, y: Array) -> tuple[Array, float]:
        """The next map, and the stress of this one."""

        def pull(share: tuple[int, int]) -> tuple[Array, float]:
            total = np.zeros_like(y)
            return total, _pull_pairs(
                y, self.wanted, self._starts, *share, total, np.empty(self._n, np.float32)
            )

        totals, stresses = zip(*self._workers.map(pull, self._shares), strict=True)
        return np.sum(totals, axis=0) / np.float32(self._n), float(sum(stresses))


@kernel
def _ratios(point: Array, y: Array, first: int, wanted: Array, ratios: Array) -> np.float32:
    """Fill in wanted over actual distance from `point` to y[:, first:]. Returns their stress."""
    for j in range(len(wanted)):
        ratios[j] = 1e-20
    for axis in range(len(y)):
        own, others = point[axis], y[axis, first:]
        for j in range(len(wanted)):
            ratios[j] += (own - others[j]) * (own - others[j])
    stress = np.float32(0)
    for j in range(len(wanted)):
        actual = np.sqrt(ratios[j])
        goal = wanted[j] if wanted[j] >= 0 else actual
        stress += (actual - goal) * (actual - goal)
        ratios[j] = goal / actual
    return stress


@kernel
def _pull_pairs(
    y: Array, wanted: Array, starts: Array, first: int, last: int, total: Array, ratios: Array
) -> float:
    stress = np.float64(0)
    for i in range(first, last):
        stress += _ratios(y[:, i], y, i + 1, wanted[starts[i] : starts[i + 1]], ratios)
        for axis in range(len(y)):
            own, others, theirs, mine = (
                y[axis, i],
                y[axis, i + 1 :],
                total[axis, i + 1 :],
                np.float32(0),
            )
            for j in range(len(others)):
                push = ratios[j] * (own - others[j])
                theirs[j] -= push
                mine += push
            total[axis, i] += mine
    return stress


@kernel
def _settle(placed: Array, fixed: Array, wanted: Array, ratios: Array) -> None:
    for i in range(len(placed)):
        for _ in range(100):
            _ratios(placed[i], fixed, 0, wanted[i], ratios)
            for axis in range(len(fixed)):
                own, others, total = placed[i, axis], fixed[axis], np.float32(0)
                for j in range(len(others)):
                    total += others[j] + ratios[j] * (own - others[j])
                placed[i, axis] = total / len(others)
