"""Orthogonal Procrustes (Schönemann, 1966), hyperalignment (Haxby and others, 2011) and SRM.

SRM is the deterministic one of Chen and others (2015). Both iterate the maps towards a template.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hdgram.methods.align.series import Series, attendance, mean_series
from hdgram.methods.arrays import Array, polar, squared_norms
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.workers import Workers

_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Map:
    """Moves `centre` to `target`, and turns about it by `rotation`, which is (features, dims)."""

    centre: Array
    rotation: Array
    target: Array
    scale: float = 1.0

    def transform(self, x: Array) -> Array:
        moved = x - self.centre
        moved = moved if self._turn is None else moved @ self._turn
        return np.add(moved, self.target, out=moved)

    @cached_property
    def _turn(self) -> Array | None:
        turn = self.rotation * self.scale
        return None if np.array_equal(turn, np.eye(turn.shape[1])) else turn

    def inverse_transform(self, points: Array) -> Array:
        return (points - self.target) @ self.rotation.T / self.scale + self.centre


@dataclass(frozen=True)
class Alignment:
    """A map per group, and the `template` that they lead to, with NaN at unpaired ticks."""

    maps: list[Map]
    template: Array
    pull: float = 0.0

    def apply(self, groups: list[Series]) -> list[Series]:
        return [Series(m.transform(g.x), g.ticks) for m, g in zip(self.maps, groups, strict=True)]


@dataclass(frozen=True)
class Aligner:
    """Aligns to the group `onto`, or else to the mean of all groups, in `dims` dimensions.

    `shrink` pulls each rotation towards none; at infinity the groups are only shifted.
    `like_input` says that the groups share their columns, so the common space can face as they do.
    `mixed` spreads its principal axes over all its dimensions, so that none holds only noise.
    """

    dims: int
    onto: int | None = None
    shrink: float = 0.0
    scale: bool = False
    reflect: bool = True
    like_input: bool = False
    mixed: bool = False
    passes: int = 30

    def fit(self, groups: list[Series], workers: Workers) -> Alignment:
        paired = attendance(groups) > 1
        if self.onto is None:
            return self._towards_mean(
                [group.where(paired) for group in groups], len(paired), workers
            )
        template = mean_series([groups[self.onto]], len(paired))
        others = [group for place, group in enumerate(groups) if place != self.onto]
        maps = workers.map(lambda group: self.map_onto(group, template), others)
        origin = np.zeros(self.dims)
        maps.insert(self.onto, Map(origin, np.eye(self.dims), origin))
        return Alignment(maps, template)

    def map_onto(self, group: Series, template: Array, pull: float = 0.0) -> Map:
        """The map that brings `group` nearest to `template` at the ticks that both have."""
        group = group.where(~np.isnan(template[:, 0]))
        x, goal = group.x, template[group.ticks]
        centre, target = x.mean(axis=0, dtype=np.float64), goal.mean(axis=0)
        if pull == np.inf:
            return Map(centre, np.eye(x.shape[1], self.dims), target)
        x = x - centre
        cross = x.T @ np.subtract(goal, target, out=goal)
        rotation = self._rotation(cross + pull * np.eye(self.dims) if pull else cross)
        size = np.square(x @ rotation).sum() if self.scale else 0
        return Map(centre, rotation, target, np.vdot(rotation, cross) / size if size else 1.0)

    def _rotation(self, cross: Array) -> Array:
        rotation = polar(cross)
        if not self.reflect and np.linalg.det(rotation) < 0:
            weakest = np.linalg.svd(cross).Vh[-1]
            rotation = rotation - 2 * np.outer(rotation @ weakest, weakest)
        return rotation

    def _towards_mean(self, groups: list[Series], length: int, workers: Workers) -> Alignment:
        centred = [Series(g.x - g.x.mean(axis=0, dtype=np.float64), g.ticks) for g in groups]
        if self.shrink:
            padded = (np.pad(g.x, ((0, 0), (0, self.dims - g.x.shape[1]))) for g in centred)
            template = mean_series(
                list(map(Series, padded, (g.ticks for g in centred), strict=True)), length
            )
        else:
            template = self._start(centred, length)
        cost = np.inf
        for _ in range(self.passes):
            pull = self._pull(centred, template)
            maps = workers.map(lambda g: self.map_onto(g, template, pull), groups)  # noqa: B023
            moved = Alignment(maps, template).apply(groups)
            template = mean_series(moved, length)
            misfit = sum(np.square(g.x - template[g.ticks]).sum() for g in moved)
            # Maps into fewer dimensions also gain by keeping more of each group's variance.
            kept = sum(np.square(g.x - m.target).sum() for g, m in zip(moved, maps, strict=True))
            previous, cost = cost, misfit - kept
            if previous - cost <= _TOLERANCE * misfit + 1e-12 * kept:
                break
        fitted = Alignment(maps, template, pull)
        return self._oriented(fitted, centred)

    def _start(self, groups: list[Series], length: int) -> Array:
        """Add the groups one by one, in an order that their values decide, not their positions."""
        waiting = sorted(groups, key=lambda g: (g.x.shape, np.square(squared_norms(g.x)).sum()))
        first = waiting.pop()
        if first.x.shape[1] > self.dims:
            first = Series(
                PCA(dims=min(self.dims, len(first.x))).fit_transform(first.x), first.ticks
            )
        total, count = np.zeros((length, self.dims)), np.zeros((length, 1))
        total[first.ticks, : first.x.shape[1]], count[first.ticks] = first.x, 1
        while True:
            template: Array = total / np.where(count, count, np.nan)
            if not waiting:
                return template
            overlaps = [np.count_nonzero(count[group.ticks]) for group in waiting]
            group = waiting.pop(int(np.argmax(overlaps)))
            total[group.ticks] += self.map_onto(group, template).transform(group.x)
            count[group.ticks] += 1

    def _pull(self, centred: list[Series], template: Array) -> float:
        if self.shrink in (0, np.inf):
            return self.shrink
        return self.shrink * float(np.linalg.norm(_mean_cross(centred, template), 2))

    def _oriented(self, fitted: Alignment, centred: list[Series]) -> Alignment:
        """Centre the common space and, if nothing else holds it, turn it to a fixed position."""
        known = fitted.template[~np.isnan(fitted.template[:, 0])]
        origin, turn = known.mean(axis=0), np.eye(self.dims)
        if not self.shrink:
            turn = PCA(dims=self.dims).fit(_at_least(known - origin, self.dims)).components_.T
            scores = (known - origin) @ turn
            turn = turn * np.where((scores**3).sum(axis=0) + scores[0] ** 3 < 0, -1, 1)
            if self.mixed:
                turn = turn @ _cosine_basis(self.dims).T
            elif self.like_input:
                cross = _mean_cross(centred, (fitted.template - origin) @ turn)
                # Mirrored copies cancel in `cross`; the principal axes then break the tie.
                turn = turn @ polar(cross + 1e-6 * np.square(scores).sum() * np.eye(self.dims)).T
        maps = [
            replace(m, rotation=m.rotation @ turn, target=(m.target - origin) @ turn)
            for m in fitted.maps
        ]
        return Alignment(maps, (fitted.template - origin) @ turn, fitted.pull)


def _mean_cross(centred: list[Series], template: Array) -> Array:
    return np.asarray(sum(group.x.T @ template[group.ticks] for group in centred)) / len(centred)


def _cosine_basis(dims: int) -> Array:
    """An orthogonal matrix with no entry much larger than the rest."""
    basis = np.cos(np.pi / dims * np.outer(np.arange(dims), np.arange(dims) + 0.5))
    return basis / np.linalg.norm(basis, axis=1, keepdims=True)


def _at_least(centred: Array, rows: int) -> Array:
    return np.pad(centred, ((0, max(0, rows - len(centred))), (0, 0)))
