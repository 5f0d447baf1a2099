"""How every numba kernel is compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import scipy.linalg  # noqa: F401  numba loads it later; `Workers` must see its BLAS from the start

F = TypeVar("F", bound=Callable[..., Any])

# Everything in fastmath but its promise that no value is infinite or NaN.
_REORDER = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: F) -> F:
    """Compile on first use, cache on disk, and release the GIL so that `Workers` can share it."""
    compile_ = partial(numba.njit, nogil=True, fastmath=_REORDER, error_model="numpy")
    try:
        return cast(F, compile_(function, cache=True))
    except RuntimeError:  # neither the installation nor the user's cache folder can be written to
        return cast(F, compile_(function))
