"""A method's result as a new column, which is null for rows with no values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from hdgram.data.names import HIDDEN, numbered
from hdgram.data.table import Table
from hdgram.engine.featurewise import FeatureFit
from hdgram.engine.step import Fit
from hdgram.methods.arrays import Array
from hdgram.methods.method import Method


def scored(
    verb: str, make: Callable[[], Method], table: Table, seed: int
) -> tuple[FeatureFit, Table]:
    """The fit, and the table with its scores for features."""
    fit = FeatureFit(verb, make, partial(numbered, f"{HIDDEN}score"), seed=seed)
    return fit, fit.fit(table)


@dataclass(frozen=True)
class ColumnFit(Fit):
    into: str
    scores: FeatureFit
    #: If the scores are places in a list of labels, that list. The last is at −1.
    labels: pl.Series | None = None

    def apply(self, table: Table) -> Table:
        return self.added(self.scores.apply(table), table)

    def settings(self) -> dict[str, Any]:
        return self.scores.settings()

    def added(self, scores: Table, before: Table) -> Table:
        table = scores.replaced(
            features=before.features, earlier=before.earlier, unscaled=before.unscaled
        )
        return table.with_computed(self.into, scores.features, self._column)

    def _column(self, scores: Array) -> pl.Series:
        values = pl.Series(scores[:, 0], dtype=pl.Float64, nan_to_null=True)
        return values if self.labels is None else self.labels.gather(values.cast(pl.Int64))
