"""A tree that orders the rows or columns of a heat map."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.scene.model import Rows


class Dendrogram(NamedTuple):
    order: Array
    #: The four corners of each fork: their places among the leaves, and heights from 0 to 1.
    places: Array
    heights: Array

    @classmethod
    def of(cls, x: Array) -> Self:
        """By Ward's method, with a gap taken as zero."""
        from scipy.cluster.hierarchy import leaves_list, linkage

        if (n := len(x)) < 3:
            return cls.without_tree(np.arange(n))
        tree = linkage(np.nan_to_num(x), "ward", optimal_ordering=n <= 300)
        order, pairs = leaves_list(tree), tree[:, :2].astype(int)
        places = np.r_[np.argsort(order), np.zeros(n - 1)]
        for fork, pair in enumerate(pairs):
            places[n + fork] = places[pair].mean()
        heights = np.r_[np.zeros(n), tree[:, 2] / (tree[-1, 2] or 1)]
        corners = np.column_stack(
            [heights[pairs[:, 0]], heights[n:], heights[n:], heights[pairs[:, 1]]]
        )
        return cls(order, places[pairs].repeat(2, axis=1), corners)

    @classmethod
    def without_tree(cls, order: Array) -> Self:
        return cls(order, np.zeros((0, 4)), np.zeros((0, 4)))

    @property
    def has_tree(self) -> bool:
        return bool(len(self.places))

    def segments(self, position: Callable[[Array, Array], tuple[Array, Array]]) -> Rows:
        corners = np.dstack(position(self.places, self.heights))
        return Rows(corners[:, :-1].reshape(-1, 2), corners[:, 1:].reshape(-1, 2))
