"""A sheet's rows, and what a cell looks like before its column has a type."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from hdgram.data.io.dates import LOOKS_LIKE_DATE
from hdgram.data.io.missing import GAPS, is_mark, spellings

MARKERS = ("#", "!", "^", "%")
#: Where spaces part cells, this stands for a marker that is no cell and no part of one.
DETACHED_MARKER = "#\0"
_VALUE = re.compile(
    r"[-+−–－(<>≤≥~]?\s?[$€£¥₹]?\s?[-−]?(\d[\d.,．，'’\s]*|[.,]\d+)([eE][-+]?\d+)?\s?[%％$€£¥₹]?[-)]?$"
    rf"|[-+]?(?i:inf|infinity|true|false)$|{LOOKS_LIKE_DATE}|\d+:\d\d\b"
)
_HEAD_CELLS, _MIN_HEAD_ROWS, _MAX_HEAD_ROWS, _MAX_MARKER_LINES = 12_000, 24, 1_000, 200_000


class Row(NamedTuple):
    #: The line on which the row begins, from 1.
    line: int
    cells: list[str]
    #: Whether an empty row stands just above.
    after_gap: bool
    #: Whether it begins as a marker line does.
    is_marked: bool = False

    @property
    def used(self) -> int:
        """The number of cells, not counting empty ones at the end."""
        return next((j + 1 for j in reversed(range(len(self.cells))) if self.cells[j].strip()), 0)

    @property
    def label(self) -> str:
        return self.cells[0].strip()

    @property
    def bare_label(self) -> str:
        return self.label.lstrip("".join(MARKERS) + DETACHED_MARKER).strip(" :")


class CellKind(IntEnum):
    EMPTY, GAP, VALUE, WORD = range(4)


class CellKinds:
    """A value is a number, a date, a time or a boolean, however it is spelt."""

    def __init__(self, missing: Sequence[Any]) -> None:
        self._gaps = frozenset(spellings(missing))

    def __call__(self, cell: str) -> CellKind:
        if not (cell := cell.strip()):
            return CellKind.EMPTY
        if cell.lower() in self._gaps:
            return CellKind.GAP
        if _VALUE.match(cell):
            return CellKind.VALUE
        is_unit = cell[0] in "(["  # as "(g)" is
        return CellKind.GAP if is_mark(cell) and not is_unit else CellKind.WORD


def filled_rows(
    lines: Iterable[tuple[int, list[str]]], *, has_markers: bool = True
) -> Iterator[Row]:
    after_gap = False
    for line, cells in lines:
        is_filled = any(map(str.strip, cells))
        if is_filled:
            label = cells[0].strip()
            is_marked = has_markers and label.startswith(MARKERS) and label.lower() not in GAPS
            yield Row(line, cells, after_gap, is_marked)
        after_gap = not is_filled


def first_rows(rows: Iterator[Row], through_line: int = 0) -> list[Row]:
    """Enough rows to show the layout, however many marker lines come first."""
    head, count, cells = [], 0, 0
    for row in rows:
        head.append(row)
        is_past_markers = count or not row.is_marked or len(head) > _MAX_MARKER_LINES
        if is_past_markers and row.line > through_line:
            count, cells = count + 1, cells + max(row.used, len(row.cells) // 20)
        least = _MIN_HEAD_ROWS // 2 if cells > 10 * _HEAD_CELLS else _MIN_HEAD_ROWS
        if count >= (least if cells > _HEAD_CELLS else _MAX_HEAD_ROWS):
            break
    return head


def padded(cells: list[str], width: int) -> list[str]:
    return [*cells[:width], *[""] * (width - len(cells))]
