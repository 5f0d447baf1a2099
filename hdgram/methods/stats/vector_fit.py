"""The direction across a map in which a variable rises fastest, as vegan's `envfit` finds it."""

from typing import NamedTuple

import numpy as np

from hdgram.methods.arrays import Array, sampled_rows
from hdgram.methods.stats.permutation import PERMUTATIONS, Exchange, p_value

#: Shuffling more rows than this would take long, and tell only ever weaker trends from none.
_TESTED_ROWS = 20_000
_BATCH_CELLS = 500_000


class FittedVector(NamedTuple):
    #: A unit vector, or zeros if the map says nothing of the variable.
    direction: Array
    r2: float
    p_value: float


def fitted_vector(at: Array, values: Array, exchange: Exchange | None, seed: int) -> FittedVector:
    """Regress the values on (rows, dims) positions. Without an `exchange`, there is no test."""
    at, values = at - at.mean(axis=0, dtype=float), values - values.mean()
    slopes = np.linalg.lstsq(at, values)[0]
    r2 = float(np.square(at @ slopes).sum() / (values @ values))
    direction = slopes / (np.linalg.norm(slopes) or 1)
    return FittedVector(direction, r2, _tested(at, values, exchange, seed) if exchange else np.nan)


def _tested(at: Array, values: Array, exchange: Exchange, seed: int) -> float:
    rows = sampled_rows(len(at), _TESTED_ROWS, seed)
    axes, lengths, _ = np.linalg.svd(at[rows] - at[rows].mean(axis=0), full_matrices=False)
    axes, values = axes[:, lengths > 1e-12 * lengths[0]], values[rows]

    def explained(donors: Array) -> Array:
        # Units of unequal size change the values' variance as they trade places.
        shuffled = values[donors] - values[donors].mean(axis=0)
        squares = np.square(shuffled).sum(axis=0)
        return np.square(axes.T @ shuffled).sum(axis=0) / np.where(squares > 0, squares, 1)

    shuffles = exchange.among(rows).shuffles(PERMUTATIONS, _BATCH_CELLS // len(rows), seed)
    observed = explained(np.arange(len(rows))[:, None])
    return p_value(np.concatenate([observed, *map(explained, shuffles)]))
