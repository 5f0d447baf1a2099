"""Parquet and Arrow files, which stay lazy scans."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import IO, Any

import polars as pl

from hdgram.data.inputs import Input
from hdgram.data.io.containers import damage
from hdgram.data.io.file import File
from hdgram.data.io.folders import parquet_parts
from hdgram.data.io.options import ReadOptions
from hdgram.data.pandas_note import PandasNote
from hdgram.data.snapshot import snapshot
from hdgram.extras import require
from hdgram.records.vectors import ordered_categories

_SCHEMA_BYTES = 2**22


def read_parquet(file: File, options: ReadOptions) -> Input:
    return _parquet([file.read() if file.is_packed else file.path])


def read_parquet_folder(folder: Path, options: ReadOptions) -> Input:
    parts = parquet_parts(folder)
    table = _parquet(parts, hive_partitioning=True)
    keys = _hive_keys(parts[0].relative_to(folder).parent)
    # Polars also takes keys from the folders above this one.
    with _opened(parts[0]) as first:
        own = {*keys, *pl.read_parquet_schema(first)}
    above = [key for key in _hive_keys(folder) if key not in own]
    frame = table.frame.drop(above, strict=False) if above else table.frame
    return replace(table, frame=frame, labels=(*table.labels, *keys))


def _hive_keys(path: Path) -> list[str]:
    return [name.partition("=")[0] for name in path.parts if "=" in name]


def _opened(part: Path | bytes) -> IO[bytes]:
    return io.BytesIO(part) if isinstance(part, bytes) else part.open("rb")


def _parquet(parts: list[Any], **settings: Any) -> Input:
    """A column that only some parts have is empty in the others."""
    schema: dict[str, pl.DataType] = {}
    for part in parts:
        with _opened(part) as file:
            schema |= {n: own for n, own in pl.read_parquet_schema(file).items() if n not in schema}
    with _opened(parts[0]) as file:
        about = pl.read_parquet_metadata(file)
    if "org.apache.spark.version" in about:  # in nanoseconds, its 9999-12-31 would overflow
        schema |= {n: pl.Datetime("us") for n, own in schema.items() if own == pl.Datetime("ns")}
    scan = pl.scan_parquet(parts, glob=False, schema=schema, missing_columns="insert", **settings)
    scan.head(0).collect_schema()  # a failure here is reported as damage, and not as a bad plan
    note = PandasNote(about.get("pandas", "").encode())
    if note.ordered and find_spec("pyarrow"):
        scan = _in_order(scan, _first_rows(parts, note.ordered))
    return note.applied(scan)


def _first_rows(parts: list[Any], names: list[str]) -> Iterator[Any]:
    reader = import_module("pyarrow.parquet").ParquetFile
    for part in parts:
        with _opened(part) as file:
            yield from islice(reader(file).iter_batches(1, columns=names), 1)


def _in_order(frame: pl.LazyFrame, batches: Iterable[Any]) -> pl.LazyFrame:
    """With the order of categories that PyArrow finds in these batches, and Polars does not."""
    orders: dict[str, dict[str, None]] = {}
    for batch in batches:
        for name in batch.column_names:
            if (own := ordered_categories(batch[name])) is not None:
                orders.setdefault(name, {}).update(dict.fromkeys(own.categories))
    return frame.with_columns(
        pl.col(name).cast(pl.String).cast(pl.Enum(list(own))) for name, own in orders.items()
    )


def read_arrow(file: File, options: ReadOptions) -> Input:
    """Feather is Arrow's format for files. Hugging Face saves its format for streams."""
    with file.open() as stream:
        start = stream.read(_SCHEMA_BYTES)
    # Polars takes the compressed bytes of 2020's first version 2 for values.
    if start.startswith(b"FEA1") or b"ARROW:experimental_compression" in start:
        feather = require("pyarrow.feather", "formats", "A Feather file this old")
        with damage("Feather"):
            return snapshot(feather.read_table(io.BytesIO(file.read())))
    _, opening, rest = start.partition(b'{"index_columns": [')
    note = PandasNote(opening + rest)
    if start.startswith(b"\xff"):
        return note.applied(pl.read_ipc_stream(file.read()))
    scan = pl.scan_ipc(file.read() if file.is_packed else file.path, glob=False)
    if note.ordered and find_spec("pyarrow"):
        with damage("Arrow"):
            batches = import_module("pyarrow.ipc").open_file(file.source())
            scan = _in_order(scan, [batches.get_batch(0)] if batches.num_record_batches else [])
    return note.applied(scan)
