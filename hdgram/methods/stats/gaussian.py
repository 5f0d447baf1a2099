"""A Gaussian, known or estimated, and the ellipsoid that holds a given share of new rows."""

from typing import NamedTuple

import numpy as np

from hdgram.methods.arrays import Array


class Gaussian(NamedTuple):
    mean: Array
    covariance: Array
    #: How many rows it was estimated from, or None if it is taken as known.
    rows: int | None = None

    @classmethod
    def of(cls, x: Array) -> Gaussian:
        return cls(x.mean(axis=0), np.atleast_2d(np.cov(x.T)), len(x))

    def squared_radius(self, level: float) -> float:
        """By Hotelling's T², which allows for the doubt about the mean and covariance."""
        from scipy.special import chdtri, fdtri

        n, p = self.rows, len(self.mean)
        if n is None:
            return float(chdtri(p, 1 - level))
        return float(p * (n * n - 1) / (n * (n - p)) * fdtri(p, n - p, level))
