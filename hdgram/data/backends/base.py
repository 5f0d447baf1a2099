"""What hdgram asks of a table's rows, wherever they are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, reduce
from typing import Any, ClassVar, Self

import polars as pl

from hdgram.data.failures import polars_errors
from hdgram.limits import require_memory
from hdgram.methods.batches import added

Query = Callable[[pl.LazyFrame], pl.LazyFrame]
Change = Callable[[pl.DataFrame], pl.DataFrame]


def schema_of(frame: pl.DataFrame | pl.LazyFrame) -> pl.Schema:
    """Asked of a copy: once a scan knows its schema, filters no longer pass a row index."""
    return (frame.clone() if isinstance(frame, pl.LazyFrame) else frame).collect_schema()


class Backend(ABC):
    """Rows that can be mapped, reduced and collected. Each change gives a new one.

    The defaults suit rows in this process, where a task is done at once and is its own result.
    """

    #: Whether a pass over the rows costs no reading, and whether other processes hold them.
    in_memory: ClassVar[bool] = False
    is_remote: ClassVar[bool] = False

    #: For the schema and for `explain()`. On a cluster, it has no rows.
    plan: pl.LazyFrame
    #: The number of rows, once they have been counted.
    known_height: int | None = None

    @cached_property
    def schema(self) -> pl.Schema:
        with polars_errors():
            return schema_of(self.plan)

    @property
    def height(self) -> int:
        if self.known_height is None:
            self.known_height = int(self.query(lambda plan: plan.select(pl.len()))["len"].sum())
        return self.known_height

    @abstractmethod
    def then(self, query: Query) -> Self:
        """The rows under a longer plan. On a cluster, each partition sees only its own."""

    @abstractmethod
    def map(self, change: Change) -> Backend:
        """The same, for a function of whole frames."""

    @abstractmethod
    def batches(self) -> Iterator[pl.DataFrame]: ...

    def with_columns(self, *columns: Any, **named: Any) -> Backend:
        longer = self.then(lambda plan: plan.with_columns(*columns, **named))
        longer.known_height = self.known_height
        return longer

    def select(self, names: Iterable[str]) -> Self:
        wanted = list(dict.fromkeys(names))
        return self.then(lambda plan: plan.select(wanted))

    def numbered(self, name: str) -> Backend:
        return self.then(lambda plan: plan.with_row_index(name))

    def query(self, query: Query) -> pl.DataFrame:
        """On a cluster, an aggregation gives a row for each partition."""
        with polars_errors():
            return self.then(query).collect()

    def head(self, count: int) -> pl.DataFrame:
        return self.query(lambda plan: plan.head(count))

    def collect(self) -> pl.DataFrame:
        with polars_errors():
            return self.plan.collect()

    def map_reduce[S](self, summarise: Callable[[pl.DataFrame], S]) -> S:
        """The sum, by `+`, of each batch's summary."""
        return reduce(added, map(summarise, self.batches()))

    def kept_if_small(self, *, is_costly: bool) -> Backend:
        """In memory, if that spares passes and takes little room."""
        return self

    def require_room(self, row_bytes: float, job: str, instead: str) -> None:
        """Refuse to hold so many bytes for each row."""
        require_memory(self.height * row_bytes, f"{job} for {self.height:,} rows", instead)

    def require_row_wise(self, expressions: Sequence[pl.Expr], schema: pl.Schema) -> None:  # noqa: B027
        """Refuse expressions that need all rows, if they cannot have them."""

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """A task. The arguments may be other tasks."""
        return work(*arguments)

    def persist(self, tasks: list[Any]) -> list[Any]:
        """The tasks, worked out once however often they are used."""
        return tasks

    def gather(self, tasks: list[Any]) -> list[Any]:
        return tasks

    def as_scan(self, change: Change, schema: pl.Schema) -> pl.LazyFrame:
        """Each batch once it is changed. A Polars query inside its own callback can deadlock."""
        from polars.io.plugins import register_io_source

        def read(names: list[str] | None, test: pl.Expr | None, *_: Any) -> Iterator[pl.DataFrame]:
            for batch in filter(len, self.batches()):
                batch = change(batch).cast(schema)
                yield (batch if test is None else batch.filter(test))[names or schema.names()]

        return register_io_source(read, schema=schema)
