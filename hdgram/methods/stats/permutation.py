"""Shuffles of a column that keep the design of a study, and the p-value that they give."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hdgram.methods.arrays import Array, spans

#: A chart calls a finding real at this p-value or below.
LEVEL = 0.05
PERMUTATIONS = 999
#: Statistics that differ by less than this share are tied, since rounding alone parts them.
_TIED = 1e-5


@dataclass(frozen=True)
class Exchange:
    """Which rows may trade values under the null hypothesis (Anderson and ter Braak, 2003).

    Rows of one unit have one value, and take a new one together. A unit trades within its stratum.
    """

    #: For each row, the numbers of its unit and of its stratum.
    units: Array
    strata: Array

    @classmethod
    def free(cls, rows: int) -> Exchange:
        return cls(np.arange(rows), np.zeros(rows, int))

    def among(self, rows: Array) -> Exchange:
        return Exchange(self.units[rows], self.strata[rows])

    def shuffles(self, count: int, batch: int, seed: int | list[int]) -> Iterator[Array]:
        """(rows, batch) arrays, whose columns each say from which row to take every value."""
        _, first, unit = np.unique(self.units, return_index=True, return_inverse=True)
        strata, rng = self.strata[first], np.random.default_rng(seed)
        order = np.argsort(strata, kind="stable")
        blocks = np.split(np.arange(len(order)), np.flatnonzero(np.diff(strata[order])) + 1)
        places = np.argsort(order)[unit]
        for span in spans(count, batch):
            donors = np.tile(first[order], (span.stop - span.start, 1))
            for block in (block for block in blocks if len(block) > 1):
                part = donors[:, block[0] : block[-1] + 1]
                rng.permuted(part, axis=1, out=part)
            yield donors.T[places]


def p_value(statistics: Array) -> float:
    """The share that reach the first, which is the observed one (Phipson and Smyth, 2010)."""
    observed = statistics[0]
    least = observed - _TIED * abs(observed)
    return np.nan if np.isnan(observed) else float(np.mean(statistics >= least))


def is_powerless(statistics: Array) -> bool:
    """Whether so many shuffles give the observed value back that no data could reach the level."""
    return bool(np.isclose(statistics, statistics[0], rtol=_TIED, atol=0).mean() > LEVEL)
