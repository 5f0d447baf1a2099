"""Read a long body a block at a time, so that its text is never held whole.

Polars parses each block that is regular, straight to numbers if it can. Only the few lines around
an irregular one are split in Python, which also names the line of any fault.
"""

from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from hdgram.data.io.cells import Typed, given_dates
from hdgram.data.io.dialect import Dialect
from hdgram.data.io.grid import Grid
from hdgram.data.io.missing import TEXT_GAPS
from hdgram.data.io.number_columns import are_long, plain_numbers, read_numbers
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet.body import Body
from hdgram.data.io.sheet.rows import Row
from hdgram.data.io.store import ColumnStore
from hdgram.data.io.text import LineReader
from hdgram.data.io.wide import MIN_COLUMNS, split_wide
from hdgram.methods.arrays import Array

SMALLEST, LARGEST = 2**16, 2**18


class Blocks:
    """Columns that are numbers in the `head` become numbers, unless they are known to be `text`."""

    def __init__(
        self,
        body: Body,
        head: Grid,
        dialect: Dialect,
        options: ReadOptions,
        text: Collection[str],
        most: int,
    ) -> None:
        """The body has at `most` so many rows."""
        self._body, self._dialect, self._width = body, dialect, head.width
        self._is_wide = head.width >= MIN_COLUMNS
        if options.date_format:
            text = {*text, *given_dates(head.as_frame(body.columns), options)}
        is_open = np.array([name not in text for name in body.columns]) & (head.height > 0)
        first = read_numbers(head.only(is_open), options, dialect.separator)
        # Where the head leaves a doubt, the whole body may settle it.
        are_numbers = first.is_number & (len(first.decimals) < 2 and not first.unclear)
        are_numbers[list(first.long)] = False
        # A column with no values yet may be for remarks, but among thousands it is like the rest.
        are_numbers &= self._is_wide | ~np.isnan(first.values).all(axis=1)
        self._is_number, self._is_whole = is_open.copy(), is_open.copy()
        self._is_number[is_open], self._is_whole[is_open] = are_numbers, first.is_whole
        #: Columns that proved not to be numbers, and so must be read again.
        self.spoiled: set[str] = set()
        self._decimals, self._gaps = first.decimals, first.gaps(are_numbers)
        self._options = options.replaced(decimal=options.decimal or min(first.decimals or "."))
        #: If the head leaves the decimal mark open, a cell with one of these may change it.
        is_sure = options.decimal or first.decimals or dialect.separator == ","
        self._doubtful = None if is_sure else "[.,]" if dialect.separator == ";" else ","
        self._store = ColumnStore(body.columns, self._is_number, most)
        self._store.add(first.values[are_numbers], head.only(~self._is_number))

    def read(self, lines: LineReader, rows: Iterator[Row]) -> Typed:
        """The whole body, or nothing if a column is spoiled.

        Blocks grow while they are regular, and shrink to close in on a line that is not.
        """
        size = SMALLEST
        while block := lines.peek(size):
            if not self._body.held and (count := self._take_regular(block)):
                lines.skip(block, count)
                size = max(SMALLEST, min(2 * size, _largest(len(block), count, self._width)))
            elif size > SMALLEST:
                size = max(min(size, len(block)) // 4, SMALLEST)
            else:
                end = lines.line + block.count("\n")
                records = self._body.cells(_until(rows, lines, end))
                if records.height and not self._take_plain(records):
                    self._take_cells(records, are_records=True)
        is_whole = self._is_whole[self._is_number]
        frame = pl.DataFrame() if self.spoiled else self._store.frame(is_whole)
        return Typed(frame, self._decimals, self._gaps)

    def _take_regular(self, block: str) -> int:
        """Gives the number of lines, or 0 unless each is a record or part of one."""
        data, separator = self._dialect.tidied(block).encode(), self._dialect.separator
        quoted = not self._dialect.vector_size and '"' in block
        if quoted and f'{separator} "' in block:
            return 0
        may_have_codes = _has_leading_zeros(data, separator)
        if self._is_wide:
            if (grid := split_wide(data, separator, self._width, quoted)) is None:
                return 0
            is_taken = self._take_plain(grid, may_have_codes) or self._take_cells(grid)
            return grid.height if is_taken else 0
        schema: dict[str, pl.DataType] = dict.fromkeys(self._body.columns, pl.String())
        numeric = {
            self._body.columns[j]: pl.Int64() if self._is_whole[j] else pl.Float64()
            for j in np.flatnonzero(self._is_number)
        }
        gap = next((gap for gap in TEXT_GAPS[1:] if gap in self._gaps), None)
        if not may_have_codes and (found := self._parsed(data, schema | numeric, quoted, gap)):
            frame, count = found
            numbers = frame[list(numeric)].to_numpy().T if numeric else np.empty((0, len(frame)))
            self._keep(numbers, frame[:, self._store.text])
            return count
        found = self._parsed(data, schema, quoted)
        return found[1] if found and self._take_cells(Grid.of(found[0])) else 0

    def _parsed(
        self, data: bytes, schema: dict[str, pl.DataType], quoted: bool, gap: str | None = None
    ) -> tuple[pl.DataFrame, int] | None:
        separator = self._dialect.separator
        try:
            frame = pl.read_csv(
                data, has_header=False, schema=schema, separator=separator, null_values=gap,
                quote_char='"' if quoted else None, decimal_comma=self._options.decimal == ",",
                empty_string_is_null=False,
            )  # fmt: skip
        except pl.exceptions.PolarsError, ValueError:
            return None
        text = pl.selectors.string()
        frame = frame.with_columns(text.fill_null(gap)) if gap else frame
        # Polars pads short and empty rows, so only a row that ends in an empty cell can be one.
        if not quoted and not _empty(frame[:, -1]).any():
            return frame, len(frame)
        bytes_, lines = np.frombuffer(data, np.uint8), data.count(b"\n") + (data[-1:] != b"\n")
        counts = text.str.count_matches(separator, literal=True).sum()
        inside = frame.select(counts).to_numpy().sum() if quoted else 0
        if np.count_nonzero(bytes_ == ord(separator)) - inside != len(frame) * (frame.width - 1):
            return None
        if lines != len(frame) and (separator in "\t " or frame.width == 1):
            return None
        bare = frame.filter(_empty(frame[:, -1]))
        rest = bare.columns[frame.dtypes[0] == pl.String :] or bare.columns
        is_bare = pl.all_horizontal(pl.col(rest).cast(pl.String).fill_null("") == "")
        is_note = len(bare) and bare.select(is_bare.any()).item()
        return None if is_note else (frame, lines)

    def _take_plain(self, grid: Grid, may_have_codes: bool = True) -> bool:
        own, is_whole = grid.only(self._is_number), self._is_whole[self._is_number]
        if may_have_codes and own.cells.str.contains("^[-+]?0[0-9]").any():
            return False
        gaps, has_commas = [*TEXT_GAPS, *self._gaps], self._options.decimal == ","
        if self._is_in_doubt(own) or not (found := plain_numbers(own, gaps, is_whole, has_commas)):
            return False
        numbers, self._is_whole[self._is_number] = found
        self._keep(numbers, grid.only(~self._is_number))
        return True

    def _take_cells(self, grid: Grid, *, are_records: bool = False) -> bool:
        """Lines that turn most columns of numbers to text may be no records, and are not taken."""
        own = grid.only(self._is_number)
        found = read_numbers(own, self._options)
        if not are_records and 2 * np.count_nonzero(~found.is_number) > own.width:
            return False
        self._gaps |= found.gaps(found.is_number)
        self._is_whole[self._is_number] &= found.is_whole
        is_text = ~found.is_number | self._is_in_doubt(own)
        self._keep(found.values, grid.only(~self._is_number), is_text)
        return True

    def _is_in_doubt(self, numbers: Grid) -> bool:
        return bool(self._doubtful and numbers.cells.str.contains(self._doubtful).any())

    def _keep(
        self, numbers: Array, text: pl.DataFrame | Grid, is_text: Array | bool = False
    ) -> None:
        """`numbers` and `is_text` have a row for each column that has been numbers so far."""
        is_code = self._is_whole[self._is_number] & are_long(numbers)
        places = np.flatnonzero(self._is_number)[is_code | is_text]
        self._is_number[places] = False
        self.spoiled.update(self._body.columns[j] for j in places)
        if not self.spoiled:
            self._store.add(numbers, text)


def _until(rows: Iterator[Row], lines: LineReader, end: int) -> Iterator[Row]:
    for row in rows:
        yield row
        if lines.line >= end:
            return


def _empty(column: pl.Series) -> pl.Series:
    return column.fill_null("") == "" if column.dtype == pl.String else column.is_null()


def _largest(characters: int, rows: int, width: int) -> int:
    """For the next block. Long cells take less memory for their text, and so leave more room."""
    room = (characters / rows / width / 2) ** 2 / (1 + (width >= MIN_COLUMNS))
    return int(LARGEST * min(room, 16))


def _has_leading_zeros(data: bytes, separator: str) -> bool:
    """Polars would drop them from a column of whole numbers that turns out to hold codes."""
    x = np.frombuffer(b"\n" + data, np.uint8)
    digits = x - np.uint8(ord("0"))
    before = x[:-2][(digits[:-2] > 9) & (digits[1:-1] == 0) & (digits[2:] <= 9)]
    return bool(np.isin(before, list(f'{separator}\n" '.encode())).any())
