"""One search for all the steps of a chain: the first finds as many neighbours as any will want."""

import hashlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from hdgram.methods.arrays import Array

type Graph = tuple[Array, Array]

#: So many are kept after a chain has run, for the next: UMAP's and Leiden's usual number.
USUAL = 14
#: Up to so many, a search's first neighbours do not depend on how many more it finds.
MAX_SHARED = 100

_wanted = ContextVar("wanted", default=USUAL)
_last: dict[Hashable, Graph] = {}


@contextmanager
def wanting(count: int) -> Iterator[None]:
    token = _wanted.set(count if USUAL < count <= MAX_SHARED else USUAL)
    try:
        yield
    finally:
        _wanted.reset(token)
        for key, graph in list(_last.items()):
            _last[key] = _first(graph, USUAL) if graph[0].shape[1] > USUAL else graph


def shared(x: Array, how: Hashable, k: int, search: Callable[[int], Graph]) -> Graph:
    """The last search's first k, if it was of the same rows and found enough."""
    key = hashlib.sha1(np.ascontiguousarray(x).data, usedforsecurity=False).digest(), x.shape, how
    graph = _last.get(key)
    if graph is None or graph[0].shape[1] < k:
        graph = search(max(k, _wanted.get()))
    _last.clear()
    if k == graph[0].shape[1] > USUAL:  # no step wants more, and a copy of so many is large
        _last[key] = _first(graph, USUAL)
        return graph
    _last[key] = graph
    return _first(graph, k)


def _first(graph: Graph, k: int) -> Graph:
    return graph[0][:, :k].copy(), graph[1][:, :k].copy()
