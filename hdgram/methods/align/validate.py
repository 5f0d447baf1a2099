"""Alignment finds agreement in pure noise. These tell how much of it is real."""

from dataclasses import replace

import numpy as np

from hdgram.methods.align.fit import Aligner
from hdgram.methods.align.series import Series, attendance, isc, unlinked
from hdgram.methods.arrays import Array
from hdgram.methods.workers import Workers

SHRINKS = (0.0, 0.3, 1.0, 3.0, np.inf)
FOLDS = 3


def choose_shrink(aligner: Aligner, groups: list[Series], workers: Workers) -> Aligner:
    """The aligner whose `shrink` does best on held-out blocks. Classical if rows are too few."""
    hasty = [replace(aligner, shrink=shrink, passes=1) for shrink in SHRINKS]
    # Rotated copies are exact however few their rows, which held-out rows could not show.
    stages = (part for part in (groups[:2], groups) if not unlinked(part))  # two settle most cases
    if all(isc(hasty[0].fit(part, workers).apply(part)) > 1 - 1e-12 for part in stages):
        return replace(aligner, shrink=0.0)
    scores = np.array([held_out_isc(candidate, groups, workers) for candidate in hasty])
    if np.isnan(scores).all():
        return replace(aligner, shrink=0.0)
    return replace(aligner, shrink=SHRINKS[int(np.argmax(scores >= np.nanmax(scores) - 1e-9))])


def held_out_isc(
    aligner: Aligner, groups: list[Series], workers: Workers, *, tune: bool = False
) -> float:
    """`isc` within blocks of ticks that neither the maps nor, with `tune`, `shrink` saw."""
    counts = attendance(groups)
    scores = []
    for block in np.array_split(np.flatnonzero(counts > 1), FOLDS):
        held = np.isin(np.arange(len(counts)), block)
        seen = [group.where(~held) for group in groups]
        if len(block) > 2 and not unlinked(seen, aligner.onto):
            chosen = choose_shrink(aligner, seen, workers) if tune else aligner
            scores.append(isc(chosen.fit(seen, workers).apply([g.where(held) for g in groups])))
    usable = [score for score in scores if not np.isnan(score)]
    return float(np.mean(usable)) if usable else np.nan


def null_isc(aligner: Aligner, groups: list[Series], workers: Workers, seed: int) -> float:
    """`isc` of the same fit once each group is shifted circularly by an amount of its own."""
    rng = np.random.default_rng(seed)
    cost = sum(group.x.size * aligner.dims for group in groups)
    scores = []
    for _ in range(int(np.clip(2e7 // cost, 1, 9))):
        # Evenly spread shifts, so that no two groups stay in step by chance.
        turns = (rng.permutation(len(groups)) + rng.random()) / len(groups)
        shifted = [
            Series(_rolled(group.x, int(turn * len(group.x))), group.ticks)
            for group, turn in zip(groups, turns, strict=True)
        ]
        scores.append(isc(aligner.fit(shifted, workers).apply(shifted)))
    return float(np.mean(scores))


def _rolled(x: Array, shift: int) -> Array:
    """A circular shift that leaves a drifting series as smooth as it was.

    A plain shift joins the end to the start with a leap. No smooth curve matches that, so the null
    would fall short of what chance achieves. The part of the leap beyond an ordinary step stays
    in place as a steady drift.
    """
    leap, step = x[-1] - x[0], np.square(np.diff(x, axis=0)).sum(axis=1).mean()
    share = 1 - 4 * step / (leap @ leap) if leap @ leap > 4 * step else 0
    drift = np.outer(np.linspace(0, share, len(x)), leap)
    return np.roll(x - drift, shift, axis=0) + drift
