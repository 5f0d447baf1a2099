"""`outliers`: score how unusual each row is."""

from typing import Any, Self

from hdgram.data.table import Table
from hdgram.engine.method_step import MethodName, MethodStep
from hdgram.engine.scoring import ColumnFit, scored
from hdgram.engine.step import Outcome
from hdgram.methods.sklearn_adapter import SklearnDetector
from hdgram.records.kinds import Either, Estimator, Text
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class Outliers(MethodStep):
    verb, adapter = "outliers", SklearnDetector
    procedure = "outliers were scored by {method}"
    takes_ragged = False
    method: Any = option(
        Either(MethodName(verb), Estimator()), default="mahalanobis", compares=True
    )
    into: str = option(Text(), default="outlier")

    def suited(self, table: Table) -> Self:
        table.require_free(self.into, f"{self.verb}()")
        return super().suited(table)

    def run(self, table: Table, seed: int) -> Outcome:
        scoring, scores = scored(self.verb, self.maker(seed), table, seed)
        fit = ColumnFit(self.into, scoring)
        note = f"outliers scored by {self.label}"
        return Outcome(fit.added(scores, table), fit, (note, scoring.note))
