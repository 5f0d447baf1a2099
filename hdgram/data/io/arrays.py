"""NumPy, MATLAB and Matrix Market files. Nothing is ever unpickled."""

import io
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.inputs import Input
from hdgram.data.io import hdf5
from hdgram.data.io.containers import chosen, damage
from hdgram.data.io.file import File, require_room
from hdgram.data.io.folders import ten_x_samples
from hdgram.data.io.options import ReadOptions
from hdgram.data.names import distinct_names
from hdgram.data.snapshot import snapshot
from hdgram.errors import Caveat, HdgramError
from hdgram.extras import require
from hdgram.limits import require_memory
from hdgram.quiet import silenced
from hdgram.records.vectors import as_series

_PLAIN = re.compile(r"(double|single|u?int\d+|logical|char|cell|struct|sparse)$")


def read_numpy(file: File, options: ReadOptions) -> Input:
    with damage("NumPy"):
        try:
            arrays = _from_numpy(file.read())
        except ValueError as error:
            if "Object arrays" not in str(error):
                raise
            raise HdgramError(
                "it holds Python objects, and loading those could run code. Save plain arrays."
            ) from None
    return _with_vectors(arrays, options)


def _from_numpy(data: bytes) -> dict[str, Any]:
    loaded = np.load(io.BytesIO(data), allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {"array": loaded}
    if {"format", "shape", "data"} <= set(loaded):
        from scipy.sparse import load_npz

        return {"matrix": load_npz(io.BytesIO(data))}
    return dict(loaded)


def read_matlab(file: File, options: ReadOptions) -> Input:
    with damage("MATLAB"):
        is_hdf5 = file.head.startswith(b"\x89HDF", 512)  # its banner may say 7.0
        variables, shapes = _from_hdf5(file) if is_hdf5 else _from_classic(file.read())
    arrays = dict(_flattened({n: v for n, v in variables.items() if not n.startswith("__")}))
    if not any(map(_has_rows, arrays.values())):
        raise HdgramError(
            "it holds no matrix. MATLAB's tables and strings are objects that only MATLAB reads: "
            "save them with writetable()."
        )
    # Both readers drop axes of length one, which suits vectors that stand beside a matrix.
    name = options.variable or next(iter(arrays), "")
    if name in shapes and (options.variable or len(arrays) == 1) and _is_numbers(arrays.get(name)):
        arrays[name] = np.reshape(arrays[name], shapes[name])
    return _with_vectors(arrays, options)


def _from_classic(data: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import matfile_version, varmats_from_mat

    parts = [io.BytesIO(data)]
    if matfile_version(parts[0])[0]:  # SciPy fails on objects, such as strings and tables
        parts = [part for name, part in varmats_from_mat(parts[0]) if name and _is_data(part)]
    about = [variable for part in parts for variable in whosmat(part)]
    cells = sum(math.prod(shape) for _, shape, kind in about if kind not in ("sparse", "logical"))
    require_memory(16 * cells, "Unpacking it", "Save fewer variables")
    loaded = (loadmat(part, simplify_cells=True, spmatrix=False) for part in parts)
    variables = {name: value for own in loaded for name, value in own.items()}
    return variables, {name: shape for name, shape, _ in about}


def _is_data(variable: io.BytesIO) -> bool:
    from scipy.io import whosmat

    try:
        return bool(whosmat(variable))
    except TypeError:  # an object has no shape
        return False


def _from_hdf5(file: File) -> tuple[dict[str, Any], dict[str, Any]]:
    reader = require("pymatreader", "formats", "A MATLAB v7.3 file")
    if file.is_packed:
        raise HdgramError("a v7.3 file is read in place. Unpack it.")
    with hdf5.opened(file) as root:
        hdf5.require_room_for(root)
    shapes = {name: shape for name, shape, kind in reader.whosmat(file.path) if _PLAIN.match(kind)}
    with silenced():  # it warns of each object that it skips
        return reader.read_mat(file.path, list(shapes)) if shapes else {}, shapes


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A struct's fields by dotted names, cells as arrays, and text without its padding."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list) and not all(isinstance(cell, str) for cell in value):
            is_records = all(isinstance(cell, dict) for cell in value)
            yield prefix + name, value if is_records else np.fromiter(value, object)
        elif isinstance(value, list) or getattr(value, "dtype", np.dtype(int)).kind == "U":
            yield prefix + name, np.strings.rstrip(np.asarray(value, str))
        elif value is not None:
            yield prefix + name, value


def _is_numbers(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim < 2 and value.dtype.kind in "iubf"


def read_matrix_market(file: File, options: ReadOptions) -> Input:
    table = snapshot(matrix_market(file))
    is_ten_x = any(file.path in files for files in ten_x_samples(file.path.parent).values())
    hint = Caveat("rows are genes: name the folder to get cells")
    return replace(table, notes=(hint,) * (is_ten_x and not options.transpose))


def matrix_market(file: File) -> Any:
    from scipy.io import mminfo, mmread

    with damage("Matrix Market"):
        with file.open() as stream:
            require_room(32 * mminfo(io.BytesIO(b"".join(stream.readlines(2**20))))[2])
        return mmread(io.BytesIO(file.read()), spmatrix=False)


def _with_vectors(arrays: dict[str, Any], options: ReadOptions) -> Input:
    """The table among the arrays, with those vectors that have a value for each of its samples."""
    usable = [name for name, array in arrays.items() if _has_rows(array)]
    tables = [name for name in usable if _is_table(arrays[name])]
    tables = [name for name in tables if name.count(".") < 2] or tables  # before inner structs
    name = chosen(usable, tables or usable, options.variable)
    table = snapshot(arrays[name])
    if table.matrix is None or table.members is not None:
        return table
    rows = table.matrix.shape[options.transpose]
    vectors = {n: a for n, a in arrays.items() if n != name and getattr(a, "shape", ()) == (rows,)}
    vectors = {n: a for n, a in vectors.items() if not np.ndim(a[0])}
    labels = tuple(distinct_names(vectors, [*table.matrix_names, "dimension"]))
    about = pl.DataFrame(list(map(as_series, labels, vectors.values(), strict=True)))
    if options.transpose and labels:
        return replace(
            table, feature_info=about.with_columns(dimension=pl.Series(table.matrix_names))
        )
    return replace(table, frame=about, labels=labels)


def _has_rows(array: Any) -> bool:
    """As no setting or empty field has."""
    shape = (len(array),) if isinstance(array, list) else getattr(array, "shape", ())
    return bool(shape) and all(shape)


def _is_table(array: Any) -> bool:
    is_cell_of_matrices = (
        getattr(array, "dtype", None) == "O" and array.size and np.ndim(array.flat[0]) == 2
    )
    return bool(len(getattr(array, "shape", ())) > 1 or is_cell_of_matrices)
