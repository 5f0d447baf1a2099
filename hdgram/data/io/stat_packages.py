"""SPSS, Stata and SAS files, with their value labels and declared gaps."""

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
    with damage(package):
        _, about = getattr(library, function)(file.source(), metadataonly=True, **settings)
        require_room(40 * (about.number_rows or 0) * about.number_columns)
        values, about = getattr(library, function)(file.source(), **settings)
        sets = dict(about.value_labels)
        for catalog in sas_catalogs(file.path):
            sets |= library.read_sas7bcat(catalog, **settings)[1].value_labels
    labels = {name: sets.get(key, {}) for name, key in about.variable_to_label.items()}
    wording = about.column_names_to_labels
    return from_variables(
        [Variable(_column(n, own), labels.get(n, {}), wording.get(n)) for n, own in values.items()]
    )


def _column(name: str, cells: Any) -> pl.Series:
    """An empty text is these programs' gap."""
    values = as_series(name, cells)
    return values.replace("", None) if values.dtype == pl.String else values
