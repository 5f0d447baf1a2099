"""Parse a block of many columns as one long column, since each costs Polars 5 kB and some time."""

from typing import NamedTuple

import numpy as np
import polars as pl

from hdgram.methods.arrays import Array

MIN_COLUMNS = 1_000


class WideBlock(NamedTuple):
    text: list[pl.Series]
    #: A row for each line, and a column for each column of numbers.
    numbers: Array
    has_fractions: Array


def parse_wide(data: bytes, separator: str, is_number: Array, gaps: list[str]) -> WideBlock | None:
    """None unless each line is a whole record, with plain numbers or `gaps` where they belong."""
    lines, mark = data.removesuffix(b"\n").split(b"\n"), separator.encode()
    if any(line.count(mark) != len(is_number) - 1 for line in lines):
        return None
    try:
        cells = pl.read_csv(
            # The second column keeps an empty cell from being an empty line.
            b"".join(line.replace(mark, mark + b"\n") + mark + b"\n" for line in lines),
            has_header=False,
            separator=separator,
            schema={"cell": pl.String, "none": pl.String},
            empty_string_is_null=False,
        ).to_series()
        if len(cells) != len(lines) * len(is_number):  # a separator stood within quotes
            return None
        own = cells.filter(np.tile(is_number, len(lines)))
        own = own.scatter(own.is_in(["", *gaps]).arg_true(), None)
        numbers = own.cast(pl.Float64).to_numpy().reshape(len(lines), -1)
    except pl.exceptions.PolarsError:
        return None
    # A row of gaps may be a note, and a long number a code.
    is_odd = np.count_nonzero(np.abs(numbers) < 2**53) != own.count()
    if is_odd or np.isnan(numbers).all(axis=1).any():
        return None
    fractions = own.cast(pl.Int64, strict=False).is_null() & own.is_not_null()
    text = [cells.gather_every(len(is_number), int(j)) for j in np.flatnonzero(~is_number)]
    has_fractions = np.asarray(fractions.to_numpy().reshape(numbers.shape).any(axis=0))
    return WideBlock(text, numbers, has_fractions)
