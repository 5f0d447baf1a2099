"""A spec's records, and how they unfold into one run per panel."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import polars as pl

from hdgram.data.keys import Habits
from hdgram.data.names import distinct_names
from hdgram.data.roles import Survey
from hdgram.data.source import Source
from hdgram.errors import HdgramError, warn
from hdgram.records.columns import ColumnOrVector
from hdgram.records.kinds import Kind, Schema, code
from hdgram.records.record import Record
from hdgram.records.vectors import as_series
from hdgram.steps.runner import Run
from hdgram.steps.step import Context, Step

R = TypeVar("R", bound=Record)

MOST_PANELS = 200


@dataclass(frozen=True)
class Variant:
    """One panel of a comparison: the value of each compared option, and the records with them."""

    choices: Mapping[str, Any]
    records: tuple[Record, ...]

    def all(self, kind: type[R]) -> list[R]:
        return [record for record in self.records if isinstance(record, kind)]

    def last(self, kind: type[R]) -> R | None:
        return next(reversed(self.all(kind)), None)


@dataclass(frozen=True)
class Chain:
    source: Source
    seed: int
    records: tuple[Record, ...] = ()
    #: Columns to keep out of the features though no record claims them any longer.
    labels: frozenset[str] = frozenset()

    def plus(self, record: Record) -> "Chain":
        return replace(self, records=(*self.records, record))

    def __repr__(self) -> str:
        return ".".join([f"hd({self.source!r})", *map(repr, self.records)])

    def claims(self) -> frozenset[str]:
        records = self._settled(self.source.survey())
        return self.labels.union(*(record.claims() for record in records))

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
        records = self._settled(self.source.survey())
        options = [
            list(
                itertools.islice(
                    record.variants(), 1 if steps_only and not isinstance(record, Step) else None
                )
            )
            for record in records
        ]
        if (count := math.prod(map(len, options))) > MOST_PANELS:
            raise HdgramError(f"These lists make {count:,} panels, and the limit is {MOST_PANELS}.")
        names = _column_names(records, steps_only)
        return [
            Variant(
                {
                    names[i, name]: label(value)
                    for i, (choice, _) in enumerate(picks)
                    for name, value in choice.items()
                    if (i, name) in names
                },
                tuple(record for _, record in picks),
            )
            for picks in itertools.product(*options)
        ]

    def run(self, variant: Variant, claimed: frozenset[str]) -> Run:
        survey = self.source.survey()
        roles = self.source.roles(survey, claimed)
        for name, cells in roles.nearly_numeric:
            warn(
                f"Column {name!r} is nearly all numbers, but is left out of the features for "
                f"{cells}. Correct those cells, read them as gaps with missing=, or exclude= it."
            )
        colors = [vars(r)["column"] for r in variant.records if r.verb == "color"]
        info = (
            self.source.feature_info
            if self.source.feature_info is not None
            else survey.data.feature_info
        )
        context = Context(roles, claimed, Habits(), colors[-1] if colors else None, info)
        run = Run.start(survey, self.seed, context)
        for record in variant.records:
            run = (run.then(record) if isinstance(record, Step) else run).remembering(record)
        return run

    def _settled(self, survey: Survey) -> list[Record]:
        """Drop records that later ones override, and tell vectors of text from lists of names."""
        last = {record.verb: record for record in self.records}
        current = [r for r in self.records if not r.overrides or last[r.verb] is r]
        return [_with_vectors(record, survey) for record in current]


class OtherSpec(Kind):
    """An option that holds another spec, as its chain."""

    wanted = "a spec"

    def accepts(self, value: Any) -> bool:
        return isinstance(getattr(value, "_plan", value), Chain)

    def freeze(self, value: Any, where: str) -> Chain:
        return getattr(value, "_plan", value)

    def schema(self) -> Schema:
        return {"$ref": "#/$defs/inner"}


def _with_vectors(record: Record, survey: Survey) -> Record:
    vectors = {
        name: as_series("", values)
        for name, values in record.compared().items()
        if isinstance(record.options[name].kind, ColumnOrVector)
        and not survey.schema.keys() & set(values)
        and len(values) == survey.rows()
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


def label(value: Any) -> Any:
    """A compared value as it appears in a column or above a panel."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Chain):
        return ".".join(repr(record) for record in value.records[-1:])
    return getattr(value, "__name__", None) or " ".join(code(value).split())
