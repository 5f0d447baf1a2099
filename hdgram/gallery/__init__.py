"""The gallery's examples: scripts that each say what to look for, and make one `chart`.

A script is named `<group>_<place>_<subject>.py`, after the key in `GROUPS` of the question that it
answers. Its docstring is a title, and then what to look for.
"""

import ast
import runpy
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

_PACKAGED = Path(__file__).with_name("content")
#: Holds `gallery/`, `docs/` and the README: inside the package in a wheel, or a checkout's top.
CONTENT = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2]


@dataclass(frozen=True)
class Group:
    question: str
    summary: str

    @property
    def anchor(self) -> str:
        """As GitHub spells a heading's, so that one link serves there and on the site."""
        return self.question.lower().removesuffix("?").replace(" ", "-")


GROUPS = {
    "map": Group(
        "What is in my table?",
        "Rows that are alike lie together, in a table of any width or length.",
    ),
    "cluster": Group(
        "What are these clusters?",
        "Find the groups, and name each by the genes or the words that set it apart.",
    ),
    "differ": Group(
        "Do my groups differ?",
        "Set what you know about the rows against a map that was made without it.",
    ),
    "time": Group(
        "How do things change?",
        "Rows in time order are paths. Alignment puts different subjects' paths in one space.",
    ),
    "trust": Group(
        "Can I believe the map?",
        "Every flat map distorts. These show what PCA and t-SNE keep, lose and invent.",
    ),
    "tour": Group(
        "What do other angles show?",
        "A tour turns the data through true linear projections, so nothing in it is invented.",
    ),
    "dimension": Group(
        "Which features matter?",
        "Draw the columns as well as the rows, and sum up related ones as factors.",
    ),
}
_OTHER = Group("What else can it do?", "Examples that are filed under no question.")


@dataclass(frozen=True)
class GalleryEntry:
    path: Path
    title: str
    story: str
    code: str

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def group(self) -> Group:
        return GROUPS.get(self.name.partition("_")[0], _OTHER)

    @property
    def thumbnail(self) -> Path:
        return self.path.parent / "thumbnails" / f"{self.name}.webp"

    def run(self) -> dict[str, Any]:
        """The script's variables."""
        return runpy.run_path(str(self.path))


def examples() -> list[GalleryEntry]:
    order = [*GROUPS.values(), _OTHER]
    found = map(_parsed, sorted((CONTENT / "gallery").glob("*.py")))
    return sorted(found, key=lambda example: order.index(example.group))


def grouped(entries: list[GalleryEntry]) -> dict[Group, list[GalleryEntry]]:
    return {group: list(own) for group, own in groupby(entries, lambda entry: entry.group)}


def _parsed(path: Path) -> GalleryEntry:
    source = path.read_text(encoding="utf-8")
    module = ast.parse(source)
    title, _, story = (ast.get_docstring(module) or "").partition("\n\n")
    code = "\n".join(source.splitlines()[module.body[0].end_lineno :]).strip()
    return GalleryEntry(path, title.removesuffix("."), " ".join(story.split()), code)
