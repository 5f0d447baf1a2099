"""Kinds of option value that refer to columns."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

import polars as pl

from hdgram.errors import HdgramError
from hdgram.records.kinds import Kind, Many, Schema, Speller, is_sequence
from hdgram.records.vectors import as_series


class Column(Kind):
    """A column's name. As a `key` or a label, the column is no feature."""

    wanted = "a column name"
    names_columns = True

    def __init__(self, *, key: bool = False) -> None:
        self.key = key

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str | Integral) and not isinstance(value, bool)

    def freeze(self, value: Any, where: str) -> Any:
        return str(value)

    def claims(self, value: Any) -> Collection[Any]:
        return [value] if self.key and isinstance(value, str | pl.Series) else []

    def schema(self) -> Schema:
        return {"type": "string"}


KEYS = Many(Column(key=True))
NAMES = Many(Column(key=False))


class ColumnOrVector(Column):
    """A column's name, or one value per input row.

    A short list of distinct strings is read as names; the chain decides, given the data.
    """

    wanted = "a column name, or a vector with one value per row"
    takes_vectors = True

    def accepts(self, value: Any) -> bool:
        return super().accepts(value) or is_sequence(value) or hasattr(value, "__array__")

    def is_several(self, value: Any) -> bool:
        return (
            isinstance(value, list | tuple)
            and len(value) <= 100
            and all(isinstance(each, str) for each in value)
            and len(set(value)) == len(value)
        )

    def freeze(self, value: Any, where: str) -> Any:
        if super().accepts(value):
            return str(value)
        if len(shape := getattr(value, "shape", (0,))) != 1 and shape[1:] != (1,):
            raise HdgramError(f"{where} takes one value per row, not an array of shape {shape}.")
        return as_series(getattr(value, "name", None) or "", value)

    def schema(self) -> Schema:
        return {"type": ["string", "array", "object"]}


class Positional(Many):
    """Values given as separate arguments."""

    takes_vectors = True

    def freeze(self, value: Any, where: str) -> tuple[Any, ...]:
        # A list of names among the arguments is those names, as it is in Polars.
        values = (v for each in value for v in (each if self.item.is_several(each) else [each]))
        return tuple(self.item.check(each, where) for each in values)

    def as_code(self, name: str, value: Any, code: Speller) -> str:
        return ", ".join(map(code, value))
