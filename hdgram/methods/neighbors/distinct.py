"""Each row once, for methods in which copies would pose as a cluster."""

from typing import Any

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, distinct_rows
from hdgram.methods.neighbors.distance_matrix import as_distances, completed


class DistinctRows:
    def __init__(self, x: Array, metric: Any, label: str) -> None:
        self._is_square = metric == "precomputed"
        x = completed(as_distances(x)) if self._is_square else x
        #: For each row that was given, its place among the distinct `rows`.
        self._kept, self.copies = distinct_rows(x)
        if len(self._kept) < 2:
            raise HdgramError(
                f"{label} needs at least two different rows, and "
                f"{'there is one' if len(x) == 1 else 'these are all the same'}. "
                "Check the features."
            )
        self.rows = self.comparable(x[self._kept]) if len(self._kept) < len(x) else x

    def comparable(self, x: Array) -> Array:
        """Other rows, with the columns that `rows` has: a table of distances has lost some."""
        return x[:, self._kept] if self._is_square else x
