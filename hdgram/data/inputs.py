"""What any data becomes before its columns are given roles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.backends.base import Backend, schema_of
from hdgram.data.backends.local import Memory, Scan
from hdgram.data.failures import polars_errors
from hdgram.data.features import frame_of
from hdgram.data.lookups import Lookups
from hdgram.data.names import DATASET, POSITION, distinct_names, numbered
from hdgram.limits import memory_limit
from hdgram.methods.arrays import Matrix, dense


@dataclass(frozen=True, eq=False)
class Input:
    """Columns, and beside them perhaps a matrix, before any has been given a role."""

    frame: pl.DataFrame | pl.LazyFrame = field(default_factory=pl.DataFrame)
    matrix: Matrix | None = None
    matrix_names: tuple[str, ...] = ()
    #: Whether the matrix came as one, so that all its columns are features.
    bare: bool = False
    #: Columns that are metadata whatever they hold.
    labels: tuple[str, ...] = ()
    #: The columns that each array column was spread into.
    spread: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: For a list of datasets, the columns that each one brought.
    members: Mapping[Any, frozenset[str]] | None = None
    feature_info: pl.DataFrame | None = None
    #: The file's size, if this is a scan that assumes its middle is as clean as its ends.
    provisional_bytes: int = 0
    #: For the caption: what the reader left out that looked like data.
    notes: tuple[str, ...] = ()
    #: Columns of durations, which are counted in seconds.
    seconds: tuple[str, ...] = ()
    #: Whether it is a file with no header, so that the columns' names say nothing.
    headless: bool = False
    #: The pandas index of the rows, by which a Series is paired with them.
    index: Any = None
    #: What a spec file did not keep: numeric columns with their reasons, and how many of text.
    omitted: Mapping[str, str] = field(default_factory=dict)
    omitted_text: int = 0
    #: The columns of a transposed file that `exclude=` kept from becoming rows.
    set_aside: tuple[str, ...] = ()
    #: Whether the matrix is a stored embedding, whose coordinates have no units.
    embedded: bool = False
    lookups: Lookups = field(default_factory=Lookups)
    #: A Dask frame's rows, of which `frame` is then a scan.
    remote: Backend | None = None

    @cached_property
    def rows(self) -> Backend:
        if isinstance(self.frame, pl.DataFrame):
            return Memory(self.frame)
        fits_memory = 0 < 5 * self.provisional_bytes < memory_limit()
        return self.remote or Scan(self.frame, fits_memory=fits_memory)

    def with_rows(self, rows: Backend) -> Input:
        if rows.is_remote:
            return replace(self, frame=rows.as_scan(pl.DataFrame.clone, rows.schema), remote=rows)
        return replace(self, frame=rows.collect() if rows.in_memory else rows.plan)

    def only(self, names: Sequence[str]) -> Backend:
        """Some columns, be they the frame's or the matrix's."""
        places = {name: place for place, name in enumerate(self.matrix_names)}
        own = [name for name in dict.fromkeys(names) if name not in places]
        if not (rest := [name for name in dict.fromkeys(names) if name in places]):
            return self.rows.select(own)
        assert self.matrix is not None and isinstance(self.frame, pl.DataFrame)
        columns = frame_of(dense(self.matrix[:, [places[name] for name in rest]]), rest)
        return Memory(columns.hstack(self.frame[own])).select(names)

    def count_rows(self) -> int:
        return self.rows.height if self.matrix is None else self.matrix.shape[0]

    def has_rows_of(self, other: object) -> bool:
        """Whether `other` is the same data, taken by another call of `hd`."""
        if not isinstance(other, Input) or self.count_rows() != other.count_rows():
            return False
        mine, theirs = (data.rows.head(100_000) for data in (self, other))
        if self.matrix is None or other.matrix is None:
            shared = [name for name in mine.columns if name in theirs]
            return bool(shared) and mine[shared].equals(theirs[shared])
        a, b = (dense(matrix[:1000, :1000]) for matrix in (self.matrix, other.matrix))
        return mine.equals(theirs) and np.array_equal(a, b, equal_nan=True)

    def as_frame(self) -> pl.DataFrame:
        frame = self.rows.collect()
        if self.matrix is None:
            return frame
        columns = frame_of(dense(self.matrix), self.matrix_names)
        return pl.concat([frame, columns], how="horizontal") if frame.width else columns


def from_frame(frame: pl.DataFrame | pl.LazyFrame, labels: Sequence[str] = ()) -> Input:
    """Give the columns usable names, count durations in seconds, and spread out array columns."""
    with polars_errors("Polars could not plan the table"):
        schema = schema_of(frame)
    names = distinct_names(schema)
    if names != schema.names():
        frame = frame.rename(dict(zip(schema, names, strict=True)))
    spread: dict[str, tuple[str, ...]] = {}
    seconds = tuple(n for n, t in zip(names, schema.dtypes(), strict=True) if t == pl.Duration)
    for name, dtype in zip(names, schema.dtypes(), strict=True):
        if isinstance(dtype, pl.Duration):
            frame = frame.with_columns(in_seconds(pl.col(name), dtype))
        elif isinstance(dtype, pl.Array | pl.List) and (width := _width(frame, name, dtype)):
            parts = tuple(distinct_names(numbered(f"{name}_", width), schema_of(frame)))
            array = pl.col(name).cast(pl.Array(dtype.inner, width))
            frame = frame.with_columns(array.arr.to_struct(parts)).unnest(name)
            spread[name] = parts
    members = _ragged_members(frame) if isinstance(frame, pl.DataFrame) else None
    return Input(frame, labels=tuple(labels), spread=spread, members=members, seconds=seconds)


def in_seconds(durations: pl.Expr, dtype: pl.Duration) -> pl.Expr:
    """Polars' own multiplies by 1e-9, which makes a minute 60.00000000000001."""
    ticks = {"ms": 10**3, "us": 10**6, "ns": 10**9}[dtype.time_unit]
    return durations.to_physical() // ticks + durations.to_physical() % ticks / ticks


def _ragged_members(frame: pl.DataFrame) -> dict[Any, frozenset[str]] | None:
    """Stacked datasets that leave each other's columns empty differ in width: no gaps there."""
    if DATASET not in frame or POSITION not in frame or frame[DATASET].has_nulls():
        return None
    used = frame.group_by(DATASET, maintain_order=True).agg(pl.all().is_not_null().any())
    members = {
        row.pop(DATASET): frozenset(n for n, has in row.items() if has) for row in used.to_dicts()
    }
    return members if len(set(members.values())) > 1 else None


def _width(frame: pl.DataFrame | pl.LazyFrame, name: str, dtype: pl.Array | pl.List) -> int:
    """The length that a column's numeric arrays share, or zero."""
    if not dtype.inner.is_numeric():
        return 0
    if isinstance(dtype, pl.Array):
        return dtype.size
    lengths = frame.lazy().select(pl.col(name).list.len().drop_nulls().unique()).collect()
    return lengths.item() if len(lengths) == 1 else 0


def from_matrix(matrix: Matrix) -> Input:
    return Input(matrix=matrix, matrix_names=numbered("x", matrix.shape[1]), bare=True)
