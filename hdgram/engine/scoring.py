"""What `cluster` and `outliers` share: a new column, null for rows with no values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.table import Table
from hdgram.engine.featurewise import fitted_rows, observed
from hdgram.engine.step import Fit
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, Matrix, dense


def observed_rows(x: Matrix, *, sparse: bool = False) -> tuple[Matrix, Array]:
    """The rows that have values, and which those are. With `sparse`, they may stay so."""
    x = x if sparse else dense(x)
    seen = observed(x)
    return x if seen.all() else x[seen], seen


def require_free(table: Table, into: str, verb: str) -> None:
    is_feature = into in table.history[0].places or into in table.features.places
    if is_feature or (into in table.metadata and into not in table.modelled):
        raise HdgramError(
            f"{verb}() would overwrite the column {into!r}. Choose another name with into=."
        )


def _takes_sparse(model: Any) -> bool:
    return getattr(model, "takes_sparse", False)


def _as_floats(values: Array) -> pl.Series:
    return pl.Series(values, dtype=pl.Float64)


@dataclass(frozen=True)
class ColumnFit(Fit):
    into: str
    model: Any
    #: Turns the model's predictions into the column's type.
    typed: Callable[[Array], pl.Series] = _as_floats

    def apply(self, table: Table) -> Table:
        return table.with_computed(self.into, table.features, self._predicted)

    def added(self, table: Table, predictions: Array, seen: Array) -> Table:
        return table.with_metadata(self._column(predictions, seen))

    def _predicted(self, x: Matrix) -> pl.Series:
        x, seen = observed_rows(x, sparse=_takes_sparse(self.model))
        return self._column(self.model.predict(x) if seen.any() else np.zeros(0, int), seen)

    def _column(self, predictions: Array, seen: Array) -> pl.Series:
        """One value per observed row, as a column of the whole table."""
        values = self.typed(predictions).alias(self.into)
        if seen.all():
            return values
        return values.gather(pl.Series(np.cumsum(seen) - 1).scatter(np.flatnonzero(~seen), None))


@dataclass(frozen=True)
class TrainingData:
    """The rows that a model is fitted to: all of a table's, or on a cluster a sample."""

    table: Table
    x: Matrix
    seen: Array
    #: For the subtitle, if they are a sample.
    note: str

    @classmethod
    def of(cls, table: Table, model: Any, verb: str, seed: int) -> "TrainingData":
        rows, note = fitted_rows(table, verb, seed)
        return cls(
            table if note else rows,
            *observed_rows(rows.values(), sparse=_takes_sparse(model)),
            note,
        )

    def result(self, fit: ColumnFit, predictions: Array) -> Table:
        """The whole table with its new column, given the predictions for `x`."""
        return fit.apply(self.table) if self.note else fit.added(self.table, predictions, self.seen)
