"""Steps that are plain Polars: `filter`, `with_columns` and `sample`."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import cast

import numpy as np
import polars as pl

from hdgram.data.dtypes import is_numeric
from hdgram.data.failures import polars_errors
from hdgram.data.features import ColumnFeatures, SelectedFeatures
from hdgram.data.inputs import in_seconds, schema_of
from hdgram.data.names import HIDDEN, ROW
from hdgram.data.table import Table
from hdgram.engine.step import Fit, Outcome, Rerun, Step
from hdgram.errors import HdgramError, counted
from hdgram.limits import KEEP_BYTES, require_memory
from hdgram.records.expressions import Expression, NamedExpressions, as_expression, query_of
from hdgram.records.kinds import Whole
from hdgram.records.record import option

_NARROW = (pl.Int8, pl.Int16, pl.Int32, pl.UInt8, pl.UInt16, pl.UInt32)
_MEASURED_ROWS = 100_000


class Filter(Step):
    verb = "filter"
    expr: str | pl.Expr = option(Expression())

    def run(self, table: Table, seed: int) -> Outcome:
        with polars_errors(repr(self)):
            _require_room(table, [self.expr])
            condition = as_expression(self.expr)
            scope = _Scope.of(_prefiltered(table, condition), [condition])
            kept = _fewer_rows(
                scope.table, scope.restored(scope.table.plan.filter(scope.expressions))
            )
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
            _require_room(table, self.exprs.values())
            scope = _Scope.of(table, expressions)
            plan = scope.restored(scope.table.plan.with_columns(scope.expressions), added)
            made = {n: t for n, t in schema_of(plan).items() if n in (*added, *sources.values())}
            seconds = {name for name in added if made[name] == pl.Duration}
            plan = plan.with_columns(_plain(name, dtype) for name, dtype in made.items())
            metadata = tuple(dict.fromkeys([*table.metadata, *added]))
            seconds |= table.seconds - self.exprs.keys()
            result = scope.table.with_plan(plan, metadata=metadata, seconds=frozenset(seconds))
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


@dataclass(frozen=True)
class _Scope:
    """A table and expressions, ready for each other."""

    table: Table
    expressions: list[pl.Expr]
    #: Columns that the plan has only for the expressions' sake, and the types of widened ones.
    lent: list[str]
    narrow: dict[str, pl.DataType] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, expressions: list[pl.Expr]) -> "_Scope":
        if any(expression.meta.has_multiple_outputs() for expression in expressions):
            return cls._evaluated(table, expressions)
        used = list(dict.fromkeys(name for e in expressions for name in e.meta.root_names()))
        lent = {name: part.expression(name) for name in used if (part := table.holder(name))}
        plan = table.plan.with_columns(**lent)
        schema = schema_of(plan)
        is_copy = all(expression.meta.undo_aliases().meta.is_column() for expression in expressions)
        plan = plan.with_columns(_computable(name, schema[name]) for name in used if not is_copy)
        if table.is_partitioned:
            _require_row_by_row(expressions, schema)
        narrow = {n: schema[n] for n in used if n not in lent and schema[n].is_integer()}
        return cls(table.replaced(plan=plan), expressions, list(lent), narrow)

    @classmethod
    def _evaluated(cls, table: Table, expressions: list[pl.Expr]) -> "_Scope":
        """A selector must see the user's columns and none of the hidden ones."""
        pick, _ = table.picker([*table.metadata, *table.features.names])
        hidden = [f"{HIDDEN}value {place}" for place in range(len(expressions))]

        def with_values(frame: pl.DataFrame) -> pl.DataFrame:
            visible, both = pick(frame), zip(expressions, hidden, strict=True)
            visible = visible.with_columns(pl.col(*_NARROW).cast(pl.Int64))
            return frame.hstack([visible.with_columns(e.alias(name))[name] for e, name in both])

        if table.is_partitioned:
            _require_row_by_row(expressions, pick(pl.DataFrame(schema=table.schema)).schema)
            scope = table.replaced(plan=table.plan.map_batches(with_values))
        else:
            scope = table.holding(with_values(table.in_memory().frame))
        names = (e.meta.output_name(raise_if_undetermined=False) or "" for e in expressions)
        return cls(scope, [pl.col(h).alias(n) for h, n in zip(hidden, names, strict=True)], hidden)

    def restored(self, plan: pl.LazyFrame, added: Collection[str] = ()) -> pl.LazyFrame:
        narrow = (pl.col(n).cast(dtype) for n, dtype in self.narrow.items() if n not in added)
        return plan.drop(set(self.lent) - set(added)).with_columns(narrow)


def _computable(name: str, dtype: pl.DataType) -> pl.Expr:
    """NaN as a gap, which Polars would take for the largest number, and integers with room."""
    if dtype.is_float():
        return pl.col(name).fill_nan(None)
    wider = pl.Int128 if dtype == pl.UInt64 else pl.Int64 if dtype in _NARROW else None
    return pl.col(name) if wider is None else pl.col(name).cast(wider)


def _prefiltered(table: Table, condition: pl.Expr) -> Table:
    """A scan with the rows that could pass, by a test that Polars can push down to the file."""
    if not table.streamed or table.is_partitioned or condition.meta.has_multiple_outputs():
        return table
    used = list(dict.fromkeys(condition.meta.root_names()))
    lent = {name: part.expression(name) for name in used if (part := table.holder(name))}
    schema = schema_of(plan := table.plan.with_columns(**lent))
    is_plain = all(source.meta.is_column() for source in lent.values())
    is_exact = not any(schema[name] in (*_NARROW, pl.UInt64) for name in used)
    if not (is_plain and is_exact and condition.meta.is_row_separable(schema=schema)):
        return table
    unsure = (pl.col(name).is_nan() for name in used if schema[name].is_float())
    return table.replaced(plan=plan.filter(pl.any_horizontal(condition, *unsure)).drop(list(lent)))


def _require_room(table: Table, expressions: Iterable[str | pl.Expr]) -> None:
    """Text can double with each expression, and Polars aborts when memory runs out."""
    for text in (each for each in expressions if isinstance(each, str)):
        if (query := query_of(text)).grows_text:
            names = [
                n for n in query.columns if n in table.metadata and table.schema[n] == pl.String
            ]
            head = table.plan.select(ROW, *names).head(_MEASURED_ROWS).collect()
            lengths = {name: cast(float, head[name].str.len_bytes().mean() or 0) for name in names}
            rows = len(head) if table.streamed else table.height
            job = "The text that this SQL could make"
            require_memory(4 * rows * query.longest(lengths), job, "Make shorter text")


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
