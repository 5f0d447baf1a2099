"""Users' values as text that every renderer shows as typed, and as numbers for a scale."""

import datetime as dt
import re
from collections.abc import Iterable
from typing import Any

import polars as pl

MISSING = "missing"
#: Invisible, and so tells apart texts that must look the same.
UNSEEN = "\u200b"
# XML forbids these, and the SVG renderer aborts the process on them.
_FORBIDDEN = "[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffe\uffff]"
_BREAKS = "[\t\n\x0b\x0c\r\u2028\u2029]+"
# A name that lists hundreds of ids would make a picture too large to draw.
_ENDLESS_WORD = r"(?<!\S)(\S{40})\S{260,}"
# Vega looks text up in plain objects, which have these properties already.
_RESERVED = (
    r"^(__\w+__|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable"
    r"|to(Locale)?String|valueOf|then)$"
)


def clean(text: str) -> str:
    text = re.sub(_BREAKS, " ", re.sub(_FORBIDDEN, "", text.encode(errors="replace").decode()))
    text = re.sub(_ENDLESS_WORD, r"\1…", text)
    return text + UNSEEN if re.match(_RESERVED, text) else text


def as_text(values: pl.Series) -> pl.Series:
    """A column for tooltips and labels. Nulls stay null."""
    dtype = values.dtype
    if dtype.is_float():
        whole = (values % 1 == 0).all() and (values.abs() < 2**53).all()
        values = values.cast(pl.Int64) if whole else values.round_sig_figs(7)
    elif isinstance(dtype, pl.Datetime):
        finest = next(
            (f for unit, f in _CLOCK if (values.dt.truncate(unit) == values).all()), " %T%.f"
        )
        values = values.dt.to_string(f"%F{finest}{' %Z' if finest and dtype.time_zone else ''}")
    elif dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        values = pl.Series(
            [None if v is None else str(v) for v in values.to_list()], dtype=pl.String
        )
    text = values.cast(pl.String).str.replace_all(_FORBIDDEN, "").str.replace_all(_BREAKS, " ")
    return text.str.replace(_RESERVED, "${0}" + UNSEEN)


_CLOCK = (("1d", ""), ("1m", " %H:%M"), ("1s", " %T"))


def distinct_labels(texts: Iterable[str]) -> tuple[str, ...]:
    labels: dict[str, None] = {}
    for text in texts:
        while not text or text in labels:
            text += UNSEEN
        labels[text] = None
    return tuple(labels)


def as_numbers(values: pl.Series) -> Any:
    """Numbers, or times in milliseconds as on the wall clock, with NaN for gaps."""
    if isinstance(values.dtype, pl.Datetime):
        values = values.dt.replace_time_zone(None)
    if isinstance(values.dtype, pl.Time):
        return values.to_physical().cast(pl.Float64).to_numpy() / 1e6
    if values.dtype.is_temporal():
        values = values.dt.epoch("ms")
    return values.cast(pl.Float64).to_numpy()


def as_number(value: Any) -> float:
    """A limit that the user gave, on the scale of `as_numbers`."""
    if isinstance(value, str):
        value = dt.datetime.fromisoformat(value)
    return float(as_numbers(pl.Series([value]))[0])


def is_time(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.Date | pl.Datetime | pl.Time)


def percent(share: float) -> str:
    """A share that the user gave, with all its digits: 0.999 is not 100%."""
    return f"{100 * share:.6g}%"
