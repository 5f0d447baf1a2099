"""Ways from one frame to the next, and a walk along several at constant speed.

Geodesic and Givens paths are from Buja and others (2005), radial ones from Cook and Buja (1997).
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from hdgram.methods.arrays import Array, polar


def orthonormal(matrix: Array) -> Array:
    """Gram-Schmidt on the columns, by QR. Works on stacks too."""
    q, r = np.linalg.qr(matrix)
    return q * np.where(np.diagonal(r, axis1=-2, axis2=-1) < 0, -1, 1)[..., None, :]


def random_frames(rng: np.random.Generator, count: int, p: int, d: int) -> Array:
    return orthonormal(rng.normal(size=(count, p, d)))


class Leg(Protocol):
    def at(self, shares: Array) -> Array:
        """Frames at these shares of the way, (len(shares), p, d)."""


class Geodesic:
    """The shortest way from `start` to the plane of `target`, with no turning within the plane."""

    def __init__(self, start: Array, target: Array) -> None:
        left, cosines, right = np.linalg.svd(start.T @ target)
        self._from, self._back = start @ left, left.T
        normals = target @ right.T - self._from * cosines
        sines = np.linalg.norm(normals, axis=0)
        self.angles = np.arctan2(sines, cosines)
        self._towards = np.where(sines < 1e-12, 0, normals / np.maximum(sines, 1e-300))

    def at(self, shares: Array) -> Array:
        turned = np.multiply.outer(shares, self.angles)[:, None]
        return (self._from * np.cos(turned) + self._towards * np.sin(turned)) @ self._back


class Givens:
    """A way from `start` to exactly `target`, by rotations in their joint span."""

    def __init__(self, start: Array, target: Array) -> None:
        (p, d), basis = start.shape, start
        for column in target.T:
            basis = _extended(basis, column)
        if basis.shape[1] == d < p:  # one more direction makes mirror images reachable
            basis = _extended(basis, np.eye(p)[np.square(basis).sum(axis=1).argmin()])
        self._basis, self._d, self._turns = basis, d, []
        remaining = basis.T @ target
        for j in range(d):
            for k in range(j + 1, basis.shape[1]):
                angle = np.arctan2(remaining[k, j], remaining[j, j])
                _rotate(remaining, j, k, -angle)
                self._turns.append((j, k, angle))

    def at(self, shares: Array) -> Array:
        frames = np.tile(np.eye(self._basis.shape[1], self._d), (len(shares), 1, 1))
        for j, k, angle in reversed(self._turns):
            _rotate(frames, j, k, angle * np.asarray(shares)[:, None])
        return self._basis @ frames


class Radial:
    """Turns one variable's share of the view, from the angle `begin` to `end`.

    At 0 the variable is wholly in the view, and at π/2 it is gone. Its direction on the page stays.
    """

    def __init__(self, start: Array, variable: int, begin: float | None, end: float | None) -> None:
        row, (p, d) = start[variable], start.shape
        size = np.linalg.norm(row)
        self._start, self._heading = start, row / size if size > 1e-12 else np.eye(d)[0]
        self._inside = start @ self._heading
        outside = _extended(start, np.eye(p)[variable])
        if outside.shape[1] == d:
            outside = _extended(start, np.eye(p)[np.square(start).sum(axis=1).argmin()])
        self._outside = outside[:, -1]
        own = np.arctan2(self._outside[variable], size)
        self._span = [0 if angle is None else angle - own for angle in (begin, end)]

    def at(self, shares: Array) -> Array:
        turn = np.interp(shares, (0, 1), self._span)[:, None]
        change = (np.cos(turn) - 1) * self._inside - np.sin(turn) * self._outside
        return self._start + change[:, :, None] * self._heading


def legs_through(frames: Sequence[Array] | Array, interpolate: str, *, closed: bool) -> list[Leg]:
    """Legs that visit each frame or, by geodesics, its plane. A loop ends on the first frame."""
    legs: list[Leg] = []
    here = frames[0]
    for target in frames[1:]:
        legs.append(Geodesic(here, target) if interpolate == "geodesic" else Givens(here, target))
        here = legs[-1].at(np.ones(1))[0]
    return [*legs, Givens(here, frames[0])] if closed or not legs else legs


class Walk:
    """Legs end to end, measured by how far the frame's columns travel."""

    _MARKS = np.linspace(0, 1, 129)

    def __init__(self, legs: Sequence[Leg]) -> None:
        self._legs = legs
        steps = [np.linalg.norm(np.diff(leg.at(self._MARKS), axis=0), axis=(1, 2)) for leg in legs]
        self._distances = np.r_[0, np.cumsum(steps)]
        self.length = float(self._distances[-1])

    def frames(self, count: int, *, closed: bool) -> Array:
        """Evenly spaced frames. In a loop, the first is one step after the last."""
        distances = np.linspace(0, self.length, count, endpoint=not closed)
        places = np.interp(
            distances, self._distances, np.linspace(0, len(self._legs), len(self._distances))
        )
        which = np.minimum(places.astype(int), len(self._legs) - 1)
        return np.concatenate([leg.at(places[which == i] - i) for i, leg in enumerate(self._legs)])


def steered(frame: Array, variable: int, row: Array) -> Array:
    """The nearby frame in which a variable's axis is `row`, or as long as it can be."""
    size = np.linalg.norm(row)
    row = row * min(1.0, 0.999 / max(float(size), 1e-12))
    # The other rows must have the cross-product I − row·row′, and change as little as that allows.
    values, axes = np.linalg.eigh(np.eye(len(row)) - np.outer(row, row))
    root = axes * np.sqrt(values) @ axes.T
    others = polar(np.delete(frame, variable, axis=0) @ root) @ root
    return np.insert(others, variable, row, axis=0)


def _extended(basis: Array, vector: Array) -> Array:
    for _ in range(2):  # the second pass removes what rounding left
        vector = vector - basis @ (basis.T @ vector)
    size = np.linalg.norm(vector)
    return np.column_stack([basis, vector / size]) if size > 1e-11 else basis


def _rotate(rows: Array, j: int, k: int, angle: Array) -> None:
    a, b = rows[..., j, :].copy(), rows[..., k, :].copy()
    rows[..., j, :] = np.cos(angle) * a - np.sin(angle) * b
    rows[..., k, :] = np.sin(angle) * a + np.cos(angle) * b
