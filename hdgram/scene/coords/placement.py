"""Where each row goes: its position, and what each dimension of that position means."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.inputs import in_seconds
from hdgram.data.table import Table
from hdgram.engine.chain import Variant
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, dense
from hdgram.records.columns import ColumnOrVector
from hdgram.records.kinds import Choice, Either, Flag, Many, Scalar
from hdgram.records.record import Record, option
from hdgram.records.registry import register
from hdgram.scene.coords.systems import Axis
from hdgram.scene.scales.scale import Categories, span
from hdgram.scene.text import as_numbers, clean, is_time

_POSITION = ColumnOrVector(key=False)


@register
class XY(Record):
    verb = "xy"
    reads_features = False
    overrides = True
    x: Any = option(_POSITION, compares=True)
    y: Any = option(_POSITION, default=None, compares=True)
    z: Any = option(_POSITION, default=None, compares=True)
    log: bool | tuple[str, ...] = option(
        Either(Flag(), Many(Choice("x", "y", "z", "xy"))), default=False
    )
    order: tuple[Any, ...] | None = option(Many(Scalar()), default=None)

    def check(self) -> None:
        if self.y is None and self.z is not None:
            raise HdgramError("xy() takes z only together with y.")
        for axis in set("".join(() if isinstance(self.log, bool) else self.log)):
            if getattr(self, axis) is None:
                raise HdgramError(f"xy(log=…) names the axis {axis}, which has no column.")

    def columns(self) -> list[Any]:
        return [column for column in (self.x, self.y, self.z) if column is not None]

    def spelt_out(self, table: Table) -> XY:
        """A stored embedding's name stands for its first two columns."""
        stored = table.lookups.embedding(self.x)
        if stored is None or self.y is not None or table.has(self.x):
            return self
        return self.replaced(**dict(zip("xy", stored.names, strict=False)))

    def place(self, table: Table) -> Placement:
        logged = "xyz" if self.log is True else "".join(self.log or ())
        parts = [
            column_axis(table, column, name in logged, self.order)
            for name, column in zip("xyz", self.columns(), strict=False)
        ]
        at, axes = zip(*parts, strict=True)
        kinds = dict(zip("xyz", (axis.kind for axis in axes), strict=False))
        if logged and not any(kinds.get(name) == "log" for name in logged):
            raise HdgramError(
                "xy(log=…) is for numbers, and these are dates or categories. Drop it."
            )
        if self.order is not None and "category" not in kinds.values():
            raise HdgramError("xy(order=…) sorts a categorical axis, and there is none. Drop it.")
        is_embedded = table.space.embedded and all(_is_feature(table, c) for c in self.columns())
        is_stored = all(map(table.lookups.is_coordinate, self.columns()))
        return Placement(np.column_stack(at), axes, (is_embedded or is_stored) and not logged)


@dataclass(frozen=True)
class Placement:
    #: (rows, dims), with NaN where a row has no position.
    at: Array
    axes: tuple[Axis, ...]
    equal: bool


def titled(table: Table, column: Any, *, original: bool = False) -> pl.Series:
    """A column or vector, under the name that a reader should see."""
    values = table.column(column, original=original)
    if isinstance(values.dtype, pl.Duration):
        seconds = pl.select(in_seconds(pl.lit(values), values.dtype)).to_series()
        return seconds.alias(f"{values.name} (s)".strip())
    return (
        values.alias(table.title(column, original=original)) if isinstance(column, str) else values
    )


def placement_of(table: Table, variant: Variant) -> Placement:
    xy = variant.last(XY)
    return xy.place(table) if xy else place_features(table)


def place_features(table: Table) -> Placement:
    at = dense(table.matrix())
    axes = tuple(_feature_axis(table, j, at[:, j]) for j in range(at.shape[1]))
    spans = [axis.domain[1] - axis.domain[0] for axis in axes]
    return Placement(
        at, axes, table.space.embedded or (len(axes) == 3 and max(spans) < 4 * min(spans))
    )


def column_axis(
    table: Table, column: Any, log: bool = False, order: tuple[Any, ...] | None = None
) -> tuple[Array, Axis]:
    values = titled(table, column)
    title = clean(values.name)
    if not (values.dtype.is_numeric() or is_time(values.dtype) or values.dtype == pl.Null):
        categories = Categories.of(values.drop_nulls(), order)
        places = np.where(values.is_null().to_numpy(), np.nan, categories.encode(values))
        return places, categorical(title, categories.labels)
    numbers = as_numbers(values)
    if _is_feature(table, column):
        axis = _feature_axis(table, table.features.places[column], numbers)
    elif table.lookups.is_coordinate(column):
        axis = Axis(title, span(numbers, title), ticks=False, digits=4)
    else:
        axis = Axis(
            title, span(numbers, title), "time" if is_time(values.dtype) else "number", digits=7
        )
    if not log or axis.kind == "time":
        return numbers, axis
    if (numbers <= 0).any():
        raise HdgramError(
            f"A log axis needs values above zero, and {title!r} has {np.nanmin(numbers):g}. "
            "Drop such rows with filter(), or use normalize('log1p')."
        )
    low, high = span(np.log10(numbers), title)
    return numbers, axis.replaced(kind="log", domain=(10**low, 10**high))


def categorical(title: str, labels: tuple[str, ...]) -> Axis:
    return Axis(title, (-0.5, max(len(labels), 1) - 0.5), "category", labels, fixed=True, digits=6)


def _is_feature(table: Table, column: Any) -> bool:
    return isinstance(column, str) and column in table.features.places


def _feature_axis(table: Table, place: int, values: Array) -> Axis:
    space, name = table.space, table.features.names[place]
    title = clean(table.title(name))
    digits = 4 if space.embedded or space.scaled else 7
    return Axis(title, span(values, name), ticks=space.ticks, digits=digits)
