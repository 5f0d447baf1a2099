"""Leave a large, clean CSV to Polars as a lazy scan.

A file is clean if Polars reads its two ends just as the careful reader does. A surprise in the
middle raises a ComputeError, on which `Source.attempt` reads the file again with care.
"""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import polars as pl

from hdgram.data.inputs import Input
from hdgram.data.io.delimited import first_lines, read_text
from hdgram.data.io.file import File
from hdgram.data.io.missing import TEXT_GAPS, as_text_codes
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet.repeats import looks_like_record
from hdgram.data.io.sheet.rows import MARKERS
from hdgram.data.io.sheet.totals import may_end_in_totals
from hdgram.errors import HdgramError

LARGE_BYTES = 4 * 2**20
_END_BYTES = 2**16


def scan_if_clean(file: File, options: ReadOptions) -> Input | None:
    path = file.path
    is_large = not file.is_packed and path.stat().st_size >= LARGE_BYTES
    if not is_large or options.encoding not in (None, "utf-8", "utf8"):
        return None
    gaps = [*TEXT_GAPS, *map(str, options.missing)]
    words = [*TEXT_GAPS[1:], *as_text_codes(options.missing)]
    try:
        sample = _both_ends(file, options)
        careful, dialect, first_line = read_text(sample, options)
        expected = careful.as_frame()
        if (
            dialect.vector_size
            or careful.spread
            or expected.is_empty()
            or may_end_in_totals(expected)
        ):
            return None
        settings: dict[str, Any] = {
            "separator": dialect.separator,
            "has_header": False,
            "skip_lines": first_line - 1,
            "schema": expected.schema,
            # Each spelling slows the scan. One that turns up later among numbers raises an error.
            "null_values": [gap for gap in words if gap.encode() in sample] or None,
        }
        text = pl.selectors.string()
        tidied = pl.when(~text.is_in(gaps)).then(text)
        if not pl.read_csv(sample, **settings).with_columns(tidied).equals(expected):
            return None
        if looks_like_record(expected.columns):
            above = sample.decode().splitlines()[: first_line - 1]
            if _any_line(path, settings, pl.first().is_in(above)):
                return None
        codes = [column.name for column in expected if column.dtype.is_integer()]
        codes = codes if codes and _has_leading_zeros(path, settings) else []
    except HdgramError, pl.exceptions.PolarsError:
        return None
    last = expected[:, -1]
    has_short_lines = cache(partial(_has_short_lines, path, expected.width, settings))

    def guard(column: pl.Series) -> pl.Series:
        # Polars pads short and empty rows with nulls, so only a null here can hide one.
        if column.has_nulls() and has_short_lines():
            raise pl.exceptions.ComputeError("a row is short or empty")
        return column

    checked = pl.col(last.name).map_batches(guard, last.dtype, is_elementwise=True)
    as_text = {**expected.schema, **dict.fromkeys(codes, pl.String)}
    scan = pl.scan_csv(path, glob=False, **{**settings, "schema": as_text})
    whole = [pl.col(name).map_batches(_as_whole, pl.Int64, is_elementwise=True) for name in codes]
    rows = scan.with_columns(whole).with_columns(checked).with_columns(tidied)
    return replace(careful, frame=rows, provisional_bytes=path.stat().st_size)


def _has_leading_zeros(path: Path, settings: dict[str, Any]) -> bool:
    """Polars would drop them from a column of whole numbers that turns out to hold codes."""
    # Apart, the two patterns take a seventh of the time that they do as one.
    patterns = ("^0[0-9]", f'["{pl.escape_regex(settings["separator"])}]0[0-9]')
    return _any_line(path, settings, pl.any_horizontal(map(pl.first().str.contains, patterns)))


def _as_whole(cells: pl.Series) -> pl.Series:
    numbers = cells.cast(pl.Int64, strict=False)
    if numbers.null_count() > cells.null_count() or cells.str.contains("^0[0-9]").any():
        raise pl.exceptions.ComputeError(f"{cells.name!r} holds more than whole numbers")
    return numbers


def _both_ends(file: File, options: ReadOptions) -> bytes:
    head = first_lines(file, options)
    with file.open() as stream:
        stream.seek(max(len(head) - 1, file.path.stat().st_size - _END_BYTES - len(head) // 4))
        stream.readline()
        return head + stream.read()


def _has_short_lines(path: Path, width: int, settings: dict[str, Any]) -> bool:
    line, separator = pl.first(), settings["separator"]
    is_short = line.str.count_matches(separator, literal=True) < width - 1
    is_empty = line.str.strip_chars(f"{separator} \r") == ""
    is_marked = pl.any_horizontal(map(line.str.starts_with, MARKERS))
    return _any_line(path, settings, is_short | is_empty | is_marked)


def _any_line(path: Path, settings: dict[str, Any], test: pl.Expr) -> bool:
    lines = pl.scan_lines(path, glob=False).slice(settings["skip_lines"])
    return bool(lines.select(test.any()).collect(engine="streaming").item())
