"""Letters on panels, by which one caption can speak of each."""

import itertools
import string
from collections.abc import Iterator

from hdgram.errors import Phrase
from hdgram.scene.model import Figure, Grid


def tags_from(first: str) -> Iterator[str]:
    if first == "1":
        return map(str, itertools.count(1))
    letters = string.ascii_lowercase if first == "a" else string.ascii_uppercase
    words = (own for n in itertools.count(1) for own in itertools.product(letters, repeat=n))
    return map("".join, words)


def with_one_caption(figure: Figure) -> Figure:
    """The panels' notes go under the whole figure, each after the tags that it holds for."""
    said: dict[str, list[str]] = {}

    def emptied(part: Figure) -> Figure:
        for note in part.notes:
            said.setdefault(note, []).extend(_tags(part))
        if isinstance(part, Grid) and not part.tag:
            part = part.replaced(cells=tuple(map(emptied, part.cells)))
        return part.replaced(notes=())

    bare, every = emptied(figure), _tags(figure)
    notes = (
        note if len(tags) == len(every) else _tagged(note, sorted(tags, key=every.index))
        for note, tags in said.items()
    )
    return bare.replaced(notes=tuple(notes))


def _tags(part: Figure) -> list[str]:
    if part.tag or not isinstance(part, Grid):
        return [part.tag]
    return sorted((tag for cell in part.cells for tag in _tags(cell)), key=lambda t: (len(t), t))


def _tagged(note: str, tags: list[str]) -> str:
    place = f"in ({', '.join(tags)}), "
    if not isinstance(note, Phrase):
        return place + note
    return type(note)(place + note, brief=note.brief and place + note.brief)
