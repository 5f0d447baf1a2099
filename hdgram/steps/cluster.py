"""`cluster`: label each row with its group."""

from typing import Any, Self

import polars as pl

from hdgram.data.names import NOISE, numbered
from hdgram.data.table import Table
from hdgram.engine.admission import require_room
from hdgram.engine.catalog import check_method_options, entry, entry_of, without_unused
from hdgram.engine.scoring import ColumnFit, TrainingData, require_free
from hdgram.engine.step import Need, Outcome, Step, Weighing
from hdgram.errors import counted
from hdgram.records.kinds import Choice, Either, Estimator, Text, Whole
from hdgram.records.record import option

_PATH = "cluster.clustering:Clustering"
METHODS = {
    "kmeans": entry("k-means", _PATH, "method seed k"),
    "gmm": entry("Gaussian mixture", _PATH, "method seed k covariance"),
    "hdbscan": entry("HDBSCAN", _PATH, "method seed min_size"),
    "agglomerative": entry("Ward's method", _PATH, "method seed k"),
    "spectral": entry("spectral clustering", _PATH, "method seed k"),
}


_ESTIMATOR = entry("", _PATH, "method seed k")


class Cluster(Step):
    verb = "cluster"
    method: Any = option(Either(Choice(*METHODS), Estimator()), default="kmeans", compares=True)
    k: int | None = option(Whole(1, 10_000), default=None, compares=True)
    into: str = option(Text(), default="cluster")
    covariance: str | None = option(
        Choice("full", "tied", "diag", "spherical"), default=None, compares=True
    )
    min_size: int | None = option(Whole(2), default=None, compares=True)

    def check_comparison(self) -> None:
        check_method_options(self, METHODS, estimators_take=("k",))

    def need(self) -> Need:
        return Need.COMPLETE_ROWS

    def takes_ragged(self) -> bool:
        return False

    def method_title(self, method: str) -> str:
        return METHODS[method].label

    def suited(self, table: Table) -> Self:
        require_free(table, self.into, self.verb)
        return without_unused(self, METHODS, entry_of(self.method, METHODS, _ESTIMATOR))

    def weighing(self) -> Weighing:
        if self.method == "gmm" and self.covariance != "spherical":
            return Weighing.NONE
        return Weighing.SCALABLE if isinstance(self.method, str) else Weighing.AS_GIVEN

    def check_memory(self, table: Table) -> None:
        if self.method == "agglomerative":
            require_room(table, METHODS[self.method].maker(self, 0)())

    def run(self, table: Table, seed: int) -> Outcome:
        known = entry_of(self.method, METHODS, _ESTIMATOR)
        model = known.maker(self, seed)()
        rows = TrainingData.of(table, model, self.verb, seed)
        labels, count = model.fit_predict(rows.x), len(model.order_)
        names = [*numbered("", count), NOISE]
        fit = ColumnFit(self.into, model, pl.Series(names, dtype=pl.Enum(names)).gather)
        measures = {"clusters": count} | ({} if model.bic_ is None else {"bic": model.bic_})
        details = [self.covariance, model.how_, model.bic_ is not None and f"BIC {model.bic_:,.0f}"]
        details += (
            [f"{counted(int((labels < 0).sum()), 'row')} as noise"] if (labels < 0).any() else []
        )
        note = f"{counted(count, 'cluster')} by {known.label}"
        note += f" ({', '.join(said)})" if (said := [str(d) for d in details if d]) else ""
        gaussians = model.gaussians()
        extras = {f"mixture {self.into}": (table.features, *gaussians) if gaussians else ()}
        return Outcome(rows.result(fit, labels), fit, (note, rows.note), lambda k: measures, extras)
