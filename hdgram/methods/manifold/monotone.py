"""Kruskal's (1964) monotone regression, which makes MDS ordinal."""

import numpy as np

from hdgram.methods.arrays import Array

#: A tie among less than this share of the pairs keeps one order, which spares sorting it.
_LEAST_TIE = 1e-5


class Monotone:
    """Fits a map's distances by the nearest that are in the order of the `given` ones.

    Those that tie are free to differ. Pairs are as in `pdist`, and those below zero are unknown.
    """

    def __init__(self, given: Array) -> None:
        self._order = np.argsort(given, kind="stable")[np.count_nonzero(given < 0) :]
        self._given = given[self._order]
        self._size = np.linalg.norm(self._given.astype(float))
        self._starts = np.flatnonzero(np.diff(self._given, prepend=-1))
        self._counts = np.diff(self._starts, append=len(self._given))
        is_tie = self._counts > max(1, _LEAST_TIE * len(given))
        self._tied = np.flatnonzero(is_tie.repeat(self._counts))
        self._ties = np.arange(is_tie.sum(), dtype=np.int32).repeat(self._counts[is_tie])

    def refit(self, y: Array, wanted: Array) -> None:
        """Write into `wanted` the fit to the (dims, rows) map, at the given distances' size."""
        fitted = self._sized(self._fit(y)[1])
        wanted[self._order] = fitted

    def stress(self, y: Array) -> float:
        """Stress-1."""
        drawn, fitted = self._fit(y)
        return float(np.linalg.norm(drawn - fitted) / (np.linalg.norm(drawn) or np.nan))

    def curve(self, y: Array) -> tuple[Array, Array]:
        """Some given distances, and the mean fit to each."""
        means = np.add.reduceat(self._sized(self._fit(y)[1]), self._starts) / self._counts
        stride = len(means) // 2_000 + 1
        return self._given[self._starts[::stride]], means[::stride]

    def _sized(self, fitted: Array) -> Array:
        return fitted * (self._size / (np.linalg.norm(fitted) or 1))

    def _fit(self, y: Array) -> tuple[Array, Array]:
        from scipy.optimize import isotonic_regression
        from scipy.spatial.distance import pdist

        drawn, tied = pdist(y.T), self._order[self._tied]
        self._order[self._tied] = tied[
            np.argsort(self._ties + drawn[tied] / (2 * drawn.max() or 1))
        ]
        drawn = drawn[self._order]
        return drawn, isotonic_regression(drawn).x
