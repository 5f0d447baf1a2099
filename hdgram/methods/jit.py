"""How every numba kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, cast

import numba
import scipy.linalg  # noqa: F401  numba loads it later; `Workers` must see its BLAS from the start

# Everything in fastmath but its promise that no value is infinite or NaN.
_REORDER = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel[F: Callable[..., Any]](function: F, *, exact: bool = False) -> F:
    """Compile on first use, cache on disk, and release the GIL so that `Workers` can share it.

    Unless `exact`, arithmetic may be reordered.
    """
    compile_ = partial(numba.njit, nogil=True, fastmath=not exact and _REORDER, error_model="numpy")
    try:
        compiled = compile_(function, cache=True)
    except RuntimeError:  # neither the installation nor the user's cache folder can be written to
        return cast(F, compile_(function))

    # A full disk costs only the cache. numba has no setting for that.
    if (cache := getattr(compiled, "_cache", None)) is not None:
        cache.save_overload = partial(_if_there_is_room, cache.save_overload)
    return cast(F, compiled)


def _if_there_is_room(save: Callable[..., None], *arguments: Any) -> None:
    with suppress(OSError):
        save(*arguments)
