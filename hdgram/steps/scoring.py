"""What `cluster`, `outliers` and `predict` share: a new column, null for rows with no values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.features import dense
from hdgram.data.table import Table
from hdgram.methods.arrays import Array
from hdgram.steps.featurewise import observed
from hdgram.steps.step import Fit


def observed_rows(table: Table) -> tuple[Array, Array]:
    """The features of the rows that have values, and which rows those are."""
    x = dense(table.matrix())
    seen = observed(x)
    return x if seen.all() else x[seen], seen


def spread_over(values: pl.Series, seen: Array) -> pl.Series:
    """One value per observed row, as a column of the whole table."""
    return values.gather(pl.Series(np.cumsum(seen) - 1).scatter(np.flatnonzero(~seen), None))


@dataclass(frozen=True)
class ColumnFit(Fit):
    into: str
    model: Any
    #: Turns the model's predictions into the column's type.
    typed: Callable[[Array], pl.Series] = pl.Series

    def apply(self, table: Table) -> Table:
        table = table.in_memory()
        x, seen = observed_rows(table)
        return self.added(table, self.model.predict(x) if len(x) else np.zeros(0, int), seen)

    def added(self, table: Table, predictions: Array, seen: Array) -> Table:
        return table.with_metadata(spread_over(self.typed(predictions), seen).alias(self.into))
