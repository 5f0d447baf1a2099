"""Find what stands above a sheet's body."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet import conventions
from hdgram.data.io.sheet.conventions import Annotation
from hdgram.data.io.sheet.evidence import CERTAIN, header_evidence, is_annotation
from hdgram.data.io.sheet.header import find_header, given_header, is_directive
from hdgram.data.io.sheet.names import column_names, levels
from hdgram.data.io.sheet.rows import Row, first_rows
from hdgram.data.io.sheet.sample import SheetSample
from hdgram.data.key_names import names_time, spelling, unit_of
from hdgram.errors import Caveat, HdgramError, listing

_MAX_ANNOTATIONS = 100


@dataclass(frozen=True)
class SheetLayout:
    #: The header's cells, with "" where a column has none. Each record has as many cells.
    names: list[str]
    #: The most cells that a record may fill.
    width: int
    has_header: bool
    annotations: list[Annotation]
    #: The places of some columns in which the body holds values.
    value_columns: list[int]
    #: Whether a line that begins with a marker may be a comment.
    has_markers: bool
    #: The places of columns that the format declares to be labels, whatever they hold.
    labels: Collection[int]
    is_regular: bool
    notes: tuple[str, ...]


def find_layout(rows: Iterator[Row], options: ReadOptions) -> tuple[SheetLayout, list[Row]]:
    """The layout, and those rows of the body that were taken to find it."""
    given = options.header
    head = first_rows(rows, max(given, default=0) + 1 if isinstance(given, tuple) else 0)
    if not head:
        raise HdgramError("the file is empty.")
    known = conventions.declared(head, rows)
    sample, given = SheetSample(known.rows, options), known.header if given is None else given
    if isinstance(given, tuple):
        places = given_header(sample, given)
    else:
        places = [] if given is False else find_header(sample, is_certain=bool(given))
    start = places[-1] + 1 if places else _first_without_header(sample)
    below = _annotation_rows(sample, start, options) if places and not known.annotations else []
    header, body = [sample.rows[i] for i in places], sample.rows[max([start - 1, *below]) + 1 :]
    names = column_names(sample, places, body, joins=isinstance(given, tuple))
    width = max([len(names), *([len(row.cells) for row in header] or [sample.width])])
    annotations = [
        *(_annotations_above(sample, places, len(names)) if places else ()),
        *known.annotations,
        *(
            annotation(sample.rows[i], options.transpose or not sample.holds_values[0])
            for i in below
        ),
    ]
    skipped = [
        i
        for i in range([*places, start][0])
        if sample.is_full(i) and sample.rows[i].used > 2 and not _describes_columns(sample, i)
    ]
    layout = SheetLayout(
        names,
        width,
        bool(header),
        annotations,
        [j for j in sample.columns[sample.holds_values].tolist() if j < width],
        has_markers=sample.marked == [row.is_marked for row in sample.rows],
        labels={
            *known.labels,
            *conventions.categorical(annotations),
            *conventions.bookkeeping(names),
        },
        is_regular=sample.is_regular,
        notes=_notes(
            sample, [*(skipped if given is None else ()), *(() if options.transpose else below)]
        ),
    )
    return layout, body


def _notes(sample: SheetSample, places: list[int]) -> tuple[str, ...]:
    """For the caption: full rows that nothing but a guess keeps out of the body."""
    lines = [sample.rows[i].line for i in places if not sample.marked[i]]
    plural = "s" * (len(lines) > 1)
    note = Caveat(f"not read as data: line{plural} {listing(lines, 4, quote=False)}")
    return (note,) if lines else ()


def _describes_columns(sample: SheetSample, i: int) -> bool:
    is_labelled = sample.is_labelled(i) and sample.width > 2 and sample.is_full(i)
    return sample.fits(i) and (sample.marked[i] or is_labelled)


def _annotations_above(sample: SheetSample, places: list[int], width: int) -> Iterator[Annotation]:
    """Marker lines with a cell for each column, and the groups that a spanning header makes."""
    marked = [i for i in range(places[0]) if _describes_columns(sample, i)]
    yield from conventions.above_header([sample.rows[i] for i in marked])
    *upper, lowest = levels([sample.rows[i] for i in places])
    are_groups = not upper and 1 < len(set(lowest[1:])) <= len(lowest[1:]) / 2
    for cells in [["", *lowest[1:]]] if are_groups else upper:
        yield Annotation("header", [*[""] * (width - len(cells)), *cells])


def annotation(row: Row, is_labelled: bool) -> Annotation:
    """If the first column holds the rows' labels, it says what this row is."""
    if row.is_marked or (is_labelled and any(map(str.isalpha, row.label))):
        return Annotation(row.bare_label, ["", *row.cells[1:]])
    return Annotation("annotation", row.cells)


def _first_without_header(sample: SheetSample) -> int:
    """Records with no value at all may come before the first that has some."""
    rows = [i for i in range(len(sample.rows)) if not sample.marked[i]]
    start = sample.first_record()
    if start is None:
        return next((i for i in rows if sample.is_full(i)), 0)
    while start and start - 1 in rows and not sample.after_gap[start]:
        i = start - 1
        is_data = sample.values[i] or sample.is_full(i) or sample.words[i]
        if not (sample.fits(i) and is_data) or sample.is_labelled(i):
            break
        start = i
    return start


def _annotation_rows(sample: SheetSample, start: int, options: ReadOptions) -> list[int]:
    places, count = list[int](), len(sample.rows)
    for i in range(start, min(count, start + _MAX_ANNOTATIONS)):
        if is_directive(sample.rows[i]) or is_annotation(sample, i) or _is_axis(sample, i):
            places.append(i)
        elif not sample.marked[i] or sample.is_record(i):
            break
    if options.transpose:  # a row of ages, say, among rows of text that stand above many genes
        top = range(start, start + min((count - start) // 5, _MAX_ANNOTATIONS))
        wordy = [i for i in top if sample.words[i] > 1 and is_annotation(sample, i)]
        places = sorted({*places, *range(start, max(wordy, default=-1) + 1)})
    return [i for i in places if sample.rows[i].used > 1 or sample.width == 1]


def _is_axis(sample: SheetSample, i: int) -> bool:
    """Whether a row of numbers places the columns, as wavelengths do under the bands' names."""
    has_no_label = not (sample.holds_values[0] or sample.filled[i, 0])
    if _is_condition(sample, i) or _is_over_words(sample, i):
        return True
    return has_no_label and header_evidence(sample, i) >= 2 * CERTAIN


def _is_condition(sample: SheetSample, i: int) -> bool:
    """As a plate reader's "Time [s]" is, under its cycles and over wells that have no unit."""
    label, last = sample.rows[i].label, sample.rows[sample.core[-1]].label
    is_named = names_time(label) or spelling(label) in ("temp", "temperature")
    return is_named and bool(unit_of(label)) and not unit_of(last)


def _is_over_words(sample: SheetSample, i: int) -> bool:
    """As chromosomes and positions are, over genotypes."""
    are_values = sample.value[i, sample.in_use & ~sample.holds_values]
    return bool(not sample.filled[i, 0] and len(are_values) > 3 and are_values.mean() > 0.8)
