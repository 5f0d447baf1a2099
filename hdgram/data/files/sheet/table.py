"""A sheet's records and annotation rows as an input."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from hdgram.data.files.cells import Typed, typed
from hdgram.data.files.dates import with_serial_dates
from hdgram.data.files.missing import gap_notes
from hdgram.data.files.options import ReadOptions
from hdgram.data.files.sheet.body import Body
from hdgram.data.files.sheet.conventions import Annotation
from hdgram.data.files.sheet.layout import find_layout
from hdgram.data.files.sheet.rows import filled_rows, padded
from hdgram.data.files.sheet.totals import count_totals
from hdgram.data.inputs import Input, from_frame
from hdgram.data.names import distinct_names, numbered


def read_sheet(lines: Iterable[tuple[int, list[str]]], options: ReadOptions) -> Input:
    rows = filled_rows(lines)
    layout, first = find_layout(rows, options)
    body = Body(layout, options)
    cells = pl.concat([body.cells(first), body.cells(rows)])
    return as_input(cells, body, options, notes=body.close(cells, is_terminated=True))


def as_input(
    frame: pl.DataFrame,
    body: Body,
    options: ReadOptions,
    *,
    notes: tuple[str, ...],
    separator: str | None = None,
    gaps: Iterable[str] = (),
) -> Input:
    """`frame` has a column for each of the body's. Those that are still text are typed here."""
    layout = body.layout
    headings = padded(layout.names, layout.width)
    places = [j for j, column in enumerate(frame) if headings[j] or _is_filled(column)]
    names = (
        distinct_names(headings[j] for j in places)
        if layout.has_header
        else numbered("x", len(places))
    )
    cells = pl.DataFrame([frame[:, j].alias(name) for j, name in zip(places, names, strict=True)])
    whole = _typed(cells, options, separator)
    if totals := count_totals(whole.frame):
        # Typed afresh, since the label may be all that kept a column of years or dates as text.
        whole = _typed(cells[:-totals], options, separator)
        notes = (*notes, f"left out: the file's row{'s' * (totals > 1)} of totals")
    labels = [name for j, name in zip(places, names, strict=True) if j in layout.labels]
    return replace(
        from_frame(with_serial_dates(whole.frame), labels),
        feature_info=described(names, places, body.annotations, options),
        notes=(*layout.notes, *notes, *gap_notes({*gaps, *whole.gaps}, options.missing)),
        headless=not layout.has_header,
    )


def _is_filled(column: pl.Series) -> bool:
    return bool(
        (column.str.strip_chars() != "").any() if column.dtype == pl.String else column.count()
    )


def _typed(frame: pl.DataFrame, options: ReadOptions, separator: str | None) -> Typed:
    text = typed(pl.DataFrame([c for c in frame if c.dtype == pl.String]), options, separator)
    own = text.frame.to_dict()
    return text._replace(frame=pl.DataFrame([own.get(column.name, column) for column in frame]))


def described(
    names: Sequence[str], places: Sequence[int], rows: list[Annotation], options: ReadOptions
) -> pl.DataFrame | None:
    """A row for each column. Lines of one name that fill different cells make one column."""
    codes = set(map(str, options.missing))
    merged: list[tuple[str, list[str]]] = []
    for name, cells in rows:
        every = padded(cells, max(places, default=0) + 1)
        own = ["" if (cell := every[j].strip()) in codes else cell for j in places]
        for other, earlier in merged:
            if other == name and not any(a and b for a, b in zip(earlier, own, strict=True)):
                earlier[:] = [a or b for a, b in zip(earlier, own, strict=True)]
                break
        else:
            merged += [(name, own)] if any(cell.strip("-=_–—:+ ") for cell in own) else []
    if not merged:
        return None
    titles = distinct_names((name for name, _ in merged), ["dimension"])
    text = pl.DataFrame({title: own for title, (_, own) in zip(titles, merged, strict=True)})
    about = typed(text, options.replaced(date_format=None), ",").frame
    return about.insert_column(0, pl.Series("dimension", names))
