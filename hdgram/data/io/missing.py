"""How a gap is spelt, by default and by `missing=`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.backends.base import Backend
from hdgram.data.dtypes import is_categorical
from hdgram.data.features import as_floats
from hdgram.data.inputs import Input
from hdgram.data.key_names import names_identity
from hdgram.errors import Caveat, listing
from hdgram.methods.arrays import Matrix, dense, is_sparse

#: Gaps in any column.
TEXT_GAPS = ["", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"]
#: Gaps among numbers, dates and booleans, in any letter case. Only the first are self-evident.
_PLAIN_GAPS = [*(gap.lower() for gap in TEXT_GAPS), "?", "-", "none", "missing", "nat", "-nan"]
GAPS = [
    *_PLAIN_GAPS,
    *("--", "---", "–", "—", ".", "..", "...", "nil", "n.a.", "\\n"),
    *("#na", "#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?"),
]
_NO_ANSWERS = (
    r"not? (?:detected|determined|measured|available|applicable|recorded|data|answer|response)"
    r"|undetermined|unknown|refus(?:ed|al)|do(?:n['’]t| not) know"
)
#: Gaps only among numbers: stars, "n.d.", "(D)", "<LOD", and words that say there is no value.
MARKS = (
    r"(?i)^(?:[-–—_*?.:/\\#…†]+|(?:[a-z][./] ?){1,3}[a-z]\.?|[(\[][a-z]{1,2}[)\]]|nd|bdl|bql|nq"
    rf"|(?:< ?|below )?l?lo[dq]|< ?m?dl|absent|filtered|{_NO_ANSWERS})$"
)
_GLIMPSED_ROWS = 10_000


def spellings(missing: Sequence[Any]) -> list[str]:
    return [*GAPS, *(str(gap).lower() for gap in missing)]


def is_mark(cell: str) -> bool:
    return bool(re.match(MARKS, cell))


def is_no_answer(label: str) -> bool:
    """Whether a code's label says that it is no value, as "Refused" does and "None" does not."""
    return bool(re.fullmatch(rf"(?i)\W*({_NO_ANSWERS}|missing|dk|n/?a)\W*", label))


def as_text_codes(missing: Sequence[Any]) -> list[str]:
    """Codes that are numbers wait for `with_gaps`, which spares the ids."""
    codes = pl.Series(list(map(str, missing)), dtype=pl.String)
    return codes.filter(codes.cast(pl.Float64, strict=False).is_null()).to_list()


def gap_notes(found: Iterable[str], missing: Sequence[Any]) -> tuple[str, ...]:
    """For the caption: those of the spellings that a reader might not take for gaps."""
    known = {*_PLAIN_GAPS, *(str(gap).lower() for gap in missing)}
    odd = sorted(cell for cell in set(found) if cell.lower() not in known)
    return (Caveat(f"read as missing values: {listing(odd, 4)}"),) if odd else ()


def with_gaps(data: Input, missing: Sequence[Any]) -> Input:
    """Turn the numbers and the text in `missing` into gaps, whatever the data came from."""
    if not missing:
        return data
    texts = pl.Series(list(map(str, missing)), dtype=pl.String)
    codes = texts.cast(pl.Float64, strict=False).drop_nulls()
    rows = _without_texts(data.rows, texts, data.labels)
    columns = [
        pl.when(~pl.col(name).is_in(codes.cast(dtype, strict=False).implode())).then(name)
        if dtype.is_float()
        else pl.when(~pl.col(name).cast(pl.Float64).is_in(codes.implode())).then(name)
        for name, dtype in rows.schema.items()
        if dtype.is_numeric()
        and len(codes)
        and name not in data.labels
        and not names_identity(name)
    ]
    matrix = _without_codes(data.matrix, codes) if data.matrix is not None else None
    return replace(data.with_rows(rows.with_columns(columns)), matrix=matrix)


def _without_texts(rows: Backend, texts: pl.Series, labels: tuple[str, ...]) -> Backend:
    """A column that those texts alone kept from being numbers becomes numbers."""
    schema = rows.schema
    names = [name for name, dtype in schema.items() if is_categorical(dtype)]
    if not names:
        return rows
    words = as_text_codes(texts.to_list())
    head = rows.collect() if rows.in_memory else rows.select(names).head(_GLIMPSED_ROWS)
    columns = []
    for name in names:
        # A number is no code for a cluster or an id that happens to be spelt so.
        is_free = schema[name] == pl.String and name not in labels and not names_identity(name)
        is_code = (
            pl.col(name)
            .cast(pl.String)
            .str.strip_chars()
            .is_in(texts.to_list() if is_free else words)
        )
        column: pl.Expr = pl.when(~is_code).then(name)
        if is_free:
            rest = head.select(column.str.strip_chars()).to_series().drop_nulls()
            are_numbers = rest.cast(pl.Float64, strict=False).count() == len(rest) > 0
            has_codes = len(rest) < head[name].count()
            if has_codes and are_numbers and not rest.str.contains("^0[0-9]").any():
                column = column.str.strip_chars().cast(pl.Float64)
        columns.append(column)
    return rows.with_columns(columns)


def _without_codes(matrix: Matrix, codes: pl.Series) -> Matrix:
    if not len(codes):
        return matrix
    floats = as_floats(dense(matrix) if (codes == 0).any() else matrix)
    values = floats.data if is_sparse(floats) else floats
    values = np.where(np.isin(values, codes.to_numpy().astype(values.dtype)), np.nan, values)
    if is_sparse(floats):
        return type(floats)((values, floats.indices, floats.indptr), shape=floats.shape)
    return values
