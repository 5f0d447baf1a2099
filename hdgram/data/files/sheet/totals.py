"""A last row of totals is no observation, and would be drawn as a far outlier."""

import re

import numpy as np
import polars as pl

_LABEL = re.compile(r"(?i)\s*((grand )?totals?|sum)\s*:?\s*")
#: HTSeq ends its counts with the reads that it gave to no gene.
_UNASSIGNED = r"^__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)$"


def count_totals(table: pl.DataFrame) -> int:
    """How many of the last rows sum up the others."""
    first = table[:, 0].tail(5) if table.width else pl.Series()
    if first.dtype == pl.String and (
        count := first.reverse().str.contains(_UNASSIGNED).cum_min().sum()
    ):
        return int(count)
    return int(ends_in_total_label(table) and _ends_in_sums(table))


def ends_in_total_label(table: pl.DataFrame) -> bool:
    last = table.row(-1) if len(table) > 2 else ()
    return any(isinstance(cell, str) and _LABEL.fullmatch(cell) for cell in last)


def _ends_in_sums(table: pl.DataFrame) -> bool:
    columns = [c.cast(pl.Float64) for c in table if c.dtype.is_numeric() and c[-1] is not None]
    # A sheet sums the values that it holds, and saves them rounded.
    are_sums = [np.isclose(c[:-1].sum(), c[-1], rtol=0.01, atol=0) for c in columns]
    return bool(are_sums) and bool(np.mean(are_sums) >= 0.5)
