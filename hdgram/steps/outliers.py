"""`outliers`: score how unusual each row is."""

from typing import Any, Self

from hdgram.data.table import Table
from hdgram.engine.catalog import check_method_options, entry, entry_of
from hdgram.engine.scoring import ColumnFit, TrainingData, require_free
from hdgram.engine.step import Need, Outcome, Step, Weighing
from hdgram.records.kinds import Choice, Either, Estimator, Text, Whole
from hdgram.records.record import option

METHODS = {
    "mahalanobis": entry("Mahalanobis distance", "cluster.outliers:Mahalanobis"),
    "lof": entry("local outlier factor", "cluster.outliers:LocalOutlierFactor", "seed n_neighbors"),
}


class Outliers(Step):
    verb = "outliers"
    method: Any = option(
        Either(Choice(*METHODS), Estimator()), default="mahalanobis", compares=True
    )
    into: str = option(Text(), default="outlier")
    n_neighbors: int | None = option(Whole(1), default=None, compares=True)

    def check_comparison(self) -> None:
        check_method_options(self, METHODS)

    def need(self) -> Need:
        return Need.COMPLETE_ROWS

    def takes_ragged(self) -> bool:
        return False

    def suited(self, table: Table) -> Self:
        require_free(table, self.into, self.verb)
        return self

    def weighing(self) -> Weighing:
        return Weighing.SCALABLE if self.method == "lof" else Weighing.NONE

    def run(self, table: Table, seed: int) -> Outcome:
        known = entry_of(self.method, METHODS, entry("", "cluster.outliers:Scored", "method seed"))
        fit = ColumnFit(self.into, known.maker(self, seed)())
        rows = TrainingData.of(table, fit.model, self.verb, seed)
        notes = (f"{self.into}: {known.label}", rows.note)
        return Outcome(rows.result(fit, fit.model.fit_predict(rows.x)), fit, notes)
