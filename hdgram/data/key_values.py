"""What a column's values say of it: that it counts rows, rises as a time, or holds classes."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from hdgram.data.key_names import names_identity
from hdgram.methods.arrays import Array

COUNTER_ROWS = 20
#: A column named as classes may have this many, and any other the smaller number.
MAX_NAMED_CLASSES, MAX_CLASSES = 200, 20


def holds_classes(values: pl.Series, most: int) -> bool:
    """Whether the values are whole numbers, and at most so many."""
    numbers = values.cast(pl.Float64).fill_nan(None).drop_nulls()
    return (numbers % 1 == 0).all() and numbers.n_unique() <= most


def restarting_counters(x: Array) -> Array:
    """For each column, whether it counts up by one, now and then skipping or starting again."""
    if len(x) < COUNTER_ROWS:
        return np.zeros(x.shape[1], bool)
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(x, axis=0)
    counts, restarts = steps == 1, (steps < 0) & (x[1:] == x.min(axis=0))
    return (
        (steps != 0).all(axis=0)
        & (counts.mean(axis=0) > 0.6)
        & ((counts | restarts).mean(axis=0) > 0.75)
    )


def rises_as_time(rows: pl.DataFrame, name: str) -> bool:
    """Whether a column falls only to start again or, in any order, numbers each subject's rows."""
    times = rows[name].cast(pl.Float64).fill_nan(None).drop_nulls()
    steps = np.diff(values := times.to_numpy())
    rises, falls = (steps > 0).sum(), steps < 0
    if not rises:
        return False
    early = values[1:][falls] <= np.quantile(values, 0.25)
    if falls.sum() <= rises / 20 or (falls.sum() <= rises and early.all()):
        return True
    recurs = len(rows) >= COUNTER_ROWS and times.n_unique() <= 0.6 * len(rows)
    return recurs and any(
        rows[[key, name]].n_unique() == len(rows) for key in recurring_identities(rows)
    )


def recurring_identities(rows: pl.DataFrame) -> list[str]:
    """Keys such as `subject` that average two rows or more to a value."""
    return [key for key in identities(rows.columns) if 2 * rows[key].n_unique() <= len(rows)]


def identities(names: Iterable[str]) -> list[str]:
    return [name for name in names if names_identity(name)]
