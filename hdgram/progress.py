"""A progress bar that appears only when somebody is watching a long job."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 1.0


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    if not ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, delay=QUIET_SECONDS, leave=False)
