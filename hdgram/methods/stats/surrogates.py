"""Rows with the mean and covariance of a table, and no other structure.

They are a random rotation of it across its rows (Langsrud, 2005). One Gaussian cloud is exactly as
likely as any rotation of it, even with more features than rows, where a fresh sample from the
fitted Gaussian would be too flat.
"""

from collections.abc import Sequence

import numpy as np

from hdgram.methods.arrays import Array, polar

#: A column is discrete if it has at most so many values, or if one fills this share of its cells.
_FEW_VALUES, _USUAL_SHARE = 12, 1 / 3
#: Rounds of mending the covariance, and the multiplications that they may take together.
_ROUNDS, _WORK = 20, 2e9


def is_discrete(x: Array) -> Array:
    """For each column, whether Gaussian values would look nothing like its own."""
    counts = (np.unique(column[~np.isnan(column)], return_counts=True)[1] for column in x.T)
    few = min(_FEW_VALUES, len(x) // 2)
    return np.array([len(n) <= few or n.max() > max(1, _USUAL_SHARE * n.sum()) for n in counts])


def surrogate(
    x: Array, keeps_values: Array, categories: Sequence[Sequence[int]], rng: np.random.Generator
) -> Array:
    """Gaps stay where they are, and the columns in `keeps_values` keep their values in a new order.

    That weakens the covariance, so what is lacking is fed back (after Ruscio and Kaczetow, 2008).
    Each of `categories` is the indicator columns of one variable, of which a row has only one.
    """
    gaps, mean = np.isnan(x), np.nanmean(x, axis=0, dtype=float)
    centred = np.where(gaps, 0, x - mean)
    units = np.where((sd := centred.std(axis=0)) > 0, sd, 1)
    # Centred, n rows span n − 1 dimensions. The column of ones takes the other away.
    padded = np.column_stack([np.ones(len(x)), centred / units])
    root = np.asarray(np.linalg.qr(padded, mode="r"))[1:, 1:]
    noise = rng.normal(size=(len(x), len(root)))
    noise -= noise.mean(axis=0)
    turned = noise @ np.linalg.solve(np.linalg.cholesky(noise.T @ noise).T, root)

    def finished(scores: Array) -> Array:
        rows = np.where(gaps, np.nan, scores * units + mean)
        order = np.argsort(rows[:, keeps_values], axis=0)  # gaps sort last, in both
        rows[order, np.flatnonzero(keeps_values)] = np.sort(x[:, keeps_values], axis=0)
        for own in categories:
            rows[:, own] = _one_of(x[:, own], scores[:, own])
        return rows

    rounds = min(_ROUNDS, int(_WORK / x.size / max(len(root), 1))) if keeps_values.any() else 0
    for _ in range(rounds):
        scores = np.where(gaps, 0, finished(turned) - mean) / units
        turned += polar(scores @ root.T) @ root - scores
    return finished(turned)


def _one_of(indicators: Array, scores: Array) -> Array:
    """From the rarest on, each category takes as many rows as it had: those that score highest."""
    sizes, is_free = np.nansum(indicators, axis=0).astype(int), indicators.sum(axis=1) > 0
    result = indicators * 0.0
    for j in np.argsort(sizes, kind="stable"):
        free = np.flatnonzero(is_free)
        taken = free[np.argsort(-scores[free, j], kind="stable")[: sizes[j]]]
        result[taken, j], is_free[taken] = 1, False
    return result
