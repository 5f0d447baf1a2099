"""Keep Python's cycle collector out of the way while a chain runs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS = 100_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Loading numba, or a wide table, makes many lasting objects, which it would scan in vain."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _ALLOCATIONS:  # as the user or an outer call has set it
        yield
        return
    gc.set_threshold(_ALLOCATIONS, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
