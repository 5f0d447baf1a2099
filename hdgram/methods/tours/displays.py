"""What a tour can do to a projection before it is drawn.

The slice is from Laa, Cook and Valencia (2020), and the sage from Laa, Cook and Lee (2022).
Each coordinate may be an array or a Vega expression, so these use only NumPy's arithmetic.
"""

from typing import Any

import numpy as np

from hdgram.methods.arrays import Array


def plane_distances(point: Array, frame: Array, anchor: Array) -> Any:
    """How far a point, with its features first, is from the frame's plane through `anchor`."""
    seen = frame.T @ (moved := (point.T - anchor).T)
    return np.sqrt(np.maximum((moved**2).sum(axis=0) - (seen**2).sum(axis=0), 0))


def usual_thickness(radius: float, p: int) -> float:
    return radius * 0.1 ** (1 / (p - 2))


def sage(u: Any, v: Any, exponent: float) -> Any:
    """What to stretch the unit disc by. With exponent p/2, a uniform p-ball fills it evenly."""
    square = np.maximum(u * u + v * v, 1e-12)
    return np.sqrt((1 - (1 - np.minimum(square, 1)) ** exponent) / square)


def stereo(view: Array, offset: float, distance: float) -> tuple[Any, Any]:
    """A 3-D view as seen by an eye at (offset, 0, distance), on the screen at depth zero."""
    x, y, z = view
    return (distance * x - offset * z) / (distance - z), distance * y / (distance - z)
