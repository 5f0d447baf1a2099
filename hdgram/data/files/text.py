"""Bytes to text."""

import chardet

from hdgram.errors import HdgramError

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "iso8859-1"]


def decode(data: bytes, encoding: str | None) -> str:
    encoding = (
        encoding
        or chardet.detect(
            data, include_encodings=_ENCODINGS, max_bytes=len(data) or 1, prefer_superset=False
        )["encoding"]
    )
    if encoding is None:
        raise HdgramError("it is a binary file, not a table. Save it as CSV, xlsx or Parquet.")
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise HdgramError(f"line {line:,} is not {encoding} text. Set encoding=.") from None
