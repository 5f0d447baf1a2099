"""Alignment finds agreement in pure noise. These tell how much of it is real."""

import itertools
from dataclasses import replace

import numpy as np

from hdgram.methods.align.fit import Aligner
from hdgram.methods.align.modes import Clock, surrogates
from hdgram.methods.align.series import Series, attendance, isc, unlinked
from hdgram.methods.workers import Workers

SHRINKS = (0.0, 0.3, 1.0, 3.0, np.inf)
FOLDS = 3


def are_copies(aligner: Aligner, groups: list[Series], workers: Workers) -> bool:
    """Whether the groups are one series, rotated. That is plain however few their rows."""
    hasty = replace(aligner, shrink=0.0, passes=1)
    stages = (part for part in (groups[:2], groups) if not unlinked(part))  # two settle most cases
    return int((attendance(groups) > 1).sum()) > 2 and all(
        isc(hasty.fit(part, workers).apply(part)) > 1 - 1e-12 for part in stages
    )


def choose_shrink(aligner: Aligner, groups: list[Series], workers: Workers) -> Aligner:
    """The aligner whose `shrink` does best on held-out blocks. Classical if rows are too few."""
    hasty = [replace(aligner, shrink=shrink, passes=1) for shrink in SHRINKS]
    if are_copies(aligner, groups, workers):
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


def null_isc(
    aligner: Aligner, groups: list[Series], clock: Clock, workers: Workers, seed: int
) -> float:
    """`isc` of the same fit on surrogates, which are as smooth as the groups but unrelated."""
    count = int(np.clip(2e7 // sum(group.x.size * aligner.dims for group in groups), 1, 9))
    drawn = itertools.islice(surrogates(groups, clock, seed), count)
    return float(np.mean([isc(aligner.fit(own, workers).apply(own)) for own in drawn]))


def leaps(path: Series, drawn: Series) -> bool:
    """Whether a step is over a fifth of the drawn path's width, and out of all proportion."""
    _, here, there = np.intersect1d(path.ticks, drawn.ticks, return_indices=True)
    if len(here) < 3:
        return False
    before, after = (
        np.linalg.norm(np.diff(x, axis=0), axis=1) for x in (path.x[here], drawn.x[there])
    )
    is_long = after > np.linalg.norm(np.ptp(drawn.x, axis=0)) / 5
    return bool((is_long & (after * np.median(before) > 6 * before * np.median(after))).any())
