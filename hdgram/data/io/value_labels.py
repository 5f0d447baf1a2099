"""Coded survey variables: categories take their labels, and ratings and amounts stay numbers."""

import re
from collections import Counter
from dataclasses import replace
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hdgram.data.inputs import Input, from_frame
from hdgram.data.io.missing import gap_notes, is_no_answer
from hdgram.data.names import distinct_names
from hdgram.errors import Caveat, listing

_MIN_ITEMS, _MAX_POINTS = 4, 11


class Variable(NamedTuple):
    values: pl.Series
    #: The label of each code.
    labels: dict[Any, str]
    wording: str | None = None


def from_variables(variables: list[Variable]) -> Input:
    names = distinct_names(variable.values.name for variable in variables)
    uses = Counter(tuple(variable.labels.items()) for variable in variables)
    columns, scales, ratings, gaps = [], [], [], set[str]()
    for name, (values, labels, _) in zip(names, variables, strict=True):
        is_shared = uses[tuple(labels.items())] >= _MIN_ITEMS
        # Stata's and SAS's lettered gaps have labels too.
        labels = {
            c: own for c, own in labels.items() if isinstance(c, str) == (values.dtype == pl.String)
        }
        seen, scale = values.drop_nulls().unique().sort().to_list() if labels else [], None
        apart = _off_the_scale(labels) if is_shared and set(seen) <= labels.keys() else ()
        answers = [c for c in seen if not (c in apart or is_no_answer(labels.get(c, "")))]
        is_rating = (
            is_shared and values.dtype.is_numeric() and 0 <= np.ptp(answers or [0]) < _MAX_POINTS
        )
        if seen and not is_rating and 2 * sum(code in labels for code in answers) > len(answers):
            values = _labelled(values, seen, labels)
        elif seen and values.dtype.is_numeric():
            gaps.update(labels[code] for code in set(seen) - set(answers))
            values = values.set(
                ~values.is_in(pl.Series(answers, dtype=values.dtype).implode()).fill_null(True),
                None,
            )
            scale = ", ".join(f"{code:g} = {label}" for code, label in labels.items())
            ratings += [name] * bool(is_rating)
        columns.append(values.alias(name))
        scales.append(scale)
    info = {"label": [variable.wording or None for variable in variables], "scale": scales}
    info = {key: cells for key, cells in info.items() if any(cells)}
    notes = [Caveat(f"ratings taken as numbers: {listing(ratings, 3, quote=False)}")] * bool(
        ratings
    )
    return replace(
        from_frame(pl.DataFrame(columns)),
        feature_info=pl.DataFrame({"dimension": names, **info}) if info else None,
        notes=(*notes, *gap_notes(gaps, ())),
    )


def _off_the_scale(labels: dict[Any, str]) -> set[Any]:
    """In any language, codes such as 9, 98 and -1 that stand apart from 1, 2, 3 are no answers."""
    if 1 not in labels or 2 not in labels:
        return set()
    scale = {
        *takewhile(labels.__contains__, count(1)),
        *takewhile(labels.__contains__, count(0, -1)),
    }
    others = labels.keys() - scale
    return others if all(re.fullmatch(r"-\d+|9*[6-9]|77+|88+", f"{c:g}") for c in others) else set()


def _labelled(values: pl.Series, codes: list[Any], labels: dict[Any, str]) -> pl.Series:
    """Categories in the order of their codes. A code with no label stands for itself."""
    texts = [labels.get(code) or (code if isinstance(code, str) else f"{code:g}") for code in codes]
    order = pl.Enum(list(dict.fromkeys(texts)))
    return values.replace_strict(codes, texts, default=None, return_dtype=order)
