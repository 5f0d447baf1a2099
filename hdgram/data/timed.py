"""A table's groups in time order, in parts that a cluster can work on apart."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import attrgetter

import numpy as np
import polars as pl

from hdgram.data.groups import Groups, Keys
from hdgram.data.keys import Timeline
from hdgram.data.parts import Parts, by_group
from hdgram.data.table import Table
from hdgram.methods.arrays import Array, dense
from hdgram.methods.workers import Workers

_THREADED_CELLS = 200_000


@dataclass(frozen=True)
class Timed:
    table: Table
    timeline: Timeline
    #: The ticks of all parts, where a tick's time is its rank among them.
    clock: pl.DataFrame | None = None

    @cached_property
    def values(self) -> Array:
        return dense(self.table.matrix())

    def times(self) -> Array:
        """Each row's time as a number."""
        ticks = self.timeline.ticks
        if self.clock is None:
            return self.timeline.times()[ticks.codes]
        both = pl.concat([ticks.keys, self.clock])
        return Groups.of(both.get_columns(), len(both)).codes[ticks.codes].astype(float)

    def each_path(self, work: Callable[[int, Array, Array], None]) -> None:
        """`work` is given each group's number, and its rows and their values in time order."""
        x, paths = self.values, self.timeline.paths
        with Workers(most=x.size // _THREADED_CELLS + 1) as workers:
            workers.map(lambda group: work(group, paths[group], x[paths[group]]), range(len(paths)))

    def along_paths(self, change: Callable[[Array, Array], Array]) -> Array:
        """The features, once `change` has had each group's and the numbers of its rows."""
        changed = np.empty_like(self.values)
        self.each_path(lambda _, rows, values: changed.__setitem__(rows, change(values, rows)))
        return changed


def in_time(table: Table, by: Keys, on: Keys, verb: str) -> Parts[Timed]:
    parts = by_group(table, by, verb).map(partial(_timed, by, on, verb)).kept()
    is_ranked, ticks = attrgetter("timeline.is_ranked"), attrgetter("timeline.ticks.keys")
    if len(parts.items) == 1 or not on or not parts.map(is_ranked).fetched()[0]:
        return parts
    clock = parts.map(ticks).merged(lambda *own: pl.concat(own).unique())
    return parts.map(partial(replace, clock=clock))


def _timed(by: Keys, on: Keys, verb: str, table: Table) -> Timed:
    timeline = Timeline.of(table, by, on)
    timeline.require_sound(verb)
    return Timed(table, timeline)
