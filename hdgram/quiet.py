"""Hold back one thread's warnings, which `warnings.catch_warnings` cannot do safely."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


class _ThisThread:
    """Stands where a warning filter has its pattern, and matches whatever one thread says."""

    def __init__(self) -> None:
        self.thread, self.heard = threading.get_ident(), list[str]()

    @property
    def pattern(self) -> str:
        """scikit-learn copies filters to its workers by this."""
        return ".*" if threading.get_ident() == self.thread else "(?!)"

    def match(self, message: str) -> bool:
        if is_own := threading.get_ident() == self.thread:
            self.heard.append(message)
        return is_own


@contextmanager
def silenced() -> Iterator[list[str]]:
    """Yields the messages held back. Other threads, and the filters afterwards, are untouched."""
    pattern = _ThisThread()
    filters: Any = warnings.filters
    filters.insert(0, entry := ("ignore", pattern, Warning, None, 0))
    try:
        yield pattern.heard
    finally:
        pattern.thread = 0  # another thread's catch_warnings may have copied the entry
        with suppress(ValueError):
            filters.remove(entry)
