"""Take a private copy of data in memory, whatever library it comes from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.features import frame_of
from hdgram.data.names import DATASET, POSITION, distinct_names, is_row_key, numbered
from hdgram.data.partitions import Partitioned
from hdgram.data.table import polars_errors
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Matrix, dense, is_sparse
from hdgram.methods.batches import copied
from hdgram.records.columns import as_series
from hdgram.records.kinds import is_sequence

#: Past this many float columns, a pandas frame's floats are kept as one matrix.
_WIDE, _BROAD = 500, 64


@dataclass(frozen=True, eq=False)
class Input:
    """Columns, and beside them perhaps a matrix, before any has been given a role."""

    frame: pl.DataFrame | pl.LazyFrame = field(default_factory=pl.DataFrame)
    matrix: Matrix | None = None
    matrix_names: tuple[str, ...] = ()
    #: Whether the matrix came as one, so that all its columns are features.
    bare: bool = False
    #: Columns that are metadata whatever they hold.
    labels: tuple[str, ...] = ()
    #: The columns that each array column was spread into.
    spread: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: For a list of datasets, the columns that each one brought.
    members: Mapping[Any, frozenset[str]] | None = None
    feature_info: pl.DataFrame | None = None
    #: The file's size, if this is a scan that assumes its middle is as clean as its ends.
    provisional_bytes: int = 0
    #: For the subtitle: what the reader left out that looked like data.
    notes: tuple[str, ...] = ()

    def count_rows(self) -> int:
        if self.matrix is not None:
            return self.matrix.shape[0]
        if isinstance(self.frame, pl.DataFrame):
            return len(self.frame)
        with polars_errors():
            return int(self.frame.select(pl.len()).collect().to_series().sum())

    def has_rows_of(self, other: object) -> bool:
        """Whether `other` is the same data, taken by another call of `hd`."""
        if not isinstance(other, Input) or self.count_rows() != other.count_rows():
            return False
        mine, theirs = (data.frame.lazy().head(100_000).collect() for data in (self, other))
        if self.matrix is None or other.matrix is None:
            shared = [name for name in mine.columns if name in theirs]
            return bool(shared) and mine[shared].equals(theirs[shared])
        a, b = (dense(matrix[:1000, :1000]) for matrix in (self.matrix, other.matrix))
        return mine.equals(theirs) and np.array_equal(a, b, equal_nan=True)

    def as_frame(self) -> pl.DataFrame:
        with polars_errors():
            frame = self.frame if isinstance(self.frame, pl.DataFrame) else self.frame.collect()
        if self.matrix is None:
            return frame
        columns = frame_of(dense(self.matrix), self.matrix_names)
        return pl.concat([frame, columns], how="horizontal") if frame.width else columns


def snapshot(data: Any) -> Input:
    if isinstance(data, Input):
        return data
    library = type(data).__module__.partition(".")[0]
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return from_frame(data.clone())
    if hasattr(data, "obs") and hasattr(data, "var_names"):
        return _from_anndata(data)
    if library.startswith("dask") and hasattr(data, "_meta_nonempty"):
        return _from_dask(data)
    if library == "pandas" or hasattr(data, "iloc"):
        return _from_pandas(data.to_frame() if data.ndim == 1 else data)
    if isinstance(data, pl.Series):
        return from_frame(data.to_frame())
    if hasattr(data, "__arrow_c_stream__"):
        return from_frame(pl.DataFrame(data))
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


def schema_of(frame: pl.DataFrame | pl.LazyFrame) -> pl.Schema:
    """Asked of a copy: once a scan knows its schema, filters no longer pass a row index."""
    return (frame.clone() if isinstance(frame, pl.LazyFrame) else frame).collect_schema()


def from_frame(frame: pl.DataFrame | pl.LazyFrame, labels: Sequence[str] = ()) -> Input:
    """Give the columns usable names, count durations in seconds, and spread out array columns."""
    with polars_errors():
        schema = schema_of(frame)
    names = distinct_names(schema)
    if names != schema.names():
        frame = frame.rename(dict(zip(schema, names, strict=True)))
    spread: dict[str, tuple[str, ...]] = {}
    for name, dtype in zip(names, schema.dtypes(), strict=True):
        if isinstance(dtype, pl.Duration):
            frame = frame.with_columns(pl.col(name).dt.total_seconds(fractional=True))
        elif isinstance(dtype, pl.Array | pl.List) and (width := _width(frame, name, dtype)):
            parts = tuple(distinct_names(numbered(f"{name}_", width), schema_of(frame)))
            array = pl.col(name).cast(pl.Array(dtype.inner, width))
            frame = frame.with_columns(array.arr.to_struct(parts)).unnest(name)
            spread[name] = parts
    members = _ragged_members(frame) if isinstance(frame, pl.DataFrame) else None
    return Input(frame, labels=tuple(labels), spread=spread, members=members)


def _ragged_members(frame: pl.DataFrame) -> dict[Any, frozenset[str]] | None:
    """Stacked datasets that leave each other's columns empty differ in width: no gaps there."""
    if DATASET not in frame or POSITION not in frame or frame[DATASET].has_nulls():
        return None
    used = frame.group_by(DATASET, maintain_order=True).agg(pl.all().is_not_null().any())
    members = {
        row.pop(DATASET): frozenset(n for n, has in row.items() if has) for row in used.to_dicts()
    }
    return members if len(set(members.values())) > 1 else None


def _from_dask(data: Any) -> Input:
    # Partitions may each have their own categories, so those travel as text.
    example = _from_pandas(data._meta_nonempty)
    schema = example.as_frame().cast({pl.selectors.enum(): pl.String}).schema
    parts: Any = Partitioned(
        data.to_delayed(), pl.LazyFrame(schema=schema), partial(_as_partition, schema)
    )
    return Input(parts, labels=example.labels)


def _as_partition(schema: pl.Schema, partition: Any) -> pl.DataFrame:
    return _from_pandas(partition).as_frame().cast(schema)[schema.names()]


def _width(frame: pl.DataFrame | pl.LazyFrame, name: str, dtype: pl.Array | pl.List) -> int:
    """The length that a column's numeric arrays share, or zero."""
    if not dtype.inner.is_numeric():
        return 0
    if isinstance(dtype, pl.Array):
        return dtype.size
    lengths = frame.lazy().select(pl.col(name).list.len().drop_nulls().unique()).collect()
    return lengths.item() if len(lengths) == 1 else 0


def _from_array(data: Any) -> Input:
    if is_sparse(data):
        from scipy.sparse import csr_array

        matrix = csr_array(data, copy=True)
        matrix.sum_duplicates()
        return _from_matrix(matrix)
    array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim == 3 or (array.dtype == object and array.size and np.ndim(array.flat[0]) == 2):
        return from_members(dict(enumerate(array if array.ndim == 3 else array.flat)))
    if array.ndim not in (1, 2):
        raise HdgramError(
            f"hd() takes arrays of 1 to 3 dimensions, and this one has shape {array.shape}. "
            "Reshape it to (rows, features) or (datasets, rows, features)."
        )
    array = array[:, None] if array.ndim == 1 else array
    if array.dtype.kind not in "iubf":
        return _from_mapping(dict(zip(numbered("x", array.shape[1]), array.T, strict=True)))
    if isinstance(array, np.ma.MaskedArray):
        array = np.ma.filled(array.astype(np.result_type(array.dtype, 0.0)), np.nan)
    native = array.dtype.newbyteorder("=") if array.dtype.itemsize <= 8 else float
    return _from_matrix(copied(array, native))


def _from_matrix(matrix: Matrix) -> Input:
    return Input(matrix=matrix, matrix_names=numbered("x", matrix.shape[1]), bare=True)


def _from_mapping(data: Mapping[Any, Any]) -> Input:
    if data and all(map(_is_member, data.values())):
        return from_members(data)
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
        return from_members(dict(enumerate(data)))
    if all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return _from_mapping({name: [row.get(name) for row in data] for name in names})
    widths = {len(row) if np.ndim(row) else None for row in data}
    if len(widths) > 1:
        raise HdgramError(
            "The rows in this list differ in length. Give each the same number of values, with "
            "None for a gap."
        )
    array = np.asarray(data)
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


def _from_pandas(frame: Any) -> Input:
    index = frame.index
    levels = [
        (f"level_{n}" if name is None and index.nlevels > 1 else name, index.get_level_values(n))
        for n, name in enumerate(index.names)
    ]
    levels = [
        ("index" if name is None else name, level)
        for name, level in levels
        if name is not None or level.dtype.kind not in "iu"
    ]
    levels = [(n, v) for n, v in levels if not (n in frame and v.equals(type(v)(frame[n])))]
    names = distinct_names(frame.columns.tolist())
    labels = distinct_names([name for name, _ in levels], names)
    kinds = [
        getattr(dtype, "kind", "") if isinstance(dtype, np.dtype) else "" for dtype in frame.dtypes
    ]
    floats = np.array(
        [kind == "f" and not is_row_key(name) for name, kind in zip(names, kinds, strict=True)],
        bool,
    )
    # A matrix's columns come last, so fewer floats become one only if they are last already.
    count = int(floats.sum())
    floats &= count > _WIDE or (count > _BROAD and floats[-count:].all())
    columns = [as_series(name, level) for name, (_, level) in zip(labels, levels, strict=True)]
    own = frame.iloc[:, ~floats] if floats.any() else frame
    columns += map(as_series, compress(names, ~floats), (column for _, column in own.items()))
    table = from_frame(pl.DataFrame(columns), labels)
    if not floats.any():
        return table
    matrix = copied(frame.iloc[:, floats].to_numpy())
    return replace(table, matrix=matrix, matrix_names=tuple(compress(names, floats)))


def _from_anndata(data: Any) -> Input:
    if data.X is None:
        raise HdgramError("This AnnData has no X. Pass one of its layers or obsm arrays.")
    cells, matrix = _from_pandas(data.obs), _from_array(data.X).matrix
    frame = cells.as_frame()
    names = distinct_names(data.var_names, frame.columns)
    about = _from_pandas(data.var.reset_index(drop=True)).as_frame().drop("dimension", strict=False)
    info = pl.DataFrame([pl.Series("dimension", names), *about])
    return Input(frame, matrix, tuple(names), True, tuple(frame.columns), feature_info=info)


def from_members(data: Mapping[Any, Any]) -> Input:
    """Stack datasets, with `dataset` and `position` to say where each row came from."""
    parts = [snapshot(member) for member in data.values()]
    if not parts or any(part.members for part in parts):
        raise HdgramError("Each dataset in a list must be one table or matrix. Flatten the list.")
    keys = as_series(DATASET, list(data) if all(map(np.isscalar, data)) else list(map(str, data)))
    if keys.dtype == pl.String:
        keys = keys.cast(pl.Enum(keys))
    if all(part.bare and not part.labels for part in parts):
        matrices: list[Matrix] = [part.matrix for part in parts]
        stacked, lengths = _from_matrix(_stack(matrices)), [m.shape[0] for m in matrices]
        columns = [frozenset(part.matrix_names) for part in parts]
    else:
        frames = [_without_keys(part.as_frame()) for part in parts]
        labels = tuple({label for part in parts for label in part.labels})
        spread = {name: own for part in parts for name, own in part.spread.items()}
        stacked, lengths = (
            Input(_concat(frames), labels=labels, spread=spread),
            list(map(len, frames)),
        )
        columns = [frozenset(frame.columns) for frame in frames]
    member = np.repeat(np.arange(len(parts)), lengths)
    position = np.arange(len(member)) - np.r_[0, np.cumsum(lengths)][member]
    rest = stacked.frame.lazy().collect()
    return replace(
        stacked,
        frame=pl.DataFrame([keys.gather(member), pl.Series(POSITION, position), *rest]),
        labels=(DATASET, POSITION, *stacked.labels),
        members=dict(zip(keys, columns, strict=True)),
    )


def _without_keys(frame: pl.DataFrame) -> pl.DataFrame:
    names = distinct_names(frame.columns, (DATASET, POSITION))
    return frame.rename(dict(zip(frame.columns, names, strict=True)))


def _concat(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Stack by column name. Declared categories are pooled, in the order first declared."""
    types: dict[str, list[pl.DataType]] = {}
    for frame in frames:
        for name, dtype in frame.schema.items():
            types.setdefault(name, []).append(dtype)
    pooled: dict[Any, pl.DataType] = {}
    for name, own in types.items():
        if len(set(own)) > 1 and any(isinstance(dtype, pl.Enum) for dtype in own):
            enums = [dtype.categories for dtype in own if isinstance(dtype, pl.Enum)]
            levels = pl.concat(enums).unique(maintain_order=True)
            pooled[name] = pl.Enum(levels) if len(enums) == len(own) else pl.String()
    with polars_errors("The datasets cannot be stacked"):
        frames = [f.cast({name: pooled[name] for name in pooled if name in f}) for f in frames]
        return pl.concat(frames, how="diagonal_relaxed")


def _stack(matrices: list[Matrix]) -> Matrix:
    widths = {matrix.shape[1] for matrix in matrices}
    if len(widths) == 1 and all(map(is_sparse, matrices)):
        from scipy.sparse import vstack

        return vstack(matrices, format="csr")
    if len(widths) == 1:
        return np.vstack(list(map(dense, matrices)))
    padding = (np.full((m.shape[0], max(widths) - m.shape[1]), np.nan) for m in matrices)
    return np.vstack([np.hstack([dense(m), pad]) for m, pad in zip(matrices, padding, strict=True)])
