"""Channels: the records that tie a column to how its rows look."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import polars as pl

from hdgram.data.categories import is_label
from hdgram.data.names import NOISE
from hdgram.errors import HdgramError, listing
from hdgram.methods.arrays import Array
from hdgram.records.columns import Column, ColumnOrVector, Positional
from hdgram.records.kinds import Either, Flag, Many, Number, Scalar, Table, Text
from hdgram.records.record import Record, option
from hdgram.scene import palettes
from hdgram.scene.scales import Categories, Encoded, Scale, span
from hdgram.scene.text import as_number, as_numbers, clean, is_time
from hdgram.scene.themes import Theme

SYMBOLS = (
    "circle",
    "square",
    "triangle-up",
    "diamond",
    "cross",
    "triangle-down",
    "triangle-right",
    "triangle-left",
)
DASHES = {"solid": (), "dashed": (6, 4), "dotted": (1.5, 3), "dashdot": (8, 3, 1.5, 3)}


class ColorText(Text):
    wanted = "a colour"

    def freeze(self, value: Any, where: str) -> str:
        if palettes.as_hex(value) is None:
            raise HdgramError(f"{where} takes a colour such as 'teal' or '#0072b2', not {value!r}.")
        return str(value)


class _Colors(ColorText):
    """A colour's text, or the RGB from 0 to 1 that matplotlib and seaborn give."""

    def accepts(self, value: Any) -> bool:
        is_rgb = isinstance(value, tuple | list | np.ndarray) and len(value) in (3, 4)
        return isinstance(value, str) or (is_rgb and all(Number(0, 1).accepts(v) for v in value))

    def freeze(self, value: Any, where: str) -> str:
        return (
            super().freeze(value, where) if isinstance(value, str) else palettes.hexes([value])[0]
        )


class _ColumnOrNumber(ColumnOrVector):
    def __init__(self, number: Number) -> None:
        super().__init__(key=True)
        self.number = number

    def accepts(self, value: Any) -> bool:
        return Number().accepts(value) or super().accepts(value)

    def freeze(self, value: Any, where: str) -> Any:
        return (
            self.number.check(value, where)
            if Number().accepts(value)
            else super().freeze(value, where)
        )

    def schema(self) -> dict[str, Any]:
        return {"type": ["string", "array", "number", "object"]}


class Channel(Record):
    overrides = True
    column: Any = option(ColumnOrVector(key=True), compares=True)
    order: tuple[Any, ...] | None = option(Many(Scalar()), default=None)
    title: str | None = option(Text(), default=None)

    always_discrete: ClassVar[bool] = False

    def constant(self) -> Any:
        """What `column` means if it is a look for every row, not a column. Else None."""
        return self.column if isinstance(self.column, int | float) else None

    def encoder(self, pooled: pl.Series, theme: Theme) -> "Encoder":
        """The scale for the values that every panel with this channel has."""
        title = clean(pooled.name if self.title is None else self.title)
        if self.is_discrete(pooled):
            categories = Categories.of(pooled, self.order)
            looks = self.discrete_range(categories, theme)
            return Encoder(Scale(self.verb, title, looks, categories.labels), categories)
        return Encoder(self.continuous(as_numbers(pooled), title, is_time(pooled.dtype), theme))

    def is_discrete(self, values: pl.Series) -> bool:
        is_number = values.dtype.is_numeric() or is_time(values.dtype)
        return self.always_discrete or self.order is not None or not is_number

    def discrete_range(self, categories: Categories, theme: Theme) -> tuple[Any, ...]:
        raise NotImplementedError

    def continuous(self, values: Array, title: str, is_time: bool, theme: Theme) -> Scale:
        raise NotImplementedError


class Encoder:
    def __init__(self, scale: Scale, categories: Categories | None = None) -> None:
        self.scale, self.categories = scale, categories

    def __call__(self, values: pl.Series) -> Encoded:
        return Encoded(
            self.scale, self.categories.encode(values) if self.categories else as_numbers(values)
        )


class Color(Channel):
    verb = "color"
    palette: Any = option(Either(Text(), Many(_Colors()), Table(Scalar(), _Colors())), default=None)
    limits: tuple[Any, Any] | None = option(Many(Scalar(), 2), default=None)
    highlight: tuple[Any, ...] | None = option(Many(Scalar()), default=None)
    discrete: bool | None = option(Flag(), default=None)

    def check(self) -> None:
        if isinstance(self.palette, str):
            palettes.check_name(self.palette)
        elif self.palette is not None and not self.palette:
            raise HdgramError("color(palette=…) needs at least one colour.")

    def constant(self) -> Any:
        return palettes.as_hex(self.column) if isinstance(self.column, str) else None

    def is_discrete(self, values: pl.Series) -> bool:
        if super().is_discrete(values) or self.highlight or isinstance(self.palette, Mapping):
            return True
        if self.discrete is not None:
            return self.discrete
        return not self.limits and is_label(values)

    def discrete_range(self, categories: Categories, theme: Theme) -> tuple[str, ...]:
        count = len(categories.known)
        if isinstance(self.palette, Mapping):
            given = {
                categories.find(key): str(palettes.as_hex(c)) for key, c in self.palette.items()
            }
            if lacking := [categories.labels[i] for i in range(count) if i not in given]:
                raise HdgramError(
                    f"color(palette=…) gives no colour for {listing(lacking)}. Add them, or grey "
                    "them with highlight=."
                )
            colors = tuple(given[i] for i in range(count))
        else:
            has_noise = isinstance(categories.known.dtype, pl.Enum) and categories.labels[:count][
                -1:
            ] == (NOISE,)
            colors = (*palettes.category_colors(self._hexes(), count - has_noise), theme.grey)[
                :count
            ]
        if self.highlight:
            chosen = {categories.place(value, "highlight") for value in self.highlight}
            colors = tuple(color if i in chosen else theme.grey for i, color in enumerate(colors))
        return (*colors, theme.grey)[: len(categories.labels)]

    def continuous(self, values: Array, title: str, is_time: bool, theme: Theme) -> Scale:
        domain = span(values, title)
        if self.limits:
            low, high = (_limit(v, values, own) for v, own in zip(self.limits, domain, strict=True))
            if not low < high:
                raise HdgramError(f"color(limits=…) must rise, and comes to {low:g} and {high:g}.")
            domain = (low, high)
        stops = palettes.ramp(self._hexes(), dark=theme.is_dark)
        return Scale(self.verb, title, stops, None, domain, is_time, theme.grey)

    def _hexes(self) -> Any:
        return (
            tuple(map(palettes.as_hex, self.palette))
            if isinstance(self.palette, tuple)
            else self.palette
        )


def _limit(given: Any, values: Array, default: float) -> float:
    try:
        if isinstance(given, str) and given.endswith("%"):
            return float(np.nanpercentile(values, float(given[:-1])))
        return default if given is None else as_number(given)
    except ValueError:
        raise HdgramError(
            f"color(limits=…) takes numbers or percentiles such as '2%', not {given!r}."
        ) from None


class Size(Channel):
    verb = "size"
    column: Any = option(_ColumnOrNumber(Number(0, 10_000)), compares=True)
    largest: float = option(Number(1, 10_000), default=360)

    def discrete_range(self, categories: Categories, theme: Theme) -> tuple[float, ...]:
        sizes = np.linspace(0.3, 0.8, len(categories.known)) ** 2 * self.largest
        return (*sizes.round(1).tolist(), 6.0)[: len(categories.labels)]

    def continuous(self, values: Array, title: str, is_time: bool, theme: Theme) -> Scale:
        low, high = span(values, title)
        # Area stands for amount only if it starts from zero. The floor keeps every row visible.
        low = 0 if low >= 0 and not is_time else low
        return Scale(self.verb, title, (4, self.largest), None, (low, high), is_time, 4)


class Opacity(Channel):
    verb = "opacity"
    column: Any = option(_ColumnOrNumber(Number(0, 1)), compares=True)

    def discrete_range(self, categories: Categories, theme: Theme) -> tuple[float, ...]:
        steps = np.linspace(1, 0.3, len(categories.known))[::-1]
        return (*steps.round(3).tolist(), 0.12)[: len(categories.labels)]

    def continuous(self, values: Array, title: str, is_time: bool, theme: Theme) -> Scale:
        return Scale(self.verb, title, (0.15, 1), None, span(values, title), is_time, 0.15)


class _Symbolic(Channel):
    always_discrete = True
    looks: ClassVar[Mapping[str, Any]]

    def constant(self) -> Any:
        return self.looks.get(self.column) if isinstance(self.column, str) else None

    def discrete_range(self, categories: Categories, theme: Theme) -> tuple[Any, ...]:
        if len(categories.labels) > len(self.looks):
            raise HdgramError(
                f"{categories.known.name!r} has {len(categories.labels):,} categories, and only "
                f"{len(self.looks)} can be told apart by {self.verb}. Use color() or facet()."
            )
        return tuple(self.looks.values())[: len(categories.labels)]


class Shape(_Symbolic):
    verb = "shape"
    looks: ClassVar = {name: name for name in SYMBOLS}


class Dash(_Symbolic):
    """Made by `lines(dash=…)`."""

    verb = "dash"
    looks = DASHES


class Tooltip(Record):
    verb = "tooltip"
    columns: tuple[Any, ...] = option(Positional(ColumnOrVector(key=False)), default=())
    link: str | None = option(Column(key=False), default=None)
