"""Kinds of option value that refer to columns."""

import re
from collections.abc import Collection
from keyword import iskeyword
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from hdgram.errors import HdgramError
from hdgram.records.kinds import Kind, Many, Schema, Speller, Table, Text, is_sequence

_MOST_OPERATORS = 200


class Column(Kind):
    """A column's name. As a `key` or a label, the column is no feature."""

    wanted = "a column name"

    def __init__(self, *, key: bool) -> None:
        self.key = key

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str | Integral) and not isinstance(value, bool)

    def freeze(self, value: Any, where: str) -> Any:
        return str(value)

    def claims(self, value: Any) -> Collection[str]:
        return [value] if self.key and isinstance(value, str) else []

    def schema(self) -> Schema:
        return {"type": "string"}


KEYS = Many(Column(key=True))
NAMES = Many(Column(key=False))


class ColumnOrVector(Column):
    """A column's name, or one value per input row.

    A short list of distinct strings is read as names; `Source.settle` decides given the data.
    """

    wanted = "a column name, or a vector with one value per row"

    def accepts(self, value: Any) -> bool:
        return super().accepts(value) or is_sequence(value) or hasattr(value, "__array__")

    def is_several(self, value: Any) -> bool:
        return (
            isinstance(value, list | tuple)
            and len(value) <= 100
            and all(isinstance(each, str) for each in value)
            and len(set(value)) == len(value)
        )

    def freeze(self, value: Any, where: str) -> Any:
        if super().accepts(value):
            return str(value)
        if len(shape := getattr(value, "shape", (0,))) != 1 and shape[1:] != (1,):
            raise HdgramError(f"{where} takes one value per row, not an array of shape {shape}.")
        return as_series(getattr(value, "name", None) or "", value)

    def schema(self) -> Schema:
        return {"type": ["string", "array", "object"]}


def as_series(name: object, values: Any) -> pl.Series:
    """A private copy of any vector, with its declared category order and its gaps as nulls."""
    name = str(name)
    if isinstance(values, pl.Series):
        return values.alias(name)
    if type(values).__module__.startswith("pandas"):
        return _from_pandas(name, getattr(values, "array", values))
    if type(values).__module__.startswith("pyarrow"):
        return pl.Series(name, values)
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
        array = array.tz_localize(None)  # the wall clock, as the user saw it
    if getattr(array.dtype, "storage", "") == "pyarrow" and pd.api.types.is_string_dtype(array):
        return pl.Series(name, array.__arrow_array__()).cast(pl.String)
    if array.dtype.kind in "OU" and pd.api.types.infer_dtype(array) == "string":
        codes, texts = pd.factorize(array)
        return pl.Series(name, [*texts.tolist(), None], pl.String).gather(codes)
    plain = getattr(array.dtype, "numpy_dtype", array.dtype)
    if isinstance(plain, np.dtype) and plain.kind in "fcMm":
        return as_series(name, np.asarray(array, plain))
    gaps = np.asarray(pd.isna(array))
    if isinstance(plain, np.dtype) and plain.kind in "iub" and gaps.any():
        return as_series(name, np.ma.MaskedArray(array.to_numpy(plain, na_value=0), gaps))
    if isinstance(plain, np.dtype) and plain.kind in "iub":
        return as_series(name, np.asarray(array, plain))
    return _from_objects(name, [None if gap else c for gap, c in zip(gaps, array, strict=True)])


class Expression(Kind):
    """A SQL string, which can be saved, or a Polars expression."""

    wanted = "a SQL string or a Polars expression"

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str | pl.Expr)

    def freeze(self, value: Any, where: str) -> Any:
        if isinstance(value, str):
            _check_sql(value, where)
        try:
            as_expression(value)
        except pl.exceptions.PolarsError as error:
            raise HdgramError(
                f"{where} cannot read the SQL {value!r}: {error}. Put text in single quotes, and "
                "names with spaces or symbols in double quotes."
            ) from None
        return value

    def schema(self) -> Schema:
        return {"type": "string"}


def _check_sql(text: str, where: str) -> None:
    """Polars opens the files of a subquery while it parses, and takes cubic time over operators."""
    bare = re.sub(r"""'[^']*'|"[^"]*\"""", "", text)
    if re.search(r"(?i)\bselect\b", bare) or re.search(
        r"(?i)\bread_(csv|parquet|ipc|n?d?json)\b", text
    ):
        raise HdgramError(
            f"{where} takes one SQL expression, with no subquery and no file to read."
        )
    if len(re.findall(r"(?i)[-+*/%|&^]|\b(?:and|x?or)\b", bare)) > _MOST_OPERATORS:
        raise HdgramError(
            f"{where} takes SQL of up to {_MOST_OPERATORS} operators. Use IN (…), "
            "or a Polars expression."
        )


def as_expression(value: str | pl.Expr) -> pl.Expr:
    return pl.sql_expr(value) if isinstance(value, str) else value


class NamedExpressions(Table):
    """Keyword arguments, each an expression."""

    def __init__(self) -> None:
        super().__init__(Text(), Expression())

    def as_code(self, name: str, value: Any, code: Speller) -> str:
        if all(key.isidentifier() and not iskeyword(key) for key in value):
            return ", ".join(f"{key}={code(each)}" for key, each in value.items())
        return f"**{code(value)}"


class Positional(Many):
    """Values given as separate arguments."""

    def freeze(self, value: Any, where: str) -> tuple[Any, ...]:
        # A list of names among the arguments is those names, as it is in Polars.
        values = (v for each in value for v in (each if self.item.is_several(each) else [each]))
        return tuple(self.item.check(each, where) for each in values)

    def as_code(self, name: str, value: Any, code: Speller) -> str:
        return ", ".join(map(code, value))
