"""`neighbors`: the rows that are nearest to each."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from hdgram.data.names import NEIGHBORS, ROW
from hdgram.data.table import Table
from hdgram.engine.featurewise import observed
from hdgram.engine.scoring import ColumnFit, as_compared, scored
from hdgram.engine.step import Need, Outcome, Step
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.bases import COUNT_MATCHES, METRICS
from hdgram.methods.method import Weighing
from hdgram.records.kinds import Choice, Whole
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class Neighbors(Step):
    verb = "neighbors"
    procedure = "each row's {k} nearest neighbours were found"
    takes_ragged = False
    k: int = option(Whole(1, 1_000), default=10)
    metric: str = option(Choice(*METRICS), default="euclidean")

    @property
    def need(self) -> Need:
        return Need.FEATURES if self.metric in COUNT_MATCHES else Need.COMPLETE_ROWS

    @property
    def weighing(self) -> Weighing:
        return Weighing.SCALABLE if self.metric in ("euclidean", "manhattan") else Weighing.NONE

    @property
    def compares_by(self) -> str:
        return self.metric

    @property
    def neighbors_wanted(self) -> int:
        return self.k

    def suited(self, table: Table) -> Self:
        if table.has(NEIGHBORS) and NEIGHBORS not in table.modelled:
            raise HdgramError(f"neighbors() would overwrite the column {NEIGHBORS!r}. Rename it.")
        is_given = table.space.distances and self.metric == "euclidean"
        return self.replaced(metric="precomputed") if is_given else self

    def run(self, table: Table, seed: int) -> Outcome:
        from hdgram.methods.neighbors.nearest import NearestRows

        table = table.in_memory()
        make = partial(NearestRows, k=self.k, metric=self.metric, seed=seed)
        compared = as_compared(self, table)
        search, places = scored(self.verb, make, compared.table, seed)
        numbers = table.select([ROW])[ROW].filter(observed(compared.table.values()))
        fit = _Listing(NEIGHBORS, search, numbers, compared.fit)
        return Outcome(fit.added(places, table), fit, compared.notes)


@dataclass(frozen=True)
class _Listing(ColumnFit):
    """Its labels are the numbers of the fitted rows."""

    def _column(self, scores: Array) -> pl.Series:
        assert self.labels is not None
        rows = self.labels.to_numpy()[np.nan_to_num(scores).astype(int)]
        lists = pl.Series(rows).cast(pl.List(pl.UInt32))
        return pl.select(pl.when(pl.Series(~np.isnan(scores[:, 0]))).then(lists)).to_series()
