"""NumPy and MATLAB files. Nothing is ever unpickled."""

import io
import math
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.files.options import ReadOptions
from hdgram.data.inputs import Input
from hdgram.data.names import distinct_names
from hdgram.data.snapshot import snapshot
from hdgram.errors import HdgramError, listing, unknown
from hdgram.limits import require_memory
from hdgram.records.vectors import as_series


def read_arrays(data: bytes, suffix: str, options: ReadOptions) -> Input:
    try:
        arrays = _from_matlab(data) if suffix == ".mat" else _from_numpy(data)
    except NotImplementedError:
        raise HdgramError("MATLAB's v7.3 format is not read. Save it again with '-v7'.") from None
    except HdgramError:
        raise
    except Exception as error:  # both loaders raise many types for a damaged file
        if "pickle" in str(error) and data.startswith((b"\x93NUMPY", b"PK")):
            raise HdgramError(
                "it holds Python objects, and loading those could run code. Save plain arrays."
            ) from None
        raise HdgramError(f"it is not a whole {suffix} file. It may be cut short.") from error
    name = _chosen(arrays, options.variable)
    table = snapshot(arrays[name])
    if table.matrix is None or table.members is not None or options.transpose:
        return table
    rows = table.matrix.shape[0]
    vectors = {n: a for n, a in arrays.items() if n != name and np.shape(a) == (rows,)}
    labels = tuple(distinct_names(vectors, table.matrix_names))
    return replace(
        table, frame=pl.DataFrame(list(map(as_series, labels, vectors.values()))), labels=labels
    )


def _from_numpy(data: bytes) -> dict[str, Any]:
    loaded = np.load(io.BytesIO(data), allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {"array": loaded}
    if {"format", "shape", "data"} <= set(loaded):
        from scipy.sparse import load_npz

        return {"matrix": load_npz(io.BytesIO(data))}
    return dict(loaded)


def _from_matlab(data: bytes) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    shapes = (
        shape for _, shape, kind in whosmat(io.BytesIO(data)) if kind not in ("sparse", "logical")
    )
    require_memory(16 * sum(map(math.prod, shapes)), "Unpacking it", "Save fewer variables")
    variables = loadmat(io.BytesIO(data), simplify_cells=True, spmatrix=False)
    arrays: dict[str, Any] = {}
    for name, value in variables.items():
        if isinstance(value, dict):
            arrays |= {f"{name}.{field}": part for field, part in value.items()}
        elif not name.startswith("__"):
            arrays[name] = value
    return arrays


def _chosen(arrays: dict[str, Any], variable: str | None) -> str:
    if variable is not None:
        if variable not in arrays:
            raise unknown("variable", variable, arrays)
        return variable
    candidates = [name for name, array in arrays.items() if _is_table(array)] or list(arrays)
    if not candidates:
        raise HdgramError("it holds no arrays.")
    if len(candidates) > 1:
        raise HdgramError(
            f"it holds {listing(candidates)}. Choose, as in variable={candidates[0]!r}."
        )
    return candidates[0]


def _is_table(array: Any) -> bool:
    is_cell_of_matrices = (
        getattr(array, "dtype", None) == "O" and array.size and np.ndim(array.flat[0]) == 2
    )
    return bool(len(getattr(array, "shape", ())) > 1 or is_cell_of_matrices)
