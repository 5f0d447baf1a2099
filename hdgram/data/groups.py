"""Rows grouped by the values of some columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import polars as pl

from hdgram.data.categories import codes, levels
from hdgram.methods.arrays import Array

Keys = tuple[str, ...]
#: A group's value of each key.
Label = tuple[Any, ...]


def named(by: Sequence[str], label: Label) -> str:
    return ", ".join(f"{key}={value!r}" for key, value in zip(by, label, strict=True))


def _ranks(column: pl.Series) -> tuple[Array, int]:
    """Whole numbers from zero that sort as the values do, with null last, and a bound on them."""
    is_counted = column.dtype.is_integer() or isinstance(column.dtype, pl.Enum)
    if is_counted and len(column) and not column.has_nulls():
        numbers = column.to_physical()
        low, high = cast(tuple[int, int], (numbers.min(), numbers.max()))
        if high - low < 4 * len(column) and max(-low, high) < 2**62:
            return numbers.cast(pl.Int64).to_numpy() - low, high - low + 1
    known = levels(column)
    return codes(column, known) % (len(known) + 1), len(known) + 1


def compacted(numbers: Array) -> tuple[Array, Array]:
    """A row for each distinct number, and each row's rank among them. Dense ones need no sort."""
    if numbers.max(initial=0) > 4 * len(numbers):
        return np.unique(numbers, return_index=True, return_inverse=True)[1:]
    rows = np.full(numbers.max(initial=0) + 1, -1)
    rows[numbers] = np.arange(len(numbers))
    return rows[rows >= 0], (np.cumsum(rows >= 0) - 1)[numbers]


@dataclass(frozen=True, eq=False)
class Groups:
    """The distinct combinations of some columns, in order, with null last."""

    #: For each row, its group's number.
    codes: Array
    #: One row per group.
    keys: pl.DataFrame
    #: For each group, the number of one of its rows.
    examples: Array

    @classmethod
    def of(cls, columns: Sequence[pl.Series], height: int) -> Groups:
        combined = np.zeros(height, np.int64)
        first = np.zeros(min(height, 1), np.int64)
        for column in columns:
            ranks, count = _ranks(column)
            first, combined = compacted(combined * count + ranks)
        return cls(combined, pl.DataFrame([column.gather(first) for column in columns]), first)

    def __len__(self) -> int:
        return len(self.keys) if self.keys.width else 1

    @cached_property
    def labels(self) -> list[Label]:
        return self.keys.rows() if self.keys.width else [()]

    def name(self, group: int) -> str:
        return named(self.keys.columns, self.labels[group])

    def rows(self, order: Array | None = None) -> list[Array]:
        """Each group's row numbers, sorted by `order` if given."""
        ranked = np.arange(len(self.codes)) if order is None else np.argsort(order, kind="stable")
        # NumPy sorts small integer types by radix.
        small = self.codes[ranked].astype(np.min_scalar_type(len(self)))
        ranked = ranked[np.argsort(small, kind="stable")]
        return np.split(ranked, np.cumsum(np.bincount(self.codes, minlength=len(self)))[:-1])

    def is_null(self) -> Array:
        """For each row, whether any of its keys is missing."""
        if not any(key.has_nulls() for key in self.keys):
            return np.zeros(len(self.codes), bool)
        return (
            self.keys.select(pl.any_horizontal(pl.all().is_null()))
            .to_series()
            .to_numpy()[self.codes]
        )
