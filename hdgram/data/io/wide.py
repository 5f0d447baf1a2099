"""Parse a block of many columns as one long column, since each costs Polars 5 kB and some time."""

import polars as pl

from hdgram.data.io.grid import Grid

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
