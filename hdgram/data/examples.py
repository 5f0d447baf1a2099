"""Remembers which frames are hdgram's own examples, so that a spec file can name them."""

import functools
import inspect
import weakref
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl


class Example(NamedTuple):
    #: Such as "iris" or "shapes.cube".
    name: str
    options: dict[str, Any]


MAKERS: dict[str, Callable[..., Any]] = {}
_issued: dict[int, tuple[Example, Any]] = {}


def example[**P, T](make: Callable[P, T]) -> Callable[P, T]:
    name = ("shapes." if make.__module__.endswith("shapes") else "") + make.__name__

    @functools.wraps(make)
    def issue(*arguments: P.args, **options: P.kwargs) -> T:
        frame = make(*arguments, **options)
        given = dict(inspect.signature(make).bind(*arguments, **options).arguments)
        _issued[id(frame)] = Example(name, given), _state(frame)
        weakref.finalize(frame, _issued.pop, id(frame), None)
        return frame

    MAKERS[name] = issue
    return issue


def recognised(data: object) -> Example | None:
    """The example that this very frame was issued as, if it has not been changed since."""
    found = _issued.get(id(data))
    if found is None:
        return None
    is_same = data.equals(found[1]) if isinstance(data, pl.DataFrame) else _state(data) == found[1]
    return found[0] if is_same else None


def _state(table: Any) -> Any:
    """A frame's copy, or a digest of all that hdgram would read of an AnnData."""
    if isinstance(table, pl.DataFrame):
        return table.clone()
    x = table.X
    parts = (x.data, x.indices, x.indptr) if hasattr(x, "indptr") else ()
    stored = (list(table.obsm), list(table.layers), list(table.uns), table.raw is None)
    return [zlib.crc32(part) for part in parts], table.obs.to_csv(), table.var.to_csv(), stored
