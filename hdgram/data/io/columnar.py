"""Parquet and Arrow files, which stay lazy scans."""

import io
import re
from pathlib import Path

import polars as pl

from hdgram.data.inputs import Input, from_frame
from hdgram.data.io.file import File
from hdgram.data.io.folders import parquet_parts
from hdgram.data.io.options import ReadOptions
from hdgram.data.snapshot import stored_index

_SCHEMA_BYTES = 2**22


def read_parquet(file: File, options: ReadOptions) -> Input:
    content = file.read() if file.is_packed else file.path
    return _with_index(pl.scan_parquet(content, glob=False), content)


def read_parquet_folder(folder: Path, options: ReadOptions) -> Input:
    parts = parquet_parts(folder)
    scan = pl.scan_parquet(parts, glob=False, hive_partitioning=True, missing_columns="insert")
    with parts[0].open("rb") as first:
        own = {*pl.read_parquet_schema(first), *_hive_keys(parts[0].relative_to(folder))}
    # Polars also takes keys from the folders above this one.
    above = [key for key in _hive_keys(folder) if key not in own]
    return _with_index(scan.drop(above, strict=False) if above else scan, parts[0])


def _hive_keys(path: Path) -> list[str]:
    return [name.partition("=")[0] for name in path.parts if "=" in name]


def _with_index(scan: pl.LazyFrame, first: Path | bytes) -> Input:
    scan.head(0).collect_schema()  # a failure here is reported as damage, and not as a bad plan
    with io.BytesIO(first) if isinstance(first, bytes) else first.open("rb") as file:
        return from_frame(scan, stored_index(pl.read_parquet_metadata(file).get("pandas")))


def read_arrow(file: File, options: ReadOptions) -> Input:
    """Feather is Arrow's format for files. Hugging Face saves its format for streams."""
    with file.open() as stream:  # Polars does not pass on pandas' note in the schema
        about = re.search(rb'\{"index_columns": \[[^\]]*\]', stream.read(_SCHEMA_BYTES))
    index = stored_index(about and about[0] + b"}")
    if file.head.startswith(b"\xff"):
        return from_frame(pl.read_ipc_stream(file.read()), index)
    return from_frame(pl.scan_ipc(file.read() if file.is_packed else file.path, glob=False), index)
