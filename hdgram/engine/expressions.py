"""Make a table ready for users' expressions, which name features as if they were columns."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import cast

import polars as pl

from hdgram.data.backends.base import Backend
from hdgram.data.backends.local import Scan
from hdgram.data.names import HIDDEN, ROW
from hdgram.data.table import Table
from hdgram.limits import require_memory
from hdgram.records.expressions import query_of

_NARROW = (pl.Int8, pl.Int16, pl.Int32, pl.UInt8, pl.UInt16, pl.UInt32)
_MEASURED_ROWS = 100_000


@dataclass(frozen=True)
class Scope:
    """Rows and expressions, ready for each other."""

    rows: Backend
    expressions: list[pl.Expr]
    #: Columns that the rows have only for the expressions' sake, and the types of widened ones.
    lent: list[str]
    narrow: dict[str, pl.DataType] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, expressions: list[pl.Expr]) -> Scope:
        if any(expression.meta.has_multiple_outputs() for expression in expressions):
            return cls._evaluated(table, expressions)
        used, lent = _used(table, expressions)
        rows = table.rows.with_columns(**lent)
        rows.require_row_wise(expressions, schema := rows.schema)
        if not all(expression.meta.undo_aliases().meta.is_column() for expression in expressions):
            rows = rows.with_columns([_computable(name, schema[name]) for name in used])
        narrow = {n: schema[n] for n in used if n not in lent and schema[n].is_integer()}
        return cls(rows, expressions, list(lent), narrow)

    @classmethod
    def _evaluated(cls, table: Table, expressions: list[pl.Expr]) -> Scope:
        """A selector must see the user's columns and none of the hidden ones."""
        pick, _ = table.picker([*table.metadata, *table.features.names])
        hidden = [f"{HIDDEN}value {place}" for place in range(len(expressions))]

        def with_values(frame: pl.DataFrame) -> pl.DataFrame:
            visible, both = pick(frame), zip(expressions, hidden, strict=True)
            visible = visible.with_columns(pl.col(*_NARROW).cast(pl.Int64))
            return frame.hstack([visible.with_columns(e.alias(name))[name] for e, name in both])

        table.rows.require_row_wise(expressions, pick(table.rows.head(0)).schema)
        names = (e.meta.output_name(raise_if_undetermined=False) or "" for e in expressions)
        values = [pl.col(own).alias(name) for own, name in zip(hidden, names, strict=True)]
        return cls(table.rows.map(with_values), values, hidden)

    def restored(self, rows: Backend, added: Collection[str] = ()) -> Backend:
        narrow = [pl.col(n).cast(dtype) for n, dtype in self.narrow.items() if n not in added]
        lent = set(self.lent) - set(added)
        return rows.then(lambda plan: plan.drop(lent).with_columns(narrow))


def _used(table: Table, expressions: list[pl.Expr]) -> tuple[list[str], dict[str, pl.Expr]]:
    """The columns that the expressions name, and how to get those of them that are features."""
    used = list(dict.fromkeys(name for e in expressions for name in e.meta.root_names()))
    return used, {name: part.expression(name) for name in used if (part := table.holder(name))}


def _computable(name: str, dtype: pl.DataType) -> pl.Expr:
    """NaN as a gap, which Polars would take for the largest number, and integers with room."""
    if dtype.is_float():
        return pl.col(name).fill_nan(None)
    wider = pl.Int128 if dtype == pl.UInt64 else pl.Int64 if dtype in _NARROW else None
    return pl.col(name) if wider is None else pl.col(name).cast(wider)


def prefiltered(table: Table, condition: pl.Expr) -> Table:
    """A scan with the rows that could pass, by a test that Polars can push down to the file."""
    if not isinstance(table.rows, Scan) or condition.meta.has_multiple_outputs():
        return table
    used, lent = _used(table, [condition])
    schema = (rows := table.rows.with_columns(**lent)).schema
    is_plain = all(source.meta.is_column() for source in lent.values())
    is_exact = not any(schema[name] in (*_NARROW, pl.UInt64) for name in used)
    if not (is_plain and is_exact and condition.meta.is_row_separable(schema=schema)):
        return table
    test = pl.any_horizontal(condition, *(pl.col(n).is_nan() for n in used if schema[n].is_float()))
    return table.replaced(rows=rows.then(lambda plan: plan.filter(test).drop(list(lent))))


def require_text_room(table: Table, expressions: Iterable[str | pl.Expr]) -> None:
    """Text can double with each expression, and Polars aborts when memory runs out."""
    for text in (each for each in expressions if isinstance(each, str)):
        if (query := query_of(text)).grows_text:
            names = [
                n for n in query.columns if n in table.metadata and table.schema[n] == pl.String
            ]
            head = table.rows.select([ROW, *names]).head(_MEASURED_ROWS)
            lengths = {name: cast(float, head[name].str.len_bytes().mean() or 0) for name in names}
            rows = table.height if table.rows.in_memory else len(head)
            job = "The text that this SQL could make"
            require_memory(4 * rows * query.longest(lengths), job, "Make shorter text")
