"""Turn over a table that has a feature to a row, and a sample to a column."""

import itertools
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from hdgram.data.dtypes import is_numeric
from hdgram.data.features import as_floats, frame_of
from hdgram.data.inputs import Input
from hdgram.data.key_names import (
    family_name,
    gene_positions,
    is_row_key,
    names_feature,
    names_time,
    spelling,
)
from hdgram.data.names import distinct_names, numbered
from hdgram.data.survey import find_faults
from hdgram.errors import HdgramError, counted, listing
from hdgram.methods.arrays import dense, is_sparse

SAMPLE = "sample"
_KEY_ROWS = frozenset(
    {"label", "labels", "class", "group", "batch", "condition", "target", "subject", "time", "year"}
)
_GLIMPSED_ROWS = 2_000


def transposed(data: Input, exclude: Collection[str] | None) -> Input:
    """Annotation columns become `feature_info`, and the file's `feature_info` metadata."""
    if data.members is not None:
        raise HdgramError("transpose= takes one table, and this file holds several.")
    own = {*data.frame.collect_schema(), *data.matrix_names}.intersection(exclude or ())
    split = split_columns(data, exclude)
    about, matrix = split.frame.lazy().collect(), as_floats(split.matrix).T
    metadata = _metadata(split, is_named=bool(about.width) or not data.bare)
    about = about[:, 1:] if _only_counts(about) else about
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
        # The file's own columns in `exclude` are dealt with, and stand for none of the new ones.
        spread=dict.fromkeys(own, ()),
    )


def split_columns(data: Input, exclude: Collection[str] | None) -> Input:
    """The table with its samples as the matrix, and its annotation columns beside that."""
    if data.bare and data.matrix is not None:
        kept = [j for j, name in enumerate(data.matrix_names) if name not in (exclude or ())]
        names = tuple(data.matrix_names[j] for j in kept)
        is_whole = names == data.matrix_names
        return data if is_whole else replace(data, matrix=data.matrix[:, kept], matrix_names=names)
    if (frame := data.as_frame()).is_empty():
        raise HdgramError("the table has a header and no rows.")
    samples = _samples(frame, data.labels, exclude)
    about = frame.drop(samples)
    left = [c.name for c in about[:, 1:] if is_numeric(c.dtype) and c.count()]
    left = [name for name in left if name not in (exclude or ())]
    notes = (*data.notes, *[f"not samples: {listing(left, 4, quote=False)}"] * bool(left))
    matrix = as_floats(frame[samples])
    return replace(
        data, frame=about, matrix=matrix, matrix_names=tuple(samples), bare=True, notes=notes
    )


def _samples(
    frame: pl.DataFrame, labels: Collection[str], exclude: Collection[str] | None
) -> list[str]:
    """The numeric columns, less those at the edges that name or describe the features."""
    known = {*labels, *(exclude or ()), *gene_positions(frame.columns)}
    kinds = {c.name: is_numeric(c.dtype) and c.count() > 0 and c.name not in known for c in frame}
    runs = [list(run) for is_own, run in itertools.groupby(kinds, kinds.get) if is_own]
    if not runs:
        raise HdgramError("transpose= needs columns of numbers, and there are none.")
    numeric, longest = [name for run in runs for name in run], max(runs, key=len)
    sizes = Counter(map(family_name, numeric))
    is_alone = {name: sizes[family_name(name)] == 1 for name in numeric}
    _require_numbers(frame, known)
    if 2 * len(longest) > len(numeric):  # those that text parts from the rest describe, if alone
        numeric = [name for name in numeric if name in longest or not is_alone[name]]
    head = frame.head(_GLIMPSED_ROWS)

    def describes(name: str) -> bool:
        is_first = name == frame.columns[0]
        is_named = names_feature(name) or (is_row_key(name) and (is_first or not names_time(name)))
        return is_named and (is_alone[name] or is_first)

    while len(numeric) > 1 and describes(numeric[-1]):
        numeric.pop()
    while len(numeric) > 1 and (
        describes(numeric[0])
        or (numeric[0] == frame.columns[0] and _is_axis(head[numeric[:6]]))
        or (exclude is None and is_alone[numeric[0]] and _dwarfs(head[numeric[:50]]))
    ):
        numeric.pop(0)
    return numeric


def _require_numbers(frame: pl.DataFrame, known: set[str]) -> None:
    """A slip in one cell must not turn a sample into annotation."""
    texts = [c.name for c in frame[:, 1:] if c.dtype == pl.String and c.name not in known]
    suspects = (name for name in texts if not (names_feature(name) or is_row_key(name)))
    if faulty := {name: cells for name in suspects if (cells := find_faults(frame, name))}:
        (first, cells), *others = faulty.items()
        also = f", and {counted(len(others), 'other')} too" if others else ""
        raise HdgramError(
            f"the sample {first!r} is text because of {cells}{also}. Correct those cells, or read "
            "them as gaps with missing=. If it is no sample, name it in exclude=."
        )


def _is_axis(columns: pl.DataFrame) -> bool:
    """Whether the first rises or falls throughout, as wavelengths do, and the others do not."""
    steps = np.diff(as_floats(columns), axis=0)
    in_order = (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
    is_even = len(steps) > 2 and np.allclose(steps[:, 0], steps[0, 0], rtol=0.02)
    return bool(is_even or (len(steps) >= 7 and in_order[0] and not in_order[1:].all()))


def _dwarfs(columns: pl.DataFrame) -> bool:
    """Whether the first is on another scale than any sample, as lengths and gene numbers are."""
    sizes = np.quantile(np.abs(np.nan_to_num(as_floats(columns))), [0.5, 0.9], axis=0)
    return columns.width > 2 and bool((sizes[:, 0] > 10 * sizes[:, 1:].max(1, initial=10)).all())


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
