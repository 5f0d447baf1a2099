"""Bring a lazy table into memory for output, in one pass, so that its columns stay in step."""

from functools import partial

import numpy as np
import polars as pl

from hdgram.data.features import Held
from hdgram.data.names import ROW
from hdgram.data.table import Picker, Table
from hdgram.records.columns import NAMES
from hdgram.records.kinds import Flag
from hdgram.records.record import option
from hdgram.steps.step import Fit, Outcome, Step

#: A large lazy table is drawn from a sample of about this many rows, but for its raster.
DRAWN_ROWS = 100_000
_MOST_CATEGORIES = 1_000


class Load(Step):
    """With `only`, a large table keeps those columns, features if asked, and a row sample."""

    verb = "load"
    only: tuple[str, ...] | None = option(NAMES, default=None)
    features: bool = option(Flag(), default=True)

    def run(self, table: Table, seed: int) -> Outcome:
        table = table.in_memory() if self.only is None else table.kept_if_small()
        if not table.streamed:
            return Outcome(table, Fit())
        current = table.features.names if self.features else ()
        labels = [name for name in self.only or () if name not in current]
        pick, needed = table.picker([ROW, *labels, *current])
        share = min(DRAWN_ROWS, 30_000_000 // (len(current) + 1)) / max(table.height, 1)
        frame = pl.concat(table.total_of(partial(_sample, pick, share, seed), needed))
        (slot,) = table.hidden_names(1)
        is_whole = len(frame) == table.height
        result = table.holding(frame[[ROW, *labels]].with_row_index(slot)).replaced(
            metadata=tuple(labels), features=Held(current, frame.select(current), slot), earlier=(),
            whole=None if is_whole else table,
        )  # fmt: skip
        note = f"marks come from a random {len(frame):,} rows, with the extremes"
        return Outcome(result, Fit(), () if is_whole else (note,))


def _sample(pick: Picker, share: float, seed: int, batch: pl.DataFrame) -> list[pl.DataFrame]:
    """Random rows, and those that it takes for every scale to span the whole batch."""
    rows = pick(batch)
    keep = np.array(rows[ROW].hash(seed) / 2.0**64 < share)
    for column in rows[:, 1:33] if len(rows) else ():
        if column.dtype.is_numeric() or column.dtype.is_temporal():
            keep[[place for place in (column.arg_min(), column.arg_max()) if place is not None]] = (
                True
            )
        if not column.dtype.is_float() and len(firsts := column.arg_unique()) <= _MOST_CATEGORIES:
            keep[firsts.to_numpy()] = True
    return [rows.filter(keep)]
