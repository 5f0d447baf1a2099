"""A table's groups in time order, in parts that a cluster can work on apart."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from hdgram.data.keys import Groups, Keys, Timeline
from hdgram.data.parts import Parts, by_group
from hdgram.data.table import Table
from hdgram.methods.arrays import Array, dense, is_by_columns, spans
from hdgram.methods.workers import Workers

PIECE_CELLS = 200_000


@dataclass(frozen=True)
class Timed:
    table: Table
    timeline: Timeline
    #: The ticks of all parts, where a tick's time is its rank among them.
    clock: pl.DataFrame | None = None

    def times(self) -> Array:
        """Each row's time as a number."""
        ticks = self.timeline.ticks
        if self.clock is None:
            return self.timeline.times()[ticks.codes]
        both = pl.concat([ticks.keys, self.clock])
        return Groups.of(both.get_columns(), len(both)).codes[ticks.codes].astype(float)

    def along_paths(self, change: Callable[[Array, Array], Array]) -> Array:
        """The features, changed a few of one group's at a time, so that they stay in cache.

        `change` is given them in time order, and then the numbers of their rows.
        """
        x = dense(self.table.values())
        changed = np.empty_like(x)

        def fill(piece: tuple[Array, slice]) -> None:
            rows, columns = piece
            own = x.T[columns].take(rows, axis=1).T if is_by_columns(x) else x[piece]
            changed[piece] = change(own, rows)

        pieces = [
            (rows, columns)
            for rows in self.timeline.paths
            for columns in spans(x.shape[1], max(8, PIECE_CELLS // len(rows)))
        ]
        with Workers(most=x.size // PIECE_CELLS + 1) as workers:
            workers.map(fill, pieces)
        return changed


def in_time(table: Table, by: Keys, on: Keys, verb: str) -> Parts[Timed]:
    parts = by_group(table, by, verb).map(partial(_timed, by, on, verb)).kept()
    if len(parts.items) == 1 or not on or not parts.map(_is_ranked).fetched()[0]:
        return parts
    clock = parts.map(_ticks).merged(lambda *ticks: pl.concat(ticks).unique())
    return parts.map(partial(replace, clock=clock))


def _timed(by: Keys, on: Keys, verb: str, table: Table) -> Timed:
    timeline = Timeline.of(table, by, on)
    timeline.require_sound(verb)
    return Timed(table, timeline)


def _is_ranked(part: Timed) -> bool:
    return part.timeline.is_ranked


def _ticks(part: Timed) -> pl.DataFrame:
    return part.timeline.ticks.keys
