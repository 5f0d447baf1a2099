"""Compute each panel of a chart, and give the same column the same scale in all of them."""

import operator
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.key_names import PERHAPS_TIMES, is_row_key, spelling
from hdgram.data.names import DATASET, POSITION
from hdgram.data.table import Table
from hdgram.engine.appending import Appending
from hdgram.engine.chain import Chain, Variant
from hdgram.engine.featurewise import observed
from hdgram.engine.load import Load
from hdgram.engine.runner import Run
from hdgram.engine.step import Step
from hdgram.errors import Caveat, HdgramError, counted
from hdgram.records.claims import Claims
from hdgram.records.record import Record, fingerprint
from hdgram.scene.composition import Plan, chains
from hdgram.scene.coords.placement import XY, titled
from hdgram.scene.marks.boundary import Boundary
from hdgram.scene.marks.lines import Lines
from hdgram.scene.marks.mark import Mark
from hdgram.scene.scales.channels import Channel, Color, Dash, Encoder
from hdgram.scene.scales.palettes import as_hex
from hdgram.scene.scales.scale import Encoded
from hdgram.scene.scales.themes import Theme
from hdgram.scene.tours.tour import Tour
from hdgram.scene.views.animate import Animate, Spin
from hdgram.scene.views.view import View, in_view


def claims_within(plan: Plan, chain: Chain) -> Claims:
    """A label stays out of the features of every panel that shares its steps."""

    def steps(other: Chain) -> Hashable:
        return other.source, fingerprint(tuple(r for r in other.records if isinstance(r, Step)))

    return reduce(
        operator.or_, (other.claims() for other in chains(plan) if steps(other) == steps(chain))
    )


def view_of(variant: Variant) -> View | None:
    views = variant.all(View)
    return next((view for view in views if view.is_coordinate_system), views[-1] if views else None)


def with_implied_tour(variant: Variant, run: Run) -> Variant:
    """A simplex of more than three parts is toured, unless the chain draws it another way."""
    is_drawn = any(isinstance(r, View | XY | Spin | Animate) for r in variant.records)
    if is_drawn or len(run.table.space.corners) <= 3:
        return variant
    return replace(variant, records=(*variant.records, Tour()))


def _with_stored(variant: Variant, table: Table) -> Variant:
    """With the embeddings and colours that the input stores, where records call for them."""

    def spelt_out(record: Record) -> Record:
        if isinstance(record, Color) and record.palette is None and isinstance(record.column, str):
            colors = table.lookups.colors.get(record.column, {})
            hexes = {
                category: as_hex(color[:7] if color[:1] == "#" else color)
                for category, color in colors.items()
            }
            is_as_stored = colors and table.schema.get(record.column) == pl.Enum(list(colors))
            return (
                record.replaced(palette=hexes) if is_as_stored and all(hexes.values()) else record
            )
        return record.spelt_out(table) if isinstance(record, XY) else record

    return replace(variant, records=tuple(map(spelt_out, variant.records)))


def completed(run: Run, variant: Variant) -> Run:
    """The run with the steps that drawing adds."""
    if view := view_of(variant):
        return view.completed(run)
    if xy := variant.last(XY):
        names = [column for column in xy.columns() if isinstance(column, str)]
        lacks = [name for name in names if not run.table.has(name)]
        if lacks and set(lacks) <= {"dim1", "dim2", "dim3"}:
            raise HdgramError(
                f"xy() names {lacks[0]!r}, which only reduce() makes. Add reduce() before it, "
                "with enough dims."
            )
        return run
    return in_view(run)


def _loaded(run: Run, variant: Variant, live: bool) -> Run:
    """The columns that the drawing names or may default to, and no others."""
    table, drawing = run.table, [r for r in variant.records if not isinstance(r, Step)]
    values = [value for record in drawing for value in vars(record).values()]
    names = [name for value in values for name in (value if isinstance(value, tuple) else (value,))]
    names.append(DATASET)
    if any("on" in record.options for record in drawing):
        names += run.context.key_defaults.columns()
        names += [
            n
            for n in table.metadata
            if is_row_key(n)
            or spelling(n) in (*PERHAPS_TIMES, POSITION)
            or table.schema[n].is_temporal()
        ]
    if any(isinstance(record, Mark) and record.reads_features for record in drawing):
        names += run.input.features.names
    only = tuple(dict.fromkeys(name for name in names if isinstance(name, str) and table.has(name)))
    return run.then(
        Load(only=only, features=not variant.last(XY) or table.space.embedded, for_page=live),
        implied=True,
    )


@dataclass(frozen=True)
class Computed:
    run: Run
    variant: Variant
    #: Each channel's record, and its values for every row of the table.
    columns: dict[str, tuple[Channel, pl.Series]]
    constants: dict[str, Any]

    def shown(self, values: pl.Series) -> pl.Series:
        """A channel's values without the gaps of undrawn rows, which need no legend entry."""
        if not values.has_nulls() or self.variant.last(XY) or not self.run.table.features.names:
            return values
        return values.filter(values.is_not_null() | pl.Series(observed(self.run.table.values())))

    @classmethod
    def of(cls, chain: Chain, variant: Variant, claimed: Claims, live: bool) -> Computed:
        return cls.after(chain.run(variant, claimed), variant, live)

    @classmethod
    def after(cls, run: Run, variant: Variant, live: bool) -> Computed:
        """From a run of the variant's own steps."""
        variant = with_implied_tour(_with_stored(variant, run.table), run)
        run = completed(run, variant)
        run = appending.after(run) if (appending := variant.last(Appending)) else run
        run = _loaded(run, variant, live) if not run.table.rows.in_memory else run
        table = run.table
        records: list[Channel] = (
            [Color(column=DATASET)] if table.listed and DATASET in table.metadata else []
        )
        records += [
            Color(column=b.target, discrete=True)
            for b in variant.all(Boundary)
            if b.target is not None
        ]
        if table.of_features and "cohesion" in table.metadata:
            records.append(
                Color(
                    column="cohesion",
                    palette="Greens",
                    limits=(0, 1),
                    title="mean |r| with members",
                )
            )
        records += variant.all(Channel)
        records += [Dash(column=lines.dash) for lines in variant.all(Lines) if lines.dash]
        columns, constants = {}, {}
        for verb, record in {record.verb: record for record in records}.items():
            is_column = isinstance(record.column, str) and table.has(record.column)
            if not is_column and (constant := record.constant()) is not None:
                record.check_constant()
                constants[verb] = constant
                continue
            if isinstance(record, Color):
                is_feature = is_column and table.holder(record.column) is not None
                is_compared = "color" in variant.choices
                record = record.replaced(is_feature=is_feature, is_compared=is_compared)
            columns[verb] = record, titled(table, record.column, original=True)
        return cls(run, variant, columns, constants)


class Scales:
    """One scale for each use of a column, over every panel that makes that use of it."""

    def __init__(self, panels: list[Computed], theme: Theme) -> None:
        pools: dict[Hashable, tuple[Channel, list[pl.Series]]] = {}
        for panel in panels:
            for record, values in panel.columns.values():
                pools.setdefault(self._key(record, values), (record, []))[1].append(
                    panel.shown(values)
                )
        self._encoders: dict[Hashable, Encoder] = {
            key: record.encoder(pl.concat(parts), theme) for key, (record, parts) in pools.items()
        }

    def encoder(self, panel: Computed, verb: str) -> Encoder | None:
        return self._encoders[self._key(*panel.columns[verb])] if verb in panel.columns else None

    def encode(self, panel: Computed, *, legend: bool) -> tuple[dict[str, Encoded], list[str]]:
        """The panel's channels, and notes on what their legends cannot show."""
        channels, notes = {}, list[str]()
        for verb, (record, values) in panel.columns.items():
            scale, numbers = self._encoders[self._key(record, values)](values)
            channels[verb] = Encoded(scale if legend else replace(scale, has_legend=False), numbers)
            if scale.labels is not None:
                continue
            if values.has_nulls() and values.name != "cohesion":
                look = {"color": "grey", "size": "smallest", "opacity": "faintest"}[verb]
                rows = counted(values.null_count(), "row")
                notes.append(Caveat(f"{rows} with no {scale.title or 'value'} drawn {look}"))
            if beyond := int(np.sum((numbers < scale.domain[0]) | (numbers > scale.domain[1]))):
                notes.append(Caveat(f"{counted(beyond, 'row')} beyond the colour limits"))
        return channels, notes

    @staticmethod
    def _key(record: Channel, values: pl.Series) -> Hashable:
        return fingerprint(record.replaced(column=values.name)), str(values.dtype)
