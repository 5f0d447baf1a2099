"""Give each column of text cells the type that all its cells support."""

import numpy as np
import polars as pl

from hdgram.data.files import numbers
from hdgram.data.files.dates import as_dates, as_given_dates
from hdgram.data.files.options import ReadOptions
from hdgram.errors import HdgramError

#: Gaps in any column.
TEXT_GAPS = ["", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"]
#: Gaps among numbers, dates and booleans, in any letter case.
GAPS = [
    *(gap.lower() for gap in TEXT_GAPS),
    *("?", "-", "--", "---", "–", "—", ".", "..", "...", "none", "nil", "missing", "n.a.", "\\n"),
    *("nat", "-nan", "#na", "#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?"),
]


def is_gap(cells: pl.Expr, options: ReadOptions) -> pl.Expr:
    spellings = [*GAPS, *(str(gap).lower() for gap in options.missing)]
    return cells.is_null() | cells.str.to_lowercase().is_in(spellings)


def typed(cells: pl.DataFrame, options: ReadOptions, separator: str | None = None) -> pl.DataFrame:
    """`cells` holds only text. The file's `separator` helps to tell what 1,234 means."""
    if not cells.width or not len(cells):
        return cells
    # One long column, so that the work does not grow with the number of expressions.
    cell = pl.col("cell")
    stacked = (
        pl.concat([c.rename("cell") for c in cells], rechunk=True)
        .to_frame()
        .select(cell.str.strip_chars(), column=pl.int_range(pl.len()) // len(cells))
    )
    stacked = stacked.with_columns(value=pl.when(~is_gap(cell, options)).then(cell))
    stacked = stacked.with_columns(bare=numbers.undressed(pl.col("value")))
    facts = _facts(stacked)
    marks = _decimal_marks(facts, cells.columns, options.decimal, separator)
    bare = pl.col("bare")
    stacked = stacked.with_columns(
        pl.when(pl.lit(pl.Series([m == "," for m in marks])).gather(pl.col("column")))
        .then(numbers.plain(bare, ","))
        .otherwise(numbers.plain(bare, "."))
        .alias("plain")
    )
    columns, dated = [], False
    for j, (name, mark) in enumerate(zip(cells.columns, marks, strict=True)):
        own = stacked.slice(j * len(cells), len(cells))
        values, column = own["value"].rename(name), None
        if not values.count():
            column = values.cast(pl.Float64)
        elif (
            options.date_format
            and (column := as_given_dates(values, options.date_format)) is not None
        ):
            dated = True
        elif mark:
            column = _as_numbers(own["plain"].rename(name))
        elif values.str.to_lowercase().is_in(["true", "false"]).all():
            column = values.str.to_lowercase() == "true"
        else:
            column = as_dates(values)
        columns.append(_as_text(own["cell"].rename(name), options) if column is None else column)
    if options.date_format and not dated:
        raise HdgramError(f"no column fits date_format={options.date_format!r}.")
    return pl.DataFrame(columns)


def _facts(stacked: pl.DataFrame) -> pl.DataFrame:
    """Per column: which decimal marks fit every cell, and a cell in which the mark matters."""
    bare = pl.col("bare")
    return (
        stacked.with_columns(
            *(bare.str.contains(pattern).alias(mark) for mark, pattern in numbers.PATTERNS.items()),
            marked=pl.when(bare.str.contains("[.,]")).then("value"),
            currency=pl.col("value").str.extract(r"(\p{Sc})"),
        )
        .group_by("column", maintain_order=True)
        .agg(
            pl.col(".", ",").all() & (pl.col("currency").drop_nulls().n_unique() < 2),
            pl.col("marked").drop_nulls().first(),
        )
    )


def _decimal_marks(
    facts: pl.DataFrame, names: list[str], given: str | None, separator: str | None
) -> list[str | None]:
    """Each column's decimal mark, or None if it does not hold numbers."""
    if given:
        return [given if fits else None for fits in facts[given]]
    rows = facts.select(".", ",", "marked").rows()
    certain = {"." if point else "," for point, comma, _ in rows if point != comma}
    marks: list[str | None] = []
    for name, (point, comma, example) in zip(names, rows, strict=True):
        if point != comma or not (point and example):
            marks.append("." if point else "," if comma else None)
        elif len(certain) == 1:
            marks.append(next(iter(certain)))
        elif "," not in certain and (separator == "," or (separator != ";" and "," not in example)):
            marks.append(".")
        else:
            raise HdgramError(
                f"{example!r} in column {name!r} could have decimals or thousands, and no other "
                "cell tells which. Name the decimal mark with decimal='.' or decimal=','."
            )
    return marks


def _as_numbers(plain: pl.Series) -> pl.Series | None:
    whole = plain.cast(pl.Int64, strict=False)
    if whole.null_count() == plain.null_count():
        return whole
    floats = plain.cast(pl.Float64)
    is_long_code = np.nanmax(floats.to_numpy()) >= 2**63 and plain.str.contains(r"^[0-9]+$").all()
    return None if is_long_code else floats


def _as_text(cells: pl.Series, options: ReadOptions) -> pl.Series:
    gaps = [*TEXT_GAPS, *map(str, options.missing)]
    others = cells.filter(~cells.is_in(gaps))
    # Among two-letter codes, NA is Namibia or North America.
    if len(others) and others.str.contains("^[A-Z]{2}$").all() and "NA" not in options.missing:
        gaps.remove("NA")
    return cells.to_frame().select(pl.when(~pl.first().is_in(gaps)).then(pl.first())).to_series()
