"""A progress bar that appears only when somebody is watching a long job."""

import sys
from collections.abc import Iterable

QUIET_SECONDS = 1.0


def progress[T](items: Iterable[T], label: str) -> Iterable[T]:
    in_notebook = "ipykernel" in sys.modules
    if not (in_notebook or (sys.stderr and sys.stderr.isatty())):
        return items
    from tqdm import tqdm

    # On stderr, a notebook would keep an empty red box once the bar has gone.
    stream = sys.stdout if in_notebook else sys.stderr
    return tqdm(items, desc=label, file=stream, delay=QUIET_SECONDS, leave=False)
