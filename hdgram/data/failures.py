"""Polars' errors as hdgram's."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from hdgram.data.names import HIDDEN
from hdgram.errors import HdgramError

_OF_PLANS = (
    pl.exceptions.ColumnNotFoundError,
    pl.exceptions.DuplicateError,
    pl.exceptions.ShapeError,
)


@contextmanager
def polars_errors(where: str = "") -> Iterator[None]:
    """Report a failure in the user's data or expression without Polars' dump of the plan."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).split("\n\n")[0]
        if not where and isinstance(error, _OF_PLANS) and HIDDEN in cause.partition(";")[0]:
            # Only hdgram names such columns, so this is its own bug.
            raise
        if "to a string value" in cause:
            cause = "a date cannot be compared with text. In SQL, write DATE '2024-01-31'."
        raise HdgramError(f"{where or 'Polars could not compute the table'}: {cause}") from error
