"""Any library's vector as a Polars series."""

import re
from typing import Any

import numpy as np
import polars as pl

from hdgram.errors import HdgramError
from hdgram.records.kinds import is_sequence


def as_series(name: object, values: Any) -> pl.Series:
    """A private copy of any vector, with its declared category order and its gaps as nulls."""
    name = str(name)
    if isinstance(values, pl.Series):
        return private(values).alias(name)
    if type(values).__module__.startswith("pandas"):
        return _from_pandas(name, getattr(values, "array", values))
    if type(values).__module__.startswith("pyarrow"):
        return _from_arrow(name, values)
    if isinstance(values, np.ma.MaskedArray):
        hidden = np.flatnonzero(np.ma.getmaskarray(values))
        return as_series(name, values.data).scatter(hidden, None)
    if not is_sequence(values):
        values = np.asarray(values)
    if isinstance(values, np.ndarray) and values.dtype.kind not in "OS":
        if values.dtype.kind == "c":
            raise HdgramError(f"{name!r} holds complex numbers. Pass their real parts or sizes.")
        if values.dtype.kind in "Mm" and np.datetime_data(values.dtype)[0] not in ("ms", "ns"):
            values = values.astype(f"{values.dtype.kind}8[us]")
        flat = values[:, 0] if values.shape[1:] == (1,) else values
        return pl.Series(name, np.array(flat, flat.dtype.newbyteorder("=")), nan_to_null=True)
    return _from_objects(name, list(values))


def private(values: pl.Series) -> pl.Series:
    """With null for NaN, and sharing no memory with an array that can still be written to."""
    if isinstance(dtype := values.dtype, pl.String | pl.Categorical | pl.Enum | pl.Object):
        return values
    values = values.gather(np.arange(len(values), dtype=np.uint32))
    return values.fill_nan(None) if dtype.is_float() and values.is_nan().any() else values


def _from_objects(name: str, cells: list[Any]) -> pl.Series:
    def plain(cell: Any) -> Any:
        if isinstance(cell, np.generic | np.ndarray):
            cell = cell.tolist()
        if isinstance(cell, bytes):
            return cell.decode(errors="replace")
        return None if isinstance(cell, float) and cell != cell else cell

    cells = list(map(plain, cells))
    types = set(map(type, cells)) - {type(None)}
    if len(types) < 2 or types <= {int, float, bool}:
        series = pl.Series(name, cells, strict=False)
        if series.dtype != pl.Object and series.null_count() == cells.count(None):
            return series
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)


def in_zone(instants: pl.Series, zone: Any) -> pl.Series:
    """In a zone given by name or as any library's object. One that Polars lacks stays UTC."""
    name = str(getattr(zone, "_filename", zone)).rpartition("zoneinfo/")[2]
    try:
        return instants.dt.convert_time_zone(re.sub("^UTC(?=[-+])", "", name))
    except pl.exceptions.ComputeError:
        return instants


def ordered_categories(column: Any) -> pl.Enum | None:
    """The order that an Arrow dictionary declares, which Polars would forget."""
    if not getattr(getattr(column, "type", None), "ordered", False):
        return None
    chunks = getattr(column, "chunks", [column])
    return pl.Enum([*dict.fromkeys(str(v) for part in chunks for v in part.dictionary.to_pylist())])


def _from_arrow(name: str, column: Any) -> pl.Series:
    values, order = private(pl.Series(name, column)), ordered_categories(column)
    return values if order is None else values.cast(pl.String).cast(order)


def _from_pandas(name: str, array: Any) -> pl.Series:
    """Column by column, since `pl.from_pandas` needs PyArrow and forgets the category order."""
    import pandas as pd

    if isinstance(array, pd.arrays.NumpyExtensionArray) and array.dtype.kind in "fiub":
        return as_series(name, np.asarray(array))
    if isinstance(array, pd.Categorical):
        levels = pl.Series(name, [str(level) for level in array.categories], pl.String)
        return levels.cast(pl.Enum(levels)).gather(
            pl.Series(array.codes, dtype=pl.Int64).replace(-1, None)
        )
    if isinstance(array.dtype, pd.PeriodDtype):
        array = array.to_timestamp()
    if isinstance(array.dtype, pd.DatetimeTZDtype):
        instants = as_series(name, array.tz_convert(None)).dt.replace_time_zone("UTC")
        return in_zone(instants, array.dtype.tz)
    if getattr(array.dtype, "storage", "") == "pyarrow":
        return _from_arrow(name, array.__arrow_array__())
    if array.dtype.kind in "OU" and pd.api.types.infer_dtype(array) == "string":
        codes, texts = pd.factorize(array)
        return pl.Series(name, [*texts.tolist(), None], pl.String).gather(codes)
    plain = getattr(array.dtype, "numpy_dtype", array.dtype)
    if isinstance(plain, np.dtype) and plain.kind in "fcMm":
        return as_series(name, np.asarray(array, plain))
    gaps = np.asarray(pd.isna(array))
    if isinstance(plain, np.dtype) and plain.kind in "iub":
        return as_series(name, np.ma.MaskedArray(array.to_numpy(plain, na_value=0), gaps))
    return _from_objects(name, [None if gap else c for gap, c in zip(gaps, array, strict=True)])
