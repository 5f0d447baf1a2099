"""Column names: hdgram's own, and how to keep names distinct."""

import itertools
from collections.abc import Collection, Iterable

#: Begins each column that hdgram adds to a plan for itself.
HIDDEN = "hd·"
#: The row's number in the input.
ROW = f"{HIDDEN}row"
DATASET, POSITION = "dataset", "position"
NEIGHBORS = "neighbors"

#: The label of rows that belong to no cluster.
NOISE = "noise"


def numbered(stem: str, count: int) -> tuple[str, ...]:
    return tuple(f"{stem}{number}" for number in range(1, count + 1))


def distinct_names(names: Iterable[object], taken: Collection[str] = ()) -> list[str]:
    """Names as text, with `_2`, `_3`, ... on those that repeat or are `taken`."""
    wanted = list(map(_as_text, names))
    used, reserved = set(taken), set(wanted)
    if len(reserved) == len(wanted) and reserved.isdisjoint(used):
        return wanted
    suffixes: dict[str, itertools.count[int]] = {}
    result = []
    for stem in wanted:
        name = stem
        while name in used or (name != stem and name in reserved):
            name = f"{stem}_{next(suffixes.setdefault(stem, itertools.count(2)))}"
        used.add(name)
        result.append(name)
    return result


def _as_text(name: object) -> str:
    if isinstance(name, tuple):
        return "_".join(str(part) for part in name if part != "")
    text = "" if name is None else str(name)
    # Polars reads these two forms as patterns.
    is_pattern = text == "*" or (text.startswith("^") and text.endswith("$"))
    return f"{text} " if is_pattern else text if text.strip() else "unnamed"
