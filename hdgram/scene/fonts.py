"""The font of a chart's text, and how wide its words are."""

import difflib
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from hdgram.errors import HdgramError, listing

#: vl-convert carries this font, so stills look alike everywhere. Its twins have the same widths.
USUAL, _TWINS = "Liberation Sans", ("Helvetica", "Arial")
#: A scene is laid out in units of which plain text is this many high, whatever its size in points.
TEXT_SIZE = 11
_USUAL_WIDTHS = {
    letter: ems
    for ems, letters in {
        0: "\u200b", 0.22: "'ijl", 0.28: " !,./:;I[\\]ft|·\xa0", 0.33: '"()-`r{}²³', 0.4: "*°",
        0.5: "^Jcksvxyz", 0.556: "#$0123456789?L_abdeghnopqu–±", 0.584: "+<=>~−×", 0.61: "FTZ",
        0.67: "&ABEKPSVXY", 0.72: "CDHNRUw", 0.78: "GOQ", 0.83: "Mm", 0.89: "%", 0.94: "W",
        1.01: "@—…→",
    }.items()
    for letter in letters
}  # fmt: skip
#: Bold text is about this much wider.
BOLD = 1.1
#: In ems.
_LONGEST = 10


@dataclass(frozen=True)
class Font:
    family: str = USUAL
    #: In points.
    size: float = TEXT_SIZE
    #: Its file, unless it is the usual one.
    path: str | None = None

    @property
    def zoom(self) -> float:
        """Points to a unit of the layout."""
        return self.size / TEXT_SIZE

    def points(self, units: float) -> float:
        return round(units * self.zoom, 2)

    @property
    def css(self) -> str:
        names = ", ".join((USUAL, *_TWINS, "sans-serif"))
        return f"'{self.family}', {names}" if self.path else names

    def ems(self, text: str) -> float:
        return sum(_letter_ems(self.path, letter) for letter in text)

    @contextmanager
    def measuring(self) -> Iterator[None]:
        """Within this, `text_width` is of this font."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current = ContextVar("font", default=Font())  # noqa: B039 (it is frozen)


def text_width(text: str, size: float = TEXT_SIZE) -> float:
    return _current.get().ems(text) * size


def lines_within(text: str, width: float, size: float = TEXT_SIZE) -> list[str]:
    """Lines broken at spaces. A word that is wider than `width` is cut only if it is very long."""
    lines: list[str] = []
    for word in filter(None, text.split(" ")):
        if lines and text_width(f"{lines[-1]} {word}", size) <= width:
            lines[-1] += f" {word}"
            continue
        lines.append("")
        for letter in word:
            if lines[-1] and text_width(lines[-1] + letter, size) > max(width, _LONGEST * size):
                lines.append("")
            lines[-1] += letter
    return lines


def find_font(family: str | None, size: float) -> Font:
    if family is None or family.lower() == USUAL.lower():
        return Font(size=size)
    wanted, installed = family.lower(), _installed()
    if wanted not in installed:
        _add_new_fonts()
        installed = _installed()
    if found := installed.get(wanted):
        return Font(found.name, size, found.fname)
    names = {USUAL.lower(): USUAL} | {key: own.name for key, own in installed.items()}
    near = [names[key] for key in difflib.get_close_matches(wanted, names, 5, cutoff=0)]
    is_twin = family.title() in _TWINS
    raise HdgramError(
        f"style(font={family!r}): no such font is installed. The nearest names are {listing(near)}."
        + f" {USUAL!r}, the default, has the same widths as {family.title()}." * is_twin
    )


def _installed() -> dict[str, Any]:
    """The plainest face of each family, by its name in lower case."""
    from matplotlib.font_manager import fontManager, weight_dict

    def oddness(face: Any) -> tuple[bool, bool, int]:
        weight = weight_dict.get(face.weight, face.weight)
        return face.style != "normal", face.stretch != "normal", abs(int(weight) - 400)

    faces = sorted(fontManager.ttflist, key=oddness, reverse=True)
    return {face.name.lower(): face for face in faces}


def _add_new_fonts() -> None:
    """matplotlib's list is as old as its cache."""
    from matplotlib.font_manager import findSystemFonts, fontManager

    for path in set(findSystemFonts()) - {face.fname for face in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):  # such as a font of bitmaps
            fontManager.addfont(path)


@lru_cache(8_192)
def _letter_ems(path: str | None, letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":  # some other font will supply it
        return 1.05
    if path:
        return _face(path).getlength(letter) / 1_000
    plain = unicodedata.normalize("NFD", letter)[0]
    return _USUAL_WIDTHS.get(plain, 0.78 if letter.isupper() else 0.62)


@cache
def _face(path: str) -> Any:
    from PIL import ImageFont

    return ImageFont.truetype(path, 1_000)
