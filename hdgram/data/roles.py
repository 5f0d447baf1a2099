"""Decide which columns are features. `_Rules.roles` is the ordered list of rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, Literal, Protocol, runtime_checkable

import polars as pl
import polars.selectors as cs

from hdgram.data.dtypes import is_categorical, is_numeric
from hdgram.data.failures import polars_errors
from hdgram.data.families import family_members
from hdgram.data.key_names import (
    PERHAPS_CLASSES,
    PERHAPS_TIMES,
    family_name,
    gene_positions,
    is_row_key,
    spelling,
)
from hdgram.data.key_values import (
    COUNTER_ROWS,
    MAX_CLASSES,
    MAX_NAMED_CLASSES,
    holds_classes,
    identities,
    rises_as_time,
)
from hdgram.data.names import DATASET, POSITION
from hdgram.data.profile import InputProfile
from hdgram.errors import HdgramError, listing, unknown
from hdgram.records.claims import Claims


@runtime_checkable
class NamesFeatures(Protocol):
    """A chain that ends in `dimensions()`, or in steps after it."""

    def feature_names(self) -> tuple[str, ...]: ...


ColumnChoice = tuple[str, ...] | pl.Expr | NamesFeatures
#: Columns, each with the reason that it is no feature.
Reasons = dict[str, str]

IS_SHOWN, IS_KEY = "shown by a channel", "used as a key"
IS_LABEL = "it came as an index or a label of the rows"
_NO_DISTANCES = (
    "The table is a triangle, but not of distances: those are not negative, and have a row and a "
    "column for every item, with zeros or gaps on the diagonal. Add the item that is missing, turn "
    "similarities into distances, or name the columns in features=."
)


@dataclass(frozen=True)
class Roles:
    features: tuple[str, ...]
    rule: Literal["named", "distances", "block", "columns"] = "named"
    #: Numeric columns that the rules left out, with the reason for each.
    left_out: Mapping[str, str] = field(default_factory=dict)
    #: Those of them that name or order rows, and so measure nothing.
    keys: frozenset[str] = frozenset()
    #: Columns that `exclude=` names.
    excluded: tuple[str, ...] = ()
    #: Categorical columns that are neither keys, nor claimed, nor excluded.
    spare: tuple[str, ...] = ()
    #: Whether `features=` named the spare columns, so that they are to be one-hot encoded.
    encode: bool = False
    #: Spare text columns that are nearly all numbers, with the cells that are not.
    nearly_numeric: tuple[tuple[str, str], ...] = ()
    #: Why the rules cannot choose, to be said if the chain reads the features.
    refusal: str = ""


def choose_roles(
    profile: InputProfile,
    features: ColumnChoice | None,
    exclude: ColumnChoice | None,
    claims: Claims,
) -> Roles:
    excluded = tuple(chosen_columns(profile, exclude, "exclude"))
    return replace(_Rules(profile, set(excluded), claims).roles(features), excluded=excluded)


def chosen_columns(profile: InputProfile, choice: ColumnChoice | None, option: str) -> list[str]:
    """The columns that `features=` or `exclude=` stands for."""
    aside = profile.data.set_aside if option == "exclude" else ()
    if isinstance(choice, pl.Expr) and aside:  # it was meant for the file's own columns
        return list(dict.fromkeys(aside))
    if isinstance(choice, pl.Expr):
        with polars_errors(f"{option}= is not a usable selector"):
            return list(cs.expand_selector(pl.Schema(profile.schema), choice, strict=False))
    choice = choice.feature_names() if isinstance(choice, NamesFeatures) else choice
    names = [name for given in choice or () for name in profile.data.spread.get(given, (given,))]
    for name in names:
        if name not in profile.schema and name not in aside:
            raise unknown(f"column in {option}=", name, list(profile.schema))
    return list(dict.fromkeys(names))


class _Rules:
    def __init__(self, profile: InputProfile, excluded: set[str], claims: Claims) -> None:
        self.profile, self.data, self.claims = profile, profile.data, claims
        self.excluded = excluded
        own = {DATASET, POSITION} if profile.listed else set()
        #: The columns that the rules choose among.
        self.numeric = [n for n in profile.numeric if n not in excluded and n not in own]

    def roles(self, features: ColumnChoice | None) -> Roles:
        if features is not None:
            return self._named(features)
        roles = self._distances() or self._matrix() or self._array() or self._families()
        return self._with_text(roles or self._columns())

    def _named(self, features: ColumnChoice) -> Roles:
        schema = self.profile.schema
        chosen = [
            n for n in chosen_columns(self.profile, features, "features") if n not in self.excluded
        ]
        for name in chosen:
            if not (is_numeric(schema[name]) or is_categorical(schema[name])):
                raise HdgramError(
                    f"features= names {name!r}, which holds {schema[name]} values. "
                    "Features are numbers, booleans or categories."
                )
            if schema[name] == pl.String and (cells := self.profile.faults(name)):
                raise HdgramError(
                    f"features= names {name!r}, which is text because of {cells}. Correct "
                    "those cells, or read them as gaps with missing=."
                )
        text = tuple(name for name in chosen if is_categorical(schema[name]))
        numbers = tuple(name for name in chosen if name not in text)
        if not text and self.profile.distances(numbers) is not None:
            return Roles(numbers, "distances")
        return Roles(numbers, spare=text, encode=bool(text))

    def _distances(self) -> Roles | None:
        """The columns that the rows' labels name. Or the numeric ones, less labels or the first."""
        width = len(self.data.matrix_names) - len(self.excluded)
        if self.data.bare and width > 2 * self.profile.rows() + len(self.claims.names):
            return None
        every = [name for name in self.numeric if name not in self.data.labels]
        unclaimed = [name for name in every if name not in self.claims.names]
        labelled = (n for n in self.profile.columns_named_by_rows() if self.excluded.isdisjoint(n))
        for names in map(tuple, (*labelled, every, unclaimed, every[1:], unclaimed[1:])):
            if self.profile.distances(names) is not None:
                return self._beside(names, "distances", "beside the distances")
        if any(map(self.profile.is_triangle, (every, unclaimed))):
            return Roles((), refusal=_NO_DISTANCES)
        return None

    def _matrix(self) -> Roles | None:
        if not self.data.bare:
            return None
        names = [name for name in self.data.matrix_names if name not in self.excluded]
        return self._beside(names, "block", "beside the matrix")

    def _array(self) -> Roles | None:
        arrays = {
            name: kept
            for name, parts in self.data.spread.items()
            if (kept := [part for part in parts if part not in self.excluded])
        }
        if len(arrays) > 1:
            choose = f"Choose, as in features={next(iter(arrays))!r}."
            return Roles((), refusal=f"The table has the array columns {listing(arrays)}. {choose}")
        for name, parts in arrays.items():
            return self._beside(parts, "block", f"beside the array column {name}")
        return None

    def _families(self) -> Roles | None:
        if not (members := family_members(self.profile, self.numeric)):
            return None
        keys = dict(self._keys(members))
        claimed = dict.fromkeys(self.claims.keys, IS_KEY)
        block = [name for name in members if name not in keys and name not in claimed]
        why = f"beside the numbered columns {members[0]} to {members[-1]}"
        return self._beside(block, "block", why, keys, claimed)

    def _columns(self) -> Roles:
        keys = dict(self._keys(self.numeric))
        claimed = dict.fromkeys(self.claims.shown, IS_SHOWN)
        claimed |= dict.fromkeys(self.claims.keys, IS_KEY)
        free = [name for name in self.numeric if name not in keys and name not in claimed]
        # Were every column a key by its values alone, they would be what the table measures.
        if len(recodings := dict(self._recodings(set(free)))) < len(free):
            keys |= recodings
        free = [name for name in free if name not in keys]
        if len(traits := dict(self._traits_of_groups(set(free)))) < len(free):
            claimed |= traits
        return self._beside([n for n in free if n not in claimed], "columns", "", keys, claimed)

    def _beside(
        self, features: Sequence[str], rule: Any, why: str, keys: Reasons | None = None,
        others: Reasons | None = None,
    ) -> Roles:  # fmt: skip
        """These features, and a reason for each other numeric column: its own, or else `why`."""
        chosen = set(features)
        rest = [name for name in self.numeric if name not in chosen]
        keys = dict(self._keys([n for n in rest if n not in (keys or ())])) | (keys or {})
        reasons = {name: keys.get(name) or (others or {}).get(name, why) for name in rest}
        return Roles(tuple(features), rule, {**reasons, **self.data.omitted}, frozenset(keys))

    def _keys(self, names: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Those of `names` that are keys whatever the chain does."""
        profile, edges = self.profile, self._labels_at_the_edges() if names else ()
        positions, serials = gene_positions(profile.schema), self._serial_numbers()
        for name in names:
            word = spelling(name)
            if is_row_key(name):
                yield name, "its name marks a key"
            elif word in PERHAPS_TIMES and rises_as_time(
                profile.head([name, *identities(profile.schema)]), name
            ):
                yield name, "it is named as a time, and rises as one"
            elif word in PERHAPS_CLASSES and self._holds_classes(name):
                yield name, "it is named as a class, and holds a few whole numbers"
            elif name in positions:
                yield name, "it says where a gene lies, or how long it is"
            elif name in self.data.labels:
                yield name, IS_LABEL
            elif name in edges:
                yield name, "it holds a few whole numbers at the edge of a file with no header"
            elif name in serials:
                yield name, "it numbers the rows of a file with no header"
            elif name in profile.counters:
                yield name, "it counts the rows"

    def _holds_classes(self, name: str) -> bool:
        values = self.profile.distinct((name,)).to_series()
        most = min(MAX_NAMED_CLASSES, max(MAX_CLASSES // 2, self.profile.rows() // 3))
        return holds_classes(values, most)

    def _labels_at_the_edges(self) -> list[str]:
        """A channel shows one to be a label, and so does being unlike the columns next to it."""
        profile, numeric = self.profile, self.numeric
        if not self.data.headless or len(numeric) < 3:
            return []

        def is_few(name: str) -> bool:
            return holds_classes(profile.head([name])[name], MAX_CLASSES)

        def is_label(name: str, neighbors: list[str]) -> bool:
            is_odd = profile.rows() > 2 * MAX_CLASSES and not any(map(is_few, neighbors))
            is_likely = name in self.claims.names or (is_odd and is_few(name))
            return is_likely and self._holds_classes(name)

        first, *_, last = profile.schema
        edges = {numeric[0]: numeric[1:3], numeric[-1]: numeric[-3:-1]}
        return [name for name in (first, last) if name in edges and is_label(name, edges[name])]

    def _serial_numbers(self) -> list[str]:
        """First columns with a whole number for each row, before nothing but fractions."""
        if not self.data.headless:
            return []
        head = self.profile.head(self.profile.numeric[:8])
        ids = list(takewhile(lambda column: column.dtype.is_integer(), head))
        is_before_fractions = (
            2 * len(ids) < head.width == len(ids) + head.dtypes.count(pl.Float64())
        )
        are_distinct = len(head) >= COUNTER_ROWS and any(c.is_unique().all() for c in ids)
        return [column.name for column in ids] if is_before_fractions and are_distinct else []

    def _recodings(self, free: set[str]) -> Iterator[tuple[str, str]]:
        """Columns with one value for each of a claimed label's, and no two alike."""
        schema = self.profile.schema
        labels = [(name,) for name in sorted(self.claims.names) if name in schema]
        for label in (*labels, *self.claims.vectors):
            for column in self.profile.constant_within(label, free):
                codes = column.drop_nulls()
                is_code = len(codes) <= MAX_CLASSES or holds_classes(codes, len(codes))
                if is_code and 1 < codes.n_unique() == len(codes):
                    what = label[0] if isinstance(label, tuple) else label.name or "the label"
                    yield column.name, f"it recodes {what}"

    def _traits_of_groups(self, free: set[str]) -> Iterator[tuple[str, str]]:
        """Columns that never change along the groups that are followed through time."""
        profile = self.profile
        usual = [DATASET] if DATASET in profile.schema else identities(profile.schema)
        for given in sorted(self.claims.followed):
            for by in [given] if given else [(name,) for name in usual]:
                if set(by) <= profile.schema.keys():
                    for name in profile.constant_within(by, free - set(by)).columns:
                        yield name, f"it is constant within each {' and '.join(by)}"

    def _with_text(self, roles: Roles) -> Roles:
        profile = self.profile
        barred = {*self.excluded, *self.claims.names, *self.data.labels}
        spare = tuple(
            name
            for name in profile.categorical
            if name not in barred and not is_row_key(name)
            if not (profile.listed and name == DATASET)
        )
        # Beside a block, only a column that bears a family's name could have been a feature.
        families = set(map(family_name, roles.features)) if spare else set()
        suspects = (n for n in spare if roles.rule == "columns" or family_name(n) in families)
        faults = ((n, profile.faults(n)) for n in suspects if profile.schema[n] == pl.String)
        stray = {name: cells for name, cells in faults if cells}
        spare = tuple(name for name in spare if name not in stray)
        # An empty column is read as numbers, but must not keep categories from standing in.
        are_empty = spare and roles.rule == "columns" and all(map(profile.is_empty, roles.features))
        if are_empty:
            empty = dict.fromkeys(roles.features, "it is empty")
            roles = replace(roles, features=(), left_out={**roles.left_out, **empty})
        return replace(roles, spare=spare, nearly_numeric=tuple(stray.items()))
