"""Take a private copy of data in memory, whatever library it comes from."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.anndata import from_anndata, is_anndata
from hdgram.data.backends.dask import Dask
from hdgram.data.features import without_nan
from hdgram.data.inputs import Input, from_frame, from_matrix
from hdgram.data.matrices import private_matrix
from hdgram.data.names import distinct_names, numbered
from hdgram.data.pandas_frames import from_pandas
from hdgram.data.pandas_note import PandasNote
from hdgram.data.stacking import stacked_members
from hdgram.errors import HdgramError
from hdgram.methods.arrays import is_sparse
from hdgram.records.kinds import is_sequence
from hdgram.records.vectors import as_series, ordered_categories


def snapshot(data: Any) -> Input:
    if isinstance(data, Input):
        return data
    library = type(data).__module__.partition(".")[0]
    if isinstance(data, pl.LazyFrame):
        return from_frame(data.clone())
    if isinstance(data, pl.DataFrame):
        return from_frame(private_frame(data))
    if is_anndata(data):
        return from_anndata(data)
    if library.startswith("dask") and hasattr(data, "_meta_nonempty"):
        return _from_dask(data.to_frame() if data.ndim == 1 else data)
    if library == "pandas" or hasattr(data, "iloc"):
        return from_pandas(data.to_frame() if data.ndim == 1 else data)
    if isinstance(data, pl.Series):
        return snapshot(data.to_frame())
    if hasattr(data, "__arrow_c_stream__"):
        return _from_arrow(data)
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, list | tuple):
        return _from_sequence(data)
    if is_sparse(data) or hasattr(data, "__array__"):
        return _from_array(data)
    raise HdgramError(
        f"hd() cannot take a {type(data).__name__}. Give it a data frame, an array, a dict of "
        "columns, a list of any of these, or the path of a file."
    )


def private_frame(frame: pl.DataFrame) -> pl.DataFrame:
    """As `vectors.private`, for all columns at once."""
    copy = frame[np.arange(len(frame), dtype=np.uint32)] if frame.width else frame.clone()
    return without_nan(copy)


def _from_arrow(data: Any) -> Input:
    frame = private_frame(pl.DataFrame(data))
    if not hasattr(data, "column_names"):
        return from_frame(frame)
    orders = zip(frame.columns, map(ordered_categories, data.columns), strict=False)
    frame = frame.with_columns(frame[n].cast(pl.String).cast(t) for n, t in orders if t is not None)
    return PandasNote((data.schema.metadata or {}).get(b"pandas", b"")).applied(frame)


def _from_dask(data: Any) -> Input:
    from dask.dataframe.utils import UNKNOWN_CATEGORIES

    example = data._meta_nonempty
    # Only real rows show what a column of objects holds, and how long its lists are.
    if any(str(dtype) == "object" or "list" in str(dtype) for dtype in data.dtypes):
        heads = (part.head(100) for part in data.partitions)
        example = next((head for head in heads if len(head)), example)
    # Dask makes up the index and the columns apart, so an index that is also a column looks new.
    known = from_pandas(
        example.reset_index(drop=True) if data.index.name in data.columns else example
    )
    schema = known.as_frame().schema
    # Where Dask does not know the categories, each partition may have its own.
    for name, dtype in data.dtypes.items():
        if UNKNOWN_CATEGORIES in getattr(dtype, "categories", ()):
            schema[str(name)] = pl.String
    convert = partial(_as_partition, schema)
    parts = [Dask.submit(convert, part) for part in data.to_delayed()]
    about = Input(labels=known.labels, spread=known.spread, seconds=known.seconds)
    return about.with_rows(Dask(parts, pl.LazyFrame(schema=schema)))


def _as_partition(schema: pl.Schema, partition: Any) -> pl.DataFrame:
    frame = from_pandas(partition).as_frame() if len(partition) else pl.DataFrame(schema=schema)
    if absent := [name for name in schema if name not in frame]:
        raise HdgramError(
            f"A partition has no column {absent[0]!r}. Its lists may differ in length from the "
            "first partition's, or all be missing."
        )
    return frame[schema.names()].cast(schema)


def _from_array(data: Any) -> Input:
    if is_sparse(data):
        return from_matrix(private_matrix(data))
    array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim == 3 or (array.dtype == object and array.size and np.ndim(array.flat[0]) == 2):
        return _from_members(dict(enumerate(array if array.ndim == 3 else array.flat)))
    if array.ndim not in (1, 2):
        raise HdgramError(
            f"hd() takes arrays of 1 to 3 dimensions, and this one has shape {array.shape}. "
            "Reshape it to (rows, features) or (datasets, rows, features)."
        )
    array = array[:, None] if array.ndim == 1 else array
    if array.dtype.kind not in "iubf":
        return _from_mapping(dict(zip(numbered("x", array.shape[1]), array.T, strict=True)))
    return from_matrix(private_matrix(array))


def _from_mapping(data: Mapping[Any, Any]) -> Input:
    if data and all(map(_is_member, data.values())):
        return _from_members(data)
    columns = []
    for name, values in zip(distinct_names(data), data.values(), strict=True):
        if isinstance(values, str) or not hasattr(values, "__len__"):
            raise HdgramError(f"Column {name!r} is a single value. Give it one value per row.")
        columns.append(as_series(name, values))
        if len(columns[-1]) != len(columns[0]):
            raise HdgramError(
                f"Column {name!r} has {len(columns[-1]):,} values and {columns[0].name!r} has "
                f"{len(columns[0]):,}. Every column needs one value per row."
            )
    return from_frame(pl.DataFrame(columns))


def _from_sequence(data: Sequence[Any]) -> Input:
    if not data:
        raise HdgramError("hd() was given an empty list. Give it at least one table or row.")
    if all(map(_is_member, data)):
        return _from_members(dict(enumerate(data)))
    if all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return _from_mapping({name: [row.get(name) for row in data] for name in names})
    try:
        array = np.asarray(data)
    except ValueError:
        raise HdgramError(
            "The rows in this list differ in length, or have lists for cells. Give each the same "
            "number of values, with None for a gap."
        ) from None
    return _from_array(array if array.dtype.kind in "iubf" else np.array(data, object))


def _is_member(value: Any) -> bool:
    """Whether `value` is a whole table, not one row or column."""
    if isinstance(value, Mapping):
        return bool(value) and all(
            is_sequence(c) or (hasattr(c, "__array__") and np.ndim(c)) for c in value.values()
        )
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], list | tuple | np.ndarray | Mapping)
    return isinstance(value, pl.LazyFrame) or len(getattr(value, "shape", ())) == 2


def _from_members(data: Mapping[Any, Any]) -> Input:
    return stacked_members({key: snapshot(member) for key, member in data.items()})
