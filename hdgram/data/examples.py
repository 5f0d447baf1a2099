"""Remembers which frames are hdgram's own examples, so that a spec file can name them."""

import functools
import inspect
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec

import polars as pl

P = ParamSpec("P")


class Example(NamedTuple):
    #: Such as "iris" or "shapes.cube".
    name: str
    options: dict[str, Any]


MAKERS: dict[str, Callable[..., pl.DataFrame]] = {}
_issued: dict[int, tuple[Example, pl.DataFrame]] = {}


def example(make: Callable[P, pl.DataFrame]) -> Callable[P, pl.DataFrame]:
    name = ("shapes." if make.__module__.endswith("shapes") else "") + make.__name__

    @functools.wraps(make)
    def issue(*arguments: P.args, **options: P.kwargs) -> pl.DataFrame:
        frame = make(*arguments, **options)
        given = dict(inspect.signature(make).bind(*arguments, **options).arguments)
        _issued[id(frame)] = Example(name, given), frame.clone()
        weakref.finalize(frame, _issued.pop, id(frame), None)
        return frame

    MAKERS[name] = issue
    return issue


def recognised(data: object) -> Example | None:
    """The example that this very frame was issued as, if it has not been changed since."""
    found = _issued.get(id(data))
    return found[0] if found and isinstance(data, pl.DataFrame) and data.equals(found[1]) else None
