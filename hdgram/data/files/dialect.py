"""How a text file parts its cells."""

import contextlib
import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from clevercsv import Detector

from hdgram.data.files.options import ReadOptions
from hdgram.data.files.sheet.rows import DETACHED_MARKER, MARKERS
from hdgram.data.files.text import Lines
from hdgram.errors import HdgramError

_SEPARATORS = [",", ";", "\t", "|", " "]
_ONE_COLUMN = "\x1f"
_HEAD_CHARACTERS, _SNIFFED_CHARACTERS = 2**21, 20_000
_EXCEL_HINT = re.compile(r"sep=(.)\n")
_SIZES = re.compile(r"\d+ (\d+) *\n")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_WORD_VECTOR = re.compile(rf"(.+?)((?: {_NUMBER})+) *")
_MOSTLY_DIGITS = re.compile(r"(?:[^\d\n]{0,3}\d)+\s*")


@dataclass(frozen=True)
class Dialect:
    separator: str
    #: In a file of word vectors, how many numbers follow each word. Else 0.
    vector_size: int = 0
    #: Whether a line of sizes, as word2vec writes, has shown that there is no header.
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
        if self.vector_size or '"' in block or not ("  " in block or "\n " in block):
            return block.replace(" \n", "\n")
        return re.sub("  +", " ", block).replace(" \n", "\n").replace("\n ", "\n").lstrip(" ")


def find_dialect(lines: Lines, options: ReadOptions) -> Dialect:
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
        return Dialect(" ", size)
    return Dialect(separator or _detect_separator(head))


def _vector_size(head: list[str], sizes: re.Match[str] | None) -> int:
    """A word and then numbers, on every line. R's row names are not such words: all are quoted."""
    found = [_WORD_VECTOR.fullmatch(line) for line in head[:100]]
    vectors = [(match[1], match[2].count(" ")) for match in found if match]
    if not vectors or len(vectors) < len(found):
        return 0
    counts = sorted(count for _, count in vectors)
    size = counts[0] if counts[0] == counts[len(counts) // 2] else 0
    words = [word for word, _ in vectors if not re.fullmatch(rf'{_NUMBER}|".*"|.*[\t ].*', word)]
    is_declared = sizes is not None and int(sizes[1]) == size
    return size if is_declared or (size > 1 and 2 * len(words) > len(vectors)) else 0


def _detect_separator(head: list[str]) -> str:
    lines = [line for line in head if not line.lstrip('"').startswith(MARKERS)] or head
    if len(numeric := [line for line in lines[:1_000] if _MOSTLY_DIGITS.fullmatch(line)]) > 4:
        start = max(0, lines.index(numeric[0]) - 1)  # past an instrument's settings
        lines = (
            lines[start : start + len(numeric) + 1] if '"' not in "".join(lines[:1_000]) else lines
        )
    lines = lines[:200]
    tabs = [line.count("\t") for line in lines[len(lines) // 2 :]]
    if len(tabs) > 1 and min(tabs) == max(tabs) > 0 and not re.search(r"[,;]\t|\t[,;]", lines[-1]):
        return "\t"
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


def split_rows(lines: Lines, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and cells. No line is taken before its row is asked for."""
    separator, previous = dialect.separator, None
    while line := lines.peek():
        number = lines.line
        lines.skip(line)
        if separator == " " and not dialect.vector_size:
            line = re.sub(r" +$", "", re.sub(r"^[#%] +", DETACHED_MARKER, line))
        if '"' not in line or dialect.vector_size:
            cells = dialect.split(line)
        elif (cells := _well_quoted(line, separator)) is None:
            # In tabbed text a lone quote is a character, if the lines around are as wide.
            widths = {previous, *(len(dialect.split(own)) for own in (line, lines.peek()) if own)}
            is_whole = separator in "\t " and len(widths - {None}) == 1 and line.endswith("\n")
            is_literal = is_whole or (
                line.startswith(MARKERS) and len(dialect.split(line)) != previous
            )
            cells = dialect.split(line) if is_literal else _over_lines(line, lines, separator)
        previous = len(cells)
        yield number, cells or [""]


def _well_quoted(line: str, separator: str) -> Any:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _over_lines(first: str, lines: Lines, separator: str) -> list[str]:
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
