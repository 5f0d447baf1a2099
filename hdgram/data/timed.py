"""A table's groups in time order, in parts that a cluster can work on apart."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from hdgram.cached import cached_property
from hdgram.data.groups import Groups, Keys
from hdgram.data.keys import Timeline
from hdgram.data.parts import Parts, by_group
from hdgram.data.table import Table
from hdgram.methods.arrays import Array, dense, spans
from hdgram.methods.batches import rows_of
from hdgram.methods.workers import Workers

_PIECE_CELLS = 200_000


@dataclass(frozen=True)
class Timed:
    table: Table
    timeline: Timeline
    #: The ticks of all parts, where a tick's time is its rank among them.
    clock: pl.DataFrame | None = None

    @cached_property
    def values(self) -> Array:
        return dense(self.table.values())

    def times(self) -> Array:
        """Each row's time as a number."""
        ticks = self.timeline.ticks
        if self.clock is None:
            return self.timeline.times()[ticks.codes]
        both = pl.concat([ticks.keys, self.clock])
        return Groups.of(both.get_columns(), len(both)).codes[ticks.codes].astype(float)

    def each_piece(self, work: Callable[[int, slice, Array], None], made: int = 0) -> None:
        """`work` is given a group, a few columns, and their values in time order.

        A piece stays in cache, along with the `made` values that `work` makes of each column.
        """
        x, paths = self.values, self.timeline.paths
        pieces = [
            (group, columns)
            for group, rows in enumerate(paths)
            for columns in spans(x.shape[1], max(8, _PIECE_CELLS // max(len(rows), made)))
        ]
        with Workers(most=x.size // _PIECE_CELLS + 1) as workers:
            workers.map(lambda own: work(*own, rows_of(x[:, own[1]], paths[own[0]])), pieces)

    def along_paths(self, change: Callable[[Array, Array], Array]) -> Array:
        """The features, once `change` has had each piece and the numbers of its rows."""
        changed, paths = np.empty_like(self.values), self.timeline.paths

        def fill(group: int, columns: slice, values: Array) -> None:
            changed[paths[group], columns] = change(values, paths[group])

        self.each_piece(fill)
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
