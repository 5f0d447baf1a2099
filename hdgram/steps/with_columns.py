"""`with_columns`: add or change columns."""

from collections.abc import Mapping

import polars as pl

from hdgram.data.dtypes import is_numeric
from hdgram.data.failures import polars_errors
from hdgram.data.features import ColumnFeatures, SelectedFeatures
from hdgram.data.inputs import in_seconds
from hdgram.data.table import Table
from hdgram.engine.expressions import Scope, require_text_room
from hdgram.engine.step import Outcome, Rerun, Step
from hdgram.errors import HdgramError
from hdgram.records.expressions import NamedExpressions, as_expression
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class WithColumns(Step):
    verb = "with_columns"
    procedure = "columns were computed as {exprs}"
    keywords_only = True
    exprs: Mapping[str, str | pl.Expr] = option(NamedExpressions())

    def run(self, table: Table, seed: int) -> Outcome:
        changed = tuple(name for name in self.exprs if name in table.features.places)
        sources = dict(zip(changed, table.hidden_names(len(changed)), strict=True))
        added = [name for name in self.exprs if name not in sources]
        expressions = [as_expression(e).alias(sources.get(n, n)) for n, e in self.exprs.items()]
        with polars_errors(repr(self)):
            require_text_room(table, self.exprs.values())
            scope = Scope.of(table, expressions)
            rows = scope.restored(scope.rows.with_columns(scope.expressions), added)
            made = {n: t for n, t in rows.schema.items() if n in (*added, *sources.values())}
            rows = rows.with_columns([_plain(name, dtype) for name, dtype in made.items()])
        seconds = {name for name in added if made[name] == pl.Duration}
        seconds |= table.seconds - self.exprs.keys()
        metadata = tuple(dict.fromkeys([*table.metadata, *added]))
        result = table.replaced(rows=rows, metadata=metadata, seconds=frozenset(seconds))
        for name, source in sources.items():
            if not is_numeric(result.schema[source]):
                raise HdgramError(
                    f"with_columns() would turn the feature {name!r} into {result.schema[source]}. "
                    "Give the new column another name, or put the old one in exclude=."
                )
        if changed:
            parts = (table.features, ColumnFeatures(changed, tuple(sources.values())))
            result = result.replaced(
                features=SelectedFeatures(table.features.names, parts), gaps=None
            )
        return Outcome(result, Rerun(self, reversible=not changed))


def _plain(name: str, dtype: pl.DataType) -> pl.Expr:
    """A new column as it would have come in."""
    if isinstance(dtype, pl.Duration):
        return in_seconds(pl.col(name), dtype)
    return pl.col(name).cast(pl.Int64) if dtype == pl.Int128 else pl.col(name)
