"""A figure's notes as the few sentences that go under it.

A note is a sentence without its capital and full stop. It does not begin with a user's own text,
which must keep its case. Its class, from `errors`, says how much it matters.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from hdgram.errors import Aside, Caveat, Finding, Phrase
from hdgram.scene.model import Figure, Grid, Plot
from hdgram.scene.text import clean

MAX_LINES = 2
_MIN_COLUMNS = 24
#: So that no line ends within "p = 0.02".
_UNBROKEN = "\xa0=\xa0"
#: A protein group is named by all its members.
_LIST_OF_IDS = r"(?:;[\w.|-]++){2,}+;?…?"


def caption(notes: Sequence[str], columns: int) -> list[str]:
    """Lines of at most `columns` characters: findings, other caveats, and what else fits in two.

    Asides are the first to go. Caveats never do: they are shortened, and then take more lines.
    """
    distinct = list(dict.fromkeys(filter(None, notes)))
    caveats = [note for note in distinct if isinstance(note, Caveat)]
    caveats.sort(key=lambda note: not isinstance(note, Finding))
    kept: list[str] = list(caveats)
    for place, note in sorted(enumerate(caveats), key=lambda own: -len(own[1])):
        if len(_wrapped(kept, columns)) > MAX_LINES:
            kept[place] = brief(note)
    room = max(MAX_LINES, len(_wrapped(kept, columns)))
    others = (note for note in distinct if not isinstance(note, Caveat))
    for other in sorted(others, key=lambda note: isinstance(note, Aside)):
        fitting = (
            own for own in (other, brief(other)) if len(_wrapped([*kept, own], columns)) <= room
        )
        kept.append(next(fitting, ""))
    return _wrapped(kept, columns)


def sentence(note: str) -> str:
    """With a full stop, and a capital unless it starts with a name such as t-SNE."""
    text = clean(re.sub(_LIST_OF_IDS, ";…", note)).strip()
    if re.match(r"(a|[a-z]{2,})\b", text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!")) else f"{text}."


def without_repeats(figure: Figure, above: frozenset[str] = frozenset()) -> Figure:
    """The figure, less the notes that titles or axes give for every plot they are of.

    A legend does not count: that the colours are of logs says nothing of the positions.
    """
    above |= words_in([figure.title, figure.subtitle])
    said = [above | words_in(_titles(plot)) for plot in figure.plots()] if figure.notes else []
    notes = (note for note in figure.notes if not all(_is_among(note, own) for own in said))
    if isinstance(figure, Grid):
        figure = figure.replaced(cells=tuple(without_repeats(own, above) for own in figure.cells))
    return figure.replaced(notes=tuple(notes))


def _is_among(note: str, words: frozenset[str]) -> bool:
    return isinstance(note, Phrase) and any(words_in([own]) <= words for own in note.gists)


def _titles(plot: Plot) -> Iterator[str]:
    for axis in plot.coordinates.axes:
        yield axis.title or axis.shared_title
    for layer in plot.layers:
        if layer.guide and layer.shape == "text" and layer.rows.text is not None:
            yield from layer.rows.text  # as a cube's axes are named


def words_in(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(word for text in texts for word in re.findall(r"\w+(?:[.,]\d+)*", text or ""))


def brief(note: str) -> str:
    return (note.brief if isinstance(note, Phrase) else "") or note


def _wrapped(notes: Iterable[str], columns: int) -> list[str]:
    text = " ".join(map(sentence, filter(None, notes)))
    text = text.replace(" = ", _UNBROKEN)
    lines = textwrap.wrap(text, max(int(columns), _MIN_COLUMNS), break_on_hyphens=False)
    return [line.replace(_UNBROKEN, " = ") for line in lines]
