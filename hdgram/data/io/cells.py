"""Give each column of text cells the type that all its cells support."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from hdgram.data.io import numbers
from hdgram.data.io.dates import as_dates, as_given_dates
from hdgram.data.io.missing import MARKS, TEXT_GAPS, as_text_codes, spellings
from hdgram.data.io.options import ReadOptions
from hdgram.data.key_names import unit_of
from hdgram.errors import HdgramError

_BATCH_CELLS, _LONG_COLUMN = 2**15, 20_000
#: No number, date or boolean is as long.
_MAX_VALUE = 400
#: An embedding as pandas writes a list or an array to CSV.
_VECTOR = r"^\[\s*(?:-?\d[.\d]*(?:[eE][-+]?\d+)?(?:,\s*|\s+)){3,}-?\d[.\d]*(?:[eE][-+]?\d+)?\s*\]$"


class Typed(NamedTuple):
    frame: pl.DataFrame
    #: The decimal marks that some column's cells leave no doubt of.
    decimals: frozenset[str] = frozenset()
    #: The cells that were taken for gaps among values, without repeats.
    gaps: frozenset[str] = frozenset()


def typed(
    cells: pl.DataFrame,
    options: ReadOptions,
    separator: str | None = None,
    decimals: frozenset[str] = frozenset(),
) -> Typed:
    """`cells` holds only text. The `separator` and other columns' `decimals` tell what 1,234 is."""
    if not cells.width or not len(cells):
        return Typed(cells)
    readings = [
        reading
        for batch in _batches(_without_units(cells))
        for reading in _readings(batch, options)
    ]
    certain = decimals.union(next(iter(r.numbers)) for r in readings if len(r.numbers) == 1)
    columns, gaps, dated = [], set[str](), False
    for text, reading in zip(cells, readings, strict=True):
        column = _as_given_dates(text, options)
        dated |= column is not None
        if column is None and reading.numbers:
            mark = options.decimal or _decimal_mark(reading, text.name, certain, separator)
            column = reading.numbers[mark]
        elif column is None:
            column = _as_other_values(text, options)
        gaps.update(() if column is None else reading.gaps)
        columns.append(_as_text(text, options) if column is None else column.alias(text.name))
    if options.date_format and not dated:
        raise HdgramError(f"no column fits date_format={options.date_format!r}.")
    return Typed(pl.DataFrame(columns), certain, frozenset(gaps))


class _Reading(NamedTuple):
    #: The column's numbers under each decimal mark that fits all its cells.
    numbers: dict[str, pl.Series | None]
    #: A cell in which the mark matters.
    example: str | None
    gaps: list[str]


def _without_units(cells: pl.DataFrame) -> pl.DataFrame:
    """Under "length (mm)", a cell may say "39.1 mm"."""
    units = {name: pl.escape_regex(unit) for name in cells.columns if (unit := unit_of(name))}
    bare = [cells[name].str.replace(rf"(\d)\s*{unit}\s*$", "${1}") for name, unit in units.items()]
    return cells.with_columns(bare) if bare else cells


def _batches(cells: pl.DataFrame) -> Iterator[pl.DataFrame]:
    step = 1 if len(cells) > _LONG_COLUMN else _BATCH_CELLS // len(cells)
    return (cells[:, start : start + step] for start in range(0, cells.width, step))


def _readings(cells: pl.DataFrame, options: ReadOptions) -> Iterator[_Reading]:
    """The columns stand in one long one, so that the work does not grow with their number."""
    height, cell, value, bare = len(cells), pl.col("cell"), pl.col("value"), pl.col("bare")
    marks = options.decimal or ".,"
    if cells.width == 1 and height > _LONG_COLUMN:  # the first cells rule out a column of text
        first = next(_readings(head := cells.head(200), options))
        if not first.numbers and head.n_unique() > len(first.gaps) + 1:
            yield first
            return
    is_plain = cell.str.contains(numbers.WHOLE_OR_POINTED)
    odd = pl.when(~is_plain).then(cell.str.head(_MAX_VALUE))
    is_gap = (
        odd.str.to_lowercase()
        .is_in(spellings(as_text_codes(options.missing)))
        .fill_null(cell.is_null())
    )
    stacked = (
        pl.concat([column.rename("cell") for column in cells], rechunk=True)
        .to_frame()
        .lazy()
        .select(cell.str.strip_chars(), column=pl.int_range(pl.len(), dtype=pl.UInt32) // height)
        .with_columns(odd=odd, is_gap=is_gap)
        .with_columns(
            is_mark=pl.col("odd").str.contains(MARKS).fill_null(False) & ~pl.col("is_gap")
        )
        .with_columns(value=pl.when(~pl.col("is_gap") & ~pl.col("is_mark")).then(cell))
        .with_columns(odd=pl.when(value.is_not_null()).then("odd"))
        .with_columns(bare=pl.coalesce(numbers.undressed(pl.col("odd")), value))
        .collect()
    )
    fits = {mark: bare.str.contains(numbers.PATTERNS[mark]) for mark in marks}
    facts = (
        stacked.with_columns(
            **fits,
            example=pl.when(bare.str.contains("[.,]")).then(value),
            currency=pl.col("odd").str.extract(r"(\p{Sc})"),
        )
        .group_by("column", maintain_order=True)
        .agg(
            pl.col(*marks).all()
            & (pl.col("currency").drop_nulls().n_unique() < 2)
            & ((value.count() > 0) | ~pl.col("is_mark").any()),
            pl.col("example").drop_nulls().first(),
            gaps=cell.filter(value.is_null()).drop_nulls().unique(),
        )
    )
    plain = {
        mark: stacked.select(numbers.plain(bare, mark)).to_series()
        for mark in marks
        if facts[mark].any()
    }
    for j, own in enumerate(facts.iter_rows(named=True)):
        fitting = [mark for mark in marks if own[mark]]
        differing = fitting if own["example"] else fitting[:1]
        read = {mark: _as_numbers(plain[mark].slice(j * height, height)) for mark in differing}
        read = {mark: read.get(mark, read[fitting[0]]) for mark in fitting}
        yield _Reading(read, own["example"], own["gaps"])


def _decimal_mark(
    reading: _Reading, name: str, certain: frozenset[str], separator: str | None
) -> str:
    example = reading.example
    if len(reading.numbers) == 1 or example is None:
        return next(iter(reading.numbers))
    if len(certain) == 1:
        return next(iter(certain))
    if not certain and (separator == "," or (separator != ";" and "," not in example)):
        return "."
    raise HdgramError(
        f"{example!r} in column {name!r} could have decimals or thousands, and no other "
        "cell tells which. Name the decimal mark with decimal='.' or decimal=','."
    )


def _as_numbers(plain: pl.Series) -> pl.Series | None:
    if plain.null_count() == len(plain):
        return plain.cast(pl.Float64)
    whole = plain.cast(pl.Int64, strict=False)
    if whole.null_count() == plain.null_count():
        return whole
    floats = plain.cast(pl.Float64)
    is_long_code = np.nanmax(floats.to_numpy()) >= 2**63 and plain.str.contains(r"^[0-9]+$").all()
    return None if is_long_code else floats


def _values(cells: pl.Series, options: ReadOptions) -> pl.Series:
    cell = pl.first().str.strip_chars()
    is_gap = cell.str.head(_MAX_VALUE).str.to_lowercase().is_in(spellings(options.missing))
    return cells.to_frame().select(pl.when(~is_gap).then(cell)).to_series()


def _as_given_dates(cells: pl.Series, options: ReadOptions) -> pl.Series | None:
    if options.date_format and (values := _values(cells, options)).count():
        return as_given_dates(values, options.date_format)
    return None


def _as_other_values(cells: pl.Series, options: ReadOptions) -> pl.Series | None:
    """Booleans, dates or vectors. The first cells rule out nearly every column of text."""
    first = _values(cells.head(200), options)
    if not first.str.contains(r"(?i)\d|^(true|false)$").all():
        return None
    values = _values(cells, options)
    if first.count() and first.str.contains(_VECTOR).all() and values.str.contains(_VECTOR).all():
        vectors = values.str.extract_all(r"[-+.\deE]+").cast(pl.List(pl.Float64), strict=False)
        return vectors if vectors.list.len().drop_nulls().n_unique() == 1 else None
    if values.str.contains("(?i)^(true|false)$").all():
        return values.str.to_lowercase() == "true" if values.count() else None
    return as_dates(values)


def _as_text(cells: pl.Series, options: ReadOptions) -> pl.Series:
    gaps = [*TEXT_GAPS, *map(str, options.missing)]
    cells = cells.str.strip_chars() if cells.str.contains(r"^\s|\s$").any() else cells
    if not (is_gap := cells.is_in(gaps)).any():
        return cells
    others = cells.filter(~is_gap)
    # Among two-letter codes, NA is Namibia or North America.
    if len(others) and others.str.contains("^[A-Z]{2}$").all() and "NA" not in options.missing:
        gaps.remove("NA")
    return cells.to_frame().select(pl.when(~pl.first().is_in(gaps)).then(pl.first())).to_series()
