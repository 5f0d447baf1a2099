"""Read a long body a block at a time, so that its text is never held whole.

Polars parses each block that is regular, straight to numbers if it can. Only the few lines around
an irregular one are split in Python, which also names the line of any fault.
"""

import itertools
from collections.abc import Iterator

import numpy as np
import polars as pl

from hdgram.data.io.cells import Typed, typed
from hdgram.data.io.dialect import Dialect
from hdgram.data.io.missing import TEXT_GAPS
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet.body import Body
from hdgram.data.io.sheet.rows import Row
from hdgram.data.io.store import ColumnStore
from hdgram.data.io.text import LineReader
from hdgram.data.io.wide import MIN_COLUMNS, parse_wide
from hdgram.errors import HdgramError

SMALLEST, LARGEST = 2**16, 2**18
#: Polars' time and memory for a block also go by its columns, so a wide one needs some rows.
_MIN_BYTES_PER_COLUMN = 64


class Blocks:
    """Columns that are numbers in the `head` become numbers. The others stay text."""

    def __init__(
        self, body: Body, head: pl.DataFrame, dialect: Dialect, options: ReadOptions, text: set[str]
    ) -> None:
        self._body, self._dialect = body, dialect
        self.schema: dict[str, pl.DataType] = dict.fromkeys(body.columns, pl.String())
        #: Columns that proved not to be numbers, and so must be read again.
        self.spoiled: set[str] = set()
        self._gaps: set[str] = set()
        try:
            first = typed(head.drop(text), options, dialect.separator)
        except HdgramError:  # the whole body may settle it, or else raises this again
            first = Typed(pl.DataFrame())
        self._decimals = first.decimals
        decimal = options.decimal or min(first.decimals, default=".")
        self._options = options.replaced(decimal=decimal, date_format=None)
        if len(first.decimals) < 2:
            self.schema |= {
                c.name: c.dtype for c in first.frame if c.dtype.is_numeric() and c.count()
            }
        #: If the head leaves the decimal mark open, a cell with one of these may change it.
        is_sure = options.decimal or first.decimals or dialect.separator == ","
        self._doubtful = None if is_sure else "[.,]" if dialect.separator == ";" else ","

    def read(self, head: pl.DataFrame, lines: LineReader, rows: Iterator[Row], most: int) -> Typed:
        """The whole body, which has at `most` so many rows. Nothing if a column is spoiled."""
        store = ColumnStore(self.schema, most)
        for frame in itertools.chain([self._typed(head)], self._frames(lines, rows, store)):
            if not self.spoiled:
                self.spoiled |= store.add(frame)
        frame = pl.DataFrame() if self.spoiled else store.frame(self.schema)
        return Typed(frame, self._decimals, frozenset(self._gaps))

    def _frames(
        self, lines: LineReader, rows: Iterator[Row], store: ColumnStore
    ) -> Iterator[pl.DataFrame]:
        """Blocks grow while they are regular, and shrink to close in on a line that is not."""
        width = len(self.schema)
        smallest = size = max(SMALLEST, _MIN_BYTES_PER_COLUMN * width)
        while block := lines.peek(size):
            if width >= MIN_COLUMNS and self._took_wide(lines, store):
                continue
            if not self._body.held and (found := self._regular(block)) is not None:
                lines.skip(block, found[1])
                size = max(smallest, min(2 * size, _largest(len(block), *found[0].shape)))
                yield found[0]
            elif size > smallest:
                size = max(min(size, len(block)) // 4, smallest)
            else:
                end = lines.line + block.count("\n")
                yield self._typed(self._body.cells(_until(rows, lines, end)))

    def _took_wide(self, lines: LineReader, store: ColumnStore) -> bool:
        """Whether the next lines were plain, and so went straight into the store."""
        dialect, block = self._dialect, lines.peek(LARGEST // 2)
        may_have_commas = self._options.decimal == "," or dialect.separator == ";"
        if self._body.held or self.spoiled or dialect.vector_size or may_have_commas:
            return False
        data = dialect.tidied(block).encode()
        if f'{dialect.separator} "' in block or _has_leading_zeros(data, dialect.separator):
            return False
        gaps = [gap for gap in TEXT_GAPS if gap in self._gaps]
        if (found := parse_wide(data, dialect.separator, store.is_number, gaps)) is None:
            return False
        store.add_parts(found.text, found.numbers)
        fractional = itertools.compress(store.numeric, found.has_fractions)
        self.schema |= dict.fromkeys(fractional, pl.Float64())
        lines.skip(block, len(found.numbers))
        return True

    def _typed(self, cells: pl.DataFrame) -> pl.DataFrame:
        return self._accepted(cells, self._numbers(cells))

    def _regular(self, block: str) -> tuple[pl.DataFrame, int] | None:
        """The block's rows and its number of lines, if every line is a record or part of one."""
        data = self._dialect.tidied(block).encode()
        quoted = not self._dialect.vector_size and '"' in block
        if quoted and f'{self._dialect.separator} "' in block:
            return None
        if not _has_leading_zeros(data, self._dialect.separator):
            gap = next((gap for gap in TEXT_GAPS[1:] if gap in self._gaps), None)
            if (found := self._parsed(data, self.schema, quoted, gap)) is not None:
                return found
        if (found := self._parsed(data, dict.fromkeys(self.schema, pl.String()), quoted)) is None:
            return None
        numbers = self._numbers(found[0])
        is_worded = 2 * sum(not column.dtype.is_numeric() for column in numbers) > numbers.width
        return None if is_worded else (self._accepted(found[0], numbers), found[1])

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
        text = [name for name, dtype in schema.items() if dtype == pl.String]
        frame = frame.with_columns(frame[name].fill_null(gap) for name in text) if gap else frame
        # Polars pads short and empty rows, so only a row that ends in an empty cell can be one.
        if not quoted and not _empty(frame[:, -1]).any():
            return frame, len(frame)
        bytes_, lines = np.frombuffer(data, np.uint8), data.count(b"\n") + (data[-1:] != b"\n")
        inside = sum(int(frame[n].str.count_matches(separator, literal=True).sum()) for n in text)
        if np.count_nonzero(bytes_ == ord(separator)) - inside != len(frame) * (frame.width - 1):
            return None
        if lines != len(frame) and (separator in "\t " or frame.width == 1):
            return None
        bare = frame.filter(_empty(frame[:, -1]))
        rest = bare.columns[1:] or bare.columns
        is_note = len(bare) and np.logical_and.reduce([_empty(bare[n]) for n in rest]).any()
        return None if is_note else (frame, lines)

    def _numbers(self, cells: pl.DataFrame) -> pl.DataFrame:
        """The columns that have been numbers so far, as whatever they are here."""
        names = [name for name, dtype in self.schema.items() if dtype != pl.String]
        found = typed(pl.DataFrame([cells[name] for name in names]), self._options)
        self._gaps |= found.gaps
        return found.frame

    def _accepted(self, cells: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
        columns = cells.to_dict()
        if self._doubtful and any(
            cells[n].str.contains(self._doubtful).any() for n in numbers.columns
        ):
            self.spoiled.update(numbers.columns)
        for column in numbers:
            name = column.name
            if not column.count():
                column = column.cast(self.schema[name])
            elif not column.dtype.is_numeric():
                self.spoiled.add(name)
            elif column.dtype.is_float():
                self.schema[name] = column.dtype
            columns[name] = column
        self.schema |= dict.fromkeys(self.spoiled, pl.String())
        return pl.DataFrame(columns)


def _until(rows: Iterator[Row], lines: LineReader, end: int) -> Iterator[Row]:
    for row in rows:
        yield row
        if lines.line >= end:
            return


def _empty(column: pl.Series) -> pl.Series:
    return column.fill_null("") == "" if column.dtype == pl.String else column.is_null()


def _largest(characters: int, rows: int, width: int) -> int:
    """For the next block. Long cells take less memory for their text, and so leave more room."""
    room = min(1 + width // 200, 4) * (characters / rows / width / 2) ** 2
    return int(LARGEST * min(room, 16))


def _has_leading_zeros(data: bytes, separator: str) -> bool:
    """Polars would drop them from a column of whole numbers that turns out to hold codes."""
    x = np.frombuffer(b"\n" + data, np.uint8)
    digits = x - np.uint8(ord("0"))
    before = x[:-2][(digits[:-2] > 9) & (digits[1:-1] == 0) & (digits[2:] <= 9)]
    return bool(np.isin(before, list(f'{separator}\n" '.encode())).any())
