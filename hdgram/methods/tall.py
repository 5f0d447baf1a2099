"""The leading axes of a tall float64 matrix, from cross-products taken in float32.

Those take half the time, and are right to six digits. An exact product along their leading axes
then corrects them just where it matters, which squares the error.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from hdgram.methods.arrays import Array, sum_of_squares
from hdgram.methods.batches import summarise_pieces
from hdgram.methods.summaries import Sums, rough_centre

_MOST_CORRECTIONS = 2


class Leading(NamedTuple):
    mean: Array
    squares: Array
    axes: Array
    total: float


def leading_axes(x: Array, solve: Callable[[Array], tuple[Array, Array]]) -> Leading | None:
    """`solve` gives a matrix's leading eigenpairs. None if float32 was too coarse for them."""
    centre = rough_centre(x)

    def moved(rows: Array) -> Array:
        return rows - centre if centre.any() else rows

    def summarise(rows: Array) -> Sums:
        rows = moved(rows)
        size = sum_of_squares(rows)
        # Values beyond float32 are left out, and the check of the total then gives up.
        short = (rows if size < 1e30 else rows[:0]).astype(np.float32)
        return Sums((short.T @ short, np.ones(len(rows)) @ rows, size))

    rough, sums, total = summarise_pieces(x, summarise).parts
    if not abs(np.trace(rough, dtype=float) - total) < 1e-4 * total:
        return None
    offset = sums / len(x)
    products = rough - np.outer(sums, offset)
    squares, axes = solve(products)
    if squares[-1] < 1e-4 * squares[0]:
        return None

    def along(first: Array, rows: Array) -> Array:
        rows = moved(rows)
        return (first @ rows.T) @ rows

    for _ in range(_MOST_CORRECTIONS):
        first = axes
        exact = summarise_pieces(x, partial(along, first)) - np.outer(first @ sums, offset)
        miss = exact - first @ products
        half = first.T @ (miss - (miss @ first.T) @ first / 2)
        squares, axes = solve(products := products + half + half.T)
        if np.abs(axes - axes @ first.T @ first).max() <= 1e-6:
            return Leading(centre + offset, squares, axes, total - sums @ offset)
    return None
