"""A figure's tag, title, subtitle and caption, in lines that fit."""

from hdgram.scene.caption import caption
from hdgram.scene.fonts import BOLD, TEXT_SIZE, lines_within, text_width
from hdgram.scene.model import Figure, Headings
from hdgram.scene.text import clean

#: At 7 points, these are 9, 8 and 6.4.
TITLE_SIZE, PANEL_TITLE_SIZE, CAPTION_SIZE = TEXT_SIZE * 9 / 7, TEXT_SIZE * 8 / 7, 10
LEADING = 1.25
#: Between the words and what they head.
GAP = 8
_NARROWEST = 64


def headings(figure: Figure, room: float, *, is_whole: bool) -> Headings:
    room, size = max(room, _NARROWEST), TITLE_SIZE if is_whole else PANEL_TITLE_SIZE
    title = "\xa0\xa0".join(filter(None, [figure.tag, clean(figure.title)]))
    return Headings(
        tuple(lines_within(title, room, size * BOLD)),
        tuple(lines_within(clean(figure.subtitle), room)),
        tuple(_caption(figure, room)),
        size,
    )


def widest(own: Headings) -> float:
    sized = (own.title, own.size * BOLD), (own.subtitle, TEXT_SIZE), (own.caption, CAPTION_SIZE)
    return max((text_width(line, size) for lines, size in sized for line in lines), default=0)


def heights(own: Headings) -> tuple[float, float]:
    """Of the words above, and of those beneath."""
    above = LEADING * (len(own.title) * own.size + len(own.subtitle) * TEXT_SIZE)
    beneath = LEADING * len(own.caption) * CAPTION_SIZE
    return above and above + GAP - 3, beneath and beneath + GAP - 2


def _caption(figure: Figure, room: float) -> list[str]:
    if figure.caption is not None:
        return lines_within(clean(figure.caption), room, CAPTION_SIZE)
    if not figure.notes:
        return []
    # `caption` counts letters, so it is given as many as fit of these notes' usual width.
    text = " ".join(figure.notes)
    columns = int(room * len(text) / max(text_width(text, CAPTION_SIZE), 1))
    for fewer in range(columns, int(0.8 * columns), -2):
        lines = caption(figure.notes, fewer)
        if all(text_width(line, CAPTION_SIZE) <= room for line in lines):
            return lines
    return lines_within(" ".join(caption(figure.notes, int(0.8 * columns))), room, CAPTION_SIZE)
