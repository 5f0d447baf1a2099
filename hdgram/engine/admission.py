"""Refuse a table that is too long for a method, before it is read whole, imputed or reduced."""

from hdgram.data.table import Table
from hdgram.errors import HdgramError
from hdgram.methods.arrays import fewest_distinct
from hdgram.methods.method import Method

_GLIMPSED_ROWS = 100_000
_GLIMPSED_CELLS = 50_000_000


def require_room(table: Table, method: Method) -> None:
    """Blank and repeated rows may not count, so the method's own check has the last word."""
    if table.rows.is_remote or not table.features.names:
        return
    try:
        method.require_room(table.height)
    except HdgramError as refusal:
        try:
            method.require_room(_fewest_rows(table))
        except HdgramError:
            raise refusal from None


def _fewest_rows(table: Table) -> int:
    table = table.head(min(_GLIMPSED_ROWS, _GLIMPSED_CELLS // len(table.features.names)))
    return fewest_distinct(table.values()) - 1  # one may be blank
