"""Do groups share a path, up to a rotation of each? A sign-flipping test in time modes.

A rotation leaves the products between a group's mode coefficients as they are, so nothing is
fitted. Groups on one path have alike products. In unrelated groups their signs are coin tosses.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from hdgram.methods.align.modes import MAX_TICKS, Clock, Variogram
from hdgram.methods.align.series import Series, attendance
from hdgram.methods.arrays import Array, squared_norms
from hdgram.methods.batches import added

#: Groups are called shared at this p-value or less.
LEVEL = 0.01
_DRAWS = 199
_MAX_MODES, _MAX_GROUPS = 128, 48
#: Modes are whitened, but not those with less than about this share of the strongest's power.
_FLOOR = 0.05
_RAW_MODES, _RAW_HANDICAP = 32, 2.0
#: With fewer free signs, no outcome is as rare as `LEVEL`.
_MIN_SIGNS = 8


def p_value(groups: list[Series], clock: Clock, seed: int) -> float:
    """NaN if the rows are too few. Groups may differ in their ticks and in their widths."""
    rng, groups = np.random.default_rng(seed), [group for group in groups if len(group.x) > 2]
    if len(groups) < 2:
        return np.nan
    # In an order that their values decide, so that their order in the table does not matter.
    groups.sort(key=lambda g: (g.x.shape, float(g.x[:100].var(axis=0).sum())))
    groups = [groups[place] for place in np.sort(rng.permutation(len(groups))[:_MAX_GROUPS])]
    scores = [s for view in _views(groups, clock) for s in _scores(*view, rng)]
    if not scores:
        return np.nan
    best = np.max(scores, axis=0)
    return float(np.mean(best >= best[0] - 1e-4))


def _views(groups: list[Series], clock: Clock) -> Iterator[tuple[list[Series], Clock]]:
    """Series short enough to decompose: a stretch as it is, the whole in bins, trials' means."""
    counts = attendance(groups)
    paired = np.flatnonzero(counts > 1)
    if not len(paired):
        return
    fullest = int(np.argmax(counts[paired]))
    stretch = paired[min(fullest, max(0, len(paired) - MAX_TICKS)) :][:MAX_TICKS]
    yield _binned(groups, clock, stretch, np.arange(len(stretch)))
    trials, firsts, which = np.unique(clock.trials[paired], return_index=True, return_inverse=True)
    if len(paired) > MAX_TICKS > 4 * len(trials):
        width = -(-len(paired) // (MAX_TICKS - len(trials)))
        bins = which * len(paired) + (np.arange(len(paired)) - firsts[which]) // width
        yield _binned(groups, clock, paired, np.unique(bins, return_inverse=True)[1])
    if len(trials) > 2:
        whole = Clock(np.zeros_like(clock.trials), clock.trials.astype(float))
        yield _binned(groups, whole, paired, which // -(-len(trials) // MAX_TICKS))


def _binned(
    groups: list[Series], clock: Clock, ticks: Array, bins: Array
) -> tuple[list[Series], Clock]:
    """The mean of each group's rows in each bin. `bins` rises, and has a value for each tick."""
    bin_of = np.full(len(clock.times), -1)
    bin_of[ticks] = bins
    binned = []
    for group in groups:
        rows = np.flatnonzero(bin_of[group.ticks] >= 0)
        own, starts, sizes = np.unique(
            bin_of[group.ticks[rows]], return_index=True, return_counts=True
        )
        if len(own) > 2:
            means = np.add.reduceat(group.x[rows], starts) / sizes[:, None]
            full = 2 * sizes > np.median(sizes)  # the rest are noisier, in every group alike
            binned.append(Series(means[full], own[full]))
    sizes = np.bincount(bins)
    times = np.bincount(bins, clock.times[ticks]) / sizes
    return binned, Clock(clock.trials[ticks[np.cumsum(sizes) - 1]], times)


def _scores(groups: list[Series], clock: Clock, rng: np.random.Generator) -> Iterator[Array]:
    """Standard scores of the groups as they are, and then under tossed signs.

    Fitted shapes can absorb a slow path, which the raw variogram leaves in view. That one errs more
    often, so it is held to more, and is not used across a break in time.
    """
    pieces = [piece for group in groups for piece in clock.split(group) if len(piece.x) > 2]
    if not pieces:
        return
    variogram = Variogram(pieces, clock.times)
    trials: dict[int, dict[bytes, list[Series]]] = {}
    for piece in pieces:
        alike = trials.setdefault(clock.trials[piece.ticks[0]], {})
        alike.setdefault(piece.ticks.tobytes(), []).append(piece)
    steps = np.diff(clock.times[np.unique(np.concatenate([piece.ticks for piece in pieces]))])
    is_unbroken = len(trials) == 1 and steps.max() < 3.5 * np.median(steps)
    for raw in (False, True) if is_unbroken else (False,):
        sums = (_summed(list(alike.values()), variogram, raw, rng) for alike in trials.values())
        sizes, signs = reduce(added, sums)
        if signs >= _MIN_SIGNS:
            yield (sizes - np.mean(sizes)) / (np.std(sizes) or 1) - raw * _RAW_HANDICAP


def _summed(
    trial: list[list[Series]], variogram: Variogram, raw: bool, rng: np.random.Generator
) -> tuple[Array, int]:
    """For each draw, the size of the groups' summed products; and how many signs are free.

    Only modes of one trial are multiplied, since trials may or may not run on from each other.
    """
    most = _RAW_MODES if raw else _MAX_MODES
    bases = [(own[0].ticks, variogram.basis(own[0].ticks, raw=raw)[:, :most]) for own in trial]
    totals: Any = 0
    free = []
    for own, (ticks, basis), change in zip(trial, bases, _into_common_basis(bases), strict=True):
        products, weights = zip(*(_products(piece.x, basis) for piece in own), strict=True)
        free += [len(one) - 1 for one in products if one.any()]
        total = _tossed_sums(products, rng)
        if not raw:
            doubts = _off_diagonal(variogram.doubts(ticks, basis) * sum(weights))
            total = np.concatenate([total, doubts], dtype=np.float32)
        totals = totals + (total if change is None else change @ total @ change.T)
    sums, doubts = np.split(totals.reshape(len(totals), -1), [_DRAWS + 1])
    sizes = squared_norms(sums.astype(float)) if raw else _beyond_doubt(sums, doubts)
    return sizes, sum(free) - max(free, default=0)


def _products(x: Array, basis: Array) -> tuple[Array, Array]:
    """Between the whitened coefficients of every two modes, and what whitening did to each."""
    modes = basis.T @ (x - x.mean(axis=0))
    modes /= np.linalg.norm(modes) or 1
    power = squared_norms(modes)
    weights = 1 / np.sqrt(power + _FLOOR * (power.max() or 1))
    weights = np.outer(weights, weights)
    return _off_diagonal(modes @ modes.T * weights), weights


def _off_diagonal(squares: Array) -> Array:
    return (squares * (1 - np.eye(squares.shape[-1]))).astype(np.float32)


def _tossed_sums(products: Sequence[Array], rng: np.random.Generator) -> Array:
    """(draws, modes, modes), of groups with one basis. The first draw tosses nothing."""
    total = np.zeros((_DRAWS + 1, *products[0].shape), np.float32)
    for own in products:
        toss = rng.choice(np.array([-1, 1], np.float32), total.shape[:2])
        toss[0] = 1
        total += own * toss[:, :, None] * toss[:, None, :]
    return total


def _beyond_doubt(sums: Array, doubts: Array) -> Array:
    """Each sum's squared size, less whatever a slightly wrong variogram could have put there."""
    doubts = doubts / (np.linalg.norm(doubts, axis=1).max() or 1)
    _, sizes, directions = np.linalg.svd(doubts.astype(float), full_matrices=False)
    sums = sums.astype(float)
    return squared_norms(sums) - squared_norms(sums @ directions[sizes > 1e-4].T)


def _into_common_basis(bases: list[tuple[Array, Array]]) -> list[Array | None]:
    """For each basis on ticks of its own, the change into the directions that most of them hold."""
    if len(bases) == 1:
        return [None]
    every = np.unique(np.concatenate([ticks for ticks, _ in bases]))
    placed = [(np.searchsorted(every, ticks), basis) for ticks, basis in bases]
    overlap = np.zeros((len(every), len(every)))
    for rows, basis in placed:
        overlap[np.ix_(rows, rows)] += basis @ basis.T
    common = np.linalg.eigh(overlap).eigenvectors[:, -_MAX_MODES:]
    return [(common[rows].T @ basis).astype(np.float32) for rows, basis in placed]
