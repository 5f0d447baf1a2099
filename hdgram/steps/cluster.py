"""`cluster`: label each row with its group."""

from functools import cache, partial
from typing import Any, Self

import polars as pl

from hdgram.data.names import NOISE, numbered
from hdgram.data.table import Table
from hdgram.engine.featurewise import observed_rows, same_rows
from hdgram.engine.method_step import MethodName, MethodStep
from hdgram.engine.scoring import ColumnFit, as_compared, scored
from hdgram.engine.step import Outcome
from hdgram.errors import Caveat, Phrase, counted
from hdgram.methods.arrays import Array, Matrix
from hdgram.methods.sklearn_adapter import SklearnClusterer
from hdgram.records.kinds import Either, Estimator, Text
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class Cluster(MethodStep):
    verb, adapter = "cluster", SklearnClusterer
    procedure = "the rows were clustered by {method}"
    takes_ragged = False
    method: Any = option(Either(MethodName(verb), Estimator()), default="kmeans", compares=True)
    into: str = option(Text(), default="cluster")

    def suited(self, table: Table) -> Self:
        table.require_free(self.into, f"{self.verb}()")
        return super().suited(table).given_distances(table)

    def run(self, table: Table, seed: int) -> Outcome:
        compared = as_compared(self, table)
        labelling, labels = scored(self.verb, self.maker(seed), compared.table, seed)
        model = labelling.method
        names = [*numbered("", len(model.order_)), NOISE]
        fit = ColumnFit(self.into, labelling, pl.Series(names, dtype=pl.Enum(names)), compared.fit)
        count, (details, caveats) = counted(len(model.order_), "cluster"), model.details()
        done, brackets = (
            f"{count} found by {model.label}",
            f" ({', '.join(details)})" * bool(details),
        )
        note = Phrase(done + brackets, brief=done)
        gaussians = model.gaussians()
        mixture = (table.features, *(own[model.order_] for own in gaussians)) if gaussians else ()
        joined = cache(partial(self._joined, compared.table, labels, seed))
        notes = (*compared.notes, note, *caveats, labelling.note, joined)
        extras = {f"mixture {self.into}": mixture}
        measure = cache(partial(self._measures, model, compared.table, labels, seed))
        found = (f"this gave {count}{brackets}",)
        return Outcome(fit.added(labels, table), fit, notes, lambda k: measure(), extras, found)

    def _joined(self, before: Table, labelled: Table, seed: int) -> str:
        """Most methods cut up a continuum as readily as they find groups, and colours hide that."""
        from hdgram.methods.cluster.separation import count_joined

        x, labels = _rows_and_labels(before, labelled, seed)
        count, joined = labels.max() + 1, count_joined(x, labels, self.compares_by, seed)
        if joined == count > 0:
            return Caveat("no clear gap parts any cluster from the next")
        phrase = f"{joined} of the clusters run into another" if joined else ""
        return Caveat(phrase) if 2 * joined > count else phrase

    def _measures(self, model: Any, before: Table, labelled: Table, seed: int) -> dict[str, Any]:
        from hdgram.methods.cluster.stability import silhouette, stabilities

        (x, labels), metric = _rows_and_labels(before, labelled, seed), self.compares_by
        # A number of clusters that was chosen is not chosen again.
        make = self.maker(seed, **({"k": model.k} if "k" in model.options else {}))
        steady = stabilities(x, labels, make, seed, is_square=metric == "precomputed")
        return model.measures() | {
            "silhouette": silhouette(x, labels, metric, seed),
            "stability": steady,
        }


def _rows_and_labels(before: Table, labelled: Table, seed: int) -> tuple[Matrix, Array]:
    before, labelled = same_rows(before, labelled, seed)
    x, seen = observed_rows(before.values())
    return x, labelled.values()[seen, 0].astype(int)
