"""`by` groups rows, and `on` orders and pairs them. Both mean the same in every verb."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from hdgram.data.groups import Groups, Keys, compacted
from hdgram.data.key_names import CALENDAR, PERHAPS_TIMES, names_date, names_time, spelling
from hdgram.data.key_values import identities, recurring_identities, rises_as_time
from hdgram.data.names import DATASET, HIDDEN, POSITION
from hdgram.data.table import Table
from hdgram.errors import HdgramError, listing
from hdgram.methods.arrays import Array

_JUDGED = 100_000
_LOOKS_LIKE_DATE = r"^\s*\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}\b"


@dataclass(frozen=True)
class KeyDefaults:
    """The values that a chain has given to `by` and `on`, latest last."""

    by: tuple[Keys, ...] = ()
    on: tuple[Keys, ...] = ()

    def columns(self) -> list[str]:
        return [name for keys in (*self.by, *self.on) for name in keys]

    def settle(
        self, table: Table, by: Keys | None, on: Keys | None, verb: str
    ) -> tuple[Keys, Keys]:
        """Fill in what the verb was not given. An empty `on` means the order of the rows."""
        usual_by = _last_present(self.by, table)
        if on is None:
            on = _last_present(self.on, table) or _time_key(table, by or (), usual_by, verb)
        if by is None:
            skipped = {*on, POSITION} if table.listed else set(on)
            by = tuple(name for name in usual_by if name not in skipped)
            if not by and DATASET in table.metadata and DATASET not in on:
                by = (DATASET,)
        return by, on


def _last_present(uses: tuple[Keys, ...], table: Table) -> Keys:
    return next((keys for keys in reversed(uses) if set(keys) <= set(table.metadata)), ())


def time_candidates(table: Table) -> list[str]:
    """Dates, and the keys that are named and look like times."""

    def is_time(name: str) -> bool:
        if table.schema[name].is_temporal() or names_time(name) or names_date(name):
            return True
        is_suspect = spelling(name) in PERHAPS_TIMES and table.schema[name].is_numeric()
        return is_suspect and rises_as_time(_first_rows(table, [name]), name)

    return list(filter(is_time, table.metadata))


def pairing_candidates(table: Table, by: Keys) -> list[str]:
    """The metadata that tells each group's rows apart, with values that recur between groups."""
    plain = [
        n
        for n in table.metadata
        if not table.schema[n].is_nested() and table.schema[n] != pl.Object
    ]
    if not set(by) <= set(plain):
        return []
    rows = _first_rows(table, plain)
    return [
        name
        for name in plain
        if name not in by and rows[name].n_unique() < rows.n_unique([*by, name]) == len(rows)
    ]


def _first_rows(table: Table, names: Sequence[str]) -> pl.DataFrame:
    """Of some metadata, beside the columns that may say whose rows they are."""
    subjects = [n for n in identities(table.metadata) if not table.schema[n].is_nested()]
    return table.rows.select([*names, *subjects]).head(_JUDGED)


def _time_key(table: Table, by: Keys, usual_by: Keys, verb: str) -> Keys:
    candidates = [name for name in time_candidates(table) if name not in by]
    candidates = [name for name in candidates if name not in usual_by] or candidates
    if len(candidates) < 2:
        return tuple(candidates)
    groups = [n for n in by or usual_by or (DATASET,) if n in table.metadata]
    groups = [name for name in groups if name not in candidates]
    if clock := _one_clock(_first_rows(table, [*groups, *candidates]), groups, candidates):
        return clock
    raise HdgramError(
        f"{verb}() could order the rows by {listing(candidates)}. Choose with "
        f"on={candidates[0]!r}, or use several with on={candidates!r}."
    )


def _one_clock(rows: pl.DataFrame, by: list[str], candidates: list[str]) -> Keys:
    """The candidate that the others add nothing to, as a date beside its year; or its parts."""
    if all(spelling(name) in CALENDAR for name in candidates):
        return tuple(sorted(candidates, key=lambda name: CALENDAR.index(spelling(name))))
    by = by or [name for name in recurring_identities(rows) if name not in candidates]
    rows = rows.drop_nulls(candidates)
    count = rows.n_unique([*by, *candidates])
    finest = [name for name in candidates if rows.n_unique([*by, name]) == count]
    orders = [rows.select(pl.arg_sort_by([*by, name], maintain_order=True)) for name in finest]
    if not finest or not all(o.to_series().equals(orders[0].to_series()) for o in orders):
        return ()
    # Of a scan's number and its timestamp, only the first pairs one subject with another.
    return (min(finest, key=lambda name: rows[name].n_unique()),)


def key_expressions(table: Table, by: Keys) -> list[pl.Expr]:
    """The keys under hidden names. With none, a constant puts all rows in one group."""
    keys = [table.expression(name) for name in by] or [pl.lit(0)]
    return [key.alias(f"{HIDDEN}key {place}") for place, key in enumerate(keys)]


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rows in groups, each row at a tick of one shared clock."""

    groups: Groups
    ticks: Groups

    @classmethod
    def of(cls, table: Table, by: Keys, on: Keys) -> Timeline:
        groups = table.groups(by)
        if not on and table.listed and POSITION in table.metadata:
            within = Groups.of([pl.Series("g", groups.codes), table.column(POSITION)], table.height)
            on = (POSITION,) if len(within) == table.height else ()
        if on:
            return cls(groups, Groups.of([_as_time(table, name) for name in on], table.height))
        places = np.empty(table.height, np.int64)
        for rows in groups.rows():
            places[rows] = np.arange(len(rows))
        return cls(groups, Groups.of([pl.Series("row", places)], table.height))

    @cached_property
    def paths(self) -> list[Array]:
        """Each group's row numbers, in time order."""
        return self.groups.rows(self.ticks.codes)

    def is_null(self) -> Array:
        return self.groups.is_null() | self.ticks.is_null()

    def repeat(self) -> str:
        """Describe a (by, on) pair that several rows have, or nothing if there is none."""
        pairs = (self.groups.codes * len(self.ticks) + self.ticks.codes)[~self.is_null()]
        if len(compacted(pairs)[0]) == len(pairs):
            return ""
        distinct, counts = np.unique(pairs, return_counts=True)
        group, tick = divmod(int(distinct[counts.argmax()]), len(self.ticks))
        keys = filter(None, (self.groups.name(group), self.ticks.name(tick)))
        return f"{counts.max():,} rows have {', '.join(keys)}"

    def require_sound(self, verb: str) -> None:
        """Refuse rows whose place in time is missing or shared."""
        if self.is_null().any():
            keys = [key.name for key in (*self.groups.keys, *self.ticks.keys) if key.has_nulls()]
            raise HdgramError(
                f"{verb}() cannot place {self.is_null().sum():,} rows that have no "
                f"{listing(keys)}. Drop them with filter('\"{keys[0]}\" IS NOT NULL')."
            )
        self.require_no_repeat(verb)

    def require_no_repeat(self, verb: str) -> None:
        if repeat := self.repeat():
            raise HdgramError(
                f"{verb}() needs one row per group and time, and {repeat}. Add the column that "
                "tells them apart to by= or on=, or average them first with aggregate()."
            )

    @property
    def is_ranked(self) -> bool:
        """Whether ticks have only an order, since they are not one number or date."""
        first, *others = self.ticks.keys.dtypes
        return bool(others) or not (first.is_numeric() or first.is_temporal())

    def times(self) -> Array:
        """Each tick as a number: its own value, or else its rank."""
        if self.is_ranked:
            return np.arange(len(self.ticks), dtype=float)
        key = self.ticks.keys.to_series()
        return (key.to_physical() if key.dtype.is_temporal() else key).cast(pl.Float64).to_numpy()


def _as_time(table: Table, name: str) -> pl.Series:
    values = table.column(name, original=True)
    if values.dtype == pl.String and values.str.contains(_LOOKS_LIKE_DATE).any():
        example = values.filter(values.str.contains(_LOOKS_LIKE_DATE))[0]
        raise HdgramError(
            f"Column {name!r} holds dates as text, such as {example!r}, and text does not sort "
            "by time. Say which part is the day: read the file with date_format='%d/%m/%Y' or "
            "'%m/%d/%Y', or convert the column with Polars' str.to_date()."
        )
    return values
