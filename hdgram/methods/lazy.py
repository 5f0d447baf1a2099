"""A fit that is often never wanted."""

from collections.abc import Callable
from typing import Any


class Lazy[T]:
    """Made on the first call. A pickle holds what was made, and not the rows that it came from."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make: Callable[[], T] | None = make

    def __call__(self) -> T:
        if (make := self._make) is not None:
            self._value, self._make = make(), None
        return self._value

    def __getstate__(self) -> dict[str, Any]:
        self()
        return vars(self)
