"""Parquet and Arrow files, which stay lazy scans."""

import io
from pathlib import Path

import polars as pl

from hdgram.data.files.file import File
from hdgram.data.files.folders import parquet_parts
from hdgram.data.files.options import ReadOptions
from hdgram.data.inputs import Input, from_frame
from hdgram.data.snapshot import stored_index


def read_parquet(file: File, options: ReadOptions) -> Input:
    content = file.read() if file.is_packed else file.path
    return _with_index(pl.scan_parquet(content, glob=False), content)


def read_parquet_folder(folder: Path, options: ReadOptions) -> Input:
    parts = parquet_parts(folder)
    return _with_index(pl.scan_parquet(parts, glob=False, hive_partitioning=True), parts[0])


def _with_index(scan: pl.LazyFrame, first: Path | bytes) -> Input:
    scan.head(0).collect_schema()
    with io.BytesIO(first) if isinstance(first, bytes) else first.open("rb") as file:
        return from_frame(scan, stored_index(pl.read_parquet_metadata(file).get("pandas")))


def read_arrow(file: File, options: ReadOptions) -> Input:
    """Feather is Arrow's format for files. Hugging Face saves its format for streams."""
    if file.head.startswith(b"\xff"):
        return from_frame(pl.read_ipc_stream(file.read()))
    return from_frame(pl.scan_ipc(file.read() if file.is_packed else file.path, glob=False))
