"""Turn over a table that has a feature to a row, and a sample to a column."""

from dataclasses import replace

import numpy as np
import polars as pl

from hdgram.data.backends.base import schema_of
from hdgram.data.dtypes import is_numeric
from hdgram.data.features import as_floats, frame_of
from hdgram.data.inputs import Input
from hdgram.data.io.samples import find_samples
from hdgram.data.key_names import (
    spelling,
)
from hdgram.data.names import distinct_names, numbered
from hdgram.errors import Caveat, HdgramError, listing
from hdgram.methods.arrays import dense, is_sparse

#: What `exclude=` holds, as far as it may name the file's own columns.
Exclusion = tuple[str, ...] | pl.Expr | None

SAMPLE = "sample"
_KEY_ROWS = {
    *("label", "labels", "class", "group", "batch", "condition", "target", "subject"),
    *("time", "year", "eweight"),
}


def transposed(data: Input, exclude: Exclusion) -> Input:
    """Annotation columns become `feature_info`, and the file's `feature_info` metadata."""
    if data.members is not None:
        raise HdgramError("transpose= takes one table, and this file holds several.")
    split = split_columns(data, exclude)
    about, matrix = split.frame.lazy().collect(), as_floats(split.matrix).T
    metadata = _metadata(split, is_named=bool(about.width) or not data.bare)
    about = _naming_first(about)
    names = _names(about.to_series()) if about.width else list(numbered("x", matrix.shape[1]))
    if keys := [i for i in _edges(len(names)) if names[i].lower() in _KEY_ROWS]:
        titles = distinct_names([names[i] for i in keys], metadata.columns)
        metadata = metadata.hstack(frame_of(dense(matrix[:, keys]), titles))
        rest = np.delete(np.arange(len(names)), keys)
        matrix, about, names = matrix[:, rest], about[rest], [names[i] for i in rest]
    names = distinct_names(names, metadata.columns)
    is_text = about.width and not about.dtypes[0].is_numeric()
    described = about[:, int(is_text) :].drop("dimension", strict=False)
    return Input(
        metadata,
        matrix.tocsr() if is_sparse(matrix) else matrix,
        tuple(names),
        bare=True,
        labels=tuple(metadata.columns),
        feature_info=pl.DataFrame([pl.Series("dimension", names), *described]),
        notes=split.notes,
        set_aside=split.set_aside,
    )


def split_columns(data: Input, exclude: Exclusion) -> Input:
    """The table with its samples as the matrix, and its annotation columns beside that."""
    own = _own_columns(data, exclude)
    data = replace(data, set_aside=(*data.set_aside, *own))
    if data.bare and data.matrix is not None:
        kept = [j for j, name in enumerate(data.matrix_names) if name not in own]
        names = tuple(data.matrix_names[j] for j in kept)
        is_whole = names == data.matrix_names
        return data if is_whole else replace(data, matrix=data.matrix[:, kept], matrix_names=names)
    if (frame := data.as_frame()).is_empty():
        raise HdgramError("the table has a header and no rows.")
    samples = find_samples(frame, {*data.labels, *own}, guesses=exclude is None)
    about = frame.drop(samples)
    left = [c.name for c in about[:, 1:] if is_numeric(c.dtype) and c.count()]
    left = [name for name in left if name not in own]
    note = Caveat(f"not read as samples: {listing(left, 4, quote=False)}")
    notes = (*data.notes, note) if left else data.notes
    matrix = as_floats(frame[samples])
    return replace(
        data, frame=about, matrix=matrix, matrix_names=tuple(samples), bare=True, notes=notes
    )


def _own_columns(data: Input, exclude: Exclusion) -> list[str]:
    schema = {**schema_of(data.frame), **dict.fromkeys(data.matrix_names, pl.Float64())}
    if isinstance(exclude, pl.Expr):
        return list(pl.selectors.expand_selector(pl.Schema(schema), exclude, strict=False))
    return [name for name in exclude or () if name in schema]


def _naming_first(about: pl.DataFrame) -> pl.DataFrame:
    """Row numbers and chromosomes may come before the column that names the features."""
    about = about[:, 1:] if _only_counts(about) else about
    name = next((c.name for c in about if 2 * c.n_unique() > len(c)), None)
    pair = about[:, :2]
    if name is None and pair.dtypes == [pl.String] * 2 and pair.is_unique().all():
        (name,) = distinct_names([" ".join(pair.columns)], about.columns)  # as C>A and ACA do
        about = about.with_columns(pl.concat_str(*pair.columns, separator=" ").alias(name))
    return about if name is None else about[[name, *(n for n in about.columns if n != name)]]


def _only_counts(about: pl.DataFrame) -> bool:
    """Whether the first column is the row numbers that pandas and R write before the names."""
    is_unnamed = about.width > 1 and spelling(about.columns[0]).startswith("unnamed")
    return is_unnamed and about.dtypes[0].is_integer() and (about[:, 0].diff() == 1).all()


def _names(labels: pl.Series) -> list[str]:
    text = labels.cast(pl.String).fill_null("")
    return (text.str.strip_suffix(".0") if labels.dtype.is_float() else text).to_list()


def _edges(count: int) -> list[int]:
    return sorted({*range(min(count, 10)), *range(max(count - 3, 0), count)})


def _metadata(data: Input, *, is_named: bool) -> pl.DataFrame:
    rows = pl.DataFrame({"dimension": data.matrix_names}, {"dimension": pl.String})
    if data.feature_info is not None:
        rows = rows.join(data.feature_info, "dimension", "left", maintain_order="left")
    rows.columns = distinct_names([SAMPLE, *rows.columns[1:]])
    kept = [column for column in rows[:, int(not is_named) :] if column.count()]
    return pl.DataFrame(kept)
