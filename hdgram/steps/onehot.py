"""`onehot`: categories become features."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import polars as pl

from hdgram.data.categories import levels
from hdgram.data.features import ColumnFeatures, SelectedFeatures
from hdgram.data.names import distinct_names
from hdgram.data.table import Table
from hdgram.engine.step import Context, Fit, Outcome, Step
from hdgram.errors import Caveat, HdgramError, Phrase, counted, listing
from hdgram.methods.stats.indicators import is_binary
from hdgram.methods.stats.summaries import Moments
from hdgram.records.columns import Column, Positional
from hdgram.records.record import option
from hdgram.records.registry import register

MAX_CATEGORIES = 5_000
#: Beside sentences, so few columns are labels of them, and not what the table measures.
_MAX_LABELS = 3
#: Up to so many numbers are codes, as on a scale from 0 to 10.
_MAX_CODES = 11


def tells_rows_apart(categories: int, rows: int) -> bool:
    return categories > max(20, rows / 2)


def spare_text(table: Table, context: Context) -> tuple[str, ...]:
    """The text columns that nothing has claimed or encoded."""
    spare = (name for name in context.roles.spare if name in table.metadata)
    return tuple(name for name in spare if name not in table.space.encoded)


def _is_prose(values: pl.Series) -> bool:
    words = values.head(1_000).cast(pl.String).str.count_matches(r"\w+")
    return bool((words >= 5).sum() > words.count() / 2)


@register
class OneHot(Step):
    verb = "onehot"
    procedure = "the categories of {columns} were one-hot encoded"
    encodes = True
    takes_ragged = False
    reads_features = True
    columns: tuple[str, ...] = option(Positional(Column(key=True)), default=())

    def resolved(self, table: Table, context: Context) -> OneHot:
        if self.columns:
            return self
        return EveryCategory(columns=spare_text(table, context))

    def run(self, table: Table, seed: int) -> Outcome:
        table = table.kept_if_small()
        categories = {name: levels(table.distinct(name)) for name in self.columns}
        skipped = [name for name, known in categories.items() if self._skips(known, table)]
        categories = {name: known for name, known in categories.items() if name not in skipped}
        for name, known in categories.items():
            if len(known) > MAX_CATEGORIES:
                raise HdgramError(
                    f"onehot() would make {len(known):,} features of {name!r}, and the limit is "
                    f"{MAX_CATEGORIES:,}. Leave it out, or use vectorize() if it is free text."
                )
        if not categories and not table.features.names:
            why = f" {listing(skipped)} names rows, not categories." if skipped else ""
            raise HdgramError(f"onehot() found no categories to encode.{why} Name the columns.")
        width = sum(map(len, categories.values()))
        table.require_room(width, f"Encoding {width:,} categories", "Encode fewer columns")
        fit = _Categories(categories)
        note = Phrase(f"{counted(len(categories), 'column')} of categories one-hot encoded")
        details = tuple(f"left out {name}: it tells most rows apart" for name in skipped)
        result = fit.apply(table)
        if not table.features.names and len(categories) <= _MAX_LABELS:
            unread = next((name for name in skipped if _is_prose(table.distinct(name))), "")
            result = result.replaced(space=replace(result.space, unread_text=unread))
        return Outcome(result, fit, (note,), details=details)

    def _skips(self, known: pl.Series, table: Table) -> bool:
        return False


class EveryCategory(OneHot):
    """Columns that nobody named are skipped if they tell most rows apart."""

    def resolved(self, table: Table, context: Context) -> Self:
        return self

    def _skips(self, known: pl.Series, table: Table) -> bool:
        return tells_rows_apart(len(known), table.height)


class NumbersAsCategories(Step):
    """A feature with a few values has a category for each. One with more is cut at its quartiles.

    Those that hold only 0 and 1 stay as they are.
    """

    verb = "onehot"

    def run(self, table: Table, seed: int) -> Outcome:
        flags = {name for names in table.space.encoded.values() for name in names}
        if not (names := [name for name in table.features.names if name not in flags]):
            return Outcome(table, Fit())
        is_flag = is_binary(table.narrowed(names).map_reduce(Moments.of))
        if not (names := [name for name, own in zip(names, is_flag, strict=True) if not own]):
            return Outcome(table, Fit())
        table.require_room(_MAX_CODES * len(names), "Making categories of numbers", "Use 'ca'")
        known = {name: levels(table.distinct(name)) for name in names}
        cuts = {
            name: _quartiles(table.column(name, original=True))
            for name in names
            if len(known[name]) > _MAX_CODES
        }
        fit = _Categories(known | {name: _ranges(own) for name, own in cuts.items()}, cuts)
        note = Caveat(f"cut into quartiles: {listing(cuts, 4, quote=False)}") if cuts else ""
        return Outcome(fit.apply(table), fit, (note,))


def _quartiles(values: pl.Series) -> tuple[float, ...]:
    return tuple(np.unique(np.quantile(values.drop_nulls().to_numpy(), [0.25, 0.5, 0.75])).tolist())


def _ranges(cuts: tuple[float, ...]) -> pl.Series:
    """A name for what lies below, between and above the cuts."""
    edges = [f"{cut:.5g}" for cut in cuts]
    between = map(" to ".join, pairwise(edges))
    return pl.Series(distinct_names([f"up to {edges[0]}", *between, f"over {edges[-1]}"]))


@dataclass(frozen=True)
class _Categories(Fit):
    """A category that was not seen when fitting is zero in every feature."""

    categories: Mapping[str, pl.Series]
    #: For a column whose categories are ranges, where one ends and the next begins.
    cuts: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    no_inverse = "onehot() has no inverse. Put it before the steps that are to be undone."

    def settings(self) -> dict[str, Any]:
        return {"columns": tuple(self.categories)}

    def apply(self, table: Table) -> Table:
        flags, encoded = [], dict(table.space.encoded)
        taken = {*table.metadata, *table.features.names}
        for name, known in self.categories.items():
            values = table.expression(name)
            if name in self.cuts:
                passed = (values > cut for cut in self.cuts[name])
                values = pl.sum_horizontal(passed, ignore_nulls=False)
            elif known.dtype.is_numeric():
                values = values.cast(pl.Float64).fill_nan(None)
            else:
                values, known = values.cast(pl.String), known.cast(pl.String)
            wanted = range(len(known)) if name in self.cuts else known
            flags += [(values == level).cast(pl.UInt8) for level in wanted]
            encoded[name] = tuple(distinct_names((f"{name}={level}" for level in known), taken))
            taken.update(encoded[name])
        names = tuple(name for column in self.categories for name in encoded[column])
        sources = table.hidden_names(len(names))
        kept = tuple(name for name in table.features.names if name not in self.categories)
        return table.replaced(
            rows=table.rows.with_columns(**dict(zip(sources, flags, strict=True))),
            features=SelectedFeatures(
                (*kept, *names), (table.features, ColumnFeatures(names, sources))
            ),
            earlier=table.history,
            space=replace(table.space, encoded=encoded, titles=(), embedded=False, corners=()),
            gaps=None,
        )
