"""Which of a table's columns some chains read, so that a spec file need hold no others."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from hdgram.data.first_table import first_table
from hdgram.data.inputs import Input
from hdgram.data.keys import time_candidates
from hdgram.data.names import DATASET, POSITION
from hdgram.data.roles import Roles, choose_roles
from hdgram.data.source import Source
from hdgram.engine.chain import Chain, reads_features
from hdgram.engine.step import Step
from hdgram.engine.subjects import MAX_DISTINCT, units_of_study
from hdgram.records.expressions import Expression, NamedExpressions, query_of
from hdgram.records.record import Record
from hdgram.scene.composition import Plan, chains
from hdgram.steps.onehot import tells_rows_apart


def every_chain(plan: Plan) -> Iterator[Chain]:
    """Also those that options and `features=` hold."""
    for chain in chains(plan):
        yield chain
        given = [chain.source.features, chain.source.exclude]
        for inner in _leaves([*given, *(vars(record) for record in chain.records)]):
            if isinstance(inner, Chain):
                yield from every_chain(inner)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping):
        yield from _leaves([*value, *value.values()])
    elif isinstance(value, tuple | list):
        yield from (leaf for part in value for leaf in _leaves(part))
    else:
        yield value


class ColumnsRead:
    """What the chains that begin at one source read of it."""

    def __init__(self, source: Source, users: list[Chain]) -> None:
        self.profile = profile = source.profile()
        self.roles = [
            choose_roles(profile, source.features, source.exclude, c.claims()) for c in users
        ]
        self.reads_features = any(reads_features(chain.current()) for chain in users)
        self.words = {word for chain in users for r in chain.current() for word in _words(r)}
        steps = (r for chain in users for r in chain.records if isinstance(r, Step))
        self.reads_info = any(step.reads_feature_info for step in steps)
        self.kept = self.words & profile.schema.keys()
        self.kept |= {DATASET, POSITION} if profile.listed else set()
        for chain, roles in zip(users, self.roles, strict=True):
            self.kept.update(self._unnamed(chain, roles))

    def _unnamed(self, chain: Chain, roles: Roles) -> Iterator[str]:
        """The features, and the columns that `by`, `on` and `onehot` may default to."""
        records, schema = chain.current(), self.profile.schema
        if reads_features(records):
            yield from roles.features
            yield from (name for name, _ in roles.nearly_numeric)
            encodes_all = any(isinstance(r, Step) and r.reads_text for r in records)
            if encodes_all or roles.encode or not roles.features:
                counts = {
                    name: self.profile.distinct((name,)).count().item() for name in roles.spare
                }
                named = roles.spare if roles.encode else ()
                rows = self.profile.rows()
                yield from (
                    n for n in counts if n in named or not tells_rows_apart(counts[n], rows)
                )
        if any(own.is_supervised for record in records for _, own in record.variants()):
            yield from self._subjects()
        by = on = None
        for record in records:
            by, on = record.key_columns("by") or by, record.key_columns("on") or on
            if any(own.orders_rows for _, own in record.variants()):
                if not by:
                    yield from [DATASET] if DATASET in schema else ()
                    yield from () if isinstance(record, Step) else self._subjects()
                if not on:
                    yield from time_candidates(first_table(self.profile, roles))

    def _subjects(self) -> list[str]:
        """Only a key whose values recur can tell paths apart."""
        head = self.profile.head(units_of_study(self.profile.schema))
        return [column.name for column in head if column.n_unique() < MAX_DISTINCT * len(column)]

    def narrowed(self) -> Input:
        """The input with only what is read, and what a caption says of the rest."""
        data, kept, roles = self.profile.data, self.kept, self.roles[0]
        in_frame = kept - set(data.matrix_names)
        own = [name for name in self.profile.schema if name in in_frame]
        places = [place for place, name in enumerate(data.matrix_names) if name in kept]
        if roles.rule == "distances":  # the labels that put them in the rows' order may not be kept
            rank = {name: place for place, name in enumerate(roles.features)}
            own.sort(key=lambda name: rank.get(name, -1))
            places.sort(key=lambda place: rank.get(data.matrix_names[place], -1))
        if not (own or places):  # only vectors are drawn, and something must count the rows
            rows = pl.int_range(self.profile.rows(), eager=True).to_frame("index")
            return Input(rows, lookups=data.lookups.only(self.words))
        quiet = {*kept, *roles.excluded, *data.labels}
        texts = [name for name in self.profile.categorical if name not in quiet]
        return replace(
            data,
            frame=data.frame.select(own) if own else pl.DataFrame(),
            matrix=data.matrix[:, places] if data.matrix is not None and places else None,
            matrix_names=tuple(data.matrix_names[place] for place in places),
            labels=tuple(name for name in data.labels if name in kept),
            spread={n: left for n, parts in data.spread.items() if (left := _among(parts, kept))},
            members=data.members and {key: names & kept for key, names in data.members.items()},
            feature_info=self.info(data.feature_info),
            seconds=_among(data.seconds, kept),
            headless=data.headless
            and {*list(self.profile.schema)[:: len(self.profile.schema) - 1 or 1]} <= kept,
            omitted={n: why for n, why in roles.left_out.items() if n not in kept},
            omitted_text=data.omitted_text + len(texts),
            lookups=data.lookups.only(self.words),
        )

    def info(self, info: pl.DataFrame | None) -> pl.DataFrame | None:
        """The columns of `feature_info` that are read."""
        if info is None or not self.reads_info:
            return None
        return info[[name for name in info.columns if name in {*self.words, "dimension"}]]


def _among(names: tuple[str, ...], kept: set[str]) -> tuple[str, ...]:
    return tuple(name for name in names if name in kept)


def _words(record: Record) -> Iterator[str]:
    """Whatever in a record could name a column."""
    for name, declared in record.options.items():
        value = getattr(record, name)
        if isinstance(declared.kind, Expression | NamedExpressions):
            texts = value.values() if isinstance(value, Mapping) else [value]
            yield from (
                n for text in texts if isinstance(text, str) for n in query_of(text).columns
            )
        elif declared.kind.names_columns:
            yield from (leaf for leaf in _leaves(value) if isinstance(leaf, str))
