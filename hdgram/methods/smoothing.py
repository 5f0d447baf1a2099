"""Curves through noisy values."""

import numpy as np

from hdgram.methods.arrays import Array

_MOST_ROWS = 20_000


def lowess(x: Array, y: Array, grid: Array, span: float) -> Array:
    """Locally weighted lines with tricube weights, each over the nearest `span` of the rows."""
    order = np.argsort(x, kind="stable")
    # Averaging runs of neighbours bounds the cost, and barely moves the curve.
    starts = np.unique(np.linspace(0, len(x), _MOST_ROWS, endpoint=False).astype(int))
    sizes = np.diff(starts, append=len(x))
    x, y = (np.add.reduceat(v[order], starts) / sizes for v in (x, y))
    away = x - grid[:, None]
    nearest = min(len(x), max(3, int(span * len(x)))) - 1
    reach = np.partition(np.abs(away), nearest, axis=1)[:, nearest, None] * (1 + 1e-9) + 1e-300
    weights = np.clip(1 - np.minimum(np.abs(away) / reach, 1) ** 3, 0, None) ** 3
    weights /= weights.sum(axis=1, keepdims=True)
    mean_x, mean_y = (weights * away).sum(axis=1), weights @ y
    spread = (weights * (away - mean_x[:, None]) ** 2).sum(axis=1)
    together = (weights * (away - mean_x[:, None])) @ y
    return mean_y - mean_x * together / np.where(spread > 1e-12 * reach[:, 0] ** 2, spread, np.inf)


def moving_average(x: Array, window: int, kernel: str) -> Array:
    """Down each column, centred. Gaps stay gaps, and the ends average what there is."""
    from scipy.signal import convolve

    offsets = np.arange(-(window // 2), window // 2 + 1)
    if kernel == "gaussian":
        weights = np.exp(-0.5 * (offsets / (window / 5)) ** 2)
    else:  # an even window takes half of each end row, which keeps it centred
        weights = np.clip(window / 2 + 0.5 - np.abs(offsets), 0, 1)
    seen = ~np.isnan(x)
    offset = np.where(seen, x, 0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    total, weight = (
        convolve(v, weights[:, None], "same") for v in (np.where(seen, x - offset, 0), seen * 1.0)
    )
    return np.where(seen, total / np.where(seen, weight, 1) + offset, np.nan)


def resampled(x: Array, times: Array, new_times: Array) -> Array:
    """Each column at new times by PCHIP, which never overshoots. Nothing is extrapolated."""
    from scipy.interpolate import PchipInterpolator

    result = np.full((len(new_times), x.shape[1]), np.nan)
    patterns, which = np.unique(np.isnan(x), axis=1, return_inverse=True)
    for pattern, gaps in enumerate(patterns.T):
        if (~gaps).sum() > 1:
            columns = which.ravel() == pattern
            curve = PchipInterpolator(times[~gaps], x[~gaps][:, columns], extrapolate=False)
            result[:, columns] = curve(new_times)
    return result
