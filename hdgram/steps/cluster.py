"""`cluster`: label each row with its group."""

from functools import cache, partial
from typing import Any, Self

import polars as pl

from hdgram.data.names import NOISE, numbered
from hdgram.data.table import Table
from hdgram.engine.featurewise import observed_rows, same_rows
from hdgram.engine.method_step import MethodName, MethodStep
from hdgram.engine.scoring import ColumnFit, scored
from hdgram.engine.step import Outcome
from hdgram.errors import counted
from hdgram.methods.sklearn_adapter import SklearnClusterer
from hdgram.records.kinds import Either, Estimator, Text
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class Cluster(MethodStep):
    verb, adapter = "cluster", SklearnClusterer
    takes_ragged = False
    method: Any = option(Either(MethodName(verb), Estimator()), default="kmeans", compares=True)
    into: str = option(Text(), default="cluster")

    def method_title(self, method: str) -> str:
        return self.method_classes[method].label

    def suited(self, table: Table) -> Self:
        table.require_free(self.into, f"{self.verb}()")
        return super().suited(table).given_distances(table)

    def run(self, table: Table, seed: int) -> Outcome:
        labelling, labels = scored(self.verb, self.maker(seed), table, seed)
        model = labelling.method
        names = [*numbered("", len(model.order_)), NOISE]
        fit = ColumnFit(self.into, labelling, pl.Series(names, dtype=pl.Enum(names)))
        note = f"{counted(len(model.order_), 'cluster')} by {model.label}"
        note += f" ({', '.join(model.details_)})" if model.details_ else ""
        gaussians = model.gaussians()
        mixture = (table.features, *(own[model.order_] for own in gaussians)) if gaussians else ()
        notes, extras = (note, labelling.note), {f"mixture {self.into}": mixture}
        measure = cache(partial(self._measures, model, table, labels, seed))
        return Outcome(fit.added(labels, table), fit, notes, lambda k: measure(), extras)

    def _measures(self, model: Any, before: Table, labelled: Table, seed: int) -> dict[str, Any]:
        from hdgram.methods.cluster.stability import silhouette, stabilities

        before, labelled = same_rows(before, labelled, seed)
        x, seen = observed_rows(before.values())
        labels, metric = (
            labelled.values()[seen, 0].astype(int),
            vars(self).get("metric") or "euclidean",
        )
        # A number of clusters that was chosen is not chosen again.
        make = self.maker(seed, **({"k": model.k} if "k" in model.options else {}))
        steady = stabilities(x, labels, make, seed, is_square=metric == "precomputed")
        return model.measures() | {
            "silhouette": silhouette(x, labels, metric, seed),
            "stability": steady,
        }
