"""Bring a lazy table into memory for output, in one pass, so that its columns stay in step."""

from functools import partial

import numpy as np
import polars as pl

from hdgram.data.features import InMemoryFeatures, SelectedFeatures
from hdgram.data.names import ROW
from hdgram.data.table import Picker, Table
from hdgram.engine.step import Fit, Outcome, Step
from hdgram.errors import Caveat
from hdgram.limits import PAGE_CELLS, PAGE_ROWS
from hdgram.records.columns import NAMES
from hdgram.records.kinds import Flag
from hdgram.records.record import option

#: A large lazy table is drawn from a sample of about this many rows, but for its raster.
DRAWN_ROWS = 100_000
_MAX_CATEGORIES = 1_000


class Load(Step):
    """With `only`, a large table keeps those columns, features if asked, and a row sample."""

    verb = "load"
    keeps_distances = is_plumbing = True
    only: tuple[str, ...] | None = option(NAMES, default=None)
    features: bool = option(Flag(), default=True)
    for_page: bool = option(Flag(), default=False)

    def run(self, table: Table, seed: int) -> Outcome:
        table = table.in_memory() if self.only is None else table.kept_if_small()
        if table.rows.in_memory:
            return Outcome(table, Fit())
        current = table.features.names if self.features else ()
        labels = tuple(name for name in self.only or () if name in table.metadata)
        # A channel sees a feature as it first was, and an axis as it last was.
        named = tuple(name for name in self.only or () if name not in labels)
        replaced = tuple(name for name in named if name not in current)
        pick, needed = table.picker([ROW, *labels, *current, *replaced])
        pick_first, also = table.picker(named, original=True)
        width = len(current) + 2 * len(named) + 1
        share = min(PAGE_ROWS if self.for_page else DRAWN_ROWS, PAGE_CELLS // width) / max(
            table.height, 1
        )
        sample = partial(_sample, pick, pick_first, share, seed)
        frame, firsts = map(
            pl.concat, zip(*table.map_reduce_batches(sample, [*needed, *also]), strict=True)
        )
        (slot,) = table.hidden_names(1)
        first, is_whole = InMemoryFeatures(named, firsts, slot), len(frame) == table.height
        corrections = tuple(
            (SelectedFeatures(own, (first,)), scaler)
            for features, scaler in table.corrections
            if (own := tuple(name for name in named if name in features.places))
        )
        result = table.holding(frame[[ROW, *labels]].with_row_index(slot)).replaced(
            metadata=labels, features=InMemoryFeatures(current, frame.select(current), slot),
            earlier=(first, InMemoryFeatures(replaced, frame.select(replaced), slot)),
            corrections=corrections, unscaled=table.unscaled and first, unmixed=None,
            unfilled=None, whole=None if is_whole else table,
        )  # fmt: skip
        note = Caveat(
            f"marks come from a random {len(frame):,} of {table.height:,} rows, and extremes"
        )
        return Outcome(result, Fit(), () if is_whole else (note,))


def _sample(
    pick: Picker, pick_first: Picker, share: float, seed: int, batch: pl.DataFrame
) -> list[tuple[pl.DataFrame, pl.DataFrame]]:
    """Random rows, and those that it takes for every scale to span the whole batch."""
    rows, firsts = pick(batch), pick_first(batch)
    keep = np.array(rows[ROW].hash(seed) / 2.0**64 < share)
    for column in (*rows[:, 1:33], *firsts[:, :8]) if len(rows) else ():
        if column.dtype.is_numeric() or column.dtype.is_temporal():
            ends = (column.arg_min(), column.arg_max())
            keep[[place for place in ends if place is not None]] = True
        is_measure = column.dtype.is_float() and column.head(100).n_unique() > 20
        if not is_measure and len(news := column.arg_unique()) <= _MAX_CATEGORIES:
            keep[news.to_numpy()] = True
    return [(rows.filter(keep), firsts.filter(keep) if firsts.width else firsts)]
