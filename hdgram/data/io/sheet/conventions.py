"""Formats that say where their parts are, so that the layout need not be guessed."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from hdgram.data.io.sheet.rows import Row, first_rows
from hdgram.errors import HdgramError
from hdgram.limits import require_memory

#: How a program's header begins, and which of its columns measure nothing.
_BOOKKEEPING = {
    r"FID\tIID\tPAT\tMAT\t": r"PAT|MAT|SEX|PHENOTYPE",
    r"record_id\t|\w+\tredcap_": r"redcap_\w+|\w+_complete",
}
_OF_QUALTRICS = re.compile(
    r"Status|Progress|Duration \(in seconds\)|Finished|Location\w+|Q_\w+Score"
)
_ORANGE_TYPES = {"", "c", "d", "s", "t", "continuous", "discrete", "string", "text", "time"}
_ORANGE_ROLES = {"", "c", "m", "i", "w", "class", "meta", "ignore", "weight"}
_UNASSIGNED_BY_STAR = re.compile(r"N_(unmapped|multimapping|noFeature|ambiguous)")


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
    found = _gct(head, rest) or _qualtrics(head) or _orange(head) or _star(head)
    return found or _padded_header(head) or _square(head) or _triangle(head, rest) or Declared(head)


def bookkeeping(names: list[str]) -> list[int]:
    """The places of PLINK's pedigree, and of REDCap's notes on each form."""
    start = "\t".join(names[:5])
    patterns = [own for begins, own in _BOOKKEEPING.items() if re.match(begins, start)]
    return [j for own in patterns for j, name in enumerate(names) if re.fullmatch(own, name)]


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
    """Each question's wording stands under the header, and then, in newer files, its id."""
    has_ids = len(head) > 2 and bool(re.match(r"\{.ImportId.:", head[2].label))
    if not (has_ids or [row.label for row in head[:2]] == ["V1", "ResponseID"]):
        return None
    header, *below = head[: 2 + has_ids]
    about = map(Annotation, ("question", "import_id"), (row.cells for row in below), strict=False)
    pairs = itertools.zip_longest(header.cells, below[0].cells, fillvalue="")
    # Older files number their own columns, and name them in the wording.
    names = [own if not has_ids and re.fullmatch(r"V\d+", name) else name for name, own in pairs]
    labels = [j for j, name in enumerate(names) if _OF_QUALTRICS.fullmatch(name)]
    rows = [header._replace(cells=names), *head[2 + has_ids :]]
    return Declared(rows, (header.line - 1,), tuple(about), labels)


def _orange(head: list[Row]) -> Declared | None:
    """Under the names stand their types, and then their roles unless no column has one."""
    types = [cell.strip() for cell in head[1].cells] if len(head) > 2 else []
    if len(types) < 4 or not (set(types) <= _ORANGE_TYPES and {"c", "continuous"} & set(types)):
        return None
    has_roles = head[2].line == head[1].line + 1
    roles = [cell.strip() for cell in head[2].cells] if has_roles else []
    has_numbers = any(map(str.isdigit, "".join(head[-1].cells[1:])))  # as no table of letters has
    if not (set(roles) <= _ORANGE_ROLES and has_numbers):
        return None
    labels = {j for j, own in enumerate(types) if own in ("d", "discrete")}
    labels.update(j for j, role in enumerate(roles) if role)
    about = Annotation("type", types), Annotation("role", roles)
    return Declared([head[0], *head[2 + has_roles :]], (head[0].line - 1,), about, labels)


def _star(head: list[Row]) -> Declared | None:
    """Its counts begin with the reads that it gave to no gene."""
    own = [row for row in head[:5] if _UNASSIGNED_BY_STAR.fullmatch(row.label)]
    if not 0 < len(own) < len(head):
        return None
    about = tuple(Annotation(row.label, ["", *row.cells[1:]]) for row in own)
    return Declared([row for row in head if row not in own], None, about)


def _padded_header(head: list[Row]) -> Declared | None:
    """Renishaw sets two tabs between names, as in "#Wave\\t\\t#Intensity"."""
    first, names = head[0], [cell for cell in head[0].cells if cell]
    is_padded = len(head) > 1 and len(first.cells) > len(head[1].cells) == len(names) > 1
    if not (is_padded and all(name.startswith("#") for name in names)):
        return None
    return Declared([Row(first.line, [name[1:] for name in names], False), *head[1:]])


def _square(head: list[Row]) -> Declared | None:
    """Distances as PHYLIP and mothur write them: a count, then a name and so many in each row."""
    if len(head) < 4 or head[0].used != 1 or head[0].label != str(head[1].used - 1):
        return None
    diagonal = (cell for j, row in enumerate(head[1:4], 1) for cell in row.cells[j : j + 1])
    is_square = all(re.fullmatch(r"0\.?0*", cell.strip()) for cell in diagonal)
    return Declared(head[1:], False, labels=[0]) if is_square else None


def _triangle(head: list[Row], rest: Iterator[Row]) -> Declared | None:
    """Their other way: perhaps a count, then each row one cell longer."""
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
