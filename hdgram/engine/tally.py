"""Sums over groups of rows, which merge across batches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from hdgram.data.groups import Groups, Keys
from hdgram.data.table import Picker
from hdgram.methods.arrays import Array, Matrix, is_sparse, stacked


def grouped(rows: pl.DataFrame, by: Keys) -> tuple[Groups, pl.DataFrame]:
    """The groups, and a row for each: its keys, and the columns that no group varies in."""
    keys = [rows[n].fill_nan(None) if rows[n].dtype.is_float() else rows[n] for n in by]
    groups = Groups.of(keys, len(rows))
    others = [column for column in rows if column.name not in by]
    # Most columns that vary do so within their first rows.
    alike = pl.Series(groups.examples[groups.codes])
    for part in (slice(1_000), slice(None)):
        others = [column for column in others if column.gather(alike[part]).equals(column[part])]
    return groups, pl.DataFrame([*groups.keys, *(column[groups.examples] for column in others)])


def shared_columns(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    shared = [name for name in frames[0].columns if all(name in frame for frame in frames)]
    return pl.concat(frame[shared] for frame in frames)


@dataclass(frozen=True)
class Tally:
    """For each group in some rows: its size, and each feature's sum and number of values."""

    by: Keys
    about: pl.DataFrame
    sizes: Array
    sums: Matrix
    #: A single column if there are no gaps.
    counts: Array

    @classmethod
    def of(cls, by: Keys, pick: Picker, batch: pl.DataFrame, x: Matrix) -> Tally:
        ones = np.ones(len(batch), int)
        if is_sparse(x) or not np.isnan(x.min(initial=0)):
            return cls(by, pick(batch), ones, x, ones[:, None])._pooled()
        seen = ~np.isnan(x)
        return cls(by, pick(batch), ones, np.where(seen, x, 0), seen)._pooled()

    def __add__(self, other: Tally) -> Tally:
        both = (self, other)
        return Tally(
            self.by,
            shared_columns([each.about for each in both]),
            np.concatenate([each.sizes for each in both]),
            stacked([each.sums for each in both], self.sums.shape[1]),
            np.vstack([np.broadcast_to(each.counts, each.sums.shape) for each in both]),
        )._pooled()

    def totals(self, *, averaged: bool) -> Matrix:
        """Each group's sums or means, with a gap where it has no value."""
        divisors = np.where(self.counts, self.counts if averaged else 1, np.nan)
        return (
            self.sums.multiply(1 / divisors).tocsr()
            if is_sparse(self.sums)
            else self.sums / divisors
        )

    def _pooled(self) -> Tally:
        """By products with the matrix of which rows are in which group."""
        from scipy.sparse import csc_array

        (groups, about), n = grouped(self.about, self.by), len(self.about)
        member = csc_array((np.ones(n), groups.codes, np.arange(n + 1)), (len(groups), n))
        sizes = (member @ self.sizes).astype(int)
        return Tally(self.by, about, sizes, member @ self.sums, member @ self.counts)
