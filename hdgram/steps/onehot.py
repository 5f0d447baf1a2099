"""`onehot`: categories become features."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from hdgram.data.categories import levels
from hdgram.data.features import ColumnFeatures, SelectedFeatures
from hdgram.data.names import distinct_names
from hdgram.data.table import Table
from hdgram.engine.step import Context, Fit, Outcome, Step
from hdgram.errors import HdgramError, counted, listing
from hdgram.records.columns import Column, Positional
from hdgram.records.record import option
from hdgram.records.registry import register

MAX_CATEGORIES = 5_000
#: Beside sentences, so few columns are labels of them, and not what the table measures.
_MAX_LABELS = 3


def tells_rows_apart(categories: int, rows: int) -> bool:
    return categories > max(20, rows / 2)


def _is_prose(values: pl.Series) -> bool:
    words = values.head(1_000).cast(pl.String).str.count_matches(r"\w+")
    return bool((words >= 5).sum() > words.count() / 2)


@register
class OneHot(Step):
    verb = "onehot"
    encodes = True
    takes_ragged = False
    reads_features = True
    columns: tuple[str, ...] = option(Positional(Column(key=True)), default=())

    def resolved(self, table: Table, context: Context) -> "OneHot":
        if self.columns:
            return self
        spare = [n for n in context.roles.spare if n in table.metadata]
        return _EveryCategory(columns=tuple(n for n in spare if n not in table.space.encoded))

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
        note = f"{counted(len(categories), 'column')} one-hot encoded"
        details = tuple(f"left out {name}: it tells most rows apart" for name in skipped)
        result = fit.apply(table)
        if not table.features.names and len(categories) <= _MAX_LABELS:
            unread = next((name for name in skipped if _is_prose(table.distinct(name))), "")
            result = result.replaced(space=replace(result.space, unread_text=unread))
        return Outcome(result, fit, (note,), details=details)

    def _skips(self, known: pl.Series, table: Table) -> bool:
        return False


class _EveryCategory(OneHot):
    """Columns that nobody named are skipped if they tell most rows apart."""

    def resolved(self, table: Table, context: Context) -> Self:
        return self

    def _skips(self, known: pl.Series, table: Table) -> bool:
        return tells_rows_apart(len(known), table.height)


@dataclass(frozen=True)
class _Categories(Fit):
    """A category that was not seen when fitting is zero in every feature."""

    categories: Mapping[str, pl.Series]
    no_inverse = "onehot() has no inverse. Put it before the steps that are to be undone."

    def apply(self, table: Table) -> Table:
        flags, encoded = [], dict(table.space.encoded)
        taken = {*table.metadata, *table.features.names}
        for name, known in self.categories.items():
            values = table.expression(name)
            if known.dtype.is_numeric():
                values = values.cast(pl.Float64).fill_nan(None)
            else:
                values, known = values.cast(pl.String), known.cast(pl.String)
            flags += [(values == level).cast(pl.UInt8) for level in known]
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
