"""`aggregate`: one row per group."""

from functools import partial
from typing import Self

import numpy as np
import polars as pl

from hdgram.data.dtypes import is_numeric
from hdgram.data.evidence import evidence
from hdgram.data.features import ColumnFeatures, Deferred, Features, frame_of
from hdgram.data.groups import Keys
from hdgram.data.names import DATASET, POSITION, ROW, distinct_names, numbered
from hdgram.data.parts import by_group
from hdgram.data.table import Table
from hdgram.engine.step import Context, Need, Outcome, Rerun, Step
from hdgram.engine.tally import Tally, grouped, shared_columns
from hdgram.errors import Caveat, HdgramError
from hdgram.methods.arrays import (
    Array,
    Matrix,
    dense,
)
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Choice
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.records.wording import joined, value_words

_SUMMARIES = {"median": pl.Expr.median, "min": pl.Expr.min, "max": pl.Expr.max, "sd": pl.Expr.std}


@register
class Aggregate(Step):
    verb = "aggregate"
    need = Need.FEATURES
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

    @property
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
        result = table.with_new_rows(frame, x, table.features.names, noun="")
        if (table.unmixed or table.unfilled) and (unmixed := evidence(table)):
            result = result.replaced(
                unmixed=Deferred(unmixed.names, partial(summary_of, unmixed), ROW)
            )
        summaries = f"the {value_words('how', self.how)} for each {joined(self.by)}"
        note = Caveat(f"{sizes.sum():,} rows were replaced by {summaries}")
        lost = [f"left out {n}: it varies within groups" for n in others if n not in frame]
        return Outcome(result, Rerun(self, reversible=True), (note,), details=tuple(lost))

    def _totals(self, table: Table, names: list[str]) -> tuple[pl.DataFrame, Array, Matrix]:
        table = table.kept_if_small()
        pick, needed = table.picker(names, original=True)
        tally = table.map_reduce_with_columns(partial(Tally.of, self.by, pick), needed)
        return tally.about, tally.sizes, tally.totals(averaged=self.how == "mean")

    def _summaries(self, table: Table, names: list[str]) -> tuple[pl.DataFrame, Array, Array]:
        parts = by_group(table, self.by, self.verb).map(partial(self._summarised, names))
        about, sizes, x = zip(*parts.fetched(), strict=True)
        return shared_columns(about), np.concatenate(sizes), np.vstack(x)

    def _summarised(self, names: list[str], table: Table) -> tuple[pl.DataFrame, Array, Array]:
        groups, about = grouped(table.select(names, original=True), self.by)
        x = dense(table.values())
        frame = frame_of(x, numbered("x", x.shape[1])).with_columns(group=groups.codes)
        summary = frame.group_by("group").agg(_SUMMARIES[self.how](pl.all())).sort("group")
        return about, np.bincount(groups.codes), summary.drop("group").to_numpy().astype(float)
