"""Tell a sheet's records from the comments among them and the lines that close it."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl

from hdgram.data.io.grid import Grid
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet.layout import SheetLayout, annotation
from hdgram.data.io.sheet.repeats import second_table
from hdgram.data.io.sheet.rows import CellKind, CellKinds, Row, padded
from hdgram.data.names import numbered
from hdgram.errors import Caveat, HdgramError, counted

_CHUNK_CELLS = 200_000
_PROBES = 24
_BEGINS_NOTE = re.compile(r"(?i)(sources?|notes?|copyright)\b|[*†©\[]|>>>|```|\(c\)")


class Body:
    """Takes the rows in order, in any number of pieces, and then `close`."""

    def __init__(self, layout: SheetLayout, options: ReadOptions) -> None:
        self.layout, self._transposes = layout, options.transpose
        self.annotations = list(layout.annotations)
        self.columns = numbered("x", layout.width)
        self._kind_of = CellKinds(options.missing)
        self._probes = layout.value_columns[:: len(layout.value_columns) // _PROBES + 1]
        self._has_labels = 0 not in layout.value_columns
        #: Rows that close the sheet, unless a record follows them.
        self.held: list[Row] = []
        self._after_marker = False
        #: Of the rows that lack their last cells: the first of each length, and how many in all.
        self._short: dict[int, Row] = {}
        self._short_count = 0
        self._last = Row(0, [], False)

    def cells(self, rows: Iterable[Row]) -> Grid:
        """The records among these rows."""
        records = map(self._fitted, self._records_among(rows))
        chunks = itertools.batched(
            itertools.chain.from_iterable(records), _CHUNK_CELLS, strict=False
        )
        parts = [pl.Series(chunk, dtype=pl.String) for chunk in chunks]
        cells, width = pl.concat(parts or [pl.Series(dtype=pl.String)]), self.layout.width
        return Grid(cells, len(cells) // width, width)

    def close(self, frame: pl.DataFrame, *, is_terminated: bool) -> tuple[str, ...]:
        """Check the short rows against the whole `frame`. Gives notes for the caption."""
        count = self._short_count
        last = [self._last] if 0 < len(self._last.cells) < len(self.layout.names) else []
        for row in (*self._short.values(), *last):
            is_cut = row is self._last and not is_terminated
            lacking = frame[:, len(row.cells) : len(self.layout.names)]
            is_empty_elsewhere = count < len(frame) and all(count_empty(c) > 1 for c in lacking)
            # Rows end early in a file whose writer drops empty last cells, and then many do.
            is_habit = 2 < count < len(frame) and not is_cut
            if not (is_habit or (is_empty_elsewhere and (count > 1 or not is_cut))):
                raise self._ragged(row)
        if any(row.used > 1 for row in self.held):
            return (Caveat(f"not read as data: the lines from {self.held[0].line:,} on"),)
        return ()

    def _records_among(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            if self._is_plain(row) and not self.held:
                self._after_marker = False
                yield row
                continue
            kinds = Counter(self._kind_of(row.cells[j]) for j in self._probes if j < len(row.cells))
            values, words = kinds[CellKind.VALUE], kinds[CellKind.WORD]
            is_wordy = words > max(values, len(self._probes) / 2)
            if self._is_comment(row, values, words):
                self._after_marker = True
            elif is_wordy and row.used > 1 and self._repeats_header(row):
                above = (self.held or [self._last])[-1]
                is_title = 0 < above.used < min(3, row.used / 2)
                if is_title or (above.used == 1 and above.after_gap):
                    raise second_table(f"on line {row.line:,}")
            elif is_wordy and self._transposes and row.used > 1 and not self.held:
                self.annotations.append(annotation(row, True))
            elif values > words if self._probes else row.used > 1:
                yield from self._released()
                yield row
            elif self.held or self._begins_closing(row, words):
                self.held.append(row)
            else:
                yield row

    def _is_plain(self, row: Row) -> bool:
        """A quick look that settles nearly every record."""
        if len(self.layout.names) == 1:
            return not (self._probes and row.is_marked)
        if len(row.cells) != self.layout.width or row.after_gap or row.is_marked:
            return False
        ends = (self._probes[0], self._probes[-1]) if self._probes else ()
        return all(self._kind_of(row.cells[j]) == CellKind.VALUE for j in ends) and row.used > 1

    def _is_comment(self, row: Row, values: int, words: int) -> bool:
        if not (self.layout.has_markers and row.is_marked):
            return False
        is_tag = row.label[1:2].isalnum()
        is_whole = len(row.cells) >= len(self.layout.names)
        is_like_record = is_whole or values > 0 or (is_tag and row.used > 1)
        is_lone = row.used == 1 and bool(self._probes) and not is_tag
        return (
            words > values
            or not self._has_labels
            or is_lone
            or not is_like_record
            or row.used > self.layout.width
        )

    def _repeats_header(self, row: Row) -> bool:
        """As it does where files were joined."""
        return [" ".join(cell.split()) for cell in row.cells[: row.used]] == self.layout.names

    def _begins_closing(self, row: Row, words: int) -> bool:
        is_lone, is_short = row.used == 1, len(row.cells) < len(self.layout.names)
        if row.after_gap or self._after_marker:
            return words > 0 or is_short or (is_lone and " " in row.label)
        is_note = _BEGINS_NOTE.match(row.label) or (words and " " in row.label)
        return is_lone and bool(is_note or (words and is_short))

    def _released(self) -> Iterator[Row]:
        """A record follows them, so they closed nothing."""
        held, self.held, self._after_marker = self.held, [], False
        for row in held:
            words = [
                j
                for j in self._probes
                if self._kind_of(padded(row.cells, j + 1)[j]) == CellKind.WORD
            ]
            if len(words) == len(self._probes) > 1:
                raise second_table(f"on line {row.line:,}")
        return iter(held)

    def _fitted(self, row: Row) -> list[str]:
        self._last = row
        if (length := len(row.cells)) == self.layout.width:
            return row.cells
        if row.used > self.layout.width:
            raise self._ragged(row)
        if length < len(self.layout.names):
            self._short.setdefault(length, row)
            self._short_count += 1
        return padded(row.cells, self.layout.width)

    def _ragged(self, row: Row) -> HdgramError:
        expected = len(self.layout.names)
        if not self.layout.is_regular:
            return HdgramError(
                f"its lines differ in their number of cells, as line {row.line:,} does. It is no "
                "table, or is in a format that hdgram does not read."
            )
        cause = (
            "A cell may hold the separator and lack quotes"
            if len(row.cells) > expected
            else "The file may be cut short"
            if row is self._last
            else "A cell is missing"
        )
        return HdgramError(
            f"line {row.line:,} has {counted(len(row.cells), 'cell')} where {expected:,} are "
            f"expected. {cause}. Mend that line."
        )


def count_empty(column: pl.Series) -> int:
    blank = (column.str.strip_chars() == "").sum() if column.dtype == pl.String else 0
    return column.null_count() + int(blank)
