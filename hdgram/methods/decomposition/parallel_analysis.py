"""Parallel analysis (Horn, 1965): which eigenvalues stand above those of unrelated features.

Each feature is shuffled on its own (Buja and Eyuboglu, 1992), which keeps its variance and its
tails, so that the line holds for counts and for ratings as it does for Gaussian values.
"""

from typing import NamedTuple

import numpy as np

from hdgram.limits import require_memory
from hdgram.methods.arrays import Array
from hdgram.methods.workers import Workers
from hdgram.progress import progress

#: With 20m − 1 rounds, noise passes the m-th largest of them one time in 20. Large tables get few.
_ROUNDS, _MAX_CELLS = 20, 10_000_000
_THREADED_CELLS = 10_000


class Spectrum(NamedTuple):
    #: Of the covariance matrix, the largest first, and for each the 95th percentile on noise.
    eigenvalues: Array
    noise: Array

    @property
    def kept(self) -> int:
        """How many pass their mark, before the first that does not."""
        is_above = self.eigenvalues > self.noise + 1e-9 * self.eigenvalues[0]
        return int(np.append(is_above, False).argmin())


def parallel_analysis(x: Array, seed: int) -> Spectrum:
    rank = int(np.clip(_MAX_CELLS // x.size, 1, 5))
    with Workers(x.size // _THREADED_CELLS + 1) as workers:
        job = f"Parallel analysis of {len(x):,} × {x.shape[1]:,} values"
        require_memory(8 * x.size * (1 + 2 * workers.count), job, "Add sample() or select()")
        columns = np.ascontiguousarray((x - x.mean(axis=0, dtype=float)).T)

        def shuffled(number: int) -> Array:
            return _eigenvalues(np.random.default_rng([seed, number]).permuted(columns, axis=1))

        rounds = np.array_split(np.arange(_ROUNDS * rank - 1), 5)
        noise = [e for own in progress(rounds, job) for e in workers.map(shuffled, own.tolist())]
    return Spectrum(_eigenvalues(columns), np.sort(noise, axis=0)[-rank])


def _eigenvalues(columns: Array) -> Array:
    features, rows = columns.shape
    products = columns @ columns.T if features <= rows else columns.T @ columns
    return np.linalg.eigvalsh(products)[::-1][: rows - 1].clip(0) / (rows - 1)
