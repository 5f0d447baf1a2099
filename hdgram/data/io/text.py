"""Bytes to text."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from hdgram.errors import HdgramError

_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "iso8859-1"),
    *("cp1250", "cp1251", "cp1253", "cp1254", "gb18030", "big5", "cp932", "cp949"),
]
#: A table has few words to judge by, and without this Italian and units pass for Czech.
_PRIORS = {"Windows-1252": 1.7}
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x19]")
_SAMPLE_BYTES = 2**22
_MAX_LINE = 2**27


class NotText(HdgramError):
    """The bytes are in no encoding."""


def inspect(blocks: Iterable[bytes], given: str | None) -> tuple[str, int]:
    """The encoding, and a bound on the lines. Those of plain ASCII would drown the others."""
    sample, lines = b"", 1
    for place, block in enumerate(blocks):
        if not place and (b"\0" in block[:4096] or block.startswith((b"\xff\xfe", b"\xfe\xff"))):
            given = given or _detect(block[: len(block) // 4 * 4])
        elif not (given or block.isascii()) and len(sample) < _SAMPLE_BYTES:
            sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
        lines += count_newlines(block)
        lines += block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0
    return given or _detect(sample), lines


def count_newlines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def decode(data: bytes, encoding: str | None) -> str:
    return LineReader(io.BytesIO(data), inspect([data], encoding)[0]).peek(len(data) + 1)


def _detect(sample: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(
        sample, True, include_encodings=_ENCODINGS, max_bytes=len(sample) or 1
    )
    best = max(guesses, key=lambda g: g["confidence"] * _PRIORS.get(g["encoding"] or "", 1))
    if best["encoding"] is None:
        raise NotText
    # Nearly any bytes pass for UTF-16 or Latin-1.
    text = sample[:4096].decode(best["encoding"], "replace")
    if len(_CONTROLS.findall(text)) > 1 + len(text) // 50:
        raise NotText
    return best["encoding"]


class LineReader:
    """Text that is taken by the line or by the block. Every kind of line ending reads as \\n."""

    def __init__(self, file: IO[bytes], encoding: str) -> None:
        self._file, self._encoding = file, encoding
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
        self._buffer, self._start, self._has_ended = "", 0, False
        #: The number of the next line, from 1.
        self.line = 1
        #: Whether the last line taken had its line ending.
        self.is_terminated = True
        self._extend(2**16)
        self._start = int(self._buffer.startswith("\ufeff"))

    def peek(self, size: int = 1) -> str:
        """The fewest whole lines that hold `size` characters, or all that are left."""
        while not (end := self._buffer.find("\n", self._start + size - 1) + 1):
            if self._has_ended:
                return self._buffer[self._start :].removesuffix("\x1a")
            if (held := len(self._buffer) - self._start) > size + _MAX_LINE:
                raise HdgramError(
                    f"it has a line of over {_MAX_LINE:,} characters, as no table has."
                )
            self._extend(max(size - held, held - size, 0) + 2**16)
        return self._buffer[self._start : end]

    def skip(self, text: str, count: int = 1) -> None:
        """Move past `text`, which `peek` gave and which has `count` lines."""
        self._start += len(text)
        self.line += count
        self.is_terminated = text.endswith("\n")

    def __iter__(self) -> Iterator[str]:
        while line := self.peek():
            self.skip(line)
            yield line

    def _extend(self, size: int) -> None:
        data, rest = self._file.read(size), self._buffer[self._start :]
        self._has_ended = not data
        try:
            self._buffer, self._start = rest + self._decoder.decode(data, self._has_ended), 0
        except UnicodeError as error:
            line = self.line + rest.count("\n") + data.count(b"\n", 0, getattr(error, "start", 0))
            raise HdgramError(
                f"line {line:,} is not {self._encoding} text. Set encoding=."
            ) from None
