"""Find the table in a grid of text: its header, and the notes above and below it."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from hdgram.data.files import numbers
from hdgram.data.files.cells import is_gap
from hdgram.data.files.dates import LOOKS_LIKE_DATE
from hdgram.data.files.options import ReadOptions
from hdgram.data.names import distinct_names, numbered
from hdgram.errors import HdgramError, counted
from hdgram.methods.arrays import Array

_SAMPLE_ROWS = 120
_SAMPLE_COLUMNS = 400
_CHUNK_CELLS = 1_000_000


class Row(NamedTuple):
    #: The line on which the row begins, from 1.
    line: int
    cells: list[str]
    #: Whether an empty row stands just above.
    after_gap: bool

    @property
    def used(self) -> int:
        """The number of cells, not counting empty ones at the end."""
        return next((j + 1 for j in reversed(range(len(self.cells))) if self.cells[j].strip()), 0)


@dataclass(frozen=True)
class Grid:
    #: Every cell as text.
    cells: pl.DataFrame
    #: The line of the first data row.
    first_line: int
    has_header: bool


def find_table(lines: Iterable[tuple[int, list[str]]], options: ReadOptions) -> Grid:
    rows = _filled_rows(lines)
    sample = list(itertools.islice(rows, _SAMPLE_ROWS))
    if not sample:
        raise HdgramError("the file is empty.")
    header, start = _Sample(sample, options).header()
    body = sample[start:]
    names = _names(header, body)
    most = max(len(names), *(len(row.cells) for row in header)) if header else _usual_width(body)
    rows = itertools.chain(body, rows)
    cells = _gathered(_without_footnotes(rows) if len(names) > 1 else rows, len(names), most)
    columns = [
        (name, column)
        for name, column in zip([*names, *[""] * (most - len(names))], cells, strict=True)
        if name or (column.str.strip_chars() != "").any()
    ]
    titles = distinct_names(name for name, _ in columns) if header else numbered("x", len(columns))
    named = [column.rename(title) for title, (_, column) in zip(titles, columns, strict=True)]
    return Grid(pl.DataFrame(named), body[0].line if body else 0, bool(header))


def _filled_rows(lines: Iterable[tuple[int, list[str]]]) -> Iterator[Row]:
    after_gap = False
    for line, cells in lines:
        is_filled = any(map(str.strip, cells))
        if is_filled:
            yield Row(line, cells, after_gap)
        after_gap = not is_filled


def _usual_width(rows: list[Row]) -> int:
    """The commonest number of cells, and the largest of those that tie."""
    counts = Counter(len(row.cells) for row in rows[len(rows) // 4 :])
    return max(counts, key=lambda width: (counts[width], width))


class _Sample:
    """The first rows, with each cell classed as filled, a value (number or date), or text."""

    def __init__(self, rows: list[Row], options: ReadOptions) -> None:
        self.rows, self.given = rows, options.header
        self.width = _usual_width(rows)
        width = min(self.width, _SAMPLE_COLUMNS)
        padded = [[*row.cells[:width], *[""] * (width - len(row.cells))] for row in rows]
        cell = pl.first().str.strip_chars()
        classes = pl.DataFrame({"cell": [c for row in padded for c in row]}).select(
            cell=cell,
            gap=is_gap(cell, options),
            value=numbers.is_number(cell)
            | cell.str.contains(LOOKS_LIKE_DATE)
            | cell.str.contains("(?i)^(true|false)$"),
            number=cell.cast(pl.Float64, strict=False),
        )
        self.cells, gap, self.value, self.number = (
            c.to_numpy().reshape(-1, width) for c in classes
        )
        self.filled, self.text = self.cells != "", ~gap & ~self.value
        lower = slice(len(rows) // 2, None)
        self.holds_values = self.value[lower].sum(axis=0) > self.text[lower].sum(axis=0)
        self.in_use = self.filled[lower].any(axis=0)

    def header(self) -> tuple[list[Row], int]:
        """The header's rows, which may be none, and the place of the first data row."""
        if isinstance(self.given, tuple):
            return self._rows_at(self.given)
        first = next((i for i in range(len(self.rows)) if self._is_full(i)), 0)
        while self._is_note_above_header(first):
            first += 1
        if self.given is False or (self.given is None and not self._is_header(first)):
            return [], next((i for i in range(first) if self._is_data(i)), first)
        if self.given is None and self._is_all_text(first + 1) and self._is_full(first + 1):
            line, second = self.rows[first].line, self.rows[first + 1].line
            raise HdgramError(
                f"lines {line} and {second} both look like headers. Choose with header={line - 1} "
                f"or header={second - 1}, or join them with header=[{line - 1}, {second - 1}]."
            )
        return [self.rows[first]], first + 1

    def _rows_at(self, offsets: tuple[int, ...]) -> tuple[list[Row], int]:
        places = [i for i, row in enumerate(self.rows) if row.line - 1 in offsets]
        if not offsets or len(places) < len(set(offsets)):
            raise HdgramError(
                f"header={list(offsets)} names an empty row, or one past the first {_SAMPLE_ROWS}. "
                "It counts the rows above the header, so the first line is 0."
            )
        return [self.rows[i] for i in places], places[-1] + 1

    def _is_full(self, i: int) -> bool:
        filled, row = self.filled[i][self.in_use], self.rows[i]
        if row.cells[0].lstrip().startswith("#") and len(row.cells) != self.width:
            return False
        is_after_index = len(filled) > 1 and not filled[0] and filled[1:].all()
        lacks_index = len(row.cells) == self.width - 1 > 1
        return bool(filled.mean() > 0.5 or is_after_index or lacks_index)

    def _is_all_text(self, i: int) -> bool:
        """Whether a row has text, and no value, in the columns that hold values."""
        if i >= len(self.rows) - 1:
            return False
        own = self.holds_values
        return bool(self.text[i, own].any() and not self.value[i, own].any())

    def _is_note_above_header(self, i: int) -> bool:
        """A full row is a note if a better header follows it, further down or set apart."""
        rows = self.rows
        for later in range(i + 1, min(i + 12, len(rows) - 1)):
            if (
                self._is_all_text(later)
                and self._is_full(later)
                and rows[later].cells != rows[i].cells
            ):
                set_apart = any(row.after_gap for row in rows[i + 1 : later + 1])
                is_prose = rows[i].cells[0].lstrip().startswith("#") or len(rows[i].cells) != len(
                    rows[later].cells
                )
                is_poorer = self.filled[i].sum() < self.filled[later].sum() - 1
                return (is_prose or is_poorer or set_apart) and not any(
                    map(self._is_record, range(i, later))
                )
        return len(rows) > i + 2 and not self.holds_values.any() and rows[i].used > self.width

    def _is_record(self, i: int) -> bool:
        """A full row of data, which is not to be skipped as a note."""
        labelled = self.cells[i, 0].endswith(":") or self.cells[i, 0].startswith("#")
        return self._is_full(i) and self._is_data(i) and not labelled

    def _is_data(self, i: int) -> bool:
        own = self.holds_values
        fits = len(self.rows[i].cells) == self.width
        return bool(fits and self.value[i, own].any() and not self.text[i, own].any())

    def _is_header(self, i: int) -> bool:
        own, below = self.holds_values, slice(i + 1, None)
        if not own.any():
            repeats = (self.cells[below] == self.cells[i]).any(axis=0)[self.in_use]
            return bool(repeats.mean() <= 0.5)
        return bool(self.text[i, own].any()) or _is_axis(self.number[i:, own & self.filled[i]])


def _is_axis(values: Array) -> bool:
    """Whether the first row is years, or evenly spaced, in a way that the rows below are not."""
    if len(values) < 2 or not values.shape[1]:
        return False
    steps = np.diff(values, axis=1)
    ordered = (steps > 0).all(axis=1) | (steps < 0).all(axis=1)
    years = ordered & ((values % 1 == 0) & (values >= 1500) & (values <= 2200)).all(axis=1)
    if years[0]:
        return not years[1:].any() if values.shape[1] == 1 else years[1:].mean() < 0.5
    even: Array = ordered & np.all(np.isclose(steps, steps[:, :1]), axis=1)
    counts_from_zero = values[0, 0] == 0 and values[0, -1] == values.shape[1] - 1 > 0
    unlike = (values[0] % 1 == 0).all() and (values[1:] % 1 > 0).mean() > 0.5
    telling = values.shape[1] >= 6 or (unlike and (values.shape[1] > 2 or counts_from_zero))
    return bool(even[0] and telling and even[1:].mean() < 0.5 + (values.shape[1] == 2))


def _names(header: list[Row], body: list[Row]) -> list[str]:
    """The header's cells, as many as a row must have."""
    if not header:
        return [""] * min(_usual_width(body), max(row.used for row in body))
    parts = itertools.zip_longest(*(row.cells[: row.used] for row in header), fillvalue="")
    names = [" ".join(" ".join(cells).split()) for cells in parts]
    firsts = [row.cells[0].strip() for row in body]
    is_shifted = (
        body
        and len(header[0].cells) == len(names)
        and all(len(r.cells) == len(names) + 1 for r in body)
    )
    are_row_names = len(set(firsts)) == len(firsts) and (
        firsts == [str(n + 1) for n in range(len(firsts))]
        or all(any(map(str.isalpha, f)) for f in firsts)
    )
    # R writes no heading above its row names.
    return (
        ["", *names]
        if is_shifted and are_row_names and any(r.used > len(names) for r in body)
        else names
    )


def _gathered(rows: Iterator[Row], least: int, most: int) -> pl.DataFrame:
    """The rows as columns. Each has at least `least` cells, and none filled past `most`."""
    chunks = []
    schema = dict.fromkeys(numbered("x", most), pl.String)
    while chunk := list(itertools.islice(rows, _CHUNK_CELLS // most + 1)):
        for row in chunk:
            if len(row.cells) == most:
                continue
            if len(row.cells) < least or row.used > most:
                raise HdgramError(
                    f"line {row.line:,} has {counted(len(row.cells), 'cell')} where {least:,} are "
                    "expected. The file is cut short, or a cell holds the separator and lacks "
                    "quotes. Mend that line, or set separator= or header=."
                )
            row.cells[:] = [*row.cells[:most], *[""] * (most - len(row.cells))]
        flat = pl.Series(
            list(itertools.chain.from_iterable(row.cells for row in chunk)), dtype=pl.String
        )
        by_column, size = flat[np.arange(len(flat)).reshape(-1, most).T.ravel()], len(chunk)
        columns = {name: by_column.slice(j * size, size) for j, name in enumerate(schema)}
        chunks.append(pl.DataFrame(columns))
    return pl.concat(chunks) if chunks else pl.DataFrame(schema=schema)


def _without_footnotes(rows: Iterator[Row]) -> Iterator[Row]:
    """Leave out lone sentences at the very end, if an empty row sets them apart."""
    held: list[Row] = []
    for row in rows:
        if (held or row.after_gap) and row.used == 1 and " " in row.cells[0].strip():
            held.append(row)
        else:
            yield from held
            held.clear()
            yield row
