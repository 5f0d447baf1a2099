"""Rows in this process: a frame in memory, or a scan that is read a batch at a time."""

from collections.abc import Iterable, Iterator

import polars as pl

from hdgram.data.backends.base import Backend, Change, Query
from hdgram.data.failures import polars_errors
from hdgram.limits import KEEP_BYTES, memory_limit

_BATCH_CELLS = 4_000_000
_MIN_BATCH_ROWS = 1_024


class Memory(Backend):
    """A query runs at once, so that an error names its step."""

    in_memory = True

    def __init__(self, frame: pl.DataFrame, plan: pl.LazyFrame | None = None) -> None:
        self.frame, self.known_height = frame, len(frame)
        self.plan = frame.lazy() if plan is None else plan

    def then(self, query: Query) -> Memory:
        return Memory(query(self.frame.lazy()).collect(engine="in-memory"), query(self.plan))

    def map(self, change: Change) -> Memory:
        return Memory(change(self.frame))

    def select(self, names: Iterable[str]) -> Memory:
        return Memory(self.frame[list(dict.fromkeys(names))])

    def head(self, count: int) -> pl.DataFrame:
        return self.frame.head(count)

    def batches(self) -> Iterator[pl.DataFrame]:
        yield self.frame

    def collect(self) -> pl.DataFrame:
        return self.frame


class Scan(Backend):
    def __init__(self, plan: pl.LazyFrame, *, fits_memory: bool = False) -> None:
        """`fits_memory` is for text that is small enough to hold, and spares counting its rows."""
        self.plan, self.fits_memory = plan, fits_memory
        self._kept: Backend | None = None

    def then(self, query: Query) -> Scan:
        return Scan(query(self.plan), fits_memory=self.fits_memory)

    def map(self, change: Change) -> Memory:
        self.require_room(8 * len(self.schema), "This expression", "Name its columns")
        return Memory(change(self.collect()))

    def batches(self) -> Iterator[pl.DataFrame]:
        size, is_empty = max(_MIN_BATCH_ROWS, _BATCH_CELLS // len(self.schema)), True
        with polars_errors():
            for batch in filter(len, self.plan.collect_batches(chunk_size=size)):
                is_empty = False
                yield batch
        if is_empty:
            yield pl.DataFrame(schema=self.schema)

    def kept_if_small(self, *, is_costly: bool) -> Backend:
        """Text is slow to parse, so more of it is kept if a pass needs most of its columns."""
        if self._kept is None:
            room = int(memory_limit() / 4) if self.fits_memory and is_costly else KEEP_BYTES
            most = room // (8 * len(self.schema))
            is_small = (self.known_height or 0) <= most and len(head := self.head(most + 1)) <= most
            self._kept = Memory(head) if is_small else self
        return self._kept

    def require_room(self, row_bytes: float, job: str, instead: str) -> None:
        if not self.fits_memory:
            super().require_room(row_bytes, job, instead)
