"""Delimited text, read cell by cell."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl
from clevercsv import Detector

from hdgram.data.files.layout import find_table
from hdgram.data.files.options import ReadOptions
from hdgram.data.files.text import decode
from hdgram.data.files.totals import typed_without_totals
from hdgram.errors import HdgramError
from hdgram.limits import require_memory

_SEPARATORS = [",", ";", "\t", "|", " "]
_SNIFFED_CHARACTERS = 20_000
_BYTES_PER_CELL = 120
_ONE_COLUMN = "\x1f"
_END = "\uffff"
_EXCEL_HINT = re.compile(r"sep=(.)(?=[\r\n])")


class Delimited(NamedTuple):
    frame: pl.DataFrame
    separator: str
    #: The line of the first data row, from 1.
    first_line: int
    notes: tuple[str, ...]
    has_header: bool


def read_delimited(data: bytes, options: ReadOptions) -> Delimited:
    text = decode(data, options.encoding).removesuffix("\x1a")
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() :]
    separator = options.separator or (hint[1] if hint else _detect_separator(text))
    cells = text.count(separator) + text.count("\n") if separator != " " else len(text) // 8
    require_memory(
        _BYTES_PER_CELL * cells,
        f"Reading {cells:,} cells one by one",
        "Unpack it, or save it as plain CSV or as Parquet, which are read in pieces",
    )
    grid = find_table(_rows(text, separator), options)
    frame, notes = typed_without_totals(grid.cells, options, separator)
    return Delimited(frame, separator, grid.first_line, notes, grid.has_header)


def _detect_separator(text: str) -> str:
    lines = [
        line
        for line in io.StringIO(text[: 200 * _SNIFFED_CHARACTERS], newline=None)
        if line.strip()
    ]
    count = max(3, min(200, _SNIFFED_CHARACTERS * len(lines) // max(sum(map(len, lines)), 1)))
    sample = re.sub(
        r"(?m)^ +| +$| *([,;\t|]) *| ( *)",
        lambda m: m[1] or (" " if m[2] is not None else ""),
        "".join(lines[:count]).replace("\0", ""),
    )
    dialect = Detector().detect(sample, _SEPARATORS) if sample else None
    if sample and dialect is None:
        raise HdgramError("its separator is unclear. Name it, as in separator=';'.")
    separator = dialect.delimiter if dialect else ""
    # Spaces part numbers, but belong inside a column of words.
    if separator == " " and not re.search(r"\d\S* [-+.]?\d", sample):
        return _ONE_COLUMN
    return separator or _ONE_COLUMN


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":
        text = re.sub(r"(?m)^# | +(?=[\r\n]|$)", "", text)
    # An open quote swallows the closing line, which is how a file cut short shows itself.
    lines = itertools.chain(io.StringIO(text, newline=""), [_END])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    with contextlib.suppress(csv.Error):
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if cells == [_END]:
                    return
                break
            yield line, cells
            line = reader.line_num + 1
    raise HdgramError(
        f"line {line:,} opens a quote that never closes, or has a cell of over "
        f"{csv.field_size_limit():,} characters. The file may be cut short. Mend that line."
    )
