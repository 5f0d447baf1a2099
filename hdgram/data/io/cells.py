"""Give each column of text cells the type that all its cells support."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from hdgram.data.features import cut_into_columns, side_by_side
from hdgram.data.io.dates import BEGINS_AS_DATE, as_dates, as_given_dates
from hdgram.data.io.grid import BATCH_CELLS, by_column, stacked_batches
from hdgram.data.io.missing import TEXT_GAPS, spellings
from hdgram.data.io.number_columns import MAX_VALUE, number_frame, read_numbers
from hdgram.data.io.options import ReadOptions
from hdgram.data.key_names import unit_of
from hdgram.errors import HdgramError

#: An embedding as pandas writes a list or an array to CSV.
_VECTOR = r"^\[\s*(?:-?\d[.\d]*(?:[eE][-+]?\d+)?(?:,\s*|\s+)){3,}-?\d[.\d]*(?:[eE][-+]?\d+)?\s*\]$"
_OTHER_VALUE = rf"^(?:(?i:true|false)$|\[\s*-?\d|{BEGINS_AS_DATE})"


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
    own = given_dates(cells, options)
    if options.date_format and not own:
        raise HdgramError(f"no column fits date_format={options.date_format!r}.")
    rest = cells[:, _others(cells, own)]
    numbers = _as_numbers(_without_units(rest), options, separator, decimals)
    rest = rest[:, _others(rest, numbers.frame.columns)]
    for name in _perhaps_values(rest, options):
        if (column := _as_other_values(rest[name], options)) is not None:
            own[name] = column
    gaps = (cells[name].filter(own[name].is_null()).drop_nulls().str.strip_chars() for name in own)
    frames = [numbers.frame, pl.DataFrame(own), *_as_text(rest[:, _others(rest, own)], options)]
    return Typed(side_by_side(frames, cells.columns), numbers.decimals, numbers.gaps.union(*gaps))


def _others(cells: pl.DataFrame, taken: Iterable[str]) -> list[str]:
    return list(itertools.filterfalse(set(taken).__contains__, cells.columns))


def _first_rows(cells: pl.DataFrame) -> pl.DataFrame:
    """They rule out nearly every column of text."""
    return cells.head(int(np.clip(BATCH_CELLS // max(cells.width, 1), 8, 200)))


def _as_numbers(
    cells: pl.DataFrame, options: ReadOptions, separator: str | None, decimals: frozenset[str]
) -> Typed:
    """Just the columns that are."""
    if len(cells) > 4 * len(head := _first_rows(cells)):
        cells = cells[:, np.flatnonzero(~read_numbers(head, options).is_text).tolist()]
    found, names = read_numbers(cells, options, separator, decimals), cells.columns
    if doubt := found.unclear:
        raise HdgramError(
            f"{doubt.example!r} in column {names[doubt.place]!r} could {doubt.meanings}, and no "
            "other cell tells which. Name the decimal mark with decimal='.' or decimal=','."
        )
    kept = slice(None) if found.is_number.all() else found.is_number
    titles = list(itertools.compress(names, found.is_number))
    frame = number_frame(found.values[kept], found.is_whole[kept], titles, len(cells))
    long = [column.alias(names[j]) for j, column in found.long.items()]
    frame = frame.with_columns(long) if long else frame
    return Typed(frame, found.decimals, found.gaps(found.is_number))


def given_dates(cells: pl.DataFrame, options: ReadOptions) -> dict[str, pl.Series]:
    """The columns that fit `date_format`, by their names."""
    if not options.date_format:
        return {}
    values = (_values(column, options) for column in cells)
    dates = {own.name: as_given_dates(own, options.date_format) for own in values if own.count()}
    return {name: column for name, column in dates.items() if column is not None}


def _without_units(cells: pl.DataFrame) -> pl.DataFrame:
    """Under "length (mm)", a cell may say "39.1 mm"."""
    units = {name: pl.escape_regex(unit) for name in cells.columns if (unit := unit_of(name))}
    bare = [cells[name].str.replace(rf"(\d)\s*{unit}\s*$", "${1}") for name, unit in units.items()]
    return cells.with_columns(bare) if bare else cells


def _values(cells: pl.Series, options: ReadOptions) -> pl.Series:
    cell = pl.first().str.strip_chars()
    is_gap = cell.str.head(MAX_VALUE).str.to_lowercase().is_in(spellings(options.missing))
    return cells.to_frame().select(pl.when(~is_gap).then(cell)).to_series()


def _perhaps_values(cells: pl.DataFrame, options: ReadOptions) -> Iterator[str]:
    """The columns that begin as booleans, dates or vectors do."""
    names, head = cells.columns, _first_rows(cells)
    for batch, stacked in stacked_batches(head):
        fits = _values(stacked, options).str.contains(_OTHER_VALUE).fill_null(True)
        yield from itertools.compress(names[batch], by_column(fits, len(head)).all(axis=1))


def _as_other_values(cells: pl.Series, options: ReadOptions) -> pl.Series | None:
    values = _values(cells, options)
    if values.count() and values.str.contains(_VECTOR).all():
        vectors = values.str.extract_all(r"[-+.\deE]+").cast(pl.List(pl.Float64), strict=False)
        return vectors if vectors.list.len().drop_nulls().n_unique() == 1 else None
    if values.str.contains("(?i)^(true|false)$").all():
        return values.str.to_lowercase() == "true" if values.count() else None
    return as_dates(values)


def _as_text(cells: pl.DataFrame, options: ReadOptions) -> Iterator[pl.DataFrame]:
    names, gaps = cells.columns, [*TEXT_GAPS, *map(str, options.missing)]
    for batch, own in stacked_batches(cells):
        own = own.str.strip_chars() if own.str.contains(r"^\s|\s$").any() else own
        is_gap = own.is_in(gaps, nulls_equal=True)
        if is_gap.any() and "NA" not in options.missing:
            is_gap &= ~_is_region(own, is_gap, len(cells))
        if is_gap.any():
            own = pl.select(pl.when(~is_gap).then(own)).to_series()
        yield cut_into_columns(own, names[batch])


def _is_region(stacked: pl.Series, is_gap: pl.Series, height: int) -> pl.Series:
    """Among two-letter codes, NA is Namibia or North America."""
    is_filled = by_column(~is_gap & stacked.is_not_null(), height)
    is_code = by_column(stacked.str.contains("^[A-Z]{2}$").fill_null(False), height)
    has_codes = is_filled.any(axis=1) & (is_code | ~is_filled).all(axis=1)
    return stacked.eq_missing("NA") & pl.Series(np.repeat(has_codes, height))
