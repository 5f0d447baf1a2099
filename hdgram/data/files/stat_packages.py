"""SPSS, Stata and SAS files, with their value labels and declared gaps."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.files.containers import damage
from hdgram.data.files.file import File, require_room
from hdgram.data.files.folders import sas_catalogs
from hdgram.data.files.options import ReadOptions
from hdgram.data.inputs import Input, from_frame
from hdgram.data.names import distinct_names
from hdgram.errors import listing
from hdgram.extras import require
from hdgram.records.vectors import as_series

_MIN_ITEMS, _MAX_POINTS = 4, 11


def read_spss(file: File, options: ReadOptions) -> Input:
    return _read("SPSS", "read_por" if file.suffix == ".por" else "read_sav", file, options)


def read_stata(file: File, options: ReadOptions) -> Input:
    return _read("Stata", "read_dta", file, options)


def read_sas(file: File, options: ReadOptions) -> Input:
    return _read(
        "SAS", "read_xport" if file.head.startswith(b"HEADER") else "read_sas7bdat", file, options
    )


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
    names = dict(zip(values, distinct_names(values), strict=True))
    columns = {name: _column(names[name], own) for name, own in values.items()}
    labels = {
        name: _of_values(sets[key], columns[name])
        for name, key in about.variable_to_label.items()
        if key in sets
    }
    items = _rating_items(labels, columns)
    scales = dict.fromkeys(values)
    for name, own in labels.items():
        seen = columns[name].drop_nulls().unique()
        if name not in items and 2 * sum(value in own for value in seen) > len(seen):
            columns[name] = _labelled(columns[name], own)
        elif own and columns[name].dtype.is_numeric():
            scales[name] = ", ".join(f"{code:g} = {label}" for code, label in own.items())
    wording = [about.column_names_to_labels.get(name) or None for name in values]
    info: dict[str, list[Any]] = {
        "dimension": list(names.values()),
        "label": wording,
        "scale": list(scales.values()),
    }
    return replace(
        from_frame(pl.DataFrame(list(columns.values()))),
        feature_info=pl.DataFrame({key: cells for key, cells in info.items() if any(cells)}),
        notes=(f"ratings taken as numbers: {listing(items, 3, quote=False)}",) if items else (),
    )


def _column(name: str, cells: Any) -> pl.Series:
    """These programs keep every number as a float, and an empty text for a gap."""
    values = as_series(name, cells)
    return values.replace("", None) if values.dtype == pl.String else values


def _of_values(labels: dict[Any, str], values: pl.Series) -> dict[Any, str]:
    """Without the labels of Stata's and SAS's lettered gaps."""
    is_text = values.dtype == pl.String
    return {
        code: label
        for code, label in labels.items()
        if isinstance(code, str) == is_text and code == code
    }


def _rating_items(labels: dict[str, dict[Any, str]], columns: dict[str, pl.Series]) -> list[str]:
    """Several variables on one short scale are what a survey measures, and so stay numbers."""
    scales = {
        name: tuple(own.items()) for name, own in labels.items() if columns[name].dtype.is_numeric()
    }
    uses = Counter(scales.values())
    return [
        name
        for name, scale in scales.items()
        if scale and uses[scale] >= _MIN_ITEMS and columns[name].count()
        if np.ptp(columns[name].drop_nulls().to_numpy()) < _MAX_POINTS
    ]


def _labelled(values: pl.Series, labels: dict[Any, str]) -> pl.Series:
    """Categories in the order of their codes. A code with no label stands for itself."""
    codes = values.drop_nulls().unique().sort().to_list()
    texts = [labels.get(code) or (code if isinstance(code, str) else f"{code:g}") for code in codes]
    order = pl.Enum(list(dict.fromkeys(texts)))
    return (
        values.replace_strict(codes, texts, default=None, return_dtype=order) if codes else values
    )
