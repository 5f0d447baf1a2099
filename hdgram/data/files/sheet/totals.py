"""A last row of totals is no observation, and would be drawn as a far outlier."""

import itertools
import re

import numpy as np
import polars as pl

_LABEL = re.compile(r"(?i)\s*((grand )?totals?|sum)\s*:?\s*")
#: HTSeq ends its counts with the reads that it gave to no gene.
_UNASSIGNED = (
    "__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique",
)  # fmt: skip


def may_end_in_totals(table: pl.DataFrame) -> bool:
    last = (cell for cell in (table.row(-1) if len(table) > 2 else ()) if isinstance(cell, str))
    return any(_LABEL.fullmatch(cell) or cell in _UNASSIGNED for cell in last)


def count_totals(table: pl.DataFrame) -> int:
    """How many of the last rows sum up the others."""
    if not may_end_in_totals(table):
        return 0
    labels = table[:, 0].tail(len(_UNASSIGNED)).reverse()
    return len(list(itertools.takewhile(_UNASSIGNED.__contains__, labels))) or _ends_in_sums(table)


def _ends_in_sums(table: pl.DataFrame) -> bool:
    columns = (c.cast(pl.Float64) for c in table if c.dtype.is_numeric() and c[-1] is not None)
    # A sheet sums the values that it holds, and saves them rounded.
    are_sums = [np.isclose(float(c[:-1].sum()), c[-1], rtol=0.01, atol=0) for c in columns]
    return bool(are_sums) and bool(np.mean(are_sums) >= 0.5)
