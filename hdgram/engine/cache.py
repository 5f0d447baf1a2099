"""Outcomes of steps, shared by every spec that branches from the same data."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

import polars as pl

from hdgram.engine.step import Outcome
from hdgram.methods.arrays import is_sparse

MAX_BYTES = 2 * 2**30
MAX_ENTRIES = 512


class StepCache:
    """Drops the least recently used outcomes past its limits, and all of a source's with it."""

    def __init__(self) -> None:
        self._entries: OrderedDict[tuple[int, Hashable], tuple[Outcome, dict[int, int]]] = (
            OrderedDict()
        )
        self._owners: set[int] = set()
        self._lock = threading.RLock()

    def get(self, owner: object, key: Hashable) -> Outcome | None:
        with self._lock:
            entry = self._entries.get((id(owner), key))
            if entry is not None:
                self._entries.move_to_end((id(owner), key))
        return entry[0] if entry else None

    def put(self, owner: object, key: Hashable, outcome: Outcome) -> None:
        kept = list(outcome.table.held_arrays())
        with self._lock:
            if id(owner) not in self._owners:
                self._owners.add(id(owner))
                weakref.finalize(owner, self._forget, id(owner))
            self._entries[id(owner), key] = outcome, {id(values): _size(values) for values in kept}
            # What the newest outcome holds cannot be freed, so it does not count.
            while len(self._entries) > MAX_ENTRIES or self.size(set(map(id, kept))) > MAX_BYTES:
                self._entries.popitem(last=False)

    def size(self, except_for: set[int] | frozenset[int] = frozenset()) -> int:
        """Bytes held, counting once what several outcomes share."""
        sizes = {key: size for _, own in list(self._entries.values()) for key, size in own.items()}
        return sum(size for key, size in sizes.items() if key not in except_for)

    def _forget(self, owner: int) -> None:
        with self._lock:
            self._owners.discard(owner)
            for key in [key for key in list(self._entries) if key[0] == owner]:
                self._entries.pop(key, None)


def _size(values: Any) -> int:
    if isinstance(values, pl.DataFrame):
        return int(values.estimated_size())
    return values.data.nbytes + values.indices.nbytes if is_sparse(values) else values.nbytes


cache = StepCache()
