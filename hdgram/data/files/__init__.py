"""Read a file as people really save it, or say what is wrong with it."""

import contextlib
import gzip
import io
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from hdgram.data.dtypes import is_numeric
from hdgram.data.failures import polars_errors
from hdgram.data.features import as_floats
from hdgram.data.files.options import ReadOptions
from hdgram.data.inputs import Input, from_frame
from hdgram.data.key_names import is_row_key
from hdgram.data.names import distinct_names, numbered
from hdgram.data.snapshot import snapshot, stored_index
from hdgram.errors import HdgramError, did_you_mean, listing
from hdgram.limits import memory_limit, require_memory
from hdgram.methods.arrays import dense

_SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".ods"}
_JSON = {".json", ".jsonl", ".ndjson"}
_TYPED = {".parquet", ".npy", ".npz", ".mat"}
#: The options that only some formats have a use for.
_OWNERS = {"sheet": _SPREADSHEETS, "variable": {".npz", ".mat", *_JSON}}


def stamp(path: Path) -> object:
    """Changes whenever the file, or a file in the folder, does."""
    if not path.exists():
        siblings = [other.name for other in path.parent.glob("*")]
        raise HdgramError(f"There is no file {str(path)!r}.{did_you_mean(path.name, siblings)}")
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [(f, s.st_mtime_ns, s.st_ctime_ns, s.st_size) for f in files for s in [f.stat()]]


def load(path: Path, options: ReadOptions, *, trusting: bool = True) -> Input:
    """The file's table. If `trusting`, a large CSV whose ends are clean is left as a lazy scan."""
    try:
        with polars_errors("the file is damaged or cannot be opened"):
            data = _with_gaps(_load(path, options, trusting), options)
            return _transposed(data) if options.transpose else data
    except HdgramError as error:
        raise HdgramError(f"Cannot read {path.name}: {error}") from error


def _load(path: Path, options: ReadOptions, trusting: bool) -> Input:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    for name in options.chosen().keys() & _OWNERS.keys():
        if suffix not in _OWNERS[name]:
            raise HdgramError(f"{name}= is only for {listing(sorted(_OWNERS[name]))} files.")
    if suffix in _TYPED or path.is_dir():
        for name in options.chosen().keys() & {
            "separator",
            "decimal",
            "header",
            "encoding",
            "date_format",
        }:
            raise HdgramError(
                f"{name}= is for text and workbooks, and this file has its own types."
            )
    if path.is_dir():
        if not any(path.rglob("*.parquet")):
            raise HdgramError("it is a folder with no Parquet files. Name one file.")
        files = sorted(path.rglob("*.parquet"))
        return _from_parquet(pl.scan_parquet(files, glob=False, hive_partitioning=True), files[0])
    with path.open("rb") as file:
        magic = file.read(4)
    if not magic:
        raise HdgramError("the file is empty.")
    zipped = magic.startswith(b"\x1f\x8b")
    if magic == b"PAR1" or suffix == ".parquet":
        file_ = _bytes(path, zipped) if zipped else path
        return _from_parquet(pl.scan_parquet(file_, glob=False), file_)
    if suffix in {".npy", ".npz", ".mat"}:
        from hdgram.data.files.arrays import read_arrays

        return read_arrays(_bytes(path, zipped), suffix, options)
    if suffix in _SPREADSHEETS:
        from hdgram.data.files.spreadsheet import read_spreadsheet

        return read_spreadsheet(_bytes(path, zipped), options)
    if suffix in _JSON:
        from hdgram.data.files.json_tables import read_json

        return read_json(_bytes(path, zipped), options)
    from hdgram.data.files.delimited import read_delimited
    from hdgram.data.files.scan import scan_if_clean

    scan_ = scan_if_clean(path, options) if trusting and not zipped else None
    if scan_ is not None:
        return scan_
    careful = read_delimited(_bytes(path, zipped), options)
    return replace(from_frame(careful.frame), notes=careful.notes, headless=not careful.has_header)


def _from_parquet(scan: pl.LazyFrame, first: Path | bytes) -> Input:
    scan.head(0).collect_schema()
    with io.BytesIO(first) if isinstance(first, bytes) else first.open("rb") as file:
        return from_frame(scan, stored_index(pl.read_parquet_metadata(file).get("pandas")))


def _bytes(path: Path, zipped: bool) -> bytes:
    instead = "Convert it to Parquet, which is read in pieces"
    require_memory(path.stat().st_size * 2, "Reading it whole", instead)
    if not zipped:
        return _within_limit(path.read_bytes())
    pieces, size = [], 0
    try:
        with gzip.open(path) as file:
            while piece := file.read(int(min(2**26, memory_limit() / 8))):
                pieces.append(piece)
                require_memory((size := size + len(piece)) * 4, "Unpacking it", instead)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise HdgramError(f"the gzip data is cut short or damaged ({error}).") from None
    return _within_limit(b"".join(pieces))


def _within_limit(data: bytes) -> bytes:
    """Workbooks and npz files are zip archives, which say how large they are once unpacked."""
    if data.startswith(b"PK"):
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
            require_memory(2 * size, "Unpacking it", "Convert it to Parquet")
    return data


def _with_gaps(data: Input, options: ReadOptions) -> Input:
    """Turn the numbers in `missing=` into gaps, whatever the format."""
    codes = [
        float(n)
        for n in pl.Series(list(map(str, options.missing)), dtype=pl.String)
        .cast(float, strict=False)
        .drop_nulls()
    ]
    if not codes:
        return data
    numbers = pl.selectors.numeric() - pl.selectors.by_name(data.labels)
    is_code = numbers.cast(pl.Float64).is_in(codes)
    data = replace(data, frame=data.frame.with_columns(pl.when(~is_code).then(numbers)))
    if data.matrix is None:
        return data

    matrix = dense(as_floats(data.matrix))
    return replace(
        data, matrix=np.where(np.isin(matrix, np.array(codes, matrix.dtype)), np.nan, matrix)
    )


def _transposed(data: Input) -> Input:
    """Rows become features, named by the first column if that is text."""
    if data.members is not None:
        raise HdgramError("transpose= takes one table, and this file holds several.")
    if data.matrix is not None and not data.labels:
        return snapshot(data.matrix.T)
    frame = data.as_frame()
    numeric = [
        name for name, dtype in frame.schema.items() if is_numeric(dtype) and not is_row_key(name)
    ]
    about = frame.drop(numeric)
    if not numeric:
        raise HdgramError("transpose= needs columns of numbers, and there are none.")
    names = distinct_names(
        about.to_series() if about.width else numbered("x", len(frame)), ["sample"]
    )
    info = pl.DataFrame(
        [pl.Series("dimension", names), *about.drop("dimension", strict=False)[:, 1:]]
    )
    matrix = np.ascontiguousarray(as_floats(frame[numeric]).T)
    return Input(
        pl.DataFrame({"sample": numeric}),
        matrix,
        tuple(names),
        True,
        ("sample",),
        feature_info=info,
        notes=data.notes,
    )
