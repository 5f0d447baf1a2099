"""Last rows of totals or means are no observations, and would be drawn as outliers."""

import itertools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

#: What a row so labelled should hold. The others count only beside one of these that does.
_SUMMARIES: dict[str, Callable[[pl.Series], Any]] = {
    r"(grand )?totals?|sum": pl.Series.sum,
    r"mean|average|avg": pl.Series.mean,
    r"median": pl.Series.median,
    r"s\.?d\.?|std|st\.? ?dev\.?|standard deviation": pl.Series.std,
}
#: HTSeq ends its counts with the reads that it gave to no gene.
_UNASSIGNED = r"__(no_feature|ambiguous|too_low_aqual|not_aligned|alignment_not_unique)"
_LABELS = "|".join([*_SUMMARIES, _UNASSIGNED, r"min(imum)?|max(imum)?|n|count|sem?|cv|variance"])
_MAX_ROWS = 12


def _label(row: tuple[Any, ...]) -> str:
    texts = (cell.strip(" :").lower() for cell in row if isinstance(cell, str))
    return next((text for text in texts if re.fullmatch(_LABELS, text)), "")


def _last_labels(table: pl.DataFrame) -> list[str]:
    rows = (table.row(-1 - n) for n in range(min(_MAX_ROWS, len(table) - 2)))
    return list(itertools.takewhile(bool, map(_label, rows)))


def may_end_in_totals(table: pl.DataFrame) -> bool:
    return bool(set(_last_labels(table)) - {"n"})


def count_totals(table: pl.DataFrame) -> int:
    """How many of the last rows sum up the others."""
    labels = _last_labels(table)
    if labels and all(re.fullmatch(_UNASSIGNED, label) for label in labels):
        return len(labels)
    for count in range(len(labels), 0, -1):
        for name, summary in _SUMMARIES.items():
            if re.fullmatch(name, labels[count - 1]) and _holds(table, count, summary):
                return count
    return 0


def _holds(table: pl.DataFrame, count: int, summary: Callable[[pl.Series], Any]) -> bool:
    """Whether the first of the last `count` rows so sums up those above, but for rounding."""
    columns = (c.cast(pl.Float64) for c in table if c.dtype.is_numeric() and c[-count] is not None)
    matches = [np.isclose(summary(c[:-count]) or 0, c[-count], rtol=0.01, atol=0) for c in columns]
    return bool(matches) and bool(np.mean(matches) >= 0.5)
