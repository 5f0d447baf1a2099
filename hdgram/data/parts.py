"""A table in parts, so that a step written for memory can run on a cluster's workers.

In memory there is one part, and work on it is done at once.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter, getitem
from typing import Any

import polars as pl

from hdgram.data.backends.dask import MIN_PARTS, PLACE, Dask, Shuffle
from hdgram.data.features import ColumnFeatures, Deferred, Features, frame_of
from hdgram.data.groups import Keys
from hdgram.data.keys import key_expressions
from hdgram.data.names import ROW
from hdgram.data.table import Table
from hdgram.errors import HdgramError
from hdgram.limits import KEEP_BYTES
from hdgram.methods.arrays import Array, Matrix, dense, spans, stacked


@dataclass(frozen=True)
class Parts[T]:
    """Each part of `table`, or what has been made of it."""

    table: Table
    items: list[Any]
    #: (partitions, parts): how many rows went from each to each, if any moved.
    traffic: Array | None = None

    def map[R](self, work: Callable[[T], R]) -> Parts[R]:
        tasks = [self.table.rows.submit(work, item) for item in self.items]
        return Parts(self.table, tasks, self.traffic)

    def kept(self) -> Parts[T]:
        """Worked out once, however often they are used."""
        return replace(self, items=self.table.rows.persist(self.items))

    def fetched(self) -> list[T]:
        return self.table.rows.gather(self.items)

    def merged[R](self, merge: Callable[..., R]) -> R:
        """What `merge` makes of all the parts. Only that reaches the client."""
        return self.table.rows.gather([self.table.rows.submit(merge, *self.items)])[0]

    def joined(self: Parts[Table]) -> Table:
        """One table again. Rows that were kept return to their partitions and their order."""
        source = self.table
        if not isinstance(source.rows, Dask):
            return self.items[0]
        parts = self.map(_as_columns)
        parts = parts if self.traffic is None else parts.kept()
        blanks = parts.map(lambda part: part.holding(part.frame.clear())).fetched()
        blank = max(blanks, key=lambda each: len(each.features.names))
        # A part with no values to learn from has no features.
        if any(each.features.names not in ((), blank.features.names) for each in blanks):
            raise HdgramError("The groups come out with different numbers of features. Drop by=.")
        frames, template = parts.map(attrgetter("frame")).items, blank.frame
        if self.traffic is None or PLACE not in template:
            rows = Dask(frames, template.lazy()).then(lambda plan: plan.drop(ROW))
            return blank.replaced(rows=rows.numbered(ROW))
        return source.replaced(
            rows=source.rows.restored(Shuffle(frames, self.traffic), template),
            features=blank.features,
            earlier=source.history,
            unscaled=None,
            unmixed=blank.unmixed or source.unmixed,
            **{name: getattr(blank, name) for name in ("space", "gaps", "members")},
        )


def by_partition(table: Table) -> Parts[Table]:
    return _parts(table, lambda rows: Shuffle(rows.partitions()))


def by_group(table: Table, by: Keys, verb: str) -> Parts[Table]:
    """Parts that each hold whole groups, with the groups in order."""
    return _parts(table, lambda rows: rows.by_group(key_expressions(table, by), verb))


def _parts(table: Table, split: Callable[[Dask], Shuffle]) -> Parts[Table]:
    if not (isinstance(table.rows, Dask) and table.height):
        return Parts(table := table.in_memory(), [table])
    return Parts[pl.DataFrame](table, *split(table.rows)).map(table.detached().holding)


def by_columns(table: Table, verb: str) -> Parts[Matrix]:
    """The features, with all rows of a few in each part."""
    features, rows = table.features, table.rows
    if not isinstance(rows, Dask):
        return Parts(table, [table.values()])
    rows.require_room(8, f"Holding one feature for {verb}()", "Add sample()")
    width = len(features.names)
    cuts = spans(width, min(KEEP_BYTES // (8 * rows.height), -(-width // MIN_PARTS)))
    split = rows.select([ROW, *features.inputs]).partitions(partial(_column_blocks, features, cuts))
    blocks = ([rows.submit(getitem, own, j) for own in split] for j in range(len(cuts)))
    return Parts(table, [rows.submit(_stacked, *own) for own in blocks])


def _column_blocks(features: Features, cuts: list[slice], frame: pl.DataFrame) -> list[Matrix]:
    x = features.read(frame)
    return [x[:, cut].copy() for cut in cuts]


def _stacked(*blocks: Matrix) -> Matrix:
    return stacked(list(blocks), blocks[0].shape[1])


def _as_columns(table: Table) -> Table:
    """With its features as columns of the plan, so that a frame holds all of it."""
    width = len(table.features.names)
    # Only what this step made is deferred. Older features are still in the source's columns.
    moved = table.unmixed if isinstance(table.unmixed, Deferred) else None
    sources = table.hidden_names(width + len(moved.names if moved else ()))
    frame = table.frame.hstack(frame_of(dense(table.values()), sources[:width]).get_columns())
    if moved:
        frame = frame.hstack(frame_of(moved.read(table.frame), sources[width:]).get_columns())
    return table.replaced(
        features=ColumnFeatures(table.features.names, sources[:width]),
        unmixed=moved and ColumnFeatures(moved.names, sources[width:]),
        earlier=(), corrections=(), unscaled=None, unfilled=None,
    ).holding(frame)  # fmt: skip
