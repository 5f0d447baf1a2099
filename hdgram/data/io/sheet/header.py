"""Find the rows that name a sheet's columns."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from hdgram.data.io.sheet.evidence import (
    CERTAIN,
    header_evidence,
    is_annotation,
    resembles_records,
)
from hdgram.data.io.sheet.names import joined
from hdgram.data.io.sheet.rows import Row, padded
from hdgram.data.io.sheet.sample import SheetSample
from hdgram.data.key_names import is_row_key
from hdgram.errors import HdgramError, listing

#: More rows than this between a row of words and the body make it part of the notes.
_MAX_DISTANCE = 4


def find_header(sample: SheetSample, *, is_certain: bool) -> list[int]:
    """The places of the header's rows. With `is_certain`, the user has said that there is one."""
    start = sample.first_record()
    main = _over_text(sample, is_certain) if start is None else _over(sample, start, is_certain)
    if main is None:
        return []
    places = [main]
    while _spans(sample, places[0] - 1, places):
        places.insert(0, places[0] - 1)
    while _completes(sample, places[-1] + 1, places):
        places.append(places[-1] + 1)
    is_deep = len(places) > 1 and sample.holds_values.any()
    has_index = is_deep and _names_index(sample, places[-1] + 1, places[-1])
    return [*places, places[-1] + 1] if has_index else places


def given_header(sample: SheetSample, offsets: tuple[int, ...]) -> list[int]:
    places = [i for i, row in enumerate(sample.rows) if row.line - 1 in offsets]
    if not offsets or len(places) < len(set(offsets)):
        raise HdgramError(
            f"header={list(offsets)} names an empty row, or one past the end. It counts the lines "
            "above the header, so the first line is 0."
        )
    return places


def _over(sample: SheetSample, start: int, is_certain: bool) -> int | None:
    """The row of words above the first record, or else that record if it is unlike the rest."""
    heading, is_adjacent = _heading(sample, start)
    if heading is not None and is_adjacent:
        return _marked_key(sample, heading)
    weight = header_evidence(sample, start)
    if heading is None and start + 1 < len(sample.rows) and not sample.marked[start + 1]:
        weight += CERTAIN * (sample.words[start + 1] > 1 and is_annotation(sample, start + 1))
    if weight >= CERTAIN:
        return start
    if (heading := _marked_heading(sample, start) if heading is None else heading) is not None:
        return heading
    if _is_short_heading(sample, start - 1):
        return start - 1
    if weight and not is_certain:
        row = sample.rows[start]
        raise HdgramError(
            f"line {row.line:,} ({listing(map(str.strip, row.cells), 3, quote=False)}) could be "
            f"a header or data. If it names the columns, set header={row.line - 1}. If not, set "
            "header=False."
        )
    return start if is_certain else None


def _heading(sample: SheetSample, start: int) -> tuple[int | None, bool]:
    """The best row of words in the nearest run that has one, and whether that adjoins the body."""

    def merit(i: int) -> tuple[bool, int]:
        lacks_index = len(sample.rows[i].cells) == sample.width - 1
        named = sample.filled[i, sample.holds_values].sum() + lacks_index
        return sample.rows[i].used <= sample.width, named

    for run in _runs_above(sample, start):
        between = (i for i in range(run[-1], start) if not (sample.fits(i) and sample.values[i]))
        if sum(not sample.marked[i] for i in between) > _MAX_DISTANCE:
            break
        rows = [i for i in run if sample.words[i] and not sample.is_labelled(i)]
        rows = [i for i in rows if sample.is_full(i) or sample.groups(i)]
        rows = [i for i in rows if not (sample.values[i] and resembles_records(sample, i))]
        is_adjacent = run[-1] == start - 1 and not sample.after_gap[start]
        # "Points, 500" is a setting, and no row above a setting is the header.
        settings = [i for i in run if sample.value[i].any() and sample.rows[i].used == 2]
        if later := [i for i in rows if i > max(settings, default=-1)]:
            best = max(later, key=merit)
            if is_adjacent or sample.rows[best].used <= sample.width + 1:
                return best, is_adjacent
        elif rows and (is_adjacent or len(run) == 1):
            return rows[0], is_adjacent
        elif len(settings) > 1:
            break
    return None, False


def _is_short_heading(sample: SheetSample, i: int) -> bool:
    """Words just above the body that name many of its columns, though none that holds values."""
    if i < 0 or sample.marked[i] or sample.after_gap[i + 1] or sample.is_labelled(i):
        return False
    is_wordy = sample.word[i].sum() >= max(2, sample.in_use.sum() / 2)
    is_whole_row = sample.fits(i) and resembles_records(sample, i)
    has_gaps = (sample.filled[i] & sample.holds_values & ~sample.word[i]).any()
    return bool(is_wordy and not (has_gaps or is_whole_row))


def _runs_above(sample: SheetSample, start: int) -> Iterator[list[int]]:
    """Rows that no empty row, marker line or lone title parts, from the body upwards."""
    run: list[int] = []
    for i in reversed(range(start)):
        is_apart = sample.marked[i] or (sample.rows[i].used == 1 < sample.in_use.sum())
        run = run if is_apart else [i, *run]
        if run and (is_apart or sample.after_gap[i] or not i):
            yield run
            run = []


def _marked_heading(sample: SheetSample, start: int) -> int | None:
    """The last marker line with a cell for each column, as "#OTU ID" and NumPy's header have."""
    for i in reversed(range(start if sample.width > 1 else 0)):
        row = sample.rows[i]
        is_whole = sample.marked[i] and sample.fits(i) and sample.is_full(i)
        if is_whole and row.label[0] in "#%" and not is_directive(row):
            return i
    return None


def _marked_key(sample: SheetSample, heading: int) -> int:
    """A marker line that heads the ids is the header, and the row of words under it is not."""
    marked = _marked_heading(sample, heading)
    is_key = marked == heading - 1 and is_row_key(sample.rows[heading - 1].bare_label)
    return heading - 1 if is_key and not is_row_key(sample.rows[heading].label) else heading


def is_directive(row: Row) -> bool:
    return row.label.startswith("#q2:")


def _over_text(sample: SheetSample, is_certain: bool) -> int | None:
    """With no values to go by, the first full row is a header unless its cells recur."""
    rows = [i for i in range(len(sample.rows)) if not sample.marked[i] and sample.is_full(i)]
    # A title with commas in it is wider than the table.
    fitting = [i for i in rows if sample.rows[i].used <= sample.width]
    first = next(iter(fitting if len(fitting) > 1 else rows), 0)
    marked = _marked_heading(sample, first)
    if marked is not None and not is_row_key(sample.rows[first].label):
        label = sample.rows[marked].label
        if is_row_key(label) or label[1:2] != " ":
            return marked
    is_same, filled = sample.cells[first + 1 :] == sample.cells[first], sample.filled[first + 1 :]
    # A column of ticks holds its own name, or nothing.
    are_ticks = (is_same | ~filled).all(axis=0) & ~filled.all(axis=0)
    repeats = (is_same.any(axis=0) & ~are_ticks)[sample.in_use]
    return first if is_certain or repeats.mean() <= 0.5 else None


def _spans(sample: SheetSample, i: int, places: list[int]) -> bool:
    """Whether the row above tells the header's names apart, or sorts them into groups."""
    if i < 0 or sample.marked[i] or sample.after_gap[i + 1] or sample.is_labelled(i):
        return False
    row, header = sample.rows[i], [sample.rows[j] for j in places]
    if row.used == 1 or row.used > sample.width:
        return False
    return _distinct([row, *header]) > _distinct(header) or bool(sample.groups(i))


def _completes(sample: SheetSample, i: int, places: list[int]) -> bool:
    """Whether the row below names columns that the header leaves unnamed, or names alike."""
    if i >= len(sample.rows) - 1 or sample.marked[i] or sample.after_gap[i]:
        return False
    header = [sample.rows[j] for j in places]
    names = np.array(padded(joined(header), sample.width), object)[sample.columns]
    counts, own = Counter(names), sample.in_use & (sample.columns > 0)
    is_unnamed = ((names == "") & own & sample.filled[i]).any()
    are_alike = np.mean([counts[name] > 1 for name in names[sample.holds_values]] or 0) >= 0.5
    if not (is_unnamed or are_alike) or _distinct([*header, sample.rows[i]]) <= _distinct(header):
        return False
    if not sample.values[i] and sample.holds_values.any():
        # A survey's second row is empty under the ids and dates, which no record is.
        has_no_id = sample.words[i] and sample.holds_values[0] and not sample.filled[i, 0]
        is_bare = has_no_id or not sample.filled[i, sample.holds_values].any()
        return bool(is_bare or is_annotation(sample, i))
    return header_evidence(sample, i) >= CERTAIN or _repeats_under_each(sample, i, places[-1])


def _repeats_under_each(sample: SheetSample, i: int, above: int) -> bool:
    """As years, or replicates 1, 2, 3, do under each treatment."""
    first, *others = [list(sample.cells[i, own]) for own in sample.groups(above)] or [[]]
    counts = first == [str(n + 1) for n in range(len(first))]
    is_unlike = not sample.holds_values[0] and not resembles_records(sample, i)
    is_same = len(set(first)) == len(first) > 1 and all(other == first for other in others)
    return is_same and (counts or is_unlike)


def _names_index(sample: SheetSample, i: int, last: int) -> bool:
    """Under a header of several levels, pandas gives the index's names a row of their own."""
    if i >= len(sample.rows) - 1 or sample.value[i].any() or not sample.word[i, 0]:
        return False
    is_bare = not (sample.filled[i] & sample.holds_values & sample.filled[last]).any()
    return is_bare and not resembles_records(sample, i)


def _distinct(header: list[Row]) -> int:
    return len(set(joined(header)) - {""})
