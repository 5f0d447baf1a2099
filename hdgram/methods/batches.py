"""Rows taken a batch at a time, and a matrix taken a chunk at a time on every core."""

import itertools
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, Protocol

import numpy as np

from hdgram.methods.arrays import Array, Matrix, dense, is_by_columns, is_sparse, spans
from hdgram.methods.workers import Workers, parallel_map
from hdgram.progress import progress

Summariser = Callable[[Array], Any]
#: A fit under way. It yields what it wants of the rows, and is sent that.
Passes = Generator[Summariser, Any]
_CHUNK_CELLS = 1 << 19


class Batches(Protocol):
    """Rows that can be read again and again, a matrix at a time."""

    def map_reduce[S](self, summarise: Callable[[Array], S]) -> S:
        """The sum, by `+`, of every batch's summary."""


@dataclass(frozen=True)
class InMemory:
    x: Matrix
    #: Whether a sparse matrix is made dense a chunk at a time. If not, it goes whole.
    unpacks: bool = False

    def map_reduce[S](self, summarise: Callable[[Array], S]) -> S:
        x = self.x
        if is_sparse(x) and not self.unpacks:
            return summarise(x)
        if len(chunks := _chunks(x)) < 2:
            return summarise(dense(x))

        def total(share: list[slice]) -> Any:
            return reduce(added, (summarise(dense(x[rows])) for rows in share))

        with Workers(most=len(chunks)) as workers:
            shares = [chunks[first :: workers.count] for first in range(workers.count)]
            return reduce(added, workers.map(total, shares))


def run_passes[K](
    fits: Mapping[K, Passes], totals: Callable[[dict[K, Summariser]], Mapping[K, Any]], label: str
) -> None:
    """Run several fits to their end, with each pass over the rows serving all of them."""
    answers: Mapping[K, Any] = dict.fromkeys(fits)
    for _ in _rounds(label):
        asked = {}
        for key, answer in answers.items():
            with suppress(StopIteration):
                asked[key] = fits[key].send(answer)
        if not asked:
            return
        answers = totals(asked)


def _rounds(label: str) -> Iterator[int]:
    """Most fits end too soon to be worth a progress bar."""
    yield from range(4)
    yield from progress(itertools.count(), label)


def map_chunks(
    function: Callable[[Array], Array], x: Array, width: int, dtype: Any = float,
    order: Literal["C", "F"] = "C",
) -> Array:  # fmt: skip
    """Apply a row-wise function that gives `width` columns."""
    result, chunks = np.empty((len(x), width), dtype, order), _chunks(x)
    parallel_map(lambda rows: np.copyto(result[rows], function(x[rows]), "unsafe"), chunks)
    return result


def by_rows(x: Matrix) -> Matrix:
    """Laid out for work that goes from row to row."""
    return map_chunks(np.asarray, x, x.shape[1], x.dtype) if is_by_columns(x) else x


def _chunks(x: Matrix) -> list[slice]:
    """Small enough to stay in cache, but long enough to pay for a wide table's cross-products."""
    width = max(x.shape[1], 1)
    return spans(x.shape[0], max(_CHUNK_CELLS // width, min(4 * width, 2_048)))


def added(a: Any, b: Any) -> Any:
    """Two batches' summaries as one. A plain tuple of them adds item by item."""
    return tuple(map(added, a, b, strict=True)) if type(a) is tuple else a + b
