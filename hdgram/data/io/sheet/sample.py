"""A sheet's first rows, with what each holds in the columns where the body holds values."""

import itertools
import re
from collections import Counter

import numpy as np

from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet.rows import CellKind, CellKinds, Row
from hdgram.methods.arrays import Array

#: Of a wider sheet, only the columns at its two ends are looked at.
_FIRST_COLUMNS, _LAST_COLUMNS = 300, 60
_BEGINS_AS_NUMBER = re.compile(r"\s*[-+]?[.,]?\d")


class SheetSample:
    def __init__(self, rows: list[Row], options: ReadOptions) -> None:
        self.rows = rows
        self.marked = _marker_lines(rows)
        likely = _likely_records(rows, self.marked)
        #: The places of some rows that are surely the body's.
        self.core = likely[len(likely) // 2 :]
        # Where rows end early, the longest may be anywhere.
        is_ragged = len({len(rows[i].cells) for i in self.core}) > 2
        self.width = _width(rows, likely if is_ragged else self.core)
        lengths = Counter(len(rows[i].cells) for i in likely)
        #: Whether it looks like a table at all.
        self.is_regular = max(lengths.values()) > len(likely) / 2
        ends = (range(_FIRST_COLUMNS), range(self.width - _LAST_COLUMNS, self.width))
        self.columns = np.array(sorted({j for end in ends for j in end if 0 <= j < self.width}))
        self.cells = np.full((len(rows), len(self.columns)), "", object)
        for cells, row in zip(self.cells, rows, strict=True):
            own = [row.cells[j].strip() for j in self.columns[self.columns < len(row.cells)]]
            cells[: len(own)] = own
        kind_of = CellKinds(options.missing)
        known = {cell: int(kind_of(cell)) for cell in set(self.cells.flat)}
        kinds = np.array([known[cell] for cell in self.cells.flat]).reshape(self.cells.shape)
        self.filled = kinds != CellKind.EMPTY
        self.value, self.word = kinds == CellKind.VALUE, kinds == CellKind.WORD
        if options.transpose:  # rows of text may stand anywhere
            are_numbers = self.value.sum(axis=1) >= self.word.sum(axis=1)
            self.core = [i for i in self.core if are_numbers[i]] or self.core
        self.holds_values = self.value[self.core].sum(axis=0) > self.word[self.core].sum(axis=0)
        self.in_use = self.filled[self.core].any(axis=0)
        #: For each row, the values and the words that it has where the body has values.
        self.values = self.value[:, self.holds_values].sum(axis=1)
        self.words = self.word[:, self.holds_values].sum(axis=1)
        self.share_filled = self.filled[:, self.in_use].sum(axis=1) / max(int(self.in_use.sum()), 1)
        is_double_spaced = np.mean([rows[i].after_gap for i in self.core]) > 0.8
        self.after_gap = [row.after_gap and not is_double_spaced for row in rows]

    def is_full(self, i: int) -> bool:
        filled = self.filled[i][self.in_use]
        is_after_index = len(filled) > 1 and not filled[0] and filled[1:].all()
        lacks_index = len(self.rows[i].cells) == self.rows[i].used == self.width - 1 > 1
        return bool(self.share_filled[i] > 0.5 or is_after_index or lacks_index)

    def groups(self, i: int) -> list[Array]:
        """The value columns under each of a row's labels, if it has several that span columns."""
        cells, own = self.cells[i], np.flatnonzero(self.holds_values)
        is_new = self.filled[i] & (cells != ["", *cells[:-1]])
        parts = np.split(own, np.flatnonzero(is_new[own]))[1:]
        parts = list(itertools.dropwhile(lambda part: len(part) == 1, parts))  # a dose, or a time
        return parts if len(parts) > 1 and min(map(len, parts)) > 1 else []

    def fits(self, i: int) -> bool:
        return len(self.rows[i].cells) == self.width

    def is_labelled(self, i: int) -> bool:
        """As a setting is: "Exported:", "2024-05-01"."""
        return self.rows[i].label.endswith((":", "="))

    def is_record(self, i: int) -> bool:
        return bool(self.values[i] > self.words[i]) and not self.is_labelled(i)

    def records_below(self, i: int) -> list[int]:
        """Less its own repeats, as a header has where files were joined."""
        below = (j for j in range(i + 1, len(self.rows)) if self.is_record(j))
        return [j for j in below if self.rows[j].cells != self.rows[i].cells]

    def first_record(self) -> int | None:
        """Titles and spanning headers may hold a number, but are emptier than the body."""
        least = min(0.51, float(np.quantile(self.share_filled[self.core], 0.25)))
        places = (i for i in range(len(self.rows)) if not self.marked[i] and self.is_record(i))
        return next((i for i in places if self.share_filled[i] >= least), None)


def _marker_lines(rows: list[Row]) -> list[bool]:
    """None is one in a table of hashtags or of colours, where most records begin so."""
    marked = [row.is_marked for row in rows]
    start = marked.index(False) + 1 if False in marked else 0
    below = [row.is_marked for row in rows[start:] if row.used > 1 or rows[start - 1].used == 1]
    return [False] * len(rows) if sum(below) > len(below) / 2 or all(marked) else marked


def _likely_records(rows: list[Row], marked: list[bool]) -> list[int]:
    """The rows, less those runs that have few numbers, as notes and logs do."""
    runs: list[list[int]] = []
    for i, row in enumerate(rows):
        if not marked[i]:
            runs += [[]] if row.after_gap or not runs or runs[-1][-1] != i - 1 else []
            runs[-1].append(i)
    counts = [sum(map(bool, map(_BEGINS_AS_NUMBER.match, r.cells[:_FIRST_COLUMNS]))) for r in rows]
    totals = [sum(counts[i] for i in run) for run in runs]
    densities = [total / len(run) for total, run in zip(totals, runs, strict=True)]
    best = int(np.argmax(totals))
    least = 0.6 * densities[best] if len(runs[best]) > 2 else 0
    return [i for run, own in zip(runs, densities, strict=True) if own >= least for i in run]


def _width(rows: list[Row], core: list[int]) -> int:
    """The most cells that the body's rows have, unless only one row in the sheet has so many."""
    everywhere, own = Counter(len(row.cells) for row in rows), {len(rows[i].cells) for i in core}
    shared = [width for width in own if everywhere[width] > 1]
    return max(shared or own)
