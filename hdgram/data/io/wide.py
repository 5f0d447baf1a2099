"""Parse a block of many columns as one long column, since each costs Polars 5 kB and some time."""

import numpy as np
import polars as pl

from hdgram.data.io.grid import Grid
from hdgram.methods.arrays import Array

MIN_COLUMNS = 800


def split_wide(data: bytes, separator: str, width: int, quoted: bool) -> Grid | None:
    """None unless each line has `width` cells, and more than its first is filled."""
    ended, mark = data.removesuffix(b"\n") + b"\n", separator.encode()
    lines = ended.split(b"\n")[:-1]
    uneven = [line for line in lines if line.count(mark) != width - 1]
    if any(not quoted or _outside_quotes(line).count(mark) != width - 1 for line in uneven):
        return None
    try:
        cells = pl.read_csv(
            ended.translate(bytes.maketrans(mark, b"\n")),
            has_header=False,
            separator=separator,
            quote_char='"' if quoted else None,
            schema={"cell": pl.String},
            empty_string_is_null=False,
        ).to_series()
    except pl.exceptions.PolarsError, ValueError:  # also for a separator of several bytes
        return None
    if len(cells) != len(lines) * width:  # a quote went on past its line
        return None
    cells = cells.str.replace_all("\n", separator, literal=True) if uneven else cells
    is_filled = (cells != "").to_numpy().reshape(-1, width)
    return Grid(cells, len(lines), width) if is_filled[:, 1:].any(axis=1).all() else None


def _outside_quotes(line: bytes) -> bytes:
    """Nothing, if one does not close."""
    parts = line.split(b'"')
    return b"".join(parts[::2]) if len(parts) % 2 else b""


def plain_numbers(
    grid: Grid, gaps: list[str], is_whole: Array, has_commas: bool
) -> tuple[Array, Array] | None:
    """A row for each column, and which of those that were whole still are.

    None unless each cell is one of `gaps`, or a number that is too short to be a code.
    """
    cells = grid.cells.str.replace_many([",", "."], [".", ","]) if has_commas else grid.cells
    shape = grid.height, grid.width
    for dtype in (pl.Int64, pl.Float64)[not is_whole.all() :]:
        values = cells.cast(dtype, strict=False).to_numpy()
        is_number = np.abs(values) < 2**53
        if is_number.all() or grid.cells.filter(~is_number).is_in(gaps).all():
            break
    else:
        return None
    if dtype == pl.Float64 and is_whole.any():
        fits = cells.cast(pl.Int64, strict=False).is_not_null().to_numpy() == is_number
        is_whole = is_whole & fits.reshape(shape).all(axis=0)
    return values.reshape(shape).T, is_whole
