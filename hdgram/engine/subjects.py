"""Rows that must be held out together, since they repeat one subject and its one label."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from hdgram.data.groups import Keys
from hdgram.data.key_names import names_identity, spelling
from hdgram.data.table import Table
from hdgram.methods.arrays import Array

#: A key recurs if it has fewer values than this share of the rows.
MAX_DISTINCT = 0.9
#: Too loose to keep a column out of the features, but among the metadata they name a subject.
_SUBJECTS = frozenset(
    {"subj", "patient", "donor", "person", "individual", "respondent", "animal", "mouse", "rat"}
)


def units_of_study(names: Iterable[str]) -> list[str]:
    """The columns whose names say that rows which share a value are not independent."""
    return [name for name in names if names_identity(name) or spelling(name) in _SUBJECTS]


def labelled_subjects(table: Table, target: Any, folds: int = 5) -> Keys:
    """The coarsest key, such as `subject`, whose rows recur and never differ in the target.

    A model that has seen some of a subject's rows would know the label of the rest.
    """
    keys = [name for name in units_of_study(table.metadata) if not table.schema[name].is_nested()]
    if not keys:
        return ()
    labels = table.column(target, original=True).alias("label")
    counts = {}
    for name in keys:
        pairs = pl.DataFrame([table.column(name).alias("key"), labels]).drop_nulls()
        count = pairs["key"].n_unique()
        is_recoding = count == pairs["label"].n_unique() and not labels.dtype.is_float()
        if folds <= count == pairs.n_unique() < MAX_DISTINCT * len(pairs) and not is_recoding:
            counts[name] = count
    return (min(counts, key=counts.__getitem__),) if counts else ()


def subject_codes(table: Table, target: Any, rows: Array) -> Array | None:
    by = labelled_subjects(table, target)
    return table.groups(by).codes[rows] if by else None
