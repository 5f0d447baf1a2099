"""`aggregate`: one row per group."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from hdgram.data.dtypes import is_numeric
from hdgram.data.evidence import evidence
from hdgram.data.features import ColumnFeatures, Deferred, Features, frame_of
from hdgram.data.groups import Groups, Keys
from hdgram.data.names import DATASET, POSITION, ROW, distinct_names, numbered
from hdgram.data.parts import by_group
from hdgram.data.table import Picker, Table
from hdgram.engine.step import Context, Need, Outcome, Rerun, Step
from hdgram.errors import HdgramError
from hdgram.methods.arrays import (
    Array,
    Matrix,
    dense,
    is_sparse,
    stacked,
)
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Choice
from hdgram.records.record import option

_SUMMARIES = {"median": pl.Expr.median, "min": pl.Expr.min, "max": pl.Expr.max, "sd": pl.Expr.std}


class Aggregate(Step):
    verb = "aggregate"
    by: Keys = option(KEYS)
    how: str = option(
        Choice("mean", "median", "sum", "min", "max", "sd"), default="mean", compares=True
    )

    #: From the chain: the metadata that names or orders rows, and so has no mean.
    keys: tuple[str, ...] = ()

    def resolved(self, table: Table, context: Context) -> Self:
        keys = {*context.roles.keys, *context.key_defaults.columns(), POSITION}
        return self.replaced(keys=tuple(name for name in table.metadata if name in keys))

    def check(self) -> None:
        if not self.by:
            raise HdgramError("aggregate() needs a column to group by.")

    def need(self) -> Need:
        return Need.FEATURES

    def takes_ragged(self) -> bool:
        return DATASET in self.by

    def run(self, table: Table, seed: int) -> Outcome:
        others = [n for n in table.metadata if n not in self.by and table.schema[n] != pl.Object]
        summarise = self._totals if self.how in ("mean", "sum") else self._summaries
        about, sizes, x = summarise(table, [*self.by, *others])

        def summary_of(features: Features) -> Matrix:
            return summarise(table.replaced(features=features), list(self.by))[2]

        varying = [n for n in others if n not in about and n not in self.keys]
        if numeric := tuple(n for n in varying if is_numeric(table.schema[n])):
            about = about.hstack(frame_of(summary_of(ColumnFeatures(numeric, numeric)), numeric))
        (count,) = distinct_names(["n"], [*self.by, *others, *table.features.names])
        frame = about.with_columns(pl.Series(count, sizes, pl.Int64))
        result = table.with_new_rows(frame, x, table.features.names, noun="group")
        if (table.unmixed or table.unfilled) and (unmixed := evidence(table)):
            result = result.replaced(
                unmixed=Deferred(unmixed.names, partial(summary_of, unmixed), ROW)
            )
        note = f"{self.how} of {sizes.sum():,} rows by {', '.join(self.by)}"
        lost = [f"left out {n}: it varies within groups" for n in others if n not in frame]
        return Outcome(result, Rerun(self), (note,), details=tuple(lost))

    def _totals(self, table: Table, names: list[str]) -> tuple[pl.DataFrame, Array, Matrix]:
        table = table.kept_if_small()
        pick, needed = table.picker(names, original=True)
        tally = table.map_reduce_with_columns(partial(_Tally.of, self.by, pick), needed)
        sums = tally.sums
        divisors = np.where(tally.counts, tally.counts if self.how == "mean" else 1, np.nan)
        x = sums.multiply(1 / divisors).tocsr() if is_sparse(sums) else sums / divisors
        return tally.about, tally.sizes, x

    def _summaries(self, table: Table, names: list[str]) -> tuple[pl.DataFrame, Array, Array]:
        parts = by_group(table, self.by, self.verb).map(partial(self._summarised, names))
        about, sizes, x = zip(*parts.fetched(), strict=True)
        return _shared_columns(about), np.concatenate(sizes), np.vstack(x)

    def _summarised(self, names: list[str], table: Table) -> tuple[pl.DataFrame, Array, Array]:
        groups, about = _grouped(table.select(names, original=True), self.by)
        x = dense(table.values())
        frame = frame_of(x, numbered("x", x.shape[1])).with_columns(group=groups.codes)
        summary = frame.group_by("group").agg(_SUMMARIES[self.how](pl.all())).sort("group")
        return about, np.bincount(groups.codes), summary.drop("group").to_numpy().astype(float)


def _grouped(rows: pl.DataFrame, by: Keys) -> tuple[Groups, pl.DataFrame]:
    """The groups, and a row for each: its keys, and the columns that no group varies in."""
    keys = [rows[n].fill_nan(None) if rows[n].dtype.is_float() else rows[n] for n in by]
    groups = Groups.of(keys, len(rows))
    others = [column for column in rows if column.name not in by]
    # Most columns that vary do so within their first rows.
    alike = pl.Series(groups.examples[groups.codes])
    for part in (slice(1_000), slice(None)):
        others = [column for column in others if column.gather(alike[part]).equals(column[part])]
    return groups, pl.DataFrame([*groups.keys, *(column[groups.examples] for column in others)])


def _shared_columns(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    shared = [name for name in frames[0].columns if all(name in frame for frame in frames)]
    return pl.concat(frame[shared] for frame in frames)


@dataclass(frozen=True)
class _Tally:
    """For each group in some rows: its size, and each feature's sum and number of values."""

    by: Keys
    about: pl.DataFrame
    sizes: Array
    sums: Matrix
    #: A single column if there are no gaps.
    counts: Array

    @classmethod
    def of(cls, by: Keys, pick: Picker, batch: pl.DataFrame, x: Matrix) -> "_Tally":
        ones = np.ones(len(batch), int)
        if is_sparse(x) or not np.isnan(x.min(initial=0)):
            return cls(by, pick(batch), ones, x, ones[:, None])._pooled()
        seen = ~np.isnan(x)
        return cls(by, pick(batch), ones, np.where(seen, x, 0), seen)._pooled()

    def __add__(self, other: "_Tally") -> "_Tally":
        both = (self, other)
        return _Tally(
            self.by,
            _shared_columns([each.about for each in both]),
            np.concatenate([each.sizes for each in both]),
            stacked([each.sums for each in both], self.sums.shape[1]),
            np.vstack([np.broadcast_to(each.counts, each.sums.shape) for each in both]),
        )._pooled()

    def _pooled(self) -> "_Tally":
        """By products with the matrix of which rows are in which group."""
        from scipy.sparse import csc_array

        (groups, about), n = _grouped(self.about, self.by), len(self.about)
        member = csc_array((np.ones(n), groups.codes, np.arange(n + 1)), (len(groups), n))
        sizes = (member @ self.sizes).astype(int)
        return _Tally(self.by, about, sizes, member @ self.sums, member @ self.counts)
