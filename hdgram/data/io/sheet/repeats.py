"""A header that comes again: files were joined there or, under a title, another table begins."""

from collections.abc import Sequence

import polars as pl

from hdgram.errors import HdgramError

_COMPARED_COLUMNS = 20


def second_table(where: str) -> HdgramError:
    return HdgramError(f"a second table begins {where}. Save each in a file or a sheet of its own.")


def _as_numbers(headings: Sequence[str]) -> pl.Series:
    return pl.Series(headings, dtype=pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)


def looks_like_record(headings: Sequence[str]) -> bool:
    """Wavelengths, years and sample numbers do, so that no parser stops at their repeat."""
    return _as_numbers(headings[-_COMPARED_COLUMNS:]).count() >= 3


def without_repeats(table: pl.DataFrame, headings: Sequence[str]) -> pl.DataFrame:
    """Less the rows that only repeat such a header."""
    if not looks_like_record(headings):
        return table
    is_repeat, is_telling = pl.repeat(True, len(table), eager=True), False
    first = headings[:_COMPARED_COLUMNS]
    for column, heading, number in zip(table, first, _as_numbers(first), strict=False):
        is_text = column.dtype == pl.String
        if is_text or column.dtype.is_numeric():
            is_repeat &= column.eq_missing((heading or None) if is_text else number)
            is_telling |= is_text or number not in range(100)
    if not is_telling:  # a record of small whole numbers may well read 1, 2, 3
        return table
    for row in is_repeat[1:].arg_true():
        title, *others = table.row(row)
        if title and others.count(None) == len(others):
            raise second_table(f"under {title!r}")
    return table.filter(~is_repeat) if is_repeat.any() else table
