"""A list of datasets as one table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.failures import polars_errors
from hdgram.data.inputs import Input, from_matrix
from hdgram.data.names import DATASET, NOISE, POSITION, distinct_names
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Matrix, dense, stacked
from hdgram.records.vectors import as_series


def stacked_members(data: Mapping[Any, Input]) -> Input:
    """Stack datasets, with `dataset` and `position` to say where each row came from."""
    parts = list(data.values())
    if not parts or any(part.members for part in parts):
        raise HdgramError("Each dataset in a list must be one table or matrix. Flatten the list.")
    keys = as_series(DATASET, list(data) if all(map(np.isscalar, data)) else list(map(str, data)))
    if keys.dtype == pl.String:
        keys = keys.cast(pl.Enum(keys))
    if all(part.bare and not part.labels for part in parts):
        matrices: list[Matrix] = [part.matrix for part in parts]
        whole, lengths = from_matrix(_stack(matrices)), [m.shape[0] for m in matrices]
        columns = [frozenset(part.matrix_names) for part in parts]
    else:
        frames = [_without_keys(part.as_frame()) for part in parts]
        whole = Input(
            _concat(frames),
            labels=tuple(dict.fromkeys(name for part in parts for name in part.labels)),
            spread={name: own for part in parts for name, own in part.spread.items()},
            seconds=tuple(dict.fromkeys(name for part in parts for name in part.seconds)),
        )
        lengths = list(map(len, frames))
        columns = [frozenset(frame.columns) for frame in frames]
    member = np.repeat(np.arange(len(parts)), lengths)
    position = np.arange(len(member)) - np.r_[0, np.cumsum(lengths)][member]
    rest = whole.rows.collect()
    return replace(
        whole,
        frame=pl.DataFrame([keys.gather(member), pl.Series(POSITION, position), *rest]),
        labels=(DATASET, POSITION, *whole.labels),
        members=dict(zip(keys, columns, strict=True)),
    )


def _without_keys(frame: pl.DataFrame) -> pl.DataFrame:
    names = distinct_names(frame.columns, (DATASET, POSITION))
    return frame.rename(dict(zip(frame.columns, names, strict=True)))


def pooled_categories(schemas: list[pl.Schema]) -> dict[str, pl.DataType]:
    """A type for each column whose declared categories differ: all, in the order first declared."""
    types: dict[str, list[pl.DataType]] = {}
    for schema in schemas:
        for name, dtype in schema.items():
            types.setdefault(name, []).append(dtype)
    pooled: dict[str, pl.DataType] = {}
    for name, own in types.items():
        if len(set(own)) > 1 and any(isinstance(dtype, pl.Enum) for dtype in own):
            enums = [dtype.categories for dtype in own if isinstance(dtype, pl.Enum)]
            levels = pl.concat(enums).unique(maintain_order=True)
            if all(categories[-1:].to_list() == [NOISE] for categories in enums):
                levels = levels.filter(levels != NOISE).append(pl.Series([NOISE]))
            pooled[name] = pl.Enum(levels) if len(enums) == len(own) else pl.String()
    return pooled


def _concat(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Stack by column name."""
    pooled = pooled_categories([frame.schema for frame in frames])
    with polars_errors("The datasets cannot be stacked"):
        frames = [f.cast({name: pooled[name] for name in pooled if name in f}) for f in frames]
        return pl.concat(frames, how="diagonal_relaxed")


def _stack(matrices: list[Matrix]) -> Matrix:
    widths = {matrix.shape[1] for matrix in matrices}
    if len(widths) == 1:
        return stacked(matrices, *widths)
    padding = (np.full((m.shape[0], max(widths) - m.shape[1]), np.nan) for m in matrices)
    return np.vstack([np.hstack([dense(m), pad]) for m, pad in zip(matrices, padding, strict=True)])
