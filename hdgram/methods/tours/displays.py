"""What a tour can do to a projection before it is drawn."""

import numpy as np

from hdgram.methods.arrays import Array


def plane_distances(x: Array, frame: Array, anchor: Array) -> Array:
    """How far each row is from the frame's plane through `anchor`."""
    moved = x - anchor
    return np.linalg.norm(moved - moved @ frame @ frame.T, axis=1)


def usual_thickness(radius: float, p: int) -> float:
    return radius * 0.1 ** (1 / (p - 2))


def sage(page: Array, exponent: float) -> Array:
    """Spread the centre of the unit disc. With exponent p/2, a uniform p-ball fills it evenly."""
    squares = np.maximum(np.square(page).sum(axis=1, keepdims=True), 1e-300)
    return page * np.sqrt((1 - (1 - np.minimum(squares, 1)) ** exponent) / squares)


def stereo(view: Array, offset: float, distance: float) -> Array:
    """A 3-D view as seen by an eye at (offset, 0, distance), on the screen at depth zero."""
    x, y, z = view.T
    return np.column_stack([distance * x - offset * z, distance * y]) / (distance - z)[:, None]
