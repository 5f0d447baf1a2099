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
        return with_scores(before, scores, self.into, self._column)

    def _column(self, scores: Array) -> pl.Series:
        return as_column(scores, self.labels)


def with_scores(
    before: Table, scores: Table, into: str, column: Callable[[Array], pl.Series]
) -> Table:
    """`scores` with the features of `before` again, and a `column` made of its own."""
    table = scores.replaced(
        features=before.features, earlier=before.earlier, unscaled=before.unscaled
    )
    return table.with_computed(into, scores.features, column)


def as_column(scores: Array, labels: pl.Series | None = None) -> pl.Series:
    """The first of the scores, with null for NaN, or the `labels` at those places."""
    values = pl.Series(scores[:, 0], dtype=pl.Float64, nan_to_null=True)
    return values if labels is None else labels.gather(values.cast(pl.Int64))
