"""What the rules for roles need to know of an input, worked out once and from few of its rows."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial

import numpy as np
import polars as pl

from hdgram.data.backends.base import Backend
from hdgram.data.dtypes import is_categorical, is_numeric
from hdgram.data.features import as_floats
from hdgram.data.inputs import Input
from hdgram.data.key_values import COUNTER_ROWS, restarting_counters
from hdgram.data.names import DATASET, POSITION
from hdgram.errors import listing
from hdgram.methods.arrays import Array, dense, is_sparse
from hdgram.methods.neighbors.distance_matrix import looks_like_distances, mirrored

_DIGIT = re.compile(r"\d")
_SAMPLED_ROWS = 10_000
_GLIMPSED_CELLS = 1_000_000
_MIN_RUN = 10


class InputProfile:
    def __init__(self, data: Input) -> None:
        self.data = data
        self.schema = dict(data.rows.schema)
        #: The columns that could be features, in order.
        self.numeric = [n for n, dtype in self.schema.items() if is_numeric(dtype)]
        self.numeric += data.matrix_names
        self.categorical = [name for name, dtype in self.schema.items() if is_categorical(dtype)]
        self.schema.update(dict.fromkeys(data.matrix_names, pl.Float64()))
        self.listed = {DATASET, POSITION} <= self.schema.keys()
        # Tables keep this function, and must not keep the profile, whose end empties the cache.
        self.rows = cache(data.count_rows)
        self.faults = cache(partial(find_faults, data.rows))
        self.distinct = cache(partial(_distinct_rows, data))
        self._distances: dict[tuple[str, ...], Array | None] = {}
        self._glimpsed = int(np.clip(_GLIMPSED_CELLS // (len(self.schema) + 1), 200, _SAMPLED_ROWS))

    @cached_property
    def _head(self) -> pl.DataFrame:
        return self.data.rows.head(self._glimpsed)

    @cached_property
    def first_numbers(self) -> Array:
        """The first rows of the `numeric` columns."""
        own = self.numeric[: len(self.numeric) - len(self.data.matrix_names)]
        parts = [as_floats(self._head[own])] if own else []
        if self.data.matrix is not None:
            parts.append(dense(self.data.matrix[: self._glimpsed]))
        return np.hstack(parts, dtype=float) if parts else np.empty((0, 0))

    def head(self, names: Sequence[str]) -> pl.DataFrame:
        """The first rows of some columns."""
        return pl.DataFrame(
            self._head[name] if name in self._head else self._matrix_head(name)
            for name in dict.fromkeys(names)
        )

    def _matrix_head(self, name: str) -> pl.Series:
        assert self.data.matrix is not None
        column = self.data.matrix[: self._glimpsed, [self.data.matrix_names.index(name)]]
        return pl.Series(name, dense(column)[:, 0].astype(float), nan_to_null=True)

    def column(self, name: str) -> pl.Series:
        return self.data.only([name]).collect()[name]

    def is_empty(self, name: str) -> bool:
        """Whether the column has rows, and a value in none."""
        head = self.head([name]).to_series()
        return head.null_count() == len(head) > 0 and not self.distinct((name,)).count().item()

    @cached_property
    def counters(self) -> frozenset[str]:
        """Columns that number the rows: in any order, or counting afresh in each group."""
        x = self.first_numbers
        if len(x) < COUNTER_ROWS:
            return frozenset()
        with np.errstate(invalid="ignore"):
            places = np.flatnonzero((x[:COUNTER_ROWS] % 1 == 0).all(axis=0))
        x, names = x[:, places], np.array(self.numeric, object)[places]
        restarts = restarting_counters(x)
        restarts[restarts] = [self._restarts_with_groups(column) for column in x.T[restarts]]
        # The first rows rule out nearly every column, and spare a large scan a pass.
        ordered = np.sort(x[:200], axis=0)
        suspects = names[~restarts & (ordered[1:] > ordered[:-1]).all(axis=0)]
        return frozenset([*names[restarts], *filter(self._holds_each_once, suspects)])

    def _restarts_with_groups(self, counts: Array) -> bool:
        """Short runs could be a measure's pattern, unless another column changes just with them."""
        starts = pl.Series(np.diff(counts) < 0)
        texts = (column for column in self._head if is_categorical(column.dtype))
        plain = itertools.chain(texts, map(pl.Series, self.first_numbers.T))
        changes = (column[1:].ne_missing(column[:-1]) for column in plain)
        return bool(_MIN_RUN * starts.sum() < len(counts)) or any(
            own.any() and not (own & ~starts).any() for own in changes
        )

    def _holds_each_once(self, name: str) -> bool:
        """Beside distinct first rows, the right range and sum leave no doubt. Partitions merge."""
        value = pl.col(name).cast(pl.Float64)
        facts = {"low": value.min(), "high": value.max(), "sum": value.sum()}
        facts |= {"whole": (value % 1 == 0).sum(), "rows": pl.len()}
        parts = self.data.only([name]).query(lambda plan: plan.select(**facts))
        low, high, count, whole, total = parts.select(
            pl.min("low"), pl.max("high"), pl.sum("rows", "whole", "sum")
        ).row(0)
        return bool(
            high - low + 1 == count == whole
            and math.isclose(total, (low + high) / 2 * count, rel_tol=1e-12)
        )

    def constant_within(self, by: tuple[str, ...] | pl.Series, among: set[str]) -> pl.DataFrame:
        """A row for each group, with its value of each column that varies in no group.

        A vector stands for a column. Groups that average under two rows prove nothing.
        """
        x = self.first_numbers
        keys = self.head(by) if isinstance(by, tuple) else by.head(len(x)).to_frame()
        if not among or len(keys) != len(x) or not len(x):
            return pl.DataFrame()
        _, firsts, groups = np.unique(keys.hash_rows(), return_index=True, return_inverse=True)
        varies = (x < (own := x[firsts[groups]])) | (x > own)
        steady = np.array(self.numeric, object)[~varies.any(axis=0)]
        suspects = [name for name in steady if name in among]
        if not suspects or (len(firsts) == len(x) > 200 and len(suspects) > 200):
            return pl.DataFrame()
        if isinstance(by, tuple):
            rows, names = self.distinct((*by, *suspects)), by
        elif self.data.rows.in_memory and self.rows() == len(by):
            rows, names = self.data.only(suspects).collect().hstack([by.alias("")]).unique(), ("",)
        else:
            return pl.DataFrame()
        grouped = rows.drop_nulls(names).group_by(names)
        counts = grouped.agg(pl.all().drop_nulls().n_unique()).drop(names)
        if 2 * len(counts) > self.rows():
            return pl.DataFrame()
        constant = [column.name for column in counts if (column <= 1).all()]
        return grouped.agg(pl.col(constant).drop_nulls().first())[constant]

    def columns_named_by_rows(self) -> Iterator[tuple[str, ...]]:
        """The numeric columns that a column of labels names, one to a row and in its order."""
        numeric, labels = set(self.numeric), {*self.data.labels, *list(self.schema)[:1]}
        for name, dtype in self._head.schema.items():
            if name in labels or is_categorical(dtype):
                is_name = dtype.is_integer() or is_categorical(dtype)
                first = self._head[name].head(3).cast(pl.String) if is_name else ()
                if len(first) == 3 == len(set(first) & numeric) and self.rows() <= len(numeric):
                    names = self.column(name).cast(pl.String)
                    if len(set(names) & numeric) == len(names):
                        yield tuple(names)

    def is_triangle(self, names: Sequence[str]) -> bool:
        """Whether these columns are square, and have gaps on just one side of the diagonal."""
        if len(names) < 4 or is_sparse(self.data.matrix):
            return False
        gaps = np.isnan(as_floats(self.head(corner := names[:20]).head(len(corner))))
        below = np.tri(len(gaps), k=-1, dtype=bool)
        sides = (below, below.T) if len(gaps) == len(corner) else ()
        is_half = any(gaps[side].all() and not gaps[side.T].any() for side in sides)
        return is_half and self.rows() == len(names)

    def distances(self, names: tuple[str, ...]) -> Array | None:
        """These columns as a whole distance matrix, if that is what they are."""
        if names not in self._distances:
            self._distances[names] = self._find_distances(names)
        return self._distances[names]

    def _find_distances(self, names: tuple[str, ...]) -> Array | None:
        data = self.data
        is_lazy = not data.rows.in_memory
        if len(names) < 3 or is_sparse(data.matrix) or (not is_lazy and self.rows() != len(names)):
            return None
        corner = as_floats(self.head(names[:20]).head(20))
        if np.nan_to_num(np.diagonal(corner)).any() or self.rows() != len(names):
            return None
        x = as_floats(data.matrix if names == data.matrix_names else data.only(names).collect())
        return mirrored(x) if looks_like_distances(x) else None


def _distinct_rows(data: Input, names: tuple[str, ...]) -> pl.DataFrame:
    rows = data.only(names).query(lambda plan: plan.select(pl.struct(pl.all()).unique()))
    return rows.to_series().struct.unnest().fill_nan(None).unique()


def find_faults(table: Backend, name: str) -> str:
    """The few cells that keep a column of numbers as text, or nothing if it is true text."""
    cells = table.select([name]).head(_SAMPLED_ROWS).to_series()
    glimpse = [cell for cell in cells.head(200).to_list() if cell is not None]
    if sum(1 for _ in filter(_DIGIT.search, glimpse)) < 0.5 * len(glimpse):
        return ""
    text = cells.str.strip_chars()
    numeric = text.str.contains(
        r"^[-+−(]?\p{Sc}?\s?[-−]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?\s?[%\p{Sc})]?$"
    ) & ~text.str.contains(r"\.\d\d?\.|,\d,")  # addresses, versions and lists of choices
    # Beside plain numbers, "<0.5" and "3.1 p" are measurements too.
    likely = numeric | (
        text.str.contains(r"^([<>≤≥~] ?[\d.,]+|-?\d*[.,]\d+ ?[a-z*]{1,3}|:)$") & numeric.any()
    )
    if text.str.contains(r"^0\d").any() or likely.sum() < 0.75 * likely.count():
        return ""
    rows = (~numeric).arg_true()
    if rows.is_empty() and text.str.contains(r"[.,%\p{Sc}]").any():
        marked = [cells.filter(text.str.contains(rf"\{mark}\d\d?$")) for mark in ".,"]
        if all(map(len, marked)):
            return f"two decimal marks, of which the rarer is in {min(marked, key=len)[0]!r}"
        return f"numbers stored as text, such as {cells.drop_nulls()[0]!r}"
    return listing((f"{cells[row]!r} in row {row}" for row in rows), 5, quote=False)
