"""What each column's distribution looks like, from one sort of it."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri

from hdgram.methods.arrays import Array, Matrix, as_lines, is_sparse, sampled_rows, spans
from hdgram.methods.stats.sorted_columns import (
    PIECE_CELLS,
    outlier_shares,
    sorted_distinct,
    sorted_quantiles,
    written_out,
)
from hdgram.methods.workers import parallel_map

# Royston's (1995) approximations for the Shapiro-Wilk test, highest power first.
_LAST = (-2.706056, 4.434685, -2.07119, -0.147981, 0.221157, 0)
_NEXT_TO_LAST = (-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0)
_FEW_MEAN, _FEW_LOG_SD = (
    (-6.714e-4, 0.025054, -0.39978, 0.544),
    (-0.0020322, 0.062767, -0.77857, 1.3822),
)
_MANY_MEAN, _MANY_LOG_SD = (
    (0.0038915, -0.083751, -0.31082, -1.5861),
    (0.0030302, -0.082676, -0.4803),
)
#: The approximations end here, so longer columns are tested on a sample.
_MAX_TESTED = 5_000


def describe(x: Matrix) -> dict[str, Array]:
    """Per column, over its observed values. What is undefined is NaN."""
    n, columns = x.shape[0], as_lines(x)
    sample = sampled_rows(n, _MAX_TESTED, 0)
    sampled = as_lines(x[sample]) if is_sparse(x) else None

    def summarise(span: slice) -> dict[str, Array]:
        ordered, zeros = written_out(columns[span], float)
        if sampled is None:
            tested = ordered if len(sample) == n else np.sort(ordered[:, sample])
        else:
            tested = np.sort(sampled[span].toarray().astype(float, copy=False))
        ordered.sort()
        return _describe_sorted(ordered, zeros, tested)

    size = PIECE_CELLS // (n if sampled is None else len(sample))
    parts = parallel_map(summarise, spans(x.shape[1], size))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _describe_sorted(ordered: Array, zeros: Array | int, tested: Array) -> dict[str, Array]:
    gaps = np.isnan(ordered)
    n = ordered.shape[1] - gaps.sum(axis=1) + zeros
    low, q1, median, q3, high = sorted_quantiles(ordered.T, [0, 0.25, 0.5, 0.75, 1], zeros)
    with np.errstate(all="ignore"):
        centred = ordered - median[:, None]
        centred[gaps] = 0
        shift = (centred.sum(axis=1) - zeros * median) / n
        centred -= shift[:, None]
        centred[gaps] = 0
        squares = centred * centred
        sums = (squares.sum(axis=1), np.vecdot(squares, centred), np.vecdot(squares, squares))
        zero = np.where(zeros, -median - shift, 0)
        m2, m3, m4 = ((own + zeros * zero**power) / n for power, own in enumerate(sums, 2))
        is_rounding = np.abs(median + shift) < 1e-14 * np.sqrt(m2)  # as after centring
        return {
            "mean": np.where(is_rounding, 0, median + shift),
            "sd": np.sqrt(m2 * n / (n - 1)),
            "skew": m3 / m2**1.5,
            "kurtosis": m4 / m2**2 - 3,
            "min": low,
            "q1": q1,
            "median": median,
            "q3": q3,
            "max": high,
            "iqr": q3 - q1,
            "unique": sorted_distinct(ordered.T),
            "outliers": 100 * outlier_shares(ordered.T, q1, q3, zeros),
            "normality": _shapiro(tested),
        }


def _shapiro(ordered: Array) -> Array:
    """Each row's p-value. Where gaps give rows many lengths, SciPy's is several times as slow."""
    counts, p = (~np.isnan(ordered)).sum(axis=1), np.full(len(ordered), np.nan)
    for n in np.unique(counts[counts > 2]).tolist():
        values = ordered[counts == n, :n]
        values -= values[:, [n // 2]]
        values -= values.mean(axis=1, keepdims=True)
        w = np.minimum(np.square(values @ _shapiro_weights(n)) / np.vecdot(values, values), 1)
        y = np.log1p(-w)
        if n == 3:
            p[counts == n] = np.clip(1 - 6 / np.pi * np.arccos(np.sqrt(w)), 0, 1)
        elif n <= 11:
            y = -np.log(np.maximum(0.459 * n - 2.273 - y, 1e-300))
            p[counts == n] = ndtr(
                (np.polyval(_FEW_MEAN, n) - y) / np.exp(np.polyval(_FEW_LOG_SD, n))
            )
        else:
            p[counts == n] = ndtr(
                (np.polyval(_MANY_MEAN, np.log(n)) - y)
                / np.exp(np.polyval(_MANY_LOG_SD, np.log(n)))
            )
    return p


@lru_cache(256)
def _shapiro_weights(n: int) -> Array:
    scores = ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    weights = scores / np.linalg.norm(scores)
    if n == 3:
        return weights
    ends = 2 if n > 5 else 1
    weights[-ends:] += [np.polyval(terms, n**-0.5) for terms in (_NEXT_TO_LAST, _LAST)[-ends:]]
    weights[:ends] = -weights[-ends:][::-1]
    middle = scores[ends:-ends]
    weights[ends:-ends] = middle * np.sqrt(
        (1 - 2 * np.square(weights[-ends:]).sum()) / (middle @ middle)
    )
    return weights
