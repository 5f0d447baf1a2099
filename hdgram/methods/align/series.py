"""One group's rows on a clock that the groups share, and how well such groups agree."""

from dataclasses import dataclass

import numpy as np

from hdgram.methods.arrays import Array, spans


@dataclass(frozen=True)
class Series:
    """Rows `x` at the rising whole-number `ticks`."""

    x: Array
    ticks: Array

    def where(self, wanted: Array) -> Series:
        """The rows whose tick is true in `wanted`."""
        keep = wanted[self.ticks]
        return self if keep.all() else Series(self.x[keep], self.ticks[keep])


def attendance(groups: list[Series]) -> Array:
    """How many groups have a row at each tick."""
    return np.bincount(np.concatenate([group.ticks for group in groups]))


def mean_series(groups: list[Series], length: int) -> Array:
    """The mean of the groups present at each tick, and NaN where none is."""
    total, count = np.zeros((length, groups[0].x.shape[1])), np.zeros((length, 1))
    for group in groups:
        total[group.ticks] += group.x
        count[group.ticks] += 1
    return total / np.where(count, count, np.nan)


def isc(groups: list[Series]) -> float:
    """The mean correlation between pairs of groups over their common ticks, averaged over features.

    Pairs in which a feature is constant do not count. NaN if no pair counts.
    """
    groups = [group for group in groups if len(group.ticks) > 1]
    if len(groups) < 2:
        return np.nan
    present = np.zeros((len(groups), len(attendance(groups))))
    for row, group in zip(present, groups, strict=True):
        row[group.ticks] = 1
    shared = np.maximum(present @ present.T, 1)
    pairs = np.triu(shared > 1, 1)
    floors = 1e-28 * np.max([np.square(group.x).mean(axis=0) for group in groups], axis=0)
    total, count = 0.0, 0
    for span in spans(groups[0].x.shape[1], 4_000_000 // max(present.size, shared.size)):
        cube = np.zeros((span.stop - span.start, *present.shape))
        for g, group in enumerate(groups):
            cube[:, g, group.ticks] = (group.x[:, span] - group.x[:, span].mean(axis=0)).T
        sums = cube @ present.T
        squares = np.square(cube) @ present.T - sums**2 / shared
        products = cube @ cube.mT - sums * sums.mT / shared
        varies = squares > np.maximum(floors[span, None, None] * shared, 1e-12 * sums**2 / shared)
        usable = pairs & varies & varies.mT
        total += (products[usable] / np.sqrt(squares[usable]) / np.sqrt(squares.mT[usable])).sum()
        count += int(usable.sum())
    return total / count if count else np.nan


def unlinked(groups: list[Series], onto: int | None = None) -> list[int]:
    """The groups that share under two ticks with `onto` or, without it, with the rest."""
    first = max(range(len(groups)), key=lambda g: len(groups[g].ticks)) if onto is None else onto
    reached = np.zeros(len(attendance(groups)), bool)
    reached[groups[first].ticks] = True
    waiting = set(range(len(groups))) - {first}
    while linked := {g for g in waiting if reached[groups[g].ticks].sum() > 1}:
        waiting -= linked
        if onto is None:
            reached[np.concatenate([groups[g].ticks for g in linked])] = True
    return sorted(waiting)
