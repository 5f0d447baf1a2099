"""Rotations of (features, factors) loadings towards simple structure.

Each gives the matrix that the loadings are to be multiplied by.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from hdgram.methods.arrays import Array, polar

_MAX_ROUNDS = 1_000
_PROMAX_POWER = 4
#: A search from a start, which gives the rotation and the criterion that it has raised.
Search = Callable[[Array], tuple[Array, float]]


def quartimax(loadings: Array) -> Array:
    return _orthomax(loadings, 0, 1e-6)


def varimax(loadings: Array) -> Array:
    """With Kaiser's (1958) normalisation, so that a feature counts however little it shares."""
    lengths = np.linalg.norm(loadings, axis=1)
    # The tolerance is R's, since where the rounds stop decides the third digit.
    return _orthomax(loadings[lengths > 0] / lengths[lengths > 0, None], 1, 1e-5)


def promax(loadings: Array) -> Array:
    """The nearest to the fourth powers of the varimax loadings (Hendrickson and White, 1964)."""
    turned = loadings @ varimax(loadings)
    turn = np.linalg.lstsq(loadings, turned * np.abs(turned) ** (_PROMAX_POWER - 1))[0]
    return turn * np.linalg.norm(np.linalg.pinv(turn), axis=1)


def oblimin(loadings: Array) -> Array:
    """Direct quartimin, by gradient projection (Jennrich, 2002)."""

    def criterion(axes: Array) -> tuple[float, Array]:
        """With its gradient, among the axes that have unit length."""
        inverse = np.linalg.inv(axes)
        squares = np.square(pattern := loadings @ inverse.T)
        others = squares.sum(axis=1, keepdims=True) - squares
        slope = -(pattern.T @ (pattern * others) @ inverse).T
        return float(np.vdot(squares, others)) / 4, slope - axes * (axes * slope).sum(axis=0)

    def search(axes: Array) -> tuple[Array, float]:
        step, (value, slope) = 1.0, criterion(axes)
        for _ in range(_MAX_ROUNDS):
            if (steepness := np.linalg.norm(slope)) < 1e-6:
                break
            step *= 2
            for _ in range(30):
                tried = axes - step * slope
                found = criterion(tried := tried / np.linalg.norm(tried, axis=0))
                if value - found[0] > step * steepness**2 / 2:
                    break
                step /= 2
            axes, (value, slope) = tried, found
        return np.linalg.inv(axes).T, -value

    return _better(search, search, loadings.shape[1])


def _orthomax(loadings: Array, gamma: float, tolerance: float) -> Array:
    """Raises the fourth powers, less `gamma` times what each factor's mean square gives."""

    def slope(turn: Array) -> Array:
        squares = np.square(turned := loadings @ turn)
        return loadings.T @ ((squares - gamma * squares.mean(axis=0)) * turned)

    def search(turn: Array, tolerance: float, damping: float = 0) -> tuple[Array, float]:
        reached = 0.0
        for _ in range(_MAX_ROUNDS):
            turn = polar(pull := slope(turn) + damping * turn)
            previous, reached = reached, float(np.vdot(turn, pull))
            if reached <= previous * (1 + tolerance):
                break
        return turn, float(np.vdot(turn, slope(turn)))

    # Undamped, the rounds can swing to and fro across the best rotation.
    damped = partial(search, tolerance=1e-12, damping=np.power(loadings, 4).sum())
    return _better(partial(search, tolerance=tolerance), damped, loadings.shape[1])


def _better(usual: Search, second: Search, dims: int) -> Array:
    """The usual search starts from no rotation, which for groups of one size is a saddle."""
    turn, reached = usual(np.eye(dims))
    other, rival = second(polar(np.random.default_rng(0).normal(size=(dims, dims))))
    return other if rival > reached + 1e-3 * abs(reached) else turn


ROTATIONS = {own.__name__: own for own in (varimax, quartimax, oblimin, promax)}
OBLIQUE = ("oblimin", "promax")
