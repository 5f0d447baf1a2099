"""A grammar of graphics for high-dimensional data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hdgram.errors import HdgramError, HdgramWarning

if TYPE_CHECKING:
    from hdgram import datasets, shapes
    from hdgram.records.registry import register
    from hdgram.spec import Layout, Spec, hd, load, read

__all__ = [
    "HdgramError",
    "HdgramWarning",
    "Layout",
    "Spec",
    "datasets",
    "hd",
    "load",
    "read",
    "register",
    "shapes",
]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    """Each part loads on first use, so that a worker or `--help` pays only for what it needs."""
    if name in ("datasets", "shapes"):
        return import_module(f"hdgram.{name}")
    if name in __all__:
        spec = import_module("hdgram.spec")  # which reserves the names that `register` refuses
        return spec.registry.register if name == "register" else getattr(spec, name)
    raise AttributeError(f"module 'hdgram' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
