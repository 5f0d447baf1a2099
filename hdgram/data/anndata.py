"""An AnnData as an input. Its attributes are enough, so the package is not imported."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.features import InMemoryFeatures, as_floats
from hdgram.data.inputs import Input
from hdgram.data.lookups import Lookups
from hdgram.data.matrices import private_matrix
from hdgram.data.names import ROW, distinct_names, numbered
from hdgram.data.pandas_frames import from_pandas
from hdgram.errors import HdgramError, unknown
from hdgram.limits import require_memory
from hdgram.methods.arrays import Matrix, dense, is_sparse


def is_anndata(data: Any) -> bool:
    return hasattr(data, "obs") and hasattr(data, "var_names")


def from_anndata(data: Any, layer: str | None = None, *, copy: bool = True) -> Input:
    """With a `layer`, colours come from it and not from `.raw`, as in scanpy."""
    cells, raw = from_pandas(data.obs), getattr(data, "raw", None)
    frame = cells.as_frame()
    layers = {name: None for name in getattr(data, "layers", ()) if name is not None}
    if layer is not None and layer not in layers and (layer != "raw" or raw is None):
        raise unknown("layer", layer, [*layers, *["raw"] * (raw is not None)])
    holder: Any = raw if layer is not None and layer not in layers else data
    values = data.layers[layer] if layer in layers else holder.X
    lookups = Lookups(
        _held(raw.X, raw.var.index, frame.columns, copy)
        if raw is not None and layer is None
        else None,
        embeddings=dict(_embeddings(getattr(data, "obsm", {}), frame.columns)),
        colors=dict(_colors(frame, getattr(data, "uns", {}))),
    )
    table = replace(cells, frame=frame, matrix=None, matrix_names=(), labels=tuple(frame.columns))
    table = replace(table, lookups=lookups, spread={}, members=None)
    if values is None or not values.shape[1]:
        if not lookups.embeddings:
            choose = f"Choose a layer, as in layer={next(iter(layers))!r}." if layers else ""
            raise HdgramError(f"This AnnData has no X. {choose}".strip())
        name = "X_pca" if "X_pca" in lookups.embeddings else next(iter(lookups.embeddings))
        return with_embeddings(table, [name])
    genes = _held(values, holder.var.index, frame.columns, copy)
    about = (
        from_pandas(holder.var.reset_index(drop=True)).as_frame().drop("dimension", strict=False)
    )
    info = pl.DataFrame([pl.Series("dimension", genes.names), *about])
    return replace(
        table, matrix=genes.values, matrix_names=genes.names, bare=True, feature_info=info
    )


def _held(values: Any, names: Any, taken: Sequence[str], copy: bool = True) -> InMemoryFeatures:
    if hasattr(values, "to_memory") or type(values).__module__.startswith("h5py"):  # backed
        parts = values.group.values() if hasattr(values, "group") else [values]
        size = 2 * sum(part.nbytes for part in parts)
        require_memory(size, "Loading the backed matrix", "Pass a part of it, with to_memory()")
        values = values.to_memory() if hasattr(values, "to_memory") else values[:]
    values = values.compute() if hasattr(values, "compute") else values
    matrix = private_matrix(values, copy=copy)
    return InMemoryFeatures(tuple(distinct_names(names, taken)), matrix, ROW)


def _embeddings(arrays: Any, taken: Sequence[str]) -> Iterator[tuple[str, InMemoryFeatures]]:
    for name, values in arrays.items():
        values = (
            values.select_dtypes("number").to_numpy(float) if hasattr(values, "iloc") else values
        )
        is_matrix = isinstance(values, np.ndarray) or is_sparse(values)
        if is_matrix and values.ndim == 2 and values.shape[1] and values.dtype.kind in "iubf":
            # A diffusion map's first column is the steady state, which scanpy does not draw.
            values = values[:, 1:] if name == "X_diffmap" and values.shape[1] > 2 else values
            yield name, _held(values, numbered(f"{name}_", values.shape[1]), taken)


def _colors(cells: pl.DataFrame, stored: Any) -> Iterator[tuple[str, dict[str, str]]]:
    for name, dtype in cells.schema.items():
        colors = stored.get(f"{name}_colors", ())
        if isinstance(dtype, pl.Enum) and len(colors) >= len(dtype.categories) > 0:
            yield name, dict(zip(dtype.categories, map(str, colors), strict=False))


def with_embeddings(data: Input, features: Any) -> Input:
    """If `features` names stored embeddings or their columns, they take the matrix's place."""
    lookups, names = data.lookups, features if isinstance(features, tuple | list) else ()
    if not lookups.embeddings:
        return data
    own = {*data.frame.collect_schema(), *data.matrix_names, *data.spread}
    asked = {name: lookups.embedding(name) for name in names if name not in own}
    asked |= {
        n: e
        for n, e in lookups.embeddings.items()
        if not own & set(e.names) and set(names) & set(e.names)
    }
    if not (arrays := list(dict.fromkeys(filter(None, asked.values())))):
        return data
    matrices: list[Matrix] = [array.values for array in arrays]
    has_genes = data.matrix is not None and not data.embedded
    return replace(
        data,
        matrix=matrices[0]
        if len(arrays) == 1
        else np.hstack([as_floats(dense(m)) for m in matrices]),
        matrix_names=tuple(name for array in arrays for name in array.names),
        bare=True,
        spread={name: array.names for name, array in asked.items() if array},
        feature_info=None,
        embedded=True,
        lookups=replace(lookups, displaced=InMemoryFeatures(data.matrix_names, data.matrix, ROW))
        if has_genes
        else lookups,
    )
