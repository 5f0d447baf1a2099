"""A spec's records, and how they unfold into one run per panel."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import polars as pl

from hdgram.data.groups import Keys
from hdgram.data.keys import KeyDefaults
from hdgram.data.names import distinct_names
from hdgram.data.profile import InputProfile
from hdgram.data.roles import choose_roles
from hdgram.data.source import Source
from hdgram.engine.runner import Run
from hdgram.engine.step import Context, Step
from hdgram.errors import HdgramError, listing, warn
from hdgram.limits import require_panels
from hdgram.methods.neighbors.sharing import wanting
from hdgram.records.claims import Claims
from hdgram.records.columns import ColumnOrVector
from hdgram.records.kinds import Kind, Schema, code
from hdgram.records.record import Record
from hdgram.records.vectors import as_series
from hdgram.records.wording import option_words, value_words


class Audit(Step):
    """A step that leaves the table as it is, and judges what a map was made from.

    If it is written just before the chain's first map, it waits for that.
    """

    keeps_distances = True

    def following(self, run: Run) -> Step:
        """This step, with what it needs from the steps that are done."""
        raise NotImplementedError


class Measuring(Record):
    """A verb that is no step, and yet has figures for `quality()`."""

    def measures(self, run: Run, variant: Variant) -> Mapping[str, Any]:
        raise NotImplementedError


@dataclass(frozen=True)
class Variant:
    """One panel of a comparison: the value of each compared option, and the records with them."""

    choices: Mapping[str, Any]
    records: tuple[Record, ...]
    #: Each choice in words, to stand above the panel.
    titles: Mapping[str, str]

    def all[R: Record](self, kind: type[R]) -> list[R]:
        return [record for record in self.records if isinstance(record, kind)]

    def last[R: Record](self, kind: type[R]) -> R | None:
        return next(reversed(self.all(kind)), None)


@dataclass(frozen=True)
class Chain:
    source: Source
    seed: int
    records: tuple[Record, ...] = ()
    #: Columns to keep out of the features though no record claims them any longer.
    labels: Claims = field(default_factory=Claims)

    def plus(self, record: Record) -> Chain:
        return replace(self, records=(*self.records, record))

    def __repr__(self) -> str:
        return ".".join([f"hd({self.source!r})", *map(repr, self.records)])

    def claims(self) -> Claims:
        claims, groups, records = self.labels, cast(Keys, ()), self.current()
        options = set(_column_names(records, steps_only=False).values())  # to morph between
        for record in records:
            claims, groups = claims | record.claims(), record.key_columns("by") or groups
            if record.follows_groups and not options & set(vars(record)["on"] or ()):
                claims |= Claims(followed=frozenset([groups]))
        return claims

    def feature_names(self) -> tuple[str, ...]:
        """The rows of a chain through `dimensions()`, for use wherever features are named."""
        variants = self.variants(steps_only=True)
        table = self.run(variants[0], self.claims()).table
        if len(variants) > 1 or "dimension" not in table.metadata:
            raise HdgramError(
                "A spec that names features must be one dimensions() table, perhaps filtered."
            )
        return tuple(table.column("dimension").cast(pl.String))

    def variants(self, *, steps_only: bool = False) -> list[Variant]:
        """Every combination of compared values. With `steps_only`, those that change the table."""
        records = self.current()
        options = [
            list(
                itertools.islice(
                    record.variants(), 1 if steps_only and not isinstance(record, Step) else None
                )
            )
            for record in records
        ]
        require_panels(math.prod(map(len, options)))
        names = _column_names(records, steps_only)

        def variant(picks: tuple[tuple[dict[str, Any], Record], ...]) -> Variant:
            chosen = {
                names[i, name]: (record, name, value)
                for i, (choice, record) in enumerate(picks)
                for name, value in choice.items()
                if (i, name) in names
            }
            return Variant(
                {column: label(value) for column, (*_, value) in chosen.items()},
                tuple(record for _, record in picks),
                {column: _title(column, *own) for column, own in chosen.items()},
            )

        return list(map(variant, itertools.product(*options)))

    def run(self, variant: Variant, claimed: Claims) -> Run:
        profile = self.source.profile()
        roles = choose_roles(profile, self.source.features, self.source.exclude, claimed)
        if roles.nearly_numeric:
            warn(_stray_text(roles.nearly_numeric))
        colors = [vars(r)["column"] for r in variant.records if r.gives_classes]
        info = (
            self.source.feature_info
            if self.source.feature_info is not None
            else profile.data.feature_info
        )
        context = Context(roles, claimed, KeyDefaults(), colors[-1] if colors else None, info)
        return continued(Run.start(profile, self.seed, context), variant.records)

    def current(self) -> list[Record]:
        """The records that none overrides, with vectors of text told from lists of names."""
        profile = self.source.profile()
        last = {record.verb: record for record in self.records}
        current = [r for r in self.records if not r.overrides or last[r.verb] is r]
        return [_with_vectors(record, profile) for record in current]


class OtherSpec(Kind):
    """An option that holds another spec, as its chain."""

    wanted = "a spec"

    def accepts(self, value: Any) -> bool:
        return isinstance(getattr(value, "_plan", value), Chain)

    def freeze(self, value: Any, where: str) -> Chain:
        return getattr(value, "_plan", value)

    def schema(self) -> Schema:
        return {"$ref": "#/$defs/inner"}


def continued(run: Run, records: Sequence[Record]) -> Run:
    """The run, taken on through these records."""
    with wanting(max((r.neighbors_wanted for r in records if isinstance(r, Step)), default=0)):
        for record in _with_audits_waiting(records):
            step = record.following(run) if isinstance(record, Audit) else record
            run = (run.then(step) if isinstance(step, Step) else run).remembering(record)
    return run


def _with_audits_waiting(records: Sequence[Record]) -> list[Record]:
    ordered, waiting = list(records), list[int]()
    for place, record in enumerate(records):
        if isinstance(record, Step) and record.embedding and not record.adjusts:
            if waiting:
                ordered.insert(waiting[0], ordered.pop(place))
            break
        if isinstance(record, Step):
            waiting = [*waiting, place] if isinstance(record, Audit) else []
    return ordered


def reads_features(records: Iterable[Record]) -> bool:
    """Of the input's. The first step to have a say decides, or else any drawing verb that does."""
    said = [(record, own) for record in records if (own := record.reads_features) is not None]
    steps = [own for record, own in said if isinstance(record, Step)]
    return steps[0] if steps else not said or any(own for _, own in said)


def _stray_text(columns: tuple[tuple[str, str], ...]) -> str:
    (name, cells), others = columns[0], listing((name for name, _ in columns[1:]), 3)
    return (
        f"Column {name!r} is nearly all numbers, but is left out of the features for {cells}."
        f"{f' So it is with {others}.' if others else ''} Correct those cells, read them as gaps "
        "with missing=, or leave the column out with exclude=."
    )


def _with_vectors(record: Record, profile: InputProfile) -> Record:
    vectors = {
        name: as_series("", values)
        for name, values in record.compared().items()
        if isinstance(record.options[name].kind, ColumnOrVector)
        and not profile.schema.keys() & set(values)
        and len(values) == profile.rows()
    }
    return record.replaced(**vectors) if vectors else record


def _column_names(records: list[Record], steps_only: bool) -> dict[tuple[int, str], str]:
    """A name for each compared option: its own, or with its verb if that is ambiguous."""
    places = [
        (i, name)
        for i, record in enumerate(records)
        for name in record.compared()
        if isinstance(record, Step) or not steps_only
    ]
    uses = Counter(name for _, name in places)
    names = (
        records[i].verb
        if name == "column"
        else f"{records[i].verb}_{name}"
        if uses[name] > 1
        else name
        for i, name in places
    )
    return dict(zip(places, distinct_names(names), strict=True))


def _title(column: str, record: Record, option: str, value: Any) -> str:
    if option == "method" and isinstance(value, str):
        return record.method_title(value)
    words = value_words(option, label(value) if isinstance(value, Chain) else value)
    speaks = ("method", "color", "metric", "classifier", "embedding", "kind", "model")
    return words if option == "method" or column in speaks else f"{option_words(column)} = {words}"


def label(value: Any) -> Any:
    """A compared value as it appears in a column or above a panel."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Chain):
        return ".".join(repr(record) for record in value.records[-1:])
    return getattr(value, "__name__", None) or " ".join(code(value).split())
