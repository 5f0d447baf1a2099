"""A Dask frame behind as much of a LazyFrame's interface as a table uses.

Each operation is recorded, and runs on every partition where that lives. So an aggregation gives
one row per partition, and its caller merges them.
"""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, TypeVar

import polars as pl

from hdgram.cached import cached_property
from hdgram.extras import require

S = TypeVar("S")
#: Extends a partition's plan, given the partition's number.
Operation = Callable[[pl.LazyFrame, int], pl.LazyFrame]


@dataclass(frozen=True, eq=False)
class Partitioned:
    parts: Sequence[Any]
    #: The plan on no rows, for its schema.
    template: pl.LazyFrame
    #: Turns a pandas partition into Polars.
    convert: Callable[[Any], pl.DataFrame]
    operations: tuple[Operation, ...] = ()

    @classmethod
    def of_frames(cls, frames: Sequence[Any], template: pl.DataFrame) -> "Partitioned":
        """From tasks that each give a Polars frame."""
        return cls(frames, template.lazy(), pl.DataFrame.clone)

    def __getattr__(self, name: str) -> Any:
        if name in ("with_columns", "filter", "drop", "rename", "select", "unnest"):
            return partial(self._recorded, name)
        if name in ("collect_schema", "explain"):
            return getattr(self.template, name)
        raise AttributeError(name)

    def with_row_index(self, name: str) -> "Partitioned":
        starts = [0, *itertools.accumulate(self.lengths)]
        return self._then(lambda plan, part: plan.with_row_index(name, starts[part]))

    def map_batches(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> "Partitioned":
        return self._then(lambda plan, _: change(plan.collect()).lazy())

    def head(self, count: int) -> pl.LazyFrame:
        frames = [self.template.collect()]
        for part in range(len(self.parts)):
            if (wanted := count - sum(map(len, frames))) > 0:
                frames.append(self._task(part, lambda frame, n=wanted: frame.head(n)).compute())
        return pl.concat(frames).lazy()

    @cached_property
    def lengths(self) -> list[int]:
        return computed(self.each(len))

    def each(self, finish: Callable[[pl.DataFrame], Any]) -> list[Any]:
        """A task for each partition."""
        return [self._task(part, finish) for part in range(len(self.parts))]

    def map_reduce(self, summarise: Callable[[pl.DataFrame], S]) -> S:
        """The partitions' summaries, merged on the workers in a fixed order."""
        tasks = self.each(summarise)
        while len(tasks) > 1:
            tasks = [remote(_sum, *tasks[start : start + 8]) for start in range(0, len(tasks), 8)]
        return computed(tasks)[0]

    def collect(self) -> pl.DataFrame:
        return pl.concat(self.map_reduce(lambda frame: [frame]))

    def collect_batches(self, **_: Any) -> Iterator[pl.DataFrame]:
        frames = (task.compute() for task in self.each(pl.DataFrame.clone))
        return (frame for frame in frames if len(frame))

    def lazy(self) -> "Partitioned":
        return self

    def as_scan(self) -> pl.LazyFrame:
        """A true LazyFrame that fetches one partition at a time. It is for reading whole."""
        from polars.io.plugins import register_io_source

        return register_io_source(lambda *_: self.collect_batches(), schema=self.collect_schema())

    def _recorded(self, name: str, /, *arguments: Any, **options: Any) -> "Partitioned":
        kept = [list(a) if isinstance(a, Iterator) else a for a in arguments]
        return self._then(lambda plan, _: getattr(plan, name)(*kept, **options))

    def _then(self, operation: Operation) -> "Partitioned":
        return replace(
            self, template=operation(self.template, 0), operations=(*self.operations, operation)
        )

    def _task(self, part: int, finish: Callable[..., Any]) -> Any:
        run = partial(_run, self.convert, self.operations, part, finish)
        return remote(run, self.parts[part])


def remote(work: Callable[..., Any], *arguments: Any) -> Any:
    """A task. The arguments may be other tasks."""
    return _dask().delayed(work, traverse=False)(*arguments)


def computed(tasks: list[Any]) -> list[Any]:
    return list(_dask().compute(*tasks))


def persisted(tasks: list[Any]) -> list[Any]:
    """Held by the workers for as long as they are referred to. Without a cluster, not held."""
    has_cluster = hasattr(_dask().base.get_scheduler(), "__self__")
    return list(_dask().persist(*tasks)) if has_cluster else tasks


def _sum(*summaries: Any) -> Any:
    return reduce(operator.add, summaries)


def _run(
    convert: Callable[[Any], pl.DataFrame], operations: tuple[Operation, ...], part: int,
    finish: Callable[[pl.DataFrame], S], partition: Any,
) -> S:  # fmt: skip
    return finish(
        reduce(lambda plan, step: step(plan, part), operations, convert(partition).lazy()).collect()
    )


def _dask() -> Any:
    return require("dask", "dask", "A Dask frame")
