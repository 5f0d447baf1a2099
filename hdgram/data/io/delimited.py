"""Delimited text as a sheet."""

import io
import itertools
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import IO, NamedTuple

import polars as pl

from hdgram.data.inputs import Input
from hdgram.data.io.blocks import Blocks
from hdgram.data.io.cells import Typed
from hdgram.data.io.dialect import Dialect, find_dialect, split_rows
from hdgram.data.io.file import File
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet.body import Body
from hdgram.data.io.sheet.layout import find_layout
from hdgram.data.io.sheet.rows import filled_rows, first_rows
from hdgram.data.io.sheet.table import as_input
from hdgram.data.io.text import LineReader, inspect

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class Delimited(NamedTuple):
    table: Input
    dialect: Dialect
    #: The line of the first record, from 1.
    first_line: int


def read_delimited(file: File, options: ReadOptions) -> Input:
    encoding, count = inspect(file.blocks(), options.encoding)
    return _read(file.open, count, options.replaced(encoding=encoding)).table


def read_text(data: bytes, options: ReadOptions) -> Delimited:
    """A part of a file, which is taken to be UTF-8."""
    encoding, count = inspect([data], "utf-8")
    return _read(partial(io.BytesIO, data), count, options.replaced(encoding=encoding))


def _read(
    opener: Opener, count: int, options: ReadOptions, text: frozenset[str] = frozenset()
) -> Delimited:
    """`text` names the columns that an earlier reading found not to be numbers after all."""
    with opener() as stream:
        lines = LineReader(stream, options.encoding or "utf-8")
        dialect = find_dialect(lines, options)
        rows = filled_rows(split_rows(lines, dialect), has_markers=not dialect.vector_size)
        given = False if dialect.is_headless and options.header is None else options.header
        layout, first = find_layout(rows, options.replaced(header=given))
        body = Body(layout, options)
        head, words = body.cells(first), ["x1"] * bool(dialect.vector_size)
        first_line = first[0].line if first else 0
        first.clear()  # wide rows are megabytes of Python strings
        if lines.peek():
            blocks = Blocks(body, head, dialect, options, {*text, *words}, count)
            read = blocks.read(lines, rows)
            if blocks.spoiled:
                return _read(opener, count, options, text | blocks.spoiled)
        else:
            read = Typed(head.as_frame(body.columns))
    # As bytes they escape being typed, since "null" and "1990" are words there.
    read = read._replace(frame=read.frame.cast(dict.fromkeys(words, pl.Binary))) if words else read
    table = as_input(read, body, options, dialect.separator, is_terminated=lines.is_terminated)
    table = replace(table, frame=table.frame.cast({pl.Binary: pl.String})) if words else table
    return Delimited(table, dialect, first_line)


def first_lines(file: File, options: ReadOptions) -> bytes:
    """Those that show the layout, of a file that is taken to be UTF-8."""
    with file.open() as stream:
        lines = LineReader(stream, "utf-8")
        first_rows(filled_rows(split_rows(lines, find_dialect(lines, options))))
    with file.open() as stream:
        return b"".join(itertools.islice(stream, lines.line - 1))
