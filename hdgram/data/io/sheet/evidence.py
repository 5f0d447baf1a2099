"""What speaks for a row being a header or an annotation, and not a record."""

import re
from collections import Counter

import numpy as np

from hdgram.data.io.sheet.sample import SheetSample
from hdgram.data.key_names import is_row_key, names_feature, spelling
from hdgram.methods.arrays import Array

#: Evidence of this weight makes a header. Less, but some, leaves it unclear.
CERTAIN = 2
_RULE = re.compile(r"[-=_–—:+ ]+")
_DIGITS = re.compile(r"\d+")
_GROUPING = re.compile(r"[\s'’%$€£]|[.,](?=.*[.,])")
_HEADINGS = frozenset({"sample", "samples", "word", "site", "species", "class", "group", "file"})


def header_evidence(sample: SheetSample, i: int) -> int:
    """How unlike the records below it is a row that has values where they do."""
    below = sample.records_below(i)
    own = sample.holds_values & sample.value[i]
    numbers = np.array([list(map(_as_float, sample.cells[j, own])) for j in (i, *below[:200])])
    numbers = numbers[:, ~np.isnan(numbers[0])]
    of_numbers = _of_numbers(numbers[0], numbers[1:]) if below and numbers.size else 0
    # Text beside a row of ordinary measurements is an odd label, and no heading.
    are_names = len(set(numbers[0])) == numbers.shape[1] > 1 and (numbers[0] % 1 == 0).all()
    of_labels = _of_labels(sample, i, below) if of_numbers or are_names else 0
    is_distinct = len(set(numbers[0])) >= 0.9 * numbers.shape[1]
    of_words = CERTAIN * (sample.words[i] and is_distinct and not resembles_records(sample, i))
    # R writes no heading above its row names, so its first heading stands over them.
    is_shifted = not sample.holds_values[0] and sample.value[i, 0] and not sample.fits(i)
    is_shifted = is_shifted and len(sample.rows[i].cells) == sample.width - 1
    return int(of_words + of_numbers + of_labels + CERTAIN * is_shifted)


def _as_float(cell: str) -> float:
    """Near enough to compare: the last point or comma is taken for the decimal mark."""
    try:
        return float(_GROUPING.sub("", cell).replace(",", "."))
    except ValueError:
        return np.nan


def _of_numbers(row: Array, body: Array) -> int:
    """An axis rises or falls throughout, lies far from the values, or is whole among fractions."""
    count, rows = len(row), np.vstack([row, body])
    steps = np.diff(rows, axis=1)
    # Where two detectors overlap, a long axis steps back once or twice.
    in_order = np.maximum((steps > 0).sum(1), (steps < 0).sum(1)) >= count - 1 - count // 50
    is_whole = (rows % 1 == 0).all(axis=1)
    are_years = in_order & is_whole & ((rows >= 1500) & (rows <= 2200)).all(axis=1)
    if are_years[0]:
        return CERTAIN * (not are_years[1:].any() if count == 1 else are_years[1:].mean() < 0.5)
    if len(set(row)) < max(2, 0.9 * count):
        return 0
    is_even = in_order & np.isclose(steps, steps[:, :1], rtol=0.01).all(axis=1)
    is_whole_alone = is_whole[0] and (body % 1 > 0).mean() > 0.5
    is_counter = is_even[0] and (count > 2 or (row[0], row[1]) == (0, 1))
    if is_even[0] and count >= 6 and is_even[1:].mean() < 0.5:
        return CERTAIN
    is_axis = in_order[0] and count >= 3 and in_order[1:].mean() < 0.1 + (count < 6) * 0.4
    low, high = np.fmin.reduce(body), np.fmax.reduce(body)
    beyond = np.maximum(row - high, low - row) > 2 * (high - low)
    is_far = len(body) >= 5 and count >= 3 and beyond.mean() > 0.8
    return int(
        is_axis * (CERTAIN if count >= 8 else is_far or is_whole_alone)
        + is_far * (1 + (in_order[0] and count >= 8))
        + is_whole_alone * (CERTAIN if is_counter or count >= 6 else count >= 3)
    )


def _of_labels(sample: SheetSample, i: int, below: list[int]) -> int:
    """Over text, a heading is empty, says what the column is, or is unlike every cell of it."""
    weight, novel = 0, []
    for j in np.flatnonzero(sample.in_use & ~sample.holds_values):
        cell, counts = sample.cells[i, j], Counter(sample.cells[below, j])
        if len(below) > 8 and min(counts.values()) > 1:
            novel.append(cell not in counts)
        elif cell not in counts:
            is_heading = not cell or is_row_key(cell) or names_feature(cell)
            is_heading = is_heading or spelling(cell) in _HEADINGS
            are_ids = len(below) > 1 and all(map(_DIGITS.search, counts))
            weight += (CERTAIN * is_heading or are_ids) * (not _DIGITS.search(cell))
    return weight + (len(novel) if all(novel) else 0)


def is_annotation(sample: SheetSample, i: int) -> bool:
    """Whether a row under the header describes the columns, as units and dashes do."""
    cells, labels = sample.cells[i], sample.word[i] & ~sample.holds_values
    if sample.filled[i].sum() > 1 and all(map(_RULE.fullmatch, cells[sample.filled[i]])):
        return True
    if sample.is_labelled(i) and not sample.is_labelled(sample.core[-1]):
        return sample.is_full(i)
    if sample.words[i] <= sample.values[i] or i == len(sample.rows) - 1:
        return False
    if sample.marked[i]:
        return sample.rows[i].used > 1
    is_unit = all(word[0] in "([" for word in cells[sample.word[i] & sample.holds_values])
    is_clear = sample.words[i] > 1 or is_unit or not labels.any()
    return bool(is_clear) and not resembles_records(sample, i)


def resembles_records(sample: SheetSample, i: int) -> bool:
    """Whether a row's stray words recur in the records below, or its labels are like theirs."""
    below = sample.cells[sample.records_below(i)]
    strays = set(sample.cells[i, sample.word[i] & sample.holds_values])
    return not strays.isdisjoint(below[:, sample.holds_values].flat) or any(
        _shape(sample.cells[i, j]) in set(map(_shape, below[:, j]))
        for j in np.flatnonzero(sample.word[i] & ~sample.holds_values)
    )


def _shape(cell: str) -> str:
    """What `s1` and `s20` have in common."""
    return _DIGITS.sub("0", cell)
