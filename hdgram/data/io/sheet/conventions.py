"""Formats that say where their parts are, so that the layout need not be guessed."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from hdgram.data.io.sheet.rows import Row, first_rows
from hdgram.errors import HdgramError
from hdgram.limits import require_memory

_BOOKKEEPING = re.compile(
    r"Status|Progress|Duration \(in seconds\)|Finished|Location\w+|Q_\w+Score"
)


class Annotation(NamedTuple):
    """A row that says one thing of each column."""

    name: str
    cells: list[str]


class Declared(NamedTuple):
    #: The sheet's first rows, less the annotation rows.
    rows: list[Row]
    #: As the option.
    header: bool | tuple[int, ...] | None = None
    annotations: tuple[Annotation, ...] = ()
    #: The places of columns that describe the rows, whatever they hold.
    labels: Collection[int] = ()


def declared(head: list[Row], rest: Iterator[Row]) -> Declared:
    return _gct(head, rest) or _qualtrics(head) or _triangle(head, rest) or Declared(head)


def _gct(head: list[Row], rest: Iterator[Row]) -> Declared | None:
    """Version 1.3's second line counts rows, samples, annotation columns and annotation rows."""
    sizes = head[1].cells[: head[1].used] if len(head) > 2 and head[0].label == "#1.3" else []
    if len(sizes) != 4 or not all(size.strip().isdecimal() for size in sizes):
        return None
    rows, names = itertools.chain(head[3:], rest), head[2]
    about = [Annotation(r.label, ["", *r.cells[1:]]) for r in itertools.islice(rows, int(sizes[3]))]
    body = head[3 + len(about) :] + first_rows(rest)
    return Declared(
        [names, *body], (names.line - 1,), tuple(about), range(min(int(sizes[2]), names.used) + 1)
    )


def _qualtrics(head: list[Row]) -> Declared | None:
    """Each question's wording and its id stand under the header."""
    if len(head) < 3 or not re.match(r"\{.ImportId.:", head[2].label):
        return None
    names, wording, ids, *body = head
    about = Annotation("question", wording.cells), Annotation("import_id", ids.cells)
    labels = [j for j, name in enumerate(names.cells) if _BOOKKEEPING.fullmatch(name)]
    return Declared([names, *body], (names.line - 1,), about, labels)


def _triangle(head: list[Row], rest: Iterator[Row]) -> Declared | None:
    """Distances as PHYLIP and mothur write them: a count, then each row one cell longer."""
    has_count = head[0].label.isdecimal() and head[0].used == 1 and int(head[0].label) > 2
    rows = head[has_count:]
    lengths = [len(row.cells) - (not row.cells[-1].strip()) for row in rows]
    if (
        len(rows) < 4
        or lengths != list(range(lengths[0], lengths[0] + len(rows)))
        or lengths[0] > 2
    ):
        return None
    for row in rest:
        require_memory(100 * row.used**2, "Reading the triangle", "Save it as a square")
        rows.append(row)
    if has_count and len(rows) != int(head[0].label):
        raise HdgramError(f"its first line counts {head[0].label} rows, and it has {len(rows):,}.")
    is_named = has_count or lengths[0] == 2 or not re.fullmatch(r"[-+.\de]+", rows[0].label)
    diagonal = ["0"] if is_named and lengths[0] == 1 else []
    square = []
    for count, row in enumerate(rows):
        if row.used != lengths[0] + count:
            raise HdgramError(
                f"line {row.line:,} does not go on with the triangle. Mend that line."
            )
        square.append(
            row._replace(cells=[*row.cells[: row.used], *diagonal, *[""] * (len(rows) - count - 1)])
        )
    return Declared(square, False, labels=range(is_named))


def categorical(annotations: Iterable[Annotation]) -> list[int]:
    """The columns that QIIME 2's row of types declares to be no measures."""
    types = next((own.cells for own in annotations if own.name == "q2:types"), [])
    return [j for j, cell in enumerate(types) if cell.strip().lower() == "categorical"]


def above_header(rows: list[Row]) -> Iterator[Annotation]:
    """Marker lines with a cell for each column, as GEO describes its samples in."""
    traits = [row.cells[1:] for row in rows if "characteristics" in row.label]
    for row in rows:
        if "characteristics" not in row.label and len(set(row.cells[1:])) > 1:
            yield Annotation(row.bare_label, ["", *row.cells[1:]])
    yield from characteristics([(), *zip(*traits, strict=True)])


def characteristics(columns: Iterable[Iterable[str]]) -> Iterator[Annotation]:
    """GEO's "tissue: liver". Samples need not list theirs in one order."""
    traits: list[dict[str, str]] = []
    for cells in columns:
        pairs = (cell.split(":", 1) if ":" in cell else ("characteristics", cell) for cell in cells)
        traits.append({key.strip(): value for key, value in pairs if value.strip()})
    for key in dict.fromkeys(key for own in traits for key in own):
        yield Annotation(key, [own.get(key, "") for own in traits])
