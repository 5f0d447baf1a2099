"""Curves through noisy values."""

import numpy as np

from hdgram.methods.arrays import Array, distinct_rows

_MAX_ROWS = 4_000
#: Misses are measured from a curve through at most this many of the rows' places.
_KNOTS, _ROBUSTNESS_PASSES = 100, 3
#: Longer windows are quicker by Fourier transform.
_LONGEST_DIRECT = 100


def lowess(x: Array, y: Array, grid: Array, span: float) -> Array:
    """Cleveland's (1979) robust local lines, each over the nearest `span` of the rows."""
    order = np.argsort(x, kind="stable")
    x, y, trust = x[order], y[order], np.ones(len(x))
    knots = np.unique(np.quantile(x, np.linspace(0, 1, min(len(x), _KNOTS)), method="nearest"))
    for _ in range(_ROBUSTNESS_PASSES):
        misses = np.abs(y - np.interp(x, knots, _local_lines(x, y, trust, knots, span)))
        if (usual := np.median(misses)) <= 1e-12 * np.ptp(y):
            break
        trust = np.square(1 - np.square(np.minimum(misses / (6 * usual), 1)))
    return _local_lines(x, y, trust, grid, span)


def _local_lines(x: Array, y: Array, trust: Array, grid: Array, span: float) -> Array:
    """Of sorted rows, under tricube weights times each row's `trust`."""
    # Averaging runs of neighbours bounds the cost, and barely moves the curve.
    starts = np.unique(np.linspace(0, len(x), _MAX_ROWS, endpoint=False).astype(int))
    trust = trust + 1e-12  # a window of outliers alone still gets its line
    totals = np.add.reduceat(trust, starts)
    x, y = (np.add.reduceat(v * trust, starts) / totals for v in (x, y))
    away = x - grid[:, None]
    nearest = min(len(x), max(3, int(span * len(x)))) - 1
    reach = np.partition(np.abs(away), nearest, axis=1)[:, nearest, None] * (1 + 1e-9) + 1e-300
    weights = (1 - np.minimum(np.abs(away) / reach, 1) ** 3) ** 3 * totals
    weights /= weights.sum(axis=1, keepdims=True)
    mean_x, mean_y = (weights * away).sum(axis=1), weights @ y
    spread = (weights * (away - mean_x[:, None]) ** 2).sum(axis=1)
    together = (weights * (away - mean_x[:, None])) @ y
    return mean_y - mean_x * together / np.where(spread > 1e-12 * reach[:, 0] ** 2, spread, np.inf)


def moving_average(x: Array, window: int, kernel: str) -> Array:
    """Down each column, centred. Gaps stay gaps, and the ends average what there is."""
    offsets = np.arange(-(window // 2), window // 2 + 1)
    if kernel == "gaussian":
        weights = np.exp(-0.5 * (offsets / (window / 5)) ** 2)
    else:  # an even window takes half of each end row, which keeps it centred
        weights = np.clip(window / 2 + 0.5 - np.abs(offsets), 0, 1)
    gaps = np.isnan(x)
    offset = x[gaps.argmin(axis=0), np.arange(x.shape[1])].astype(float)
    total = _convolved(np.where(gaps, 0, x - offset), weights)
    counts = _convolved(1.0 - (gaps if gaps.any() else gaps[:, :1]), weights)
    return total / np.where(gaps, np.nan, counts) + offset


def _convolved(x: Array, weights: Array) -> Array:
    if len(weights) > _LONGEST_DIRECT:
        from scipy.signal import fftconvolve

        return fftconvolve(x, weights[:, None], "same", axes=0)
    from scipy.ndimage import convolve1d

    return convolve1d(x, weights, axis=0, mode="constant")


def resampled(x: Array, times: Array, new_times: Array) -> Array:
    """Each column at new times by PCHIP (Fritsch and Butland, 1984), which never overshoots.

    Nothing is extrapolated.
    """
    from scipy.interpolate import PchipInterpolator

    result = np.full((len(new_times), x.shape[1]), np.nan)
    seen = ~np.isnan(x)
    examples, which = distinct_rows(np.packbits(seen, axis=0).T)
    for pattern, example in enumerate(examples):
        if len(rows := np.flatnonzero(seen[:, example])) > 1:
            # Between two rows, the curve depends on them and one more on each side.
            near = np.searchsorted(times[rows], new_times)[:, None] + np.arange(-2, 3)
            rows, columns = rows[np.unique(near.clip(0, len(rows) - 1))], which == pattern
            curve = PchipInterpolator(times[rows], x[np.ix_(rows, columns)], extrapolate=False)
            result[:, columns] = curve(new_times)
    return result
