"""Dates as people type them. Where day and month cannot be told apart, nothing is guessed."""

import re

import polars as pl

from hdgram.data.key_names import names_date
from hdgram.errors import HdgramError

_EPOCH_SERIAL = 25_569
_TIMES = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f%#z")
# What a column's first cell begins with, and the formats that it may then have.
_SPELLINGS = {
    r"\d{4}([-/.])\d\d?\1\d\d?": ("%Y{0}%m{0}%d",),
    r"\d{4}(-)\d\d$": ("%Y-%m",),
    r"\d\d?([-/])\d\d?\1\d{4}": ("%d{0}%m{0}%Y", "%m{0}%d{0}%Y"),
    r"\d\d?([-/])\d\d?\1\d\d\b": ("%d{0}%m{0}%y", "%m{0}%d{0}%y"),
    r"\d\d?(\.)\d\d?\.\d{4}": ("%d.%m.%Y",),
    r"\d\d(\.)\d\d\.\d\d\b": ("%d.%m.%y",),
    r"\d\d?([- /])[A-Za-z]{3,9}\1\d{4}": ("%d{0}%B{0}%Y",),
    r"\d\d?([- /])[A-Za-z]{3,9}\1\d\d\b": ("%d{0}%B{0}%y",),
    r"[A-Za-z]{3,9} \d\d?(,?) \d{4}": ("%B %d{0} %Y",),
    r"[A-Za-z]{3,9}([- ])\d{4}$": ("%B{0}%Y",),
}
BEGINS_AS_DATE = "|".join(start.replace(r"\1", ".") for start in _SPELLINGS)
LOOKS_LIKE_DATE = (
    r"^(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\b|\d\d?[- /][A-Za-z]{3,9}[- "
    r"/]\d\d|[A-Za-z]{3,9} \d\d?,? \d{4})"
)


def as_dates(cells: pl.Series) -> pl.Series | None:
    """The column as dates or times, if every cell is one and there is only one way to read them."""
    first = cells.drop_nulls()[0]
    for start, formats in _SPELLINGS.items():
        if (match := re.match(start, first)) and cells.str.contains(
            "^" + start.replace(r"\1", re.escape(match[1]))
        ).all():
            readings = [_parsed(cells, form.format(match[1])) for form in formats]
            whole = [dates for dates in readings if dates.null_count() == cells.null_count()]
            return _tidy(whole[0]) if whole and whole[0].equals(whole[-1]) else None
    return None


def as_given_dates(cells: pl.Series, form: str) -> pl.Series | None:
    """The column in the user's format, or None if it holds something else."""
    dates = _parsed(cells, form)
    failed = dates.is_null() & cells.is_not_null()
    if not failed.any():
        return _tidy(dates)
    if dates.count() and cells.str.contains(LOOKS_LIKE_DATE).all() and as_dates(cells) is None:
        raise HdgramError(
            f"{cells.filter(failed)[0]!r} in column {cells.name!r} does not fit "
            f"date_format={form!r}. Check the order of day and month."
        )
    return None


def _parsed(cells: pl.Series, form: str) -> pl.Series:
    text = cells.str.replace(r"(\d)T(\d)", "${1} ${2}")
    form = form.replace("dT%", "d %")
    if "%d" not in form and "%e" not in form and "%j" not in form:
        text, form = text + " 1", f"{form} %d"
    dates = text.str.to_datetime(form, strict=False, time_unit="us").dt.replace_time_zone(None)
    for time in () if "%M" in form else _TIMES:
        if dates.null_count() == cells.null_count():
            break
        timed = text.str.to_datetime(f"{form} {time}", strict=False, time_unit="us")
        dates = dates.fill_null(timed.dt.replace_time_zone(None))
    return dates


def _tidy(dates: pl.Series) -> pl.Series:
    return dates.dt.date() if (dates.dt.truncate("1d") == dates).all() else dates


def with_serial_dates(frame: pl.DataFrame) -> pl.DataFrame:
    """A column named as dates may hold a spreadsheet's count of days, here from 1970 to 2063."""
    serials = [
        column
        for column in map(frame.get_column, filter(names_date, frame.columns))
        if column.dtype.is_numeric() and column.count()
        if column.is_between(_EPOCH_SERIAL, 60_000).all()
    ]
    seconds = (((days - _EPOCH_SERIAL) * 86_400).round().cast(pl.Int64) for days in serials)
    dates = [_tidy((s * 10**6).cast(pl.Datetime("us"))) for s in seconds]
    return frame.with_columns(dates) if dates else frame
