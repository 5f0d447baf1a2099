"""A pandas Series pairs with the table's rows by its index, as it would in pandas."""

from typing import Any

from hdgram.errors import HdgramError


def paired(value: Any, index: Any) -> Any:
    """`value`, with any Series in it put in the order of `index`, if there is one."""
    if isinstance(value, tuple | list) and value and any(map(_is_series, value[:100])):
        return [paired(each, index) for each in value]
    if index is None or not _is_series(value) or value.index.equals(index):
        return value
    own = value.index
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


def _is_series(value: Any) -> bool:
    return hasattr(value, "reindex") and getattr(value, "ndim", 0) == 1 and hasattr(value, "index")


def _only_counts(index: Any) -> bool:
    return index.name is None and index.dtype.kind == "i" and (index == range(len(index))).all()
