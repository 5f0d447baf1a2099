"""R's .rds and .RData files. They are parsed as data, and no function in them is ever run."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.inputs import Input, from_frame
from hdgram.data.io.containers import chosen, damage
from hdgram.data.io.file import File, require_room
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.value_labels import Variable, from_variables
from hdgram.data.matrices import private_matrix
from hdgram.data.names import distinct_names
from hdgram.data.snapshot import snapshot
from hdgram.errors import Caveat, HdgramError, listing
from hdgram.extras import require
from hdgram.methods.arrays import Array, Matrix
from hdgram.records.vectors import as_series, in_zone

_ROW_NAMES = "index"
_SECONDS = {"secs": 1, "mins": 60, "hours": 3_600, "days": 86_400, "weeks": 604_800}
_VECTORS = ("LGL", "INT", "REAL", "STR")
_MAX_DEPTH = 3


class _Object:
    """One of rdata's parsed objects. Only what is asked for is converted."""

    def __init__(self, node: Any, encoding: str) -> None:
        self._node, self._encoding = node.referenced_object or node, encoding
        self.type: str = self._node.info.type.name

    def _wrapped(self, node: Any) -> _Object:
        return _Object(node, self._encoding)

    def _pairs(self, node: Any) -> Iterator[tuple[str, _Object]]:
        while node is not None and node.info.type.name == "LIST":
            tag = self._wrapped(self._wrapped(node.tag)._node.value).text() if node.tag else ""
            yield tag or "", self._wrapped(node.value[0])
            node = node.value[1]

    def text(self) -> str | None:
        is_latin = self._node.info.gp & 4
        data = self._node.value
        return (
            None
            if data is None
            else data.decode("latin1" if is_latin else self._encoding, "replace")
        )

    def get(self, attribute: str) -> _Object | None:
        found = (own for name, own in self._pairs(self._node.attributes) if name == attribute)
        return next((own for own in found if own.type not in ("NILVALUE", "SYM")), None)

    def of(self, attribute: str) -> Any:
        """An attribute's values."""
        return [] if (own := self.get(attribute)) is None else own.values()

    def values(self) -> Any:
        if self.type in ("STR", "VEC"):
            parts = map(self._wrapped, self._node.value)
            return [part.text() for part in parts] if self.type == "STR" else list(parts)
        return self._node.value if self.type in ("LGL", "INT", "REAL") else []

    def items(self) -> list[tuple[str, _Object]]:
        """A workspace's objects, or a list's."""
        if self.type != "VEC":
            return list(self._pairs(self._node))
        parts = self.values()
        return list(zip(self.of("names") or map(str, range(1, len(parts) + 1)), parts, strict=True))

    @property
    def is_table(self) -> bool:
        is_array = self.type in _VECTORS and len(self.of("dim")) in (2, 3)
        is_sparse = self.type == "S4" and self.get("Dim") is not None
        return is_array or is_sparse or bool({"data.frame", "dist"} & set(self.of("class")))


def read_r(file: File, options: ReadOptions) -> Input:
    parser = require("rdata.parser", "formats", "An R file")
    require_room(3 * len(data := file.read()))
    is_workspace = data.startswith(b"RD")
    with damage("R"):
        expanders = {**parser.DEFAULT_ALTREP_MAP, b"compact_intseq": partial(_sequence, parser)}
        extension = None if is_workspace else ".rds"
        parsed = parser.parse_data(data, extension=extension, altrep_constructor_dict=expanders)
        root = _Object(parsed.object, parsed.extra.encoding or "utf-8")
        tables = dict(_tables(root, "", _MAX_DEPTH))
        if not tables:
            held = [own for _, own in root.items()] if is_workspace else [root]
            kinds = sorted({name for own in held for name in own.of("class")[:1]})
            what = f"objects of class {listing(kinds)}" if kinds else "vectors or code"
            raise HdgramError(
                f"it holds {what}, and no data frame or matrix. In R, save one with saveRDS()."
            )
        table = tables[chosen(tables, tables, options.variable)]
        return _from_frame(table) if table.type == "VEC" else _from_matrix(table)


def _sequence(parser: Any, state: Any) -> tuple[Any, Array]:
    """rdata leaves the last two out of a falling one, such as 10:1."""
    count, start, step = map(int, state.value)
    require_room(8 * count)
    info, _ = parser.DEFAULT_ALTREP_MAP[b"compact_intseq"](replace(state, value=[1, start, 1]))
    return info, np.arange(start, start + count * step, step, dtype=np.int32)


def _tables(holder: _Object, name: str, depth: int) -> Iterator[tuple[str, _Object]]:
    """Within lists too, by names such as `results$counts`."""
    if holder.is_table:
        yield name, holder
    elif depth:
        for own, part in holder.items():
            yield from _tables(part, f"{name}${own}" if name else own, depth - 1)


def _from_frame(frame: _Object) -> Input:
    parts, rows = list(_columns(frame, "")), _row_names(frame)
    unread = [name for name, own in parts if not own]
    note = Caveat(f"not read, being lists or complex numbers: {listing(unread, 4, quote=False)}")
    table = from_variables([variable for _, own in parts for variable in own])
    columns = table.as_frame()
    names = iter(columns.columns)
    spread = {name: tuple(islice(names, len(own))) for name, own in parts}
    labels = distinct_names([_ROW_NAMES], columns.columns) if rows else []
    return replace(
        table,
        frame=pl.DataFrame([*(pl.Series(name, rows) for name in labels), *columns]),
        labels=tuple(labels),
        notes=(*table.notes, *[note] * bool(unread)),
        spread={
            n: own
            for n, own in spread.items()
            if len(own) > 3 and columns[own[0]].dtype.is_numeric()
        },
    )


def _row_names(frame: _Object) -> list[Any]:
    """Empty if they only count the rows, which R mostly stores as NA and their number."""
    rows = frame.of("row.names")
    if isinstance(rows, list):
        return rows
    only_count = np.ma.is_masked(rows) or np.array_equal(rows, np.arange(1, len(rows) + 1))
    return [] if only_count else rows.tolist()


def _columns(frame: _Object, prefix: str) -> Iterator[tuple[str, list[Variable]]]:
    """A column may be a whole matrix, as spectra are kept."""
    for name, column in frame.items():
        name = prefix + (name or "")
        if "data.frame" in column.of("class"):
            yield from _columns(column, f"{name}.")
        elif column.type in _VECTORS and len(column.of("dim")) == 2:
            values, (height, width) = _vector(name, column), map(int, column.of("dim"))
            titles = [f"{name}_{own}" for own in _names(column, 1) or range(1, width + 1)]
            own = (
                values.slice(j * height, height).alias(titles[j] if width > 1 else name)
                for j in range(width)
            )
            yield name, [Variable(part, {}) for part in own]
        elif column.type in _VECTORS:
            yield name, [_variable(_vector(name, column), column)]
        else:
            is_time = "POSIXlt" in column.of("class")
            yield name, [Variable(_clock_times(column).alias(name), {})] if is_time else []


def _clock_times(column: _Object) -> pl.Series:
    """What strptime() gives: a list of years from 1900, months from 0, and so on."""
    own = {name: _vector(name, part) for name, part in column.items()}
    minutes = pl.datetime(own["year"] + 1900, own["mon"] + 1, own["mday"], own["hour"], own["min"])
    return pl.select(minutes + (own["sec"] * 1e6).round().cast(pl.Duration("us"))).to_series()


def _variable(values: pl.Series, column: _Object) -> Variable:
    """With the labels and declared gaps that haven keeps from SPSS and Stata."""
    if len(codes := column.of("na_values")):
        values = values.replace(list(codes), None)
    if len(bounds := column.of("na_range")):
        values = values.set(values.is_between(*bounds).fill_null(False), None)
    coded = column.get("labels")
    labels = zip(_vector("", coded), coded.of("names"), strict=False) if coded else ()
    wording = next(iter(column.of("label")), None)
    return Variable(
        values,
        {code: label for code, label in labels if code is not None},
        wording and str(wording),
    )


def _vector(name: str, vector: _Object) -> pl.Series:
    classes, values = set(vector.of("class")), vector.values()
    if "integer64" in classes:
        whole = np.asarray(values, float).view(np.int64)
        return as_series(name, np.ma.masked_equal(whole, np.iinfo(np.int64).min))
    series = pl.Series(name, values, pl.String) if vector.type == "STR" else as_series(name, values)
    if "factor" in classes:
        levels = pl.Series(name, vector.of("levels"), pl.String)
        return levels.cast(pl.Enum(levels.drop_nulls().unique(maintain_order=True))).gather(
            series - 1
        )
    if "Date" in classes:
        return series.floor().cast(pl.Int32, strict=False).cast(pl.Date)
    if "POSIXct" in classes:
        instants = (
            (series * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Datetime("us", "UTC"))
        )
        return in_zone(instants, next(iter(vector.of("tzone")), "") or "UTC")
    if "difftime" in classes:
        return (series * _SECONDS[vector.of("units")[0]] * 1e6).round().cast(pl.Duration("us"))
    return series.cast(pl.Int64) if vector.type == "INT" else series


def _from_matrix(matrix: _Object) -> Input:
    if "dist" in matrix.of("class"):
        from scipy.spatial.distance import squareform

        table = snapshot(squareform(np.ma.filled(matrix.values(), np.nan)))
        columns = rows = [str(label) for label in matrix.of("Labels")]
    elif len(shape := matrix.of("dim")) == 3:
        return snapshot(np.moveaxis(matrix.values().reshape(shape, order="F"), 2, 0))
    else:
        values = (
            _from_s4(matrix)
            if matrix.type == "S4"
            else np.reshape(matrix.values(), shape, order="F")
        )
        table, rows, columns = snapshot(values), _names(matrix, 0), _names(matrix, 1)
    if columns:
        names = tuple(distinct_names(columns, [_ROW_NAMES] * bool(rows)))
        if table.matrix is None:
            table = from_frame(
                table.as_frame().rename(dict(zip(table.frame.columns, names, strict=True)))
            )
        else:
            table = replace(table, matrix_names=names)
    if rows:
        frame = pl.DataFrame([pl.Series(_ROW_NAMES, rows, pl.String), *table.rows.collect()])
        table = replace(table, frame=frame, labels=(_ROW_NAMES,))
    return table


def _names(matrix: _Object, axis: int) -> list[str]:
    both = matrix.of("dimnames") or matrix.of("Dimnames")
    return list(both[axis].values()) if both else []


def _from_s4(matrix: _Object) -> Matrix:
    """A class of the Matrix package, whose name tells its entries, its shape and its storage."""
    from scipy import sparse

    kind, shape = matrix.of("class")[0], tuple(map(int, matrix.of("Dim")))
    if kind[1:3] == "ge":
        return np.reshape(matrix.of("x"), shape, order="F")
    layouts = {
        "C": (sparse.csc_array, "i"),
        "R": (sparse.csr_array, "j"),
        "T": (sparse.coo_array, "i"),
    }
    if kind[2:3] not in layouts or kind[1] not in "gst":
        raise HdgramError(f"it holds a {kind}. In R, save as(x, 'CsparseMatrix') with saveRDS().")
    build, index = layouts[kind[2]]
    places = np.asarray(matrix.of(index))
    values = (
        np.ones(len(places))
        if kind[0] == "n"
        else np.ma.filled(matrix.of("x").astype(float), np.nan)
    )
    parts = (
        (values, (places, matrix.of("j"))) if kind[2] == "T" else (values, places, matrix.of("p"))
    )
    half = private_matrix(build(parts, shape=shape))
    if kind[1] == "s":
        return half + half.T - sparse.diags_array(half.diagonal())
    return half + sparse.eye_array(shape[0]) if matrix.of("diag") == ["U"] else half
