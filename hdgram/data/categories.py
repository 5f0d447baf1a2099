"""A column's distinct values, in the order that they are shown."""

import calendar
import re
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.dtypes import is_categorical
from hdgram.data.key_names import PERHAPS_CLASSES, names_identity, spelling
from hdgram.data.key_values import MAX_CLASSES, MAX_NAMED_CLASSES, holds_classes
from hdgram.data.names import DATASET
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array

_CLASS_NAMES = {*PERHAPS_CLASSES, "label", "labels", "category", DATASET}
_MONTHS = {
    name.lower(): number
    for names in (calendar.month_name, calendar.month_abbr)
    for number, name in enumerate(names)
    if name
}


def levels(values: pl.Series) -> pl.Series:
    """The distinct values without null: in declared order, or sorted with "s2" before "s10"."""
    if values.dtype.is_nested() or values.dtype == pl.Object:
        raise HdgramError(
            f"Column {values.name!r} holds {values.dtype} values, which cannot label or order "
            "rows. Make a plain column from it with with_columns()."
        )
    distinct = values.drop_nulls().unique()
    if isinstance(values.dtype, pl.Enum) or not is_categorical(values.dtype):
        return distinct.sort()
    texts = distinct.cast(pl.String).to_list()
    months = all(text.lower() in _MONTHS for text in texts)
    keys: list[Any] = [(_MONTHS[t.lower()] if months else natural_key(t), t) for t in texts]
    return distinct.gather(sorted(range(len(keys)), key=keys.__getitem__))


def is_label(values: pl.Series) -> bool:
    """Whether a column holds classes: anything but numbers and times, or a few whole numbers."""
    if not values.dtype.is_numeric():
        return not values.dtype.is_temporal()
    is_named = names_identity(values.name) or spelling(values.name) in _CLASS_NAMES
    return holds_classes(values, MAX_NAMED_CLASSES if is_named else MAX_CLASSES)


def natural_key(text: str) -> list[Any]:
    """Sorts "s2" before "s10"."""
    if re.fullmatch(r"-?\d{1,30}(\.\d+)?", text):
        return ["", float(text)]
    parts = re.split(r"([0-9]{1,30})", text)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def codes(values: pl.Series, known: pl.Series) -> Array:
    """Each value's place among `known`, and -1 for any other."""
    if not len(known):
        return np.full(len(values), -1)
    if is_categorical(values.dtype) or is_categorical(known.dtype):
        values, known = values.cast(pl.String), known.cast(pl.String)
    places = pl.int_range(len(known), eager=True)
    return values.replace_strict(known, places, default=-1, return_dtype=pl.Int64).to_numpy()
