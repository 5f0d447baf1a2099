"""Frozen dataclasses that are changed by copying."""

from dataclasses import replace
from typing import Any, Self


class Frozen:
    def replaced(self, **changes: Any) -> Self:
        return replace(self, **changes)  # type: ignore[type-var]
