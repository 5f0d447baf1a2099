"""A figure's notes as the few sentences that go under it.

A note is a sentence without its capital and full stop. It never begins with a user's own text,
which must keep its case.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence

from hdgram.errors import Aside, Caveat
from hdgram.scene.text import clean

MAX_LINES = 2
_MIN_COLUMNS = 24


def caption(notes: Sequence[str], columns: int) -> list[str]:
    """Lines of at most `columns` characters: the caveats, then what else fits in two lines.

    Asides are the first to go. Caveats never do, and take more lines if they alone need them.
    """
    distinct = list(dict.fromkeys(filter(None, notes)))
    kept = [note for note in distinct if isinstance(note, Caveat)]
    room = max(MAX_LINES, len(_wrapped(kept, columns)))
    others = [note for note in distinct if note not in kept]
    chosen: list[str] = []
    for note in sorted(others, key=lambda note: isinstance(note, Aside)):
        tried = sorted([*chosen, note], key=others.index)
        if len(_wrapped([*kept, *tried], columns)) <= room:
            chosen = tried
    return _wrapped([*kept, *chosen], columns)


def sentence(note: str) -> str:
    """With a full stop, and a capital unless it starts with a name such as t-SNE."""
    text = clean(note).strip()
    if re.match(r"(a|[a-z]{2,})\b", text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!")) else f"{text}."


def _wrapped(notes: Iterable[str], columns: int) -> list[str]:
    text = " ".join(map(sentence, notes))
    return textwrap.wrap(text, max(int(columns), _MIN_COLUMNS), break_on_hyphens=False)
