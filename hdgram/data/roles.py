"""Decide which columns are features, and build the table that has them."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Protocol, runtime_checkable

import polars as pl
import polars.selectors as cs

from hdgram.data.failures import polars_errors
from hdgram.data.features import Features, Held, Picked, Planned
from hdgram.data.inputs import Input, schema_of
from hdgram.data.names import DATASET, HIDDEN, POSITION, ROW, is_row_key
from hdgram.data.table import Table
from hdgram.errors import HdgramError, listing, unknown
from hdgram.limits import memory_limit


@runtime_checkable
class NamesFeatures(Protocol):
    """A chain that ends in `dimensions()`, or in steps after it."""

    def feature_names(self) -> tuple[str, ...]: ...


Choice = tuple[str, ...] | pl.Expr | NamesFeatures

_DIGIT = re.compile(r"\d")
_COUNTER_ROWS = 20
_SAMPLED_ROWS = 10_000


def is_numeric(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or isinstance(dtype, pl.Boolean | pl.Null)


def is_categorical(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


@dataclass(frozen=True)
class Roles:
    features: tuple[str, ...]
    #: Numeric columns that were left out for looking like row keys.
    keys: tuple[str, ...] = ()
    #: Columns that are neither features, nor keys, nor claimed, nor excluded.
    spare: tuple[str, ...] = ()
    #: Whether `features=` named the spare columns, so that they are to be one-hot encoded.
    encode: bool = False
    #: Spare text columns that are nearly all numbers, with the cells that are not.
    nearly_numeric: tuple[tuple[str, str], ...] = ()


class Survey:
    """What the rules for roles need to know of an input, worked out once."""

    def __init__(self, data: Input) -> None:
        self.data = data
        self.schema = dict(schema_of(data.frame))
        self._other_than_numbers = {n: t for n, t in self.schema.items() if not is_numeric(t)}
        self.schema.update(dict.fromkeys(data.matrix_names, pl.Float64()))
        self.listed = {DATASET, POSITION} <= self.schema.keys()
        # Tables keep this function, and must not keep the survey, whose end empties the cache.
        self.rows = cache(data.count_rows)
        self._counters = cache(partial(_find_counters, data.frame))
        self._faults = cache(partial(_find_faults, data.frame))

    def roles(
        self, features: Choice | None, exclude: Choice | None, claimed: Collection[str]
    ) -> Roles:
        data = self.data
        excluded = set(self.named(() if exclude is None else exclude, "exclude"))
        barred = {*excluded, *claimed, *data.labels}
        free = [name for name in self.schema if name not in barred]
        if features is not None:
            chosen = tuple(n for n in self.named(features, "features") if n not in excluded)
            for name in chosen:
                if not (is_numeric(self.schema[name]) or is_categorical(self.schema[name])):
                    raise HdgramError(
                        f"features= names {name!r}, which holds {self.schema[name]} values. "
                        "Features are numbers, booleans or categories."
                    )
            named = tuple(name for name in chosen if is_categorical(self.schema[name]))
            for name in named:
                if self.schema[name] == pl.String and (cells := self._faults(name)):
                    raise HdgramError(
                        f"features= names {name!r}, which is text because of {cells}. Correct "
                        "those cells, or read them as gaps with missing=."
                    )
            return Roles(
                tuple(name for name in chosen if name not in named), spare=named, encode=bool(named)
            )
        if data.bare:
            chosen = tuple(name for name in data.matrix_names if name not in excluded)
            return Roles(chosen)
        keys = {*filter(is_row_key, free), *self._counters()}
        keys |= {DATASET, POSITION} if self.listed else set()
        numeric = [name for name in free if name not in self._other_than_numbers]
        others = (n for n in self._other_than_numbers if n not in barred and n not in keys)
        spare = tuple(name for name in others if is_categorical(self.schema[name]))
        faults = ((name, self._faults(name)) for name in spare if self.schema[name] == pl.String)
        return Roles(
            features=tuple(name for name in numeric if name not in keys),
            keys=tuple(name for name in numeric if name in keys),
            spare=spare,
            nearly_numeric=tuple((name, cells) for name, cells in faults if cells),
        )

    def table(self, names: tuple[str, ...]) -> Table:
        """The input with these features, and every other column as metadata."""
        data, frame = self.data, self.data.frame
        chosen, in_matrix = set(names), set(data.matrix_names)
        own = [name for name in names if name not in in_matrix]
        parts: list[Features] = []
        if not isinstance(frame, pl.DataFrame):
            hidden = {name: f"{HIDDEN}{name} " for name in own}
            parts.append(Planned(tuple(own), tuple(hidden.values())))
            plan = frame.with_row_index(ROW).rename(hidden)
        else:
            rows = pl.int_range(self.rows(), dtype=pl.UInt32, eager=True).alias(ROW)
            frame = frame.clone().insert_column(0, rows) if frame.width else rows.to_frame()
            if own:
                parts.append(Held(tuple(own), frame[own], ROW))
            frame = frame[[name for name in frame.columns if name not in chosen]]
            plan = frame.lazy()
        aside = [name for name in data.matrix_names if name not in chosen]
        earlier: tuple[Features, ...] = ()
        if data.matrix is not None:
            parts.append(whole := Held(data.matrix_names, data.matrix, ROW))
            if data.bare:  # thousands of unused genes must not become thousands of columns
                aside, earlier = [], (whole,) if aside else ()
            plan = plan.with_columns(whole.expression(name).alias(name) for name in aside)
        alone = len(parts) == 1 and parts[0].names == names
        members = {
            k: tuple(n for n in names if n in has) for k, has in (data.members or {}).items()
        }
        table = Table(
            plan,
            metadata=tuple(
                n for n in self.schema if n not in chosen and (n not in in_matrix or n in aside)
            ),
            features=parts[0] if alone else Picked(names, tuple(parts)),
            streamed=not isinstance(data.frame, pl.DataFrame),
            fits_memory=0 < 5 * data.provisional_bytes < memory_limit(),
            earlier=earlier,
            members=members if len(set(members.values())) > 1 else None,
            listed=self.listed,
            input_rows=self.rows,
            origin=data,
        )
        return table.holding(frame) if isinstance(frame, pl.DataFrame) and not aside else table

    def named(self, choice: Any, option: str) -> list[str]:
        if isinstance(choice, pl.Expr):
            with polars_errors(f"{option}= is not a usable selector"):
                return list(cs.expand_selector(pl.Schema(self.schema), choice, strict=False))
        choice = choice.feature_names() if isinstance(choice, NamesFeatures) else choice
        names = [name for given in choice for name in self.data.spread.get(given, (given,))]
        for name in names:
            if name not in self.schema:
                raise unknown(f"column in {option}=", name, list(self.schema))
        return list(dict.fromkeys(names))


def _find_counters(data: pl.DataFrame | pl.LazyFrame) -> set[str]:
    """Columns that hold each of 20 or more consecutive integers exactly once."""
    frame = data.lazy()
    head = data.head(200)
    with polars_errors():
        head = head.collect() if isinstance(head, pl.LazyFrame) else head
    if len(head) < _COUNTER_ROWS:
        return set()
    # The first rows rule out nearly every column, and spare a large scan a pass.
    suspects = [
        column.name
        for column in head
        if (column.dtype.is_integer() or (column.dtype.is_float() and _is_whole(column[0])))
        and column.n_unique() == len(head)
        and (column % 1 == 0).all()
    ]

    def is_counter(name: str) -> bool:
        """Beside distinct first rows, the right range and sum leave no doubt. Partitions merge."""
        value = pl.col(name).cast(pl.Float64)
        facts = {
            "low": value.min(),
            "high": value.max(),
            "sum": value.sum(),
            "whole": (value % 1 == 0).sum(),
        }
        parts = frame.select(**facts, rows=pl.len()).collect()
        low, high, rows, whole, total = parts.select(
            pl.min("low"), pl.max("high"), pl.sum("rows", "whole", "sum")
        ).row(0)
        return bool(
            high - low + 1 == rows == whole
            and math.isclose(total, (low + high) / 2 * rows, rel_tol=1e-12)
        )

    with polars_errors():
        return set(filter(is_counter, suspects))


def _find_faults(data: pl.DataFrame | pl.LazyFrame, name: str) -> str:
    """The cells that keep a column of numbers as text, or nothing if it is true text."""
    if isinstance(data, pl.DataFrame):
        return _faulty_cells(data[name].head(_SAMPLED_ROWS))
    with polars_errors():
        return _faulty_cells(data.select(name).head(_SAMPLED_ROWS).collect().to_series())


def _is_whole(value: float | None) -> bool:
    return value is not None and value.is_integer()


def _faulty_cells(cells: pl.Series) -> str:
    """Name the few cells that are not numbers, in a text column that is mostly numbers."""
    glimpse = [cell for cell in cells.head(200).to_list() if cell is not None]
    if sum(1 for _ in filter(_DIGIT.search, glimpse)) < 0.5 * len(glimpse):
        return ""
    text = cells.str.strip_chars()
    numeric = text.str.contains(
        r"^[-+−(]?\p{Sc}?\s?[-−]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?\s?[%\p{Sc})]?$"
    )
    if text.str.contains(r"^0\d").any() or numeric.sum() < 0.75 * numeric.count():
        return ""
    rows = (~numeric).arg_true()
    if rows.is_empty() and text.str.contains(r"[.,%\p{Sc}]").any():
        return f"numbers stored as text, such as {cells.drop_nulls()[0]!r}"
    return listing((f"{cells[row]!r} in row {row}" for row in rows), 5, quote=False)
