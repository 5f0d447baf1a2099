"""Calls to vl-convert, which runs Vega outside a browser."""

import json
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from hdgram.limits import require_address_space

VEGA_LITE = "6.4"
#: They report each pass of the bundler, each line with no area, and that there is no window.
_LOUD_LOGGERS = {
    "swc_ecma_transforms_optimization": logging.CRITICAL,
    "tiny_skia": logging.CRITICAL,
    "vl_convert": logging.ERROR,
}


def as_json(spec: dict[str, Any], indent: int | None = None) -> str:
    separators = None if indent else (",", ":")
    return json.dumps(spec, indent=indent, separators=separators, allow_nan=False)


class _Hush:
    """Turns vl-convert's loggers down while any call is under way, and then back."""

    def __init__(self) -> None:
        self._lock, self._calls, self._levels = threading.Lock(), 0, dict[str, int]()

    def __enter__(self) -> None:
        with self._lock:
            if not self._calls:
                self._levels = {name: logging.getLogger(name).level for name in _LOUD_LOGGERS}
                self._set(_LOUD_LOGGERS)
            self._calls += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._calls -= 1
            if not self._calls:
                self._set(self._levels)

    @staticmethod
    def _set(levels: dict[str, int]) -> None:
        for name, level in levels.items():
            logging.getLogger(name).setLevel(level)


_hush = _Hush()


@contextmanager
def vega_runtime() -> Iterator[Any]:
    """The `vl_convert` module, with its loggers turned down."""
    require_address_space()
    import vl_convert

    with _hush:
        yield vl_convert


def convert(spec: dict[str, Any], form: str, **options: Any) -> Any:
    with vega_runtime() as vega:
        return getattr(vega, f"vegalite_to_{form}")(as_json(spec), vl_version=VEGA_LITE, **options)


@cache
def load_font(path: str | None) -> None:
    """vl-convert does not look in every folder that matplotlib does."""
    if path:
        with vega_runtime() as vega:
            vega.register_font_directory(str(Path(path).parent))


def prepare_for(suffix: str) -> None:
    """If this format needs Vega, have it load on another core while the chain computes."""
    if suffix.lower() not in (".json", ".html"):
        _start_runtime()


@cache
def _start_runtime() -> None:
    trial = {"data": {"values": []}, "mark": "point"}
    with vega_runtime():  # imported here, since the thread would wait for the GIL at every turn
        threading.Thread(target=convert, args=(trial, "vega")).start()
