"""Gower's (1971) distance, for rows of numbers and categories, with gaps."""

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.methods.stats.indicators import indicator_blocks
from hdgram.methods.stats.summaries import Moments


class Gower:
    """The mean, over the variables that two rows both have, of how much they differ.

    Numbers differ by a share of their range in `x`, and categories by 0 or 1.
    """

    def __init__(self, x: Array) -> None:
        moments = Moments.of(x)
        blocks = indicator_blocks(x, moments)
        self._is_number = np.ones(x.shape[1], bool)
        for block in blocks:
            self._is_number[block] = False
        #: A column for each categorical variable, whose gaps are the variable's.
        self._variables = [block.stop - 1 for block in blocks]
        self._low = np.where(self._is_number, moments.low, 0)
        self._range = np.where(moments.varies, moments.high - moments.low, 1)

    def scaled(self, x: Array) -> Array:
        return (x - self._low) / self._range

    def between(self, a: Array, b: Array) -> Array:
        """Of scaled rows. NaN if two have no variable in common."""
        from scipy.spatial.distance import cdist

        numbers, variables = self._is_number, self._variables
        has_a, has_b = ~np.isnan(a), ~np.isnan(b)
        a, b = np.where(has_a, a, 0), np.where(has_b, b, 0)
        # Laid out by rows, which SciPy's loop needs to be quick.
        own_a, own_b = (np.ascontiguousarray(rows[:, numbers]) for rows in (a, b))
        apart, matches = cdist(own_a, own_b, "cityblock"), a[:, ~numbers] @ b[:, ~numbers].T
        if has_a.all() and has_b.all():
            return (apart + (len(variables) - matches)) / (numbers.sum() + len(variables))
        # A gap has counted as 0, and so added the other row's own value.
        apart -= np.abs(own_a) @ ~has_b[:, numbers].T + ~has_a[:, numbers] @ np.abs(own_b).T
        apart[apart < 1e-12] = 0
        categories, measures = (
            has_a[:, own].astype(float) @ has_b[:, own].T for own in (variables, numbers)
        )
        shared = categories + measures
        return (apart + (categories - matches)) / np.where(shared > 0, shared, np.nan)
