"""A last row of totals is no observation, and would be drawn as a far outlier."""

import re

import numpy as np
import polars as pl

from hdgram.data.files.cells import typed
from hdgram.data.files.options import ReadOptions

_LABEL = re.compile(r"(?i)\s*((grand )?totals?|sum)\s*:?\s*")


def ends_in_total_label(table: pl.DataFrame) -> bool:
    last = table.row(-1) if len(table) > 2 else ()
    return any(isinstance(cell, str) and _LABEL.fullmatch(cell) for cell in last)


def typed_without_totals(
    cells: pl.DataFrame, options: ReadOptions, separator: str | None = None
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """The table, and a note for the subtitle if it lost a row."""
    whole = typed(cells, options, separator)
    if not (ends_in_total_label(cells) and _ends_in_sums(whole)):
        return whole, ()
    # Typed afresh, since the label may be all that kept a column of years or dates as text.
    return typed(cells[:-1], options, separator), ("left out: the file's row of totals",)


def _ends_in_sums(table: pl.DataFrame) -> bool:
    values = table.select(pl.selectors.numeric().cast(pl.Float64)).to_numpy()
    values = values[:, ~np.isnan(values[-1])] if values.size else values
    if not values.size:
        return False
    # A sheet sums the values that it holds, and saves them rounded.
    are_sums = np.isclose(np.nansum(values[:-1], axis=0), values[-1], rtol=0.01, atol=0)
    return bool(are_sums.mean() >= 0.5)
