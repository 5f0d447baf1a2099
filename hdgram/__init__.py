"""A grammar of graphics for high-dimensional data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hdgram.errors import HdgramError, HdgramWarning
from hdgram.spec import Spec, hd, load, read
from hdgram.spec.charts import Layout

if TYPE_CHECKING:
    from hdgram import datasets, shapes

__all__ = [
    "HdgramError",
    "HdgramWarning",
    "Layout",
    "Spec",
    "datasets",
    "hd",
    "load",
    "read",
    "shapes",
]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    if name in ("datasets", "shapes"):
        return import_module(f"hdgram.{name}")
    raise AttributeError(f"module 'hdgram' has no attribute {name!r}")
