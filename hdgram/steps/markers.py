"""`markers`: one row for each group and each of the features that most set it apart."""

from typing import Any, Self

from hdgram.data.names import distinct_names
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.engine.markers import top_markers
from hdgram.engine.step import Context, Fit, Need, Outcome, Step
from hdgram.errors import HdgramError, Phrase
from hdgram.records.columns import ColumnOrVector
from hdgram.records.kinds import Whole
from hdgram.records.record import option
from hdgram.records.registry import register

_MEASURES = ("auc", "difference", "nonzero")


@register
class Markers(Step):
    """Gives no p-values, since clusters of the same data would earn small ones by chance."""

    verb = "markers"
    procedure = "the top {n} features of each {by} were ranked by AUC against all other rows"
    need = Need.FEATURES
    takes_ragged = False
    by: Any = option(ColumnOrVector(key=True))
    n: int = option(Whole(1), default=5)

    #: From the chain: all the features, as they were normalised.
    features: Any = None

    def resolved(self, table: Table, context: Context) -> Self:
        return self.replaced(features=context.normalized)

    def run(self, table: Table, seed: int) -> Outcome:
        table = table.in_memory()
        labels = table.column(self.by, original=True)
        found = top_markers(table, self.features, labels, self.n)
        (name,) = distinct_names([labels.name or "group"], ("dimension", *_MEASURES))
        about = found["group", "dimension"].rename({"group": name})
        result = table.with_new_rows(
            about,
            found[_MEASURES].to_numpy(),
            _MEASURES,
            space=Space(),
            noun="marker",
            listed=False,
        )
        return Outcome(result, _NoNewRows(), (Phrase(f"the top features of each {name}, by AUC"),))


class _NoNewRows(Fit):
    no_inverse = "markers() has no inverse."

    def apply(self, table: Table) -> Table:
        raise HdgramError("markers() learns nothing that new rows could use. Call fit() before it.")
