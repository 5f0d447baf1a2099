"""A chain's embeddings and new columns, where scanpy looks for them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.features import Features
from hdgram.data.names import ROW, distinct_names
from hdgram.data.table import Table
from hdgram.engine.featurewise import FeatureFit
from hdgram.engine.runner import Run, Stage
from hdgram.errors import HdgramError, listing
from hdgram.extras import require
from hdgram.methods.arrays import Array, dense, is_sparse
from hdgram.quiet import silenced

_ROW_NAMES = ("index", "barcode", "sample")


def to_anndata(run: Run, into: Any) -> Any:
    table = run.table.in_memory()
    stages = [s for s in run.stages if s.outcome.table.origin is table.origin]
    embeddings = list(_embeddings(stages, table))
    target = (
        _new(run, table, embeddings[0][0].before if embeddings else table) if into is None else into
    )
    places = np.arange(table.height) if into is None else _places(run, table, into)
    added = [name for name in table.metadata if name not in run.profile.schema]
    if into is not None and not (added or embeddings):
        raise HdgramError(
            "to_anndata(into=…) writes embeddings and new columns, and this chain makes neither. "
            "Add reduce() or cluster(), or leave out into= to get a new AnnData."
        )
    # Rows that the chain left out get gaps.
    rows = pl.Series(np.full(target.n_obs, np.nan), nan_to_null=True).cast(pl.UInt32)
    rows = rows.scatter(places, np.arange(table.height))
    for name in added:
        values = _for_pandas(table.column(name).gather(rows))
        target.obs[name] = (
            values.remove_unused_categories() if values.dtype == "category" else values
        )
        target.uns.pop(f"{name}_colors", None)
    for stage, features in embeddings:
        key, at = f"X_{stage.step.embedding}", np.full((target.n_obs, len(features.names)), np.nan)
        at[places] = dense(features.read(table.frame))
        target.obsm[key] = at
        if key == "X_pca":
            _describe_pca(target, stage, at)
    return target


def _embeddings(stages: list[Stage], table: Table) -> Iterator[tuple[Stage, Features]]:
    """Each step that makes coordinates, with those as later steps such as `align` leave them."""
    named = [stage for stage in stages if stage.step.embedding]
    makers = [stage for stage in named if not stage.step.adjusts] or named[-1:]
    for stage, last in zip(makers, [*(s.before for s in makers[1:]), table], strict=False):
        made, kept = stage.outcome.table.features, last.history[-1]
        yield stage, kept if kept.names == made.names else made


def _describe_pca(target: Any, stage: Stage, at: Array) -> None:
    """What an earlier PCA left would now give these axes the wrong shares and loadings."""
    fit = stage.outcome.fit
    target.varm.pop("PCs", None)
    target.uns["pca"] = {"variance": np.nanvar(at, axis=0, ddof=1)}
    if (
        not (isinstance(fit, FeatureFit) and fit.method)
        or (shares := fit.method.explained_variance_ratio_) is None
    ):
        return
    target.uns["pca"]["variance_ratio"] = np.array(shares)
    places = {name: j for j, name in enumerate(distinct_names(target.var_names))}
    if places.keys() >= set(fit.inputs):
        target.varm["PCs"] = np.zeros((target.n_vars, len(shares)))
        target.varm["PCs"][[places[name] for name in fit.inputs]] = fit.method.components_.T


def _new(run: Run, table: Table, before: Table) -> Any:
    """With the features as the first embedding was given them, and all that the input held."""
    import pandas as pd
    from scipy.sparse import csr_matrix

    anndata = require("anndata", "formats", "to_anndata()")
    lookups, features = table.lookups, before.history[-1]
    if before.origin is not table.origin:
        features = table.features
    elif lookups.displaced is not None:
        features = lookups.displaced

    def read(part: Features) -> Any:
        values = part.read(table.frame)
        return csr_matrix(values, copy=True) if is_sparse(values) else np.array(values)

    def as_pandas(frame: pl.DataFrame, index: Any) -> Any:
        columns = {column.name: _for_pandas(column) for column in frame}
        return pd.DataFrame(columns, pd.Index(list(index), dtype=object))

    names = _row_names(run) if table.input_rows else None
    names = None if names is None else table.column(names)
    index = map(str, range(table.height)) if names is None else names
    metadata = [name for name in table.metadata if names is None or name != names.name]
    about = pl.DataFrame({"dimension": features.names}, {"dimension": pl.String})
    if (info := run.context.feature_info) is not None and set(info["dimension"]) & set(
        features.names
    ):
        about = about.join(info, "dimension", "left", maintain_order="left")
    with silenced():  # of row names that repeat
        made = anndata.AnnData(
            read(features),
            as_pandas(table.select(metadata), index),
            as_pandas(about.drop("dimension"), features.names),
            {f"{name}_colors": list(own.values()) for name, own in lookups.colors.items()},
            {name: read(own) for name, own in lookups.embeddings.items()},
        )
        if (raw := lookups.raw) is not None:
            made.raw = anndata.AnnData(read(raw), var=as_pandas(pl.DataFrame(), raw.names))
    return made


def _row_names(run: Run) -> pl.Series | None:
    """What the input calls its rows."""
    data = run.profile.data
    index = [] if data.index is None else [data.index.name]
    name = next((n for n in (*index, *_ROW_NAMES) if n in data.labels), None)
    return None if name is None else run.profile.column(name).cast(pl.String)


def _places(run: Run, table: Table, into: Any) -> Array:
    """Where each of the table's rows stands in `into`: by name if it can be, and else by place."""
    if not hasattr(into, "obs_names"):
        raise HdgramError(f"to_anndata(into=…) takes an AnnData, not a {type(into).__name__}.")
    if table.input_rows is None:
        raise HdgramError(
            "A step in this chain makes new rows, which the AnnData does not have. Leave out into=."
        )
    rows, names, theirs = table.frame[ROW].to_numpy(), _row_names(run), into.obs_names
    is_numbered = list(theirs) == list(map(str, range(len(theirs))))
    if names is not None and names.to_list() != list(theirs):
        own = names.gather(rows)
        places = theirs.get_indexer(own.to_list()) if theirs.is_unique else np.full(len(own), -1)
        if (places >= 0).all() and own.is_unique().all():
            return places
        if not is_numbered:
            raise HdgramError(
                f"to_anndata(into=…) pairs rows by name, and the AnnData has no single row for "
                f"{listing(own.filter(pl.Series(places < 0) | own.is_duplicated()), 3)}. Give both "
                "the same names, with no repeats."
            )
    if table.input_rows() != len(theirs):
        raise HdgramError(
            f"The AnnData has {len(theirs):,} rows, and the chain's data has "
            f"{table.input_rows():,}. Give the one that the chain began with, or leave out into=."
        )
    return rows


def _for_pandas(column: pl.Series) -> Any:
    """In the types that an .h5ad file can hold. Text is categories, which scanpy colours by."""
    import pandas as pd

    if column.dtype.is_numeric():
        return (
            column.cast(pl.Float64 if column.dtype.is_decimal() else column.dtype).to_numpy().copy()
        )
    if column.dtype == pl.Boolean:
        return pd.array(column.to_list(), "boolean") if column.has_nulls() else column.to_numpy()
    order = column.dtype.categories.to_list() if isinstance(column.dtype, pl.Enum) else None
    cells = [None if cell is None else str(cell) for cell in column.to_list()]
    return pd.Categorical(cells, order)
