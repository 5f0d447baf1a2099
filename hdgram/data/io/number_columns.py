"""Find the columns of text that are numbers, many at a time, as a table may have thousands."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from hdgram.data.features import cut_into_columns, side_by_side
from hdgram.data.io import numbers
from hdgram.data.io.grid import Grid, by_column, stacked_batches
from hdgram.data.io.missing import MARKS, as_text_codes, spellings
from hdgram.data.io.options import ReadOptions
from hdgram.methods.arrays import Array, spans

#: No number, date or boolean is as long.
MAX_VALUE = 400
_TWO_CHOICES = [f"{a},{b}" for a, b in itertools.combinations(range(1, 10), 2)]


class Doubt(NamedTuple):
    """The first column in which a mark could mean two things."""

    place: int
    example: str
    meanings: str


@dataclass(frozen=True)
class Numbers:
    """Each array has a row, or an item, for each column."""

    #: NaN for a gap. The rows of columns that are not numbers mean nothing.
    values: Array
    is_number: Array
    is_whole: Array
    #: The columns of whole numbers that are too long to be floats, by their places.
    long: dict[int, pl.Series]
    #: The decimal marks that some column's cells leave no doubt of.
    decimals: frozenset[str]
    unclear: Doubt | None
    #: Whether a cell is neither a number nor a gap, so that no further rows can make it numbers.
    is_text: Array
    #: For each column, the list of its cells that are gaps among numbers.
    _gaps: pl.Series

    def gaps(self, columns: Array) -> frozenset[str]:
        return frozenset(self._gaps.filter(columns).explode().drop_nulls().unique())


class _Reading(NamedTuple):
    #: The cells without their dressing, and null for gaps. None if no column is numbers.
    bare: pl.Series | None
    #: For each column: whether each mark fits, an `example` in which that matters, and its `gaps`.
    facts: pl.DataFrame


def read_numbers(
    cells: pl.DataFrame | Grid,
    options: ReadOptions,
    separator: str | None = None,
    decimals: frozenset[str] = frozenset(),
) -> Numbers:
    """The `separator` and other columns' `decimals` tell what 1,234 is."""
    height, width = cells.height, cells.width
    batches = stacked_batches(cells) if width else [(slice(0, 0), pl.Series(dtype=pl.String))]
    readings = [(batch, _reading(own, max(height, 1), options)) for batch, own in batches]
    facts = pl.concat([reading.facts for _, reading in readings])
    fits = {mark: facts[mark].to_numpy() for mark in ".,"}
    decimals |= {mark for mark, other in (".,", ",.") if (fits[mark] & ~fits[other]).any()}
    has_comma = fits[","] & (~fits["."] | (decimals == {","}))
    unclear = None if options.decimal else _doubt(facts, decimals, separator)
    values, is_number = np.empty((width, height)), fits["."] | fits[","]
    is_text = ~is_number & facts["has_values"].to_numpy()
    is_whole, long = np.zeros(width, bool), {}
    for batch, (bare, _) in readings:
        if bare is None:
            continue
        text = _castable(bare, is_number[batch], has_comma[batch])
        own, whole = values[batch], text.cast(pl.Int64, strict=False)
        own[:] = text.cast(pl.Float64).to_numpy().reshape(own.shape)
        is_whole[batch] = by_column(whole.is_null() == text.is_null(), height).all(axis=1)
        for j in np.flatnonzero(are_long(own)).tolist():
            if is_whole[batch.start + j]:
                long[batch.start + j] = whole.slice(j * height, height)
            elif text.slice(j * height, height).str.contains(r"^[0-9]+$").all():
                is_number[batch.start + j] = False  # codes of twenty digits
    return Numbers(values, is_number, is_whole, long, decimals, unclear, is_text, facts["gaps"])


def plain_numbers(
    grid: Grid, gaps: list[str], is_whole: Array, has_commas: bool
) -> tuple[Array, Array] | None:
    """A row for each column, and which of those that were whole still are.

    None unless each cell is one of `gaps`, or a number that is too short to be a code.
    """
    cells = grid.cells.str.replace_many([",", "."], [".", ","]) if has_commas else grid.cells
    shape = grid.height, grid.width
    for dtype in (pl.Int64, pl.Float64)[not is_whole.all() :]:
        values = cells.cast(dtype, strict=False).to_numpy()
        is_number = np.abs(values) < 2**53
        if is_number.all() or grid.cells.filter(~is_number).is_in(gaps).all():
            break
    else:
        return None
    if dtype == pl.Float64 and is_whole.any():
        fits = cells.cast(pl.Int64, strict=False).is_not_null().to_numpy() == is_number
        is_whole = is_whole & fits.reshape(shape).all(axis=0)
    return values.reshape(shape).T, is_whole


def are_long(columns: Array) -> Array:
    """Whether each has a number past 2⁵³, where floats skip whole numbers."""
    most, least = np.fmax.reduce(columns, 1, initial=0), np.fmin.reduce(columns, 1, initial=0)
    return np.asarray(np.fmax(most, -least) >= 2**53)


def _reading(stacked: pl.Series, height: int, options: ReadOptions) -> _Reading:
    cell, value, bare, example = map(pl.col, ("cell", "value", "bare", "example"))
    is_plain = cell.str.contains(numbers.WHOLE_OR_POINTED)
    odd = pl.when(~is_plain).then(cell.str.head(MAX_VALUE))
    is_gap = (
        odd.str.to_lowercase()
        .is_in(spellings(as_text_codes(options.missing)))
        .fill_null(cell.is_null())
    )
    cells = (
        stacked.to_frame("cell")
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
    fits = {
        mark: bare.str.contains(pattern) if options.decimal in (None, mark) else pl.lit(False)
        for mark, pattern in numbers.PATTERNS.items()
    }
    facts = (
        cells.with_columns(
            **fits,
            example=pl.when(bare.str.contains("[.,]")).then(value),
            currency=pl.col("odd").str.extract(r"(\p{Sc})"),
        )
        .group_by("column", maintain_order=True)
        .agg(
            pl.col(*fits).all()
            & (pl.col("currency").drop_nulls().n_unique() < 2)
            & ((value.count() > 0) | ~pl.col("is_mark").any()),
            example.drop_nulls().first(),
            are_choices=example.is_in(_TWO_CHOICES).all()
            & example.count().is_between(3, value.count() - 1)
            & ~example.str.ends_with("5").all(),
            has_values=value.count() > 0,
            gaps=cell.filter(value.is_null()).drop_nulls().unique(),
        )
    )
    return _Reading(cells["bare"] if (facts["."] | facts[","]).any() else None, facts)


def _doubt(facts: pl.DataFrame, decimals: frozenset[str], separator: str | None) -> Doubt | None:
    examples, needs_comma = facts["example"], facts[","] & ~facts["."]
    if separator == "," and needs_comma.any() and facts["are_choices"].filter(needs_comma).all():
        place = needs_comma.arg_true()[0]
        return Doubt(place, examples[place], "have decimals or list two choices")
    if len(decimals) == 1 or (not decimals and separator == ","):
        return None
    is_open = facts["."] & facts[","] & examples.is_not_null()
    if not decimals and separator != ";":
        is_open &= examples.str.contains(",", literal=True)
    doubts = (Doubt(j, examples[j], "have decimals or thousands") for j in is_open.arg_true())
    return next(doubts, None)


def _castable(bare: pl.Series, is_number: Array, has_comma: Array) -> pl.Series:
    """Null in the columns that are not numbers."""
    height, marked = len(bare) // len(is_number), {".": ~has_comma, ",": has_comma}
    options = [
        pl.when(pl.Series(np.repeat(own, height))).then(numbers.plain(pl.first(), mark))
        for mark in marked
        if (own := is_number & marked[mark]).any()
    ]
    return bare.to_frame().select(pl.coalesce(options)).to_series()


def number_frame(values: Array, is_whole: Array, names: Sequence[str], height: int) -> pl.DataFrame:
    """The first `height` values in each row, as a column. The frame takes over their memory."""
    frames = []
    for batch in spans(len(values), 2**18 // max(values.shape[1], 1)):
        own = values[batch]
        is_known = ~np.isnan(own)
        wholes = is_whole[batch] & is_known[:, :height].any(axis=1)
        with np.errstate(invalid="ignore"):
            for rows in spans(height if wholes.any() else 0, 2**16):
                np.copyto(own.view(np.int64)[:, rows], own[:, rows], "unsafe", wholes[:, None])
        parts = []
        for dtype, chosen in ((np.int64, wholes), (np.float64, ~wholes)):
            if chosen.any():
                cells = pl.Series(own.view(dtype).ravel())
                if not is_known[chosen, :height].all():
                    cells = pl.select(pl.when(pl.Series(is_known.ravel())).then(cells)).to_series()
                part = cut_into_columns(cells, names[batch])
                parts.append(part if chosen.all() else part[:, chosen])
        frames.append(side_by_side(parts, names[batch]).head(height))
    return side_by_side(frames, names)
