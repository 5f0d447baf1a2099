"""A binned kernel density estimate, with the bandwidth of Scott's rule (1992)."""

import numpy as np

from hdgram.methods.arrays import Array


def binned_kde(x: Array, cells: int, bandwidth: float, *, min_sigma: float) -> Array:
    """Smoothed counts of (n, d) rows in the unit cube, on a grid with `cells` to a side.

    `bandwidth` multiplies Scott's, and the Gaussian kernel is at least `min_sigma` cells wide.
    """
    from scipy.ndimage import gaussian_filter

    n, dims = x.shape
    counts, _ = np.histogramdd(x, cells, [(0, 1)] * dims)
    sigmas = bandwidth * x.std(axis=0) * n ** (-1 / (dims + 4)) * cells
    return gaussian_filter(counts, np.maximum(sigmas, min_sigma), mode="constant")
