"""A table in parts, so that a step written for memory can run on a cluster's workers.

In memory there is one part, and work on it is done at once.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import getitem
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

from hdgram.data.failures import polars_errors
from hdgram.data.features import ColumnFeatures, Deferred, Features, frame_of
from hdgram.data.keys import Groups, Keys, key_expressions
from hdgram.data.names import HIDDEN, ROW
from hdgram.data.partitions import Partitioned, computed, persisted, remote
from hdgram.data.table import Table
from hdgram.errors import HdgramError
from hdgram.limits import KEEP_BYTES, require_memory
from hdgram.methods.arrays import Array, Matrix, dense, spans, stacked

T = TypeVar("T")
R = TypeVar("R")

#: A row's place in the partition that it came from, and the part that it goes to.
_PLACE, _PART = f"{HIDDEN}place", f"{HIDDEN}part"
_MIN_PARTS = 8


@dataclass(frozen=True)
class Parts(Generic[T]):
    """Each part of `table`, or what has been made of it."""

    table: Table
    items: list[Any]
    #: (partitions, parts): how many rows went from each to each, if any moved.
    traffic: Array | None = None

    def map(self, work: Callable[[T], R]) -> "Parts[R]":
        task = partial(remote, work) if self.table.is_partitioned else work
        return Parts(self.table, list(map(task, self.items)), self.traffic)

    def kept(self) -> "Parts[T]":
        """Worked out once, however often they are used."""
        return replace(self, items=persisted(self.items)) if self.table.is_partitioned else self

    def fetched(self) -> list[T]:
        if not self.table.is_partitioned:
            return self.items
        with polars_errors():
            return computed(self.items)

    def merged(self, merge: Callable[..., R]) -> R:
        """What `merge` makes of all a cluster's parts. Only that reaches the client."""
        with polars_errors():
            return computed([remote(merge, *self.items)])[0]

    def joined(self: "Parts[Table]") -> Table:
        """One table again. Rows that were kept return to their partitions and their order."""
        source = self.table
        if not source.is_partitioned:
            return self.items[0]
        parts = self.map(_as_columns)
        parts = parts if self.traffic is None else parts.kept()
        blanks = parts.map(_emptied).fetched()
        blank = max(blanks, key=lambda each: len(each.features.names))
        # A part with no values to learn from has no features.
        if any(each.features.names not in ((), blank.features.names) for each in blanks):
            raise HdgramError("The groups come out with different numbers of features. Drop by=.")
        frames, template = parts.map(_frame).items, blank.frame
        plan: Any
        if self.traffic is None or _PLACE not in template:
            plan = Partitioned.of_frames(frames, template).drop(ROW).with_row_index(ROW)
            return blank.replaced(plan=plan, streamed=True)
        starts = np.cumsum(self.traffic, axis=0) - self.traffic
        pieces = (
            [remote(pl.DataFrame.slice, frames[j], int(at[j]), int(n[j])) for j in n.nonzero()[0]]
            for at, n in zip(starts, self.traffic, strict=True)
        )
        homes = persisted([remote(partial(_in_order, template), *own) for own in pieces])
        return source.replaced(
            plan=Partitioned.of_frames(homes, template.drop(_PLACE)),
            features=blank.features,
            earlier=source.history,
            unscaled=None,
            unmixed=blank.unmixed or source.unmixed,
            **{name: getattr(blank, name) for name in ("space", "gaps", "members")},
        ).as_long_as(source)


def by_partition(table: Table) -> Parts[Table]:
    if not isinstance(plan := table.plan, Partitioned):
        return Parts(table := table.in_memory(), [table])
    return Parts(table, plan.each(table.detached().holding))


def by_group(table: Table, by: Keys, verb: str) -> Parts[Table]:
    """Parts that each hold whole groups, with the groups in order."""
    plan: Any = table.plan
    if not table.is_partitioned or not table.height:
        return Parts(table := table.in_memory(), [table])
    keys = key_expressions(table, by)
    with polars_errors():
        sizes = computed(plan.select(ROW, *keys).each(partial(_sizes, keys)))
    every = pl.concat(sizes)
    groups = Groups.of(every.drop("len").get_columns(), len(every))
    rows, row_bytes = np.bincount(groups.codes, every["len"]), 8 * len(table.schema)
    require_memory(
        rows.max() * row_bytes,
        f"Holding a group of {rows.max():,.0f} rows on one worker for {verb}()",
        "Split the rows with by=, add reduce('pca') before this",
    )
    count = max(min(len(sizes), _MIN_PARTS), rows.sum() * row_bytes / KEEP_BYTES)
    part = np.unique((rows.cumsum() - rows) * count // rows.sum(), return_inverse=True)[1]
    routes = np.split(part[groups.codes], np.cumsum(list(map(len, sizes)))[:-1])
    both = list(zip(sizes, routes, strict=True))
    traffic = np.array([np.bincount(to, own["len"], part[-1] + 1) for own, to in both], int)
    split = [
        remote(partial(_split, keys, own.drop("len").hstack([pl.Series(_PART, to)])), frame)
        for frame, (own, to) in zip(plan.each(pl.DataFrame.clone), both, strict=True)
    ]
    gather = partial(_gathered, table.detached())
    items = [
        remote(gather, *(remote(getitem, split[i], j) for i in senders.nonzero()[0]))
        for j, senders in enumerate(traffic.T)
    ]
    return Parts(table, items, traffic)


def by_columns(table: Table, verb: str) -> Parts[Matrix]:
    """The features, with all rows of a few in each part."""
    if not table.is_partitioned:
        return Parts(table := table.in_memory(), [table.values()])
    features, height = table.features, table.height
    require_memory(
        8 * height, f"Holding {height:,} values of a feature for {verb}()", "Add sample()"
    )
    plan: Any = table.plan.select(list(dict.fromkeys([ROW, *features.inputs])))
    width = len(features.names)
    cuts = spans(width, min(KEEP_BYTES // (8 * height), -(-width // _MIN_PARTS)))
    split = plan.each(partial(_column_blocks, features, cuts))
    blocks = ([remote(getitem, own, j) for own in split] for j in range(len(cuts)))
    return Parts(table, [remote(_stacked, *own) for own in blocks])


def _column_blocks(features: Features, cuts: list[slice], frame: pl.DataFrame) -> list[Matrix]:
    x = features.read(frame)
    return [x[:, cut].copy() for cut in cuts]


def _stacked(*blocks: Matrix) -> Matrix:
    return stacked(list(blocks), blocks[0].shape[1])


def _sizes(keys: list[pl.Expr], frame: pl.DataFrame) -> pl.DataFrame:
    return frame.group_by(key.meta.output_name() for key in keys).len()


def _split(keys: list[pl.Expr], routes: pl.DataFrame, frame: pl.DataFrame) -> dict[int, Any]:
    names = routes.drop(_PART).columns
    routed = frame.with_columns(keys)[names].join(
        routes, names, "left", nulls_equal=True, maintain_order="left"
    )
    pieces = frame.with_row_index(_PLACE).hstack([routed[_PART]])
    return {
        part: piece
        for (part,), piece in pieces.partition_by(_PART, as_dict=True, include_key=False).items()
    }


def _gathered(blank: Table, *pieces: pl.DataFrame) -> Table:
    return blank.holding(pl.concat(pieces))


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


def _emptied(table: Table) -> Table:
    return table.holding(table.frame.clear())


def _frame(table: Table) -> pl.DataFrame:
    return table.frame


def _in_order(template: pl.DataFrame, *pieces: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([template, *pieces], how="diagonal_relaxed").sort(_PLACE).drop(_PLACE)
