"""Steps that are plain Polars: `filter`, `with_columns` and `sample`."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from hdgram.data.failures import polars_errors
from hdgram.data.features import Picked, Planned
from hdgram.data.names import HIDDEN
from hdgram.data.roles import is_numeric
from hdgram.data.table import Table
from hdgram.errors import HdgramError, counted
from hdgram.limits import KEEP_BYTES
from hdgram.records.expressions import Expression, NamedExpressions, as_expression
from hdgram.records.kinds import Whole
from hdgram.records.record import option
from hdgram.steps.step import Fit, Outcome, Rerun, Step


class Filter(Step):
    verb = "filter"
    expr: str | pl.Expr = option(Expression())

    def run(self, table: Table, seed: int) -> Outcome:
        with polars_errors(repr(self)):
            scope, (condition,), borrowed = _in_scope(table, [as_expression(self.expr)])
            kept = _fewer_rows(scope, scope.plan.filter(condition).drop(borrowed))
        # The condition itself stays off the chart: it may name people.
        return Outcome(kept, Rerun(self), (lambda: _kept(kept, table),))


class WithColumns(Step):
    verb = "with_columns"
    exprs: Mapping[str, str | pl.Expr] = option(NamedExpressions())

    def run(self, table: Table, seed: int) -> Outcome:
        changed = tuple(name for name in self.exprs if name in table.features.places)
        sources = dict(zip(changed, table.hidden_names(len(changed)), strict=True))
        added = [name for name in self.exprs if name not in sources]
        expressions = [as_expression(e).alias(sources.get(n, n)) for n, e in self.exprs.items()]
        with polars_errors(repr(self)):
            scope, expressions, borrowed = _in_scope(table, expressions)
            plan = scope.plan.with_columns(expressions).drop(set(borrowed) - set(added))
            result = scope.with_plan(plan, metadata=tuple(dict.fromkeys([*table.metadata, *added])))
        for name, source in sources.items():
            if not is_numeric(result.schema[source]):
                raise HdgramError(
                    f"with_columns() would turn the feature {name!r} into {result.schema[source]}. "
                    "Give the new column another name, or put the old one in exclude=."
                )
        if changed:
            parts = (table.features, Planned(changed, tuple(sources.values())))
            result = result.replaced(features=Picked(table.features.names, parts), gaps=None)
        return Outcome(result, Rerun(self, reversible=not changed))


class Sample(Step):
    verb = "sample"
    n: int = option(Whole(1), compares=True)

    def run(self, table: Table, seed: int) -> Outcome:
        if self.n >= table.height:
            return Outcome(table, Fit())
        note = f"random sample of {self.n:,} of {table.height:,} rows"
        return Outcome(sampled(table, self.n, seed), Fit(), (note,))


def sampled(table: Table, count: int, seed: int) -> Table:
    chosen = np.random.default_rng(seed).choice(table.height, count, replace=False)
    (place,) = table.hidden_names(1)
    wanted = pl.Series(chosen).cast(pl.get_index_type()).implode()
    result = _fewer_rows(
        table, table.plan.with_row_index(place).filter(pl.col(place).is_in(wanted)).drop(place)
    )
    return result.in_memory() if count * len(table.schema) * 8 < KEEP_BYTES else result


def _in_scope(table: Table, expressions: list[pl.Expr]) -> tuple[Table, list[pl.Expr], list[str]]:
    """Ready a table and expressions for each other. Also names the features lent to the plan."""
    if any(expression.meta.has_multiple_outputs() for expression in expressions):
        return _evaluated(table, expressions)
    used = (name for expression in expressions for name in expression.meta.root_names())
    lent = {name: part.expression(name) for name in used if (part := table.holder(name))}
    scope = table.replaced(plan=table.plan.with_columns(**lent))
    if table.is_partitioned:
        _require_row_by_row(expressions, scope.schema)
    return scope, expressions, list(lent)


def _evaluated(table: Table, expressions: list[pl.Expr]) -> tuple[Table, list[pl.Expr], list[str]]:
    """A selector must see the user's columns and none of the hidden ones."""
    pick, _ = table.picker([*table.metadata, *table.features.names])
    hidden = [f"{HIDDEN}value {place}" for place in range(len(expressions))]

    def with_values(frame: pl.DataFrame) -> pl.DataFrame:
        visible, both = pick(frame), zip(expressions, hidden, strict=True)
        return frame.hstack([visible.with_columns(e.alias(name))[name] for e, name in both])

    if table.is_partitioned:
        _require_row_by_row(expressions, pick(pl.DataFrame(schema=table.schema)).schema)
        scope = table.replaced(plan=table.plan.map_batches(with_values))
    else:
        scope = table.holding(with_values(table.in_memory().frame))
    names = (e.meta.output_name(raise_if_undetermined=False) or "" for e in expressions)
    return scope, [pl.col(h).alias(name) for h, name in zip(hidden, names, strict=True)], hidden


def _require_row_by_row(expressions: list[pl.Expr], schema: pl.Schema) -> None:
    if not all(expression.meta.is_row_separable(schema=schema) for expression in expressions):
        raise HdgramError(
            "On a Dask frame, an expression must work row by row, since each partition sees only "
            "its own rows. Work out means and ranks with Dask first."
        )


def _fewer_rows(table: Table, plan: pl.LazyFrame) -> Table:
    return table.with_plan(plan, gaps=None, is_large=False)  # fewer rows can leave a column empty


def _kept(after: Table, before: Table) -> str:
    if before.streamed:  # counting would cost the scan that the filter saved
        return "filtered"
    return f"filtered from {counted(before.height, 'row')}" if after.height < before.height else ""
