"""Files that hold several named objects, of which one is the table."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from hdgram.errors import HdgramError, listing, unknown


def chosen(names: Collection[str], tables: Collection[str], variable: str | None) -> str:
    """The one that `variable=` names, or else the only one of the `tables`."""
    if variable is not None:
        if variable not in names:
            raise unknown("variable", variable, names)
        return variable
    if not tables:
        raise HdgramError("it holds no table or matrix.")
    if len(tables) > 1:
        first = next(iter(tables))
        raise HdgramError(f"it holds {listing(tables)}. Choose, as in variable={first!r}.")
    return next(iter(tables))


@contextmanager
def damage(format_: str) -> Iterator[None]:
    """Around a library's reader, since each raises many types for a damaged file."""
    try:
        yield
    except HdgramError:
        raise
    except (NotImplementedError, ImportError, OverflowError) as error:
        raise HdgramError(
            f"it holds something that hdgram does not read ({error}). Save the table alone."
        ) from error
    except Exception as error:
        cause = str(error).partition("\n")[0][:120] or type(error).__name__
        raise HdgramError(
            f"it is not a whole {format_} file, and may be cut short ({cause})."
        ) from error
