"""Polars' errors as hdgram's."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from hdgram.errors import HdgramError


@contextmanager
def polars_errors(where: str = "") -> Iterator[None]:
    """Report a failure in the user's data or expression without Polars' dump of the plan."""
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        cause = str(error).split("\n\n")[0]
        if "to a string value" in cause:
            cause = "a date cannot be compared with text. In SQL, write DATE '2024-01-31'."
        raise HdgramError(f"{where or 'Polars could not compute the table'}: {cause}") from error
