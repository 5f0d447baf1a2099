"""A table's features, as a recipe for reading them beside any batch of its rows.

The plan decides which rows exist and in what order; features follow. Thus a filter never touches
a matrix, and 50,000 features cost the plan one column.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from hdgram.methods.arrays import Array, Matrix, dense, is_by_columns, is_sparse, spans
from hdgram.methods.batches import map_chunks

_FLOATS = (np.float32, np.float64)
_COLUMNS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Features(ABC):
    names: tuple[str, ...]

    @property
    @abstractmethod
    def inputs(self) -> tuple[str, ...]:
        """The plan's columns that a batch must have."""

    def inputs_for(self, names: Sequence[str]) -> tuple[str, ...]:
        """The plan's columns that it takes to give just these features."""
        return self.inputs

    @abstractmethod
    def read(self, batch: pl.DataFrame) -> Matrix:
        """Floats with NaN for gaps, (rows, features). It may be shared: do not write to it."""

    @property
    def sparse(self) -> bool:
        """Whether `read` gives a sparse matrix."""
        return False

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    def columns(self, batch: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
        """The named features with null for gaps, in their own types if no step has changed them."""
        return _as_frame(self.read(batch), self, names)

    def expression(self, name: str) -> pl.Expr:
        def column(rows: pl.Series) -> pl.Series:
            return self.columns(rows.struct.unnest(), [name]).to_series().cast(pl.Float64)

        return pl.struct(self.inputs).map_batches(column, pl.Float64, is_elementwise=True)

    def held_arrays(self) -> Iterator[Any]:
        """The arrays and frames that stay in memory for these features."""
        return iter(())


@dataclass(frozen=True, eq=False)
class InMemoryFeatures(Features):
    """Values in memory. The plan's column `slot` says which row of them each of its rows has."""

    values: Matrix | pl.DataFrame
    slot: str

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.slot,)

    @property
    def sparse(self) -> bool:
        return is_sparse(self.values)

    def read(self, batch: pl.DataFrame) -> Matrix:
        return self._rows(self._floats, batch)

    @cached_property
    def _floats(self) -> Matrix:
        return as_floats(self.values)

    def columns(self, batch: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
        if isinstance(self.values, pl.DataFrame):
            return without_nan(self._rows(self.values[list(names)], batch))
        return _as_frame(self._rows(self.values, batch), self, names)

    def expression(self, name: str) -> pl.Expr:
        is_frame = isinstance(self.values, pl.DataFrame)
        column = self.values[name] if is_frame else _as_frame(self.values, self, [name])[name]
        return pl.lit(column).gather(pl.col(self.slot))

    def held_arrays(self) -> Iterator[Any]:
        yield from (self.values, vars(self).get("_floats", self.values))

    def _rows(self, values: Any, batch: pl.DataFrame) -> Any:
        slots = batch[self.slot].to_numpy()
        untouched = len(slots) == values.shape[0] and (slots[1:] > slots[:-1]).all()
        if untouched:
            return values
        # The layout decides how sums round, and a scan that is filtered keeps its own.
        keeps_layout = isinstance(values, np.ndarray) and is_by_columns(values)
        return values.T.take(slots, axis=1).T if keeps_layout else values[slots]


@dataclass(frozen=True, eq=False)
class ColumnFeatures(Features):
    """Columns of the plan itself, which Polars can prune and filter at the scan."""

    sources: tuple[str, ...]

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.sources

    def inputs_for(self, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(self.sources[self.places[name]] for name in names)

    def read(self, batch: pl.DataFrame) -> Matrix:
        return as_floats(batch[list(self.sources)])

    def columns(self, batch: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
        return without_nan(batch.select(self.expression(name).alias(name) for name in names))

    def expression(self, name: str) -> pl.Expr:
        return pl.col(self.sources[self.places[name]])


@dataclass(frozen=True, eq=False)
class Mapped(Features):
    """A row-wise function of other features, applied when they are read.

    With `sources`, the function takes those columns of the plan, and then the features.
    """

    parent: Features
    function: Callable[..., Matrix]
    sources: tuple[str, ...] = ()
    gives_sparse: bool = False

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.sources, *self.parent.inputs)))

    @property
    def sparse(self) -> bool:
        return self.gives_sparse

    def read(self, batch: pl.DataFrame) -> Matrix:
        if not len(batch):
            return np.empty((0, len(self.names)))
        x = self.parent.read(batch)
        return self.function(batch[list(self.sources)], x) if self.sources else self.function(x)

    def held_arrays(self) -> Iterator[Any]:
        return self.parent.held_arrays()


@dataclass(frozen=True, eq=False)
class Unpacked(Features):
    """Sparse features that store gaps, read as dense ones, since few methods expect both."""

    packed: Features

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.packed.inputs

    def read(self, batch: pl.DataFrame) -> Matrix:
        instead = "It stores NaN: add impute('mean') before this, which keeps it sparse"
        return dense(self.packed.read(batch), instead)

    def columns(self, batch: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
        return self.packed.columns(batch, names)

    def expression(self, name: str) -> pl.Expr:
        return self.packed.expression(name)

    def held_arrays(self) -> Iterator[Any]:
        return self.packed.held_arrays()


@dataclass(frozen=True, eq=False)
class Deferred(Features):
    """Values that are costly and seldom wanted, worked out on first use."""

    compute: Callable[[], Array]
    slot: str

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.slot,)

    @cached_property
    def _held(self) -> InMemoryFeatures:
        return InMemoryFeatures(self.names, self.compute(), self.slot)

    def read(self, batch: pl.DataFrame) -> Matrix:
        return self._held.read(batch)

    def expression(self, name: str) -> pl.Expr:
        return self._held.expression(name)


@dataclass(frozen=True, eq=False)
class SelectedFeatures(Features):
    """Features taken by name from several `parts`. The last part to have a name supplies it."""

    parts: tuple[Features, ...]

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts for name in part.inputs))

    @property
    def sparse(self) -> bool:
        return any(part.sparse for part in self.parts)

    def read(self, batch: pl.DataFrame) -> Matrix:
        blocks = [part.read(batch) for part in self.parts if part.names]
        offered = [name for part in self.parts for name in part.names]
        if not blocks:
            return np.empty((len(batch), 0))
        if len(blocks) == 1:
            whole = blocks[0]
        elif any(map(is_sparse, blocks)):
            from scipy.sparse import csr_array, hstack

            whole = hstack(list(map(csr_array, blocks)), format="csr")
        else:
            whole = np.hstack(blocks)
        if tuple(offered) == self.names:
            return whole
        places = {name: place for place, name in enumerate(offered)}
        return whole[:, [places[name] for name in self.names]]

    def columns(self, batch: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
        asked: dict[Features, list[str]] = {}
        for name in names:
            asked.setdefault(self._supplier(name), []).append(name)
        return side_by_side([part.columns(batch, own) for part, own in asked.items()], names)

    def expression(self, name: str) -> pl.Expr:
        return self._supplier(name).expression(name)

    def held_arrays(self) -> Iterator[Any]:
        return (values for part in self.parts for values in part.held_arrays())

    def _supplier(self, name: str) -> Features:
        return next(part for part in reversed(self.parts) if name in part.places)


def without_nan(frame: pl.DataFrame) -> pl.DataFrame:
    """With null for NaN, which Polars would sort, and compare, above every number.

    A whole frame's `fill_nan` takes some kilobytes for each column, so a sum picks those with any.
    """
    gappy = [c.fill_nan(None) for c in frame if c.dtype.is_float() and math.isnan(c.sum())]
    return frame.with_columns(gappy) if gappy else frame


def side_by_side(frames: list[pl.DataFrame], order: Sequence[str]) -> pl.DataFrame:
    frames = [frame for frame in frames if frame.width]
    whole = pl.concat(frames, how="horizontal") if frames else pl.DataFrame()
    return whole if whole.columns == list(order) else whole[list(order)]


def as_floats(values: Matrix | pl.DataFrame) -> Matrix:
    """float32 stays float32; everything else becomes float64."""
    if not isinstance(values, pl.DataFrame):
        return values if values.dtype in _FLOATS else values.astype(float)
    dtypes = set(values.dtypes)
    if not all(dtype.is_integer() or dtype.is_float() for dtype in dtypes):
        values = values.cast(pl.Float64)
    x = values.to_numpy()
    return x if dtypes == {pl.Float32()} else x.astype(float, copy=False)


def _as_frame(x: Matrix, features: Features, names: Sequence[str]) -> pl.DataFrame:
    if tuple(names) != features.names:
        x = x[:, [features.places[name] for name in names]]
    return frame_of(dense(x), names)


def frame_of(x: Array, names: Sequence[str]) -> pl.DataFrame:
    """A matrix's columns, with null for NaN. The frame may share its memory."""
    by_columns = x if x.flags.f_contiguous else map_chunks(np.asarray, x, len(names), x.dtype, "F")
    return cut_into_columns(pl.Series(by_columns.ravel("F"), nan_to_null=True), names)


def cut_into_columns(cells: pl.Series, names: Sequence[str]) -> pl.DataFrame:
    """Equal pieces of one long column, which share its memory."""
    height, step = len(cells) // max(len(names), 1), _COLUMNS_AT_ONCE
    whole = len(names) - len(names) % step
    rest = [cells.slice(j * height, height).alias(names[j]) for j in range(whole, len(names))]
    if not whole:
        return pl.DataFrame(rest)
    # These views begin a column apart, so one slice of them all makes `step` columns.
    length = (whole - step + 1) * height
    staggered = pl.DataFrame({str(j): cells.slice(j * height, length) for j in range(step)})
    parts = [staggered.slice(start * height, height) for start in range(0, whole, step)]
    for part, span in zip(parts, spans(whole, step), strict=True):
        part.columns = names[span]
    return pl.concat(parts, how="horizontal").hstack(rest)
