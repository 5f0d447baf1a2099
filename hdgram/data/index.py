"""A pandas Series pairs with the table's rows by its index, as it would in pandas."""

from typing import Any

import numpy as np

from hdgram.data.source import Source
from hdgram.errors import HdgramError


def paired(value: Any, source: Source) -> Any:
    """`value`, with any Series in it put in the order of the table's index or labels."""
    if isinstance(value, tuple | list) and value and any(map(_is_series, value[:100])):
        return [paired(each, source) for each in value]
    if not _is_series(value):
        return value
    own, index = value.index, source.index
    if (index is None or _only_counts(index)) and (labels := _labels_among(own, source)):
        return value.reindex(labels)
    if index is None or own.equals(index):
        return value
    if own.is_unique and own.nlevels == index.nlevels and (own.get_indexer(index) >= 0).all():
        return value.reindex(index)
    if len(own) == len(index) and (_only_counts(own) or _only_counts(index)):
        return value
    absent = index[~index.isin(own)] if own.nlevels == index.nlevels else index
    cause = f"lacks the row {absent.tolist()[0]!r}" if len(absent) else "repeats labels"
    raise HdgramError(
        f"A Series pairs with the table by its index, and that of {value.name or 'this one'!r} "
        f"{cause}. Give it the table's index, or pair by position with .to_numpy()."
    )


def _labels_among(index: Any, source: Source) -> list[str]:
    """A file or a Polars frame has no index, but may have a column of the same labels."""
    if index.inferred_type != "string" or not index.is_unique:
        return []
    profile, known = source.profile(), set(index)
    for name in profile.categorical:
        if known.issuperset(profile.head([name])[name]):
            labels = profile.column(name)
            if known.issuperset(labels) and (
                labels.n_unique() == len(labels) or len(labels) != len(known)
            ):
                return labels.to_list()
    return []


def _is_series(value: Any) -> bool:
    return hasattr(value, "reindex") and getattr(value, "ndim", 0) == 1 and hasattr(value, "index")


def _only_counts(index: Any) -> bool:
    return index.name is None and index.dtype.kind == "i" and (index == np.arange(len(index))).all()
