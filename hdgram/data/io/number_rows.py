"""Read a large, clean table of a feature to a row straight into the matrix of its samples.

The general reader finds the layout from the first lines, and judges the last ones. If a line
between them is anything but labels and plain numbers, it is left the whole file.
"""

import itertools
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import IO

import numpy as np
import polars as pl

from hdgram.data.inputs import Input
from hdgram.data.io.cells import typed
from hdgram.data.io.delimited import first_lines, read_text
from hdgram.data.io.file import File, require_room
from hdgram.data.io.missing import TEXT_GAPS
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet.repeats import looks_like_record
from hdgram.data.io.sheet.totals import may_end_in_totals
from hdgram.data.io.text import count_newlines
from hdgram.data.io.transpose import Exclusion, split_columns
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.workers import thread_count

#: With fewer cells, loading the kernel costs more than it saves.
MIN_CELLS = 10_000_000
_BLOCK_BYTES = 2**20
_MAX_CLOSING_LINES = 50
_GAPS = np.array([int.from_bytes(gap.encode()) for gap in TEXT_GAPS])


class _NotPlain(Exception):
    pass


def read_if_plain(file: File, options: ReadOptions, exclude: Exclusion) -> Input | None:
    if options.chosen().keys() <= {"transpose", "separator", "header", "missing"}:
        with suppress(HdgramError, UnicodeError, _NotPlain):
            return _read(file, options, exclude)
    return None


def _read(file: File, options: ReadOptions, exclude: Exclusion) -> Input:
    with ThreadPoolExecutor(1) as pool:
        lines = pool.submit(sum, map(count_newlines, file.blocks()))
        head = first_lines(file, options)
        table, dialect, first_line = read_text(head, options)
    frame, count = table.as_frame(), lines.result() + 2 - first_line
    is_empty = any(column.dtype.is_numeric() and not column.count() for column in frame)
    if count * frame.width < MIN_CELLS or dialect.separator not in ",\t" or is_empty:
        raise _NotPlain
    split = split_columns(table, exclude)
    if not (names := split.frame.collect_schema().names()):
        raise _NotPlain
    require_room(8 * count * frame.width)
    values = np.empty((count, len(split.matrix_names)))
    is_number = np.isin(frame.columns, split.matrix_names)
    with file.open() as stream:
        deque(itertools.islice(stream, first_line - 1), 0)
        cells, closing = _parse(stream, dialect.separator, is_number, values)
    text = pl.DataFrame({name: cells[j :: len(names)] for j, name in enumerate(names)})
    about = typed(text, options, dialect.separator).frame
    ends = read_text(head + closing, options).table if closing else table
    may_repeat = looks_like_record(frame.columns) and text.to_series().is_in(["", names[0]]).any()
    if may_repeat or may_end_in_totals(about) or not ends.as_frame().equals(frame):
        raise _NotPlain
    return replace(split, frame=about, matrix=values[: len(about)], feature_info=ends.feature_info)


def _parse(
    stream: IO[bytes], separator: str, is_number: Array, out: Array
) -> tuple[list[str], bytes]:
    """Gives the other cells, row by row, and the lines from the first that is not plain."""
    from hdgram.data.io.number_kernel import parse_lines

    def parse(block: bytes, rows: Array) -> tuple[list[str], bytes]:
        spans = np.empty((len(rows), np.count_nonzero(~is_number), 2), np.int64)
        done = parse_lines(
            np.frombuffer(block, np.uint8), ord(separator), is_number, _GAPS, rows, spans
        )
        cells = [block[start:end].decode() for start, end in spans[:done].reshape(-1, 2).tolist()]
        return cells, b"" if done == len(rows) else block.split(b"\n", done)[-1]

    def results(pool: ThreadPoolExecutor) -> Iterator[tuple[list[str], bytes]]:
        """Only a few blocks are read ahead, so that the text is never held whole."""
        start, pending = 0, deque[Future[tuple[list[str], bytes]]]()
        while block := stream.read(_BLOCK_BYTES) + stream.readline():
            block = block if block.endswith(b"\n") else block + b"\n"
            rows = out[start : (start := start + count_newlines(block))]
            pending.append(pool.submit(parse, block, rows))
            if len(pending) > 2 * thread_count():
                yield pending.popleft().result()
        yield from (task.result() for task in pending)

    cells, closing = list[str](), b""
    with ThreadPoolExecutor(thread_count()) as pool:
        for own, rest in results(pool):
            if (closing and own) or (closing := closing + rest).count(b"\n") > _MAX_CLOSING_LINES:
                raise _NotPlain
            cells += own
    return cells, closing
