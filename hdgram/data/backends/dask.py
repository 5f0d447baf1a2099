"""Rows in a Dask frame's partitions. Each change is recorded, and runs where the partition is."""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hdgram.data.backends.base import Backend, Change, Query
from hdgram.data.failures import polars_errors
from hdgram.data.groups import Groups
from hdgram.data.names import HIDDEN, ROW
from hdgram.errors import HdgramError
from hdgram.extras import require
from hdgram.limits import KEEP_BYTES, require_memory
from hdgram.methods.arrays import Array
from hdgram.methods.batches import added

#: Extends a partition's plan, given the partition's number.
Operation = Callable[[pl.LazyFrame, int], pl.LazyFrame]

#: A row's place in the partition that it came from, and the part that it goes to.
PLACE, _PART = f"{HIDDEN}place", f"{HIDDEN}part"
MIN_PARTS = 8


class Shuffle(NamedTuple):
    """Tasks that each give a frame of whole groups."""

    frames: list[Any]
    #: (partitions, frames): how many rows went from each to each, if any moved.
    traffic: Array | None = None


class Dask(Backend):
    is_remote = True

    def __init__(
        self, parts: Sequence[Any], plan: pl.LazyFrame, operations: tuple[Operation, ...] = ()
    ) -> None:
        """`parts` are tasks that each give a Polars frame."""
        self._parts, self.plan, self._operations = parts, plan, operations

    def then(self, query: Query) -> Dask:
        return self._after(lambda plan, _: query(plan))

    def map(self, change: Change) -> Dask:
        return self.then(lambda plan: change(plan.collect()).lazy())

    def numbered(self, name: str) -> Dask:
        starts = [0, *itertools.accumulate(self._lengths)]
        numbered = self._after(lambda plan, part: plan.with_row_index(name, starts[part]))
        numbered.known_height = starts[-1]
        return numbered

    def batches(self) -> Iterator[pl.DataFrame]:
        return filter(len, (self.gather([task])[0] for task in self.partitions()))

    def head(self, count: int) -> pl.DataFrame:
        frames = [self.plan.collect()]
        for task in self.partitions(operator.methodcaller("head", count)):
            if sum(map(len, frames)) < count:
                frames += self.gather([task])
        return pl.concat(frames).head(count)

    def collect(self) -> pl.DataFrame:
        return pl.concat(self.gather(self.partitions()))

    def map_reduce[S](self, summarise: Callable[[pl.DataFrame], S]) -> S:
        """Merged on the workers, in a fixed order."""
        tasks, add = self.partitions(summarise), partial(reduce, added)
        while len(tasks) > 1:
            tasks = [self.submit(add, own) for own in itertools.batched(tasks, 8, strict=False)]
        return self.gather(tasks)[0]

    def require_row_wise(self, expressions: Sequence[pl.Expr], schema: pl.Schema) -> None:
        if not all(expression.meta.is_row_separable(schema=schema) for expression in expressions):
            raise HdgramError(
                "On a Dask frame, an expression must work row by row, since each partition sees "
                "only its own rows. Work out means and ranks with Dask first."
            )

    def partitions(self, finish: Callable[[pl.DataFrame], Any] = pl.DataFrame.clone) -> list[Any]:
        """A task for each."""
        return [
            self.submit(partial(_run, self._operations, number, finish), part)
            for number, part in enumerate(self._parts)
        ]

    def by_group(self, keys: list[pl.Expr], verb: str) -> Shuffle:
        """A range shuffle: the groups, in order, are cut into parts of about equal size."""
        sizes = self.gather(self.then(partial(_sizes, keys)).partitions())
        every = pl.concat(sizes)
        groups = Groups.of(every.drop("len").get_columns(), len(every))
        rows, row_bytes = np.bincount(groups.codes, every["len"]), 8 * len(self.schema)
        require_memory(
            rows.max() * row_bytes,
            f"Holding a group of {rows.max():,.0f} rows on one worker for {verb}()",
            "Split the rows with by=, add reduce('pca') before this",
        )
        count = max(min(len(sizes), MIN_PARTS), rows.sum() * row_bytes / KEEP_BYTES)
        part = np.unique((rows.cumsum() - rows) * count // rows.sum(), return_inverse=True)[1]
        routes = np.split(part[groups.codes], np.cumsum(list(map(len, sizes)))[:-1])
        both = list(zip(sizes, routes, strict=True))
        traffic = np.array([np.bincount(to, own["len"], part[-1] + 1) for own, to in both], int)
        split = [
            self.submit(partial(_split, keys, own.drop("len").hstack([pl.Series(_PART, to)])), task)
            for task, (own, to) in zip(self.partitions(), both, strict=True)
        ]
        pieces = (
            [self.submit(operator.getitem, split[i], j) for i in senders.nonzero()[0]]
            for j, senders in enumerate(traffic.T)
        )
        return Shuffle([self.submit(pl.concat, own) for own in pieces], traffic)

    def restored(self, shuffle: Shuffle, template: pl.DataFrame) -> Dask:
        """From frames like `template`, whose rows go back to their partitions and their order."""
        frames, traffic = shuffle
        assert traffic is not None
        cut = partial(self.submit, pl.DataFrame.slice)
        pieces = (
            [cut(frames[j], int(at[j]), int(n[j])) for j in n.nonzero()[0]]
            for at, n in zip(np.cumsum(traffic, axis=0) - traffic, traffic, strict=True)
        )
        homes = self.persist([self.submit(partial(_in_order, template), *own) for own in pieces])
        rows = Dask(homes, template.drop(PLACE).lazy())
        rows.known_height = int(traffic.sum())
        return rows

    @staticmethod
    def submit(work: Callable[..., Any], *arguments: Any) -> Any:
        return _dask().delayed(work, traverse=False)(*arguments)

    def persist(self, tasks: list[Any]) -> list[Any]:
        """Held by the workers for as long as they are referred to. Without a cluster, not held."""
        has_cluster = hasattr(_dask().base.get_scheduler(), "__self__")
        return list(_dask().persist(*tasks)) if has_cluster else tasks

    def gather(self, tasks: list[Any]) -> list[Any]:
        with polars_errors():
            return list(_dask().compute(*tasks))

    @cached_property
    def _lengths(self) -> list[int]:
        return self.gather(self.partitions(len))

    def _after(self, operation: Operation) -> Dask:
        return Dask(self._parts, operation(self.plan, 0), (*self._operations, operation))


def _run[S](
    operations: tuple[Operation, ...], number: int, finish: Callable[..., S], frame: pl.DataFrame
) -> S:
    return finish(reduce(lambda plan, step: step(plan, number), operations, frame.lazy()).collect())


def _sizes(keys: list[pl.Expr], plan: pl.LazyFrame) -> pl.LazyFrame:
    return plan.select(ROW, *keys).group_by(key.meta.output_name() for key in keys).len()


def _split(keys: list[pl.Expr], routes: pl.DataFrame, frame: pl.DataFrame) -> dict[int, Any]:
    names = routes.drop(_PART).columns
    routed = frame.with_columns(keys)[names].join(
        routes, names, "left", nulls_equal=True, maintain_order="left"
    )
    pieces = frame.with_row_index(PLACE).hstack([routed[_PART]])
    return {
        part: piece
        for (part,), piece in pieces.partition_by(_PART, as_dict=True, include_key=False).items()
    }


def _in_order(template: pl.DataFrame, *pieces: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([template, *pieces], how="diagonal_relaxed").sort(PLACE).drop(PLACE)


def _dask() -> Any:
    return require("dask", "dask", "A Dask frame")
