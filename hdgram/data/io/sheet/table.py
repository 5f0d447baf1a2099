"""A sheet's records and annotation rows as an input."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from hdgram.data.inputs import Input, from_frame
from hdgram.data.io.cells import Typed, typed
from hdgram.data.io.dates import with_serial_dates
from hdgram.data.io.missing import gap_notes
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet.body import Body, count_empty
from hdgram.data.io.sheet.conventions import Annotation
from hdgram.data.io.sheet.layout import find_layout
from hdgram.data.io.sheet.repeats import without_repeats
from hdgram.data.io.sheet.rows import filled_rows, padded
from hdgram.data.io.sheet.totals import count_totals
from hdgram.data.names import distinct_names, numbered
from hdgram.errors import Caveat


def read_sheet(lines: Iterable[tuple[int, list[str]]], options: ReadOptions) -> Input:
    rows = filled_rows(lines)
    layout, first = find_layout(rows, options)
    body = Body(layout, options)
    cells = body.cells(itertools.chain(first, rows)).as_frame(body.columns)
    return as_input(Typed(cells), body, options)


def as_input(
    read: Typed,
    body: Body,
    options: ReadOptions,
    separator: str | None = None,
    *,
    is_terminated: bool = True,
) -> Input:
    """`read` has a column for each of the body's. Those that are still text are typed here."""
    layout, frame = body.layout, read.frame
    notes = [*layout.notes, *body.close(frame, is_terminated=is_terminated)]
    headings = padded(layout.names, layout.width)
    places = [
        j for j in range(frame.width) if headings[j] or count_empty(frame.to_series(j)) < len(frame)
    ]
    names = distinct_names(headings[j] for j in places)
    names = names if layout.has_header else list(numbered("x", len(places)))
    cells = frame if len(places) == frame.width else frame[:, [body.columns[j] for j in places]]
    cells.columns = names
    text = [j for j, column in enumerate(cells) if column.dtype == pl.String]

    def typed_rest(rows: pl.DataFrame) -> Typed:
        found, own = typed(rows[:, text], options, separator, read.decimals), rows.clone()
        for j, column in zip(text, found.frame, strict=True):
            own.replace_column(j, column)
        return found._replace(frame=own)

    whole = typed_rest(cells)
    if totals := count_totals(whole.frame):
        # Typed afresh, since the label may be all that kept a column of years or dates as text.
        whole = typed_rest(cells[:-totals])
        notes.append(Caveat(f"left out: the file's row{'s' * (totals > 1)} of totals"))
    labels = [name for j, name in zip(places, names, strict=True) if j in layout.labels]
    records = without_repeats(whole.frame, [headings[j] for j in places])
    return replace(
        from_frame(with_serial_dates(records), labels),
        feature_info=described(names, places, body.annotations, options),
        notes=(*notes, *gap_notes(read.gaps | whole.gaps, options.missing)),
        headless=not layout.has_header,
    )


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
