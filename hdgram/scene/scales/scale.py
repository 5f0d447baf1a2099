"""Scales, which take a column's values to colours, sizes, shapes and opacities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from hdgram.data.categories import codes, levels
from hdgram.errors import HdgramError, unknown
from hdgram.methods.arrays import Array
from hdgram.scene.scales import palettes
from hdgram.scene.text import MISSING, as_text, distinct_labels


@dataclass(frozen=True)
class Scale:
    """Discrete if it has `labels`, one for each entry of `range`. Else `range` spans `domain`."""

    channel: str
    title: str
    range: tuple[Any, ...]
    labels: tuple[str, ...] | None = None
    domain: tuple[float, float] = (0.0, 1.0)
    is_time: bool = False
    #: What a gap in a continuous column looks like.
    missing: Any = "#bbbbbb"
    has_legend: bool = True
    #: The labels that the legend lists, if not all.
    listed: tuple[str, ...] = ()
    #: What stands out, and so is drawn on top: these categories, or all values above zero.
    raised: tuple[int, ...] | Literal["nonzero"] = ()

    @property
    def is_color(self) -> bool:
        return self.channel in ("color", "fill")


def correlation_scale(channel: str, title: str) -> Scale:
    return Scale(channel, title, palettes.ramp("RdBu_r", dark=False), None, (-1, 1))


class Encoded(NamedTuple):
    scale: Scale
    #: Places among a discrete scale's labels, or numbers with NaN for gaps.
    values: Array

    def take(self, rows: Array | slice) -> Encoded:
        return Encoded(self.scale, self.values[rows])

    def prominence(self) -> Array:
        """Above zero for the rows that stand out, and highest for those to draw last."""
        scale, values = self
        if scale.raised == "nonzero":
            return np.nan_to_num(np.abs(values))
        return np.isin(values, scale.raised).astype(float)

    def visual(self) -> Array:
        """Each row's look: RGB from 0 to 1 for colour, else a value from the scale's range."""
        scale, values = self
        if scale.labels is not None:
            if scale.is_color:
                return palettes.rgb(scale.range)[values]
            looks = np.empty(len(scale.range), object)
            looks[:] = scale.range
            return looks[values]
        low, high = scale.domain
        shares, gaps = np.clip((values - low) / (high - low), 0, 1), np.isnan(values)
        if not scale.is_color:
            return np.where(gaps, scale.missing, np.interp(shares, (0, 1), scale.range))
        table = np.vstack(
            [palettes.blend(scale.range, np.linspace(0, 1, 256)), palettes.rgb([scale.missing])]
        )
        return table[np.where(gaps, 256, shares * 255 + 0.5).astype(np.intp)]


@dataclass(frozen=True, eq=False)
class Categories:
    """A column's distinct values in the order they are shown, with gaps last."""

    known: pl.Series
    labels: tuple[str, ...]

    @classmethod
    def of(cls, values: pl.Series, order: Sequence[Any] | None = None) -> Categories:
        known = levels(values)
        found = cls(known, distinct_labels(as_text(known)))
        if order is not None:
            first = dict.fromkeys(found.place(value, "order") for value in order)
            known = known.gather([*first, *(i for i in range(len(known)) if i not in first)])
        return cls(known, distinct_labels([*as_text(known), *[MISSING] * values.has_nulls()]))

    def encode(self, values: pl.Series) -> Array:
        return codes(values, self.known) % max(len(self.labels), 1)

    def find(self, value: Any) -> int | None:
        """Where a value that the user typed stands: as itself, or else as its text."""
        known = self.known.to_list()
        if value in known:
            return known.index(value)
        return next((i for i, level in enumerate(known) if str(level) == str(value)), None)

    def place(self, value: Any, option: str) -> int:
        if (place := self.find(value)) is None:
            raise unknown(f"category of {self.known.name!r} in {option}=", value, self.labels)
        return place


def span(values: Array, name: str) -> tuple[float, float]:
    """The range of some numbers, widened if it is a single point."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if low > high:
        return 0.0, 1.0
    if not np.isfinite([low, high]).all():
        raise HdgramError(
            f"Column {name!r} holds an infinite value in row {np.isinf(values).argmax()}, which "
            "has no place on a scale. Make it a gap, or drop the row with filter()."
        )
    room = 0.0 if high > low else max(abs(low) * 0.05, 0.5)
    return float(low - room), float(high + room)
