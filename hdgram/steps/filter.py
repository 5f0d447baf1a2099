"""`filter`: keep the rows that pass a condition."""

from operator import methodcaller

import polars as pl

from hdgram.data.failures import polars_errors
from hdgram.data.table import Table
from hdgram.engine.expressions import Scope, prefiltered, require_text_room
from hdgram.engine.step import Outcome, Rerun, Step
from hdgram.errors import Caveat, counted
from hdgram.records.expressions import Expression, as_expression
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class Filter(Step):
    verb = "filter"
    procedure = "keeping the rows with {expr} left {rows_after} of {rows_before}"
    selects_rows = True
    expr: str | pl.Expr = option(Expression())

    def run(self, table: Table, seed: int) -> Outcome:
        with polars_errors(repr(self)):
            require_text_room(table, [self.expr])
            condition = as_expression(self.expr)
            scope = Scope.of(prefiltered(table, condition), [condition])
            rows = scope.rows.then(methodcaller("filter", scope.expressions))
            # Fewer rows can leave a column empty.
            kept = table.replaced(rows=scope.restored(rows), gaps=None)
        return Outcome(kept, Rerun(self, reversible=True), (lambda: _note(kept, table),))


def _note(after: Table, before: Table) -> str:
    """The same for each filter of the same rows. It omits the condition, which may name people."""
    kept, every = after.rows.known_height, before.rows.known_height
    if kept is None or every is None:  # counting would cost the scan that the filter saved
        return Caveat("the rows were filtered")
    whole = before.input_rows() if before.input_rows else every
    return Caveat(f"filtered from {counted(whole, 'row')}") if kept < every else ""
