"""Packages that only some features need."""

from importlib import import_module
from typing import Any

from hdgram.errors import Unavailable


def require(module: str, extra: str, feature: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise Unavailable(
            f"{feature} needs the package {module!r}. Install it from your copy of hdgram with: "
            f'pip install ".[{extra}]" (the extra hdgram[{extra}]).'
        ) from error
