"""Channels: the records that tie a column to how its rows look."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from hdgram.data.categories import is_label
from hdgram.data.names import NOISE
from hdgram.errors import HdgramError, listing
from hdgram.methods.arrays import Array
from hdgram.records.columns import ColumnOrVector
from hdgram.records.kinds import Dict, Either, Flag, Many, Number, Scalar, Text
from hdgram.records.record import Record, option
from hdgram.records.registry import register
from hdgram.scene.scales import palettes
from hdgram.scene.scales.neighbors import MAX_CATEGORIES, arrangement, nearness
from hdgram.scene.scales.scale import Categories, Encoded, Scale, span
from hdgram.scene.scales.themes import Theme
from hdgram.scene.text import as_number, as_numbers, clean, is_time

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
#: Metadata with at most so many values gets a colour for each.
_FEW_VALUES = 8
#: Up to so many default colours go to the categories in order, and so are the same in any figure.
_FIXED_COLORS = 10
#: With more categories, the legend of a highlight lists only the highlighted.
_LISTED_GREYS = 12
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
    overrides = is_channel = True
    column: Any = option(ColumnOrVector(key=True), compares=True)
    order: tuple[Any, ...] | None = option(Many(Scalar()), default=None)
    title: str | None = option(Text(), default=None)

    always_discrete: ClassVar[bool] = False

    def constant(self) -> Any:
        """What `column` means if it is a look for every row, not a column. Else None."""
        return self.column if isinstance(self.column, int | float) else None

    def check_constant(self) -> None:
        for name in self.chosen().keys() - {"column"}:
            raise HdgramError(
                f"{self.verb}({self.column!r}) gives every row one look, and so takes no {name}=."
            )

    def encoder(self, pooled: pl.Series, theme: Theme) -> Encoder:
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
    """A scale, shared by all the panels that make the same use of a column."""

    def __init__(
        self, scale: Scale, categories: Categories | None = None, movable: Sequence[int] = ()
    ) -> None:
        self.scale, self.categories = scale, categories
        #: The categories that may trade colours, and how many panels have been given those.
        self._movable, self._uses = list(movable), 0

    def __call__(self, values: pl.Series) -> Encoded:
        self._uses += 1
        return Encoded(
            self.scale, self.categories.encode(values) if self.categories else as_numbers(values)
        )

    def arranged(self, at: Array, codes: Array) -> tuple[str, ...]:
        """The range, with the most different colours for neighbours on this map.

        Only the first panel to use the scale can move them, so all panels agree.
        """
        if self._movable and self._uses == 1:
            colors, movable = np.array(self.scale.range), self._movable
            near = nearness(at, codes, len(colors))[np.ix_(movable, movable)]
            colors[movable] = colors[movable][
                arrangement(palettes.rgb(colors[movable].tolist()), near)
            ]
            self.scale, self._movable = replace(self.scale, range=tuple(colors.tolist())), []
        return self.scale.range


@register
class Color(Channel):
    verb = "color"
    gives_classes = True
    palette: Any = option(Either(Text(), Many(_Colors()), Dict(Scalar(), _Colors())), default=None)
    limits: tuple[Any, Any] | None = option(Many(Scalar(), 2), default=None)
    highlight: tuple[Any, ...] | None = option(Many(Scalar()), default=None)
    discrete: bool | None = option(Flag(), default=None)
    #: From the chain: whether the column is a feature, whose whole numbers are amounts.
    is_feature: bool = False
    #: From the chain: whether other panels colour by other columns, which the options may suit.
    is_compared: bool = False

    def check(self) -> None:
        as_classes = self.highlight or self.order is not None or isinstance(self.palette, Mapping)
        if (self.limits or self.discrete is False) and (as_classes or self.discrete):
            raise HdgramError(
                "color() takes limits= and discrete=False for numbers, and highlight=, order= or a "
                "mapping for categories. Drop one or the other."
            )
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
        if self.limits or self.is_feature:
            return False
        room = len(self.palette) if isinstance(self.palette, tuple) else _FEW_VALUES
        return is_label(values) or 0 < values.drop_nulls().n_unique() <= min(room, _FEW_VALUES)

    def encoder(self, pooled: pl.Series, theme: Theme) -> Encoder:
        encoder = super().encoder(pooled, theme)
        if encoder.categories is None:
            return encoder
        if (self.limits or self.discrete is False) and not self.is_compared:
            raise HdgramError(
                f"color(limits=…) and discrete=False are for numbers, and {pooled.name!r} holds "
                "categories. Use order= or highlight=."
            )
        chosen, labels = self._highlighted(encoder.categories), encoder.categories.labels
        listed = tuple(labels[i] for i in chosen) if len(labels) > _LISTED_GREYS else ()
        scale = replace(encoder.scale, listed=listed, raised=chosen)
        colored = [i for i, color in enumerate(scale.range) if color != theme.grey]
        is_free = self.palette is None and _FIXED_COLORS < len(colored) <= MAX_CATEGORIES
        return Encoder(scale, encoder.categories, colored if is_free else ())

    def _highlighted(self, categories: Categories) -> tuple[int, ...]:
        return tuple(sorted({categories.place(v, "highlight") for v in self.highlight or ()}))

    def discrete_range(self, categories: Categories, theme: Theme) -> tuple[str, ...]:
        count, chosen = len(categories.known), self._highlighted(categories)
        places = chosen or range(count)
        if isinstance(self.palette, Mapping):
            given = {
                categories.find(key): str(palettes.as_hex(c)) for key, c in self.palette.items()
            }
            if lacking := [categories.labels[i] for i in places if i not in given]:
                raise HdgramError(
                    f"color(palette=…) gives no colour for {listing(lacking)}. Add them, or grey "
                    "them with highlight=."
                )
        else:
            last = categories.labels[:count][-1:]
            has_noise = isinstance(categories.known.dtype, pl.Enum) and last == (NOISE,)
            # Among few categories, a highlighted one keeps the colour that it has elsewhere.
            is_short = isinstance(self.palette, tuple) and len(self.palette) < count - has_noise
            among = chosen if chosen and (count > _FEW_VALUES or is_short) else range(count)
            owners = [i for i in among if i < count - has_noise or i in chosen]
            given = dict(
                zip(owners, palettes.category_colors(self._hexes(), len(owners)), strict=True)
            )
        shown = {i: given.get(i, theme.grey) for i in places}
        return tuple(shown.get(i, theme.grey) for i in range(len(categories.labels)))

    def continuous(self, values: Array, title: str, is_time: bool, theme: Theme) -> Scale:
        domain, known = span(values, title), values[~np.isnan(values)]
        if self.limits:
            low, high = (_limit(v, known, own) for v, own in zip(self.limits, domain, strict=True))
            if low == high and isinstance(self.limits[1], str):  # most rows tie, as at zero
                above = known[known > low]
                high = _limit(self.limits[1], above, domain[1]) if len(above) else low
                low, high = (low, high) if low < high else domain
            if not low < high:
                raise HdgramError(f"color(limits=…) must rise, and comes to {low:g} and {high:g}.")
            domain = (low, high)
        is_sparse = 2 * int(np.count_nonzero(known)) < len(known)
        stops = palettes.ramp(self._hexes(), dark=theme.is_dark, fades=is_sparse and not domain[0])
        scale = Scale(self.verb, title, stops, None, domain, is_time, theme.grey)
        return replace(scale, raised="nonzero") if is_sparse else scale

    def _hexes(self) -> Any:
        return (
            tuple(map(palettes.as_hex, self.palette))
            if isinstance(self.palette, tuple)
            else self.palette
        )


def _limit(given: Any, values: Array, default: float) -> float:
    try:
        if isinstance(given, str) and given.endswith("%"):
            return float(np.percentile(values, float(given[:-1]))) if len(values) else default
        return default if given is None else as_number(given)
    except ValueError:
        raise HdgramError(
            f"color(limits=…) takes numbers or percentiles such as '2%', not {given!r}."
        ) from None


@register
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
        share = low / high if low > 0 and not is_time else 0
        smallest = 4 + share * (self.largest - 4)
        return Scale(self.verb, title, (smallest, self.largest), None, (low, high), is_time, 4)


@register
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


@register
class Shape(_Symbolic):
    verb = "shape"
    looks: ClassVar = {name: name for name in SYMBOLS}


class Dash(_Symbolic):
    """Made by `lines(dash=…)`."""

    verb = "dash"
    looks = DASHES
