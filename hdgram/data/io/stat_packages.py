"""SPSS, Stata and SAS files, with their value labels and declared gaps."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from hdgram.data.inputs import Input
from hdgram.data.io.containers import damage
from hdgram.data.io.file import File, require_room
from hdgram.data.io.folders import sas_catalogs
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.value_labels import Variable, from_variables
from hdgram.errors import HdgramError
from hdgram.extras import require
from hdgram.records.vectors import as_series

#: Stata's and SAS's, of which pyreadstat knows only the commonest spellings.
_DATE_FORMATS = {
    "extra_date_formats": r"%-?t?d|(DATE|DDMMYY.?|MMDDYY.?|YYMMDD.?|MMYY.?|YYMM.?|YYMON|YYQR?.?"
    r"|MONYY|(WEEK|WORD)DAT[EX]|NLDATE\D*|[BE]8601DA|JULIAN|MINGUO|NENGO)[\d.]*$",
    "extra_datetime_formats": r"%-?t[cC]|(DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)"
    r"|NLDATM\D*|[BE]8601D[NTXZ])[\d.]*$",
}


def read_spss(file: File, options: ReadOptions) -> Input:
    return _read("SPSS", "read_por" if file.suffix == ".por" else "read_sav", file, options)


def read_stata(file: File, options: ReadOptions) -> Input:
    return _read("Stata", "read_dta", file, options)


def read_sas(file: File, options: ReadOptions) -> Input:
    is_transport = file.head.startswith(b"HEADER")
    if is_transport and sum(map(len, file.blocks())) % 80:
        raise HdgramError("it is cut short: a SAS transport file ends with a whole 80-byte record.")
    return _read("SAS", "read_xport" if is_transport else "read_sas7bdat", file, options)


def _read(package: str, function: str, file: File, options: ReadOptions) -> Input:
    library = require("pyreadstat", "formats", f"A file from {package}")
    settings = {
        "output_format": "dict",
        **({"encoding": options.encoding} if options.encoding else {}),
    }
    with damage(package), _in_its_encoding():
        _, about = getattr(library, function)(file.source(), metadataonly=True, **settings)
        require_room(40 * (about.number_rows or 0) * about.number_columns)
        formats = about.original_variable_types
        dates = {
            option: [own for own in formats.values() if own and re.match(pattern, own)]
            for option, pattern in _DATE_FORMATS.items()
        }
        values, about = getattr(library, function)(file.source(), **settings, **dates)
        sets = dict(about.value_labels)
        for catalog in sas_catalogs(file.path):
            sets |= library.read_sas7bcat(catalog, **settings)[1].value_labels
    labels = {name: sets.get(key, {}) for name, key in about.variable_to_label.items()}
    wording = about.column_names_to_labels
    columns = (_column(name, own, formats.get(name) or "") for name, own in values.items())
    return from_variables(
        [Variable(c, labels.get(c.name, {}), wording.get(c.name)) for c in columns]
    )


@contextmanager
def _in_its_encoding() -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise HdgramError(
            "its text is not in the encoding that it declares. Name the right one, as in "
            "encoding='latin1'."
        ) from error


def _column(name: str, cells: Any, format_: str) -> pl.Series:
    """An empty text is these programs' gap."""
    values = as_series(name, cells)
    if period := values.dtype.is_numeric() and re.match(r"%-?t([wmqh])", format_):
        counts = pl.lit(values).cast(pl.Int64, strict=False)
        return pl.select(_first_days(counts, period[1]).alias(name)).to_series()
    return values.replace("", None) if values.dtype == pl.String else values


def _first_days(counts: pl.Expr, period: str) -> pl.Expr:
    """Stata counts weeks, months, quarters and half-years from 1960."""
    per_year = {"w": 52, "m": 12, "q": 4, "h": 2}[period]
    years, within = counts // per_year + 1960, counts % per_year
    if period == "w":
        return pl.date(years, 1, 1) + pl.duration(weeks=within)
    return pl.date(years, 1 + within * (12 // per_year), 1)
