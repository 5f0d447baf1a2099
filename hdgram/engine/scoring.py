"""A method's result as a new column, which is null for rows with no values."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import polars as pl

from hdgram.data.names import HIDDEN, numbered
from hdgram.data.table import Table
from hdgram.engine.featurewise import FeatureFit
from hdgram.engine.imputing import RestoreGaps
from hdgram.engine.step import Fit, Need, Outcome, Step
from hdgram.errors import Caveat, counted
from hdgram.methods.arrays import Array
from hdgram.methods.bases import COUNT_MATCHES
from hdgram.methods.method import Method


def as_compared(step: Step, table: Table) -> Outcome:
    """What to score: under a metric that counts matches, the features without filled values.

    The step only adds a column, so the runner cannot take those out for it as it does for a map.
    """
    as_given = Outcome(table, Fit())
    if step.compares_by not in COUNT_MATCHES or step.need == Need.COMPLETE_ROWS:
        return as_given
    outcome = RestoreGaps().run(table, 0) if table.unfilled else as_given
    if not (gaps := outcome.table.gaps):
        return outcome
    note = Caveat(f"{counted(gaps, 'missing value')} left out of the distances")
    return replace(outcome, notes=(note,))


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
    #: What is done to the features for the scores' sake alone.
    preparation: Fit = field(default_factory=Fit)

    def apply(self, table: Table) -> Table:
        return self.added(self.scores.apply(self.preparation.apply(table)), table)

    def settings(self) -> dict[str, Any]:
        return self.scores.settings()

    def added(self, scores: Table, before: Table) -> Table:
        return with_scores(before, scores, self.into, self._column)

    def _column(self, scores: Array) -> pl.Series:
        return as_column(scores, self.labels)


def with_scores(
    before: Table, scores: Table, into: str, column: Callable[[Array], pl.Series]
) -> Table:
    """`before`, with a `column` made of the features of `scores`."""
    return before.replaced(rows=scores.rows).with_computed(into, scores.features, column)


def as_column(scores: Array, labels: pl.Series | None = None) -> pl.Series:
    """The first of the scores, with null for NaN, or the `labels` at those places."""
    values = pl.Series(scores[:, 0], dtype=pl.Float64, nan_to_null=True)
    return values if labels is None else labels.gather(values.cast(pl.Int64))
