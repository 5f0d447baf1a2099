"""How a text file parts its cells."""

import contextlib
import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet.rows import DETACHED_MARKER, MARKERS
from hdgram.data.io.text import LineReader
from hdgram.errors import HdgramError

_SEPARATORS = [",", ";", "\t", "|", " "]
_ONE_COLUMN = "\x1f"
_HEAD_CHARACTERS, _SNIFFED_CHARACTERS = 2**21, 20_000
_EXCEL_HINT = re.compile(r"sep=(.)\n")
_SIZES = re.compile(r"\d+ (\d+) *\n")
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_MOSTLY_DIGITS = re.compile(r"(?:\D{0,3}\d)+\D{0,3}")


@dataclass(frozen=True)
class Dialect:
    separator: str
    #: In a file of word vectors, how many numbers follow each word. Else 0.
    vector_size: int = 0
    #: Whether a line of sizes, or a first vector that is no axis, shows that there is no header.
    is_headless: bool = False

    def split(self, line: str) -> list[str]:
        """The cells of a line in which quotes mean nothing."""
        line = line.removesuffix("\n")
        if self.vector_size:  # a word may hold spaces, but not the numbers of a line too long
            cells = line.rstrip(" ").rsplit(" ", self.vector_size)
            return line.split() if re.search(r" -?\d+\.\d+$", cells[0]) else cells
        if self.separator == " ":
            return [cell for cell in line.split(" ") if cell]
        return line.split(self.separator)

    def tidied(self, block: str) -> str:
        """With one separator between cells, and none around them."""
        if self.separator != " ":
            return block
        block = block if self.vector_size else block.replace("\t", " ")
        if self.vector_size or '"' in block or not ("  " in block or "\n " in block):
            return block.replace(" \n", "\n")
        return re.sub("  +", " ", block).replace(" \n", "\n").replace("\n ", "\n").lstrip(" ")


def find_dialect(lines: LineReader, options: ReadOptions) -> Dialect:
    """Moves past a first line that only speaks of the format."""
    if hint := _EXCEL_HINT.fullmatch(lines.peek()):
        lines.skip(hint[0])
    separator = options.separator or (hint and hint[1])
    head = [line for line in lines.peek(_HEAD_CHARACTERS).split("\n") if line.strip()]
    sizes = _SIZES.fullmatch(lines.peek())
    if separator in (None, " ") and (size := _vector_size(head[bool(sizes) :], sizes)):
        if sizes and size == int(sizes[1]):
            lines.skip(sizes[0])
            return Dialect(" ", size, is_headless=True)
        first = np.array(head[bool(sizes)].split()[-size:], float)
        steps = np.diff(first)
        is_vector = (first % 1).any() and (steps > 0).any() and (steps < 0).sum() > size // 50
        return Dialect(" ", size, is_headless=bool(is_vector))
    return Dialect(separator or _detect_separator(head))


def _vector_size(head: list[str], sizes: re.Match[str] | None) -> int:
    """A word and then numbers, on every line. R's row names are not such words: all are quoted."""
    rows = [line.rstrip(" ").split(" ") for line in head[:50]]
    counts = sorted(len(list(takewhile(_NUMBER.fullmatch, cells[:0:-1]))) for cells in rows)
    if not rows or counts[0] != counts[len(counts) // 2]:
        return 0
    size = counts[0]
    words = [
        cells[0] for cells in rows if len(cells) == size + 1 and not _NUMBER.fullmatch(cells[0])
    ]
    words = [word for word in words if not re.fullmatch(r'".*"|.*\t.*|.(?>.*?[,;|]).*\d', word)]
    is_declared = sizes is not None and int(sizes[1]) == size
    return size if is_declared or (size > 1 and 2 * len(words) > len(rows)) else 0


def _detect_separator(head: list[str]) -> str:
    lines = _table_lines([line for line in head if line.strip() not in _SEPARATORS] or head)
    below = lines[len(lines) // 2 :]
    if _is_aligned(below):
        return " "
    if len(below) > 1 and (mark := _evident_separator(lines)):
        return mark
    from clevercsv import Detector  # slow to import, and to run on long lines

    count = max(3, _SNIFFED_CHARACTERS * len(lines) // max(sum(map(len, lines)), 1))
    sample = re.sub(
        r"(?m)^ +| +$| *([,;\t|]) *| ( *)",
        lambda m: m[1] or (" " if m[2] is not None else ""),
        "".join(f"{line}\n" for line in lines[:count]).replace("\0", ""),
    )
    dialect = Detector().detect(sample, _SEPARATORS) if sample else None
    if sample and dialect is None:
        raise HdgramError("its separator is unclear. Name it with separator=.")
    separator = dialect.delimiter if dialect else ""
    # Spaces part numbers, but belong inside a column of words.
    if separator == " " and not re.search(r"\d\S* [-+.]?\d", sample):
        return _ONE_COLUMN
    return separator or _ONE_COLUMN


def _evident_separator(lines: list[str]) -> str | None:
    """One that each line has as often as the others do."""

    def is_steady(mark: str, own: list[str] = lines) -> bool:
        return len({line.count(mark) for line in own}) == 1 and mark in own[0]

    if is_steady("\t", lines[len(lines) // 2 :]) and not re.search(r"[,;]\t|\t[,;]", lines[-1]):
        return "\t"  # tabs are seldom anything else
    present = {mark for mark in _SEPARATORS if any(mark in line for line in lines)}
    if not any(re.search(r"\d +[-+]?\d", line) for line in lines if " " in line):
        present -= {" "}
    if is_steady(";") and not is_steady(","):  # then commas are decimal marks
        present -= {","}
    mark = present.pop() if len(present) == 1 else " "
    return mark if mark != " " and is_steady(mark) else None


def _is_aligned(lines: list[str]) -> bool:
    """Whether tabs and spaces together line the numbers up, so that neither alone parts them."""
    rows = [line.split() for line in lines[:20]]
    is_mixed = any("\t" in line and re.search(r"\S  +[-+.\d]", line) for line in lines[:20])
    are_numbers = all(_NUMBER.fullmatch(cell) for cells in rows for cell in cells[1:])
    return is_mixed and are_numbers and len(set(map(len, rows))) == 1


def _table_lines(head: list[str]) -> list[str]:
    """Without marker lines, nor an instrument's settings above and below its numbers."""
    lines = ([line for line in head if not line.lstrip('"').startswith(MARKERS)] or head)[:1_000]
    numeric = [i for i, line in enumerate(lines) if _MOSTLY_DIGITS.fullmatch(line[:80])]
    if len(numeric) > 4 and not any('"' in line for line in lines):  # a quoted cell may span lines
        lines = lines[max(0, numeric[0] - 1) : numeric[-1] + 1]
    return lines[:200]


def split_rows(lines: LineReader, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and cells. No line is taken before its row is asked for."""
    separator, width = dialect.separator, 0
    for line in lines:
        number = lines.line - 1
        if separator == " " and not dialect.vector_size:
            line = re.sub(r" +$", "", re.sub(r"^[#%] +", DETACHED_MARKER, line.replace("\t", " ")))
        if '"' not in line or dialect.vector_size:
            cells = dialect.split(line)
        elif (cells := _well_quoted(line, separator)) is None:
            is_literal = _has_literal_quote(line, width, lines.peek(), dialect)
            cells = dialect.split(line) if is_literal else _over_lines(line, lines, separator)
        width = len(cells)
        yield number, cells or [""]


def _has_literal_quote(line: str, width_above: int, below: str, dialect: Dialect) -> bool:
    """As in a comment, a list of tokens, and tabbed text whose line is as wide as the others."""
    width = len(dialect.split(line))
    is_token = line.strip() == '"' and width_above <= 1
    if is_token or (line.startswith(MARKERS) and width != width_above):
        return True
    around = {width_above or width, len(dialect.split(below)) if below else width}
    return dialect.separator in "\t " and width > 1 and around == {width} and line.endswith("\n")


def _well_quoted(line: str, separator: str) -> Any:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _over_lines(first: str, lines: LineReader, separator: str) -> list[str]:
    number, has_ended = lines.line - 1, []

    def following() -> Iterator[str]:
        yield first
        yield from lines
        has_ended.append(True)

    with contextlib.suppress(csv.Error):
        cells = next(csv.reader(following(), delimiter=separator, skipinitialspace=True))
        if not has_ended:
            return cells
    raise HdgramError(
        f"line {number:,} opens a quote that never closes, or has a cell of over "
        f"{csv.field_size_limit():,} characters. Mend that line."
    )
