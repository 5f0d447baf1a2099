"""Join a header's rows into one name for each column."""

import itertools
from collections import Counter

from hdgram.data.io.sheet.rows import DETACHED_MARKER, Row, padded
from hdgram.data.io.sheet.sample import SheetSample


def column_names(
    sample: SheetSample, places: list[int], body: list[Row], *, joins: bool
) -> list[str]:
    """With "" where a column has none. With `joins`, every row of the header is in each name."""
    records = [row for row in body if not (row.is_marked and any(sample.marked))]
    if not places:
        return [""] * min(sample.width, max((row.used for row in records), default=1))
    header = [sample.rows[i] for i in places]
    names = joined(header) if joins else _shortest(header)
    if len(header) == 1 and (groups := sample.groups(places[0])):  # replicates under one name
        names = padded(names, max(len(names), sample.columns[groups[-1][-1]] + 1))
        for first, *others in (sample.columns[own] for own in groups):
            for j in others:
                names[j] = names[first]
    return ["", *names] if _lacks_index(header[0], len(names), records) else names


def _lacks_index(header: Row, count: int, body: list[Row]) -> bool:
    """R writes no heading above its row names."""
    records = [row for row in body if row.used > 1]
    labels = [row.label for row in records]
    is_shifted = len(header.cells) == count and all(len(r.cells) == count + 1 for r in records)
    are_row_names = len(set(labels)) == len(labels) and (
        all(map(str.isdecimal, labels)) or all(any(map(str.isalpha, own)) for own in labels)
    )
    return is_shifted and are_row_names and any(row.used > count for row in records)


def levels(header: list[Row]) -> list[list[str]]:
    """Each row's cells. An upper one's go on to the right, until it or one above has a new one."""
    width = max(row.used for row in header)
    rows = [[" ".join(cell.split()) for cell in padded(row.cells, width)] for row in header]
    rows[0][0] = rows[0][0].removeprefix(DETACHED_MARKER)
    for j in range(1, width):
        for level, cells in enumerate(rows[:-1]):
            is_named_below = any(lower[j] for lower in rows[level + 1 :])
            is_same_group = all(upper[j] == upper[j - 1] for upper in rows[:level])
            # A cell with nothing below it heads its own column, and spans no others.
            spans = any(lower[j - 1] for lower in rows[level + 1 :])
            if not cells[j] and is_named_below and is_same_group and spans:
                cells[j] = cells[j - 1]
    return rows


def joined(header: list[Row]) -> list[str]:
    """A cell that is merged downwards counts once."""
    columns = zip(*levels(header), strict=True)
    return [" ".join(part for part, _ in itertools.groupby(c) if part) for c in columns]


def _shortest(header: list[Row]) -> list[str]:
    """The lowest row's, if they are distinct and the rows above only sort them into groups."""
    *upper, lowest = levels(header)
    names = [low or whole for low, whole in zip(lowest, joined(header), strict=True)]
    sizes = [Counter(cells) for cells in upper]
    are_groups = all(
        counts[cell] > 1 or cell in ("", low) or not low
        for cells, counts in zip(upper, sizes, strict=True)
        for cell, low in zip(cells[1:], lowest[1:], strict=True)
    )
    is_distinct = len(set(names) - {""}) == sum(map(bool, names))
    return names if are_groups and is_distinct else joined(header)
