"""The words around a figure: its title above, and its caption beneath."""

import textwrap
from typing import Any

from hdgram.scene.caption import caption
from hdgram.scene.model import Figure, Plot
from hdgram.scene.scales.themes import Theme
from hdgram.scene.text import clean

Spec = dict[str, Any]


def headed(body: Spec, figure: Figure, theme: Theme, *, top: bool) -> Spec:
    """A view has one title. So one with a caption too is set in a second, which has that."""
    room = figure.width + (30 if top else 0)
    frame = "group" if isinstance(figure, Plot) and not top else "bounds"
    size = 15 if top else 12
    if figure.title or figure.subtitle:
        title: Spec = {
            "text": _wrapped(figure.title, room / (0.58 * size)) or " ",
            "fontSize": size if figure.title else 1,
            "frame": frame,
            "offset": 10 if top else 6,
        }
        if figure.subtitle:
            title["subtitle"] = _wrapped(figure.subtitle, room / 5.4)
        body = {"title": title, **body}
    lines = (
        caption(figure.notes, int(room / 4.9))
        if figure.caption is None
        else _wrapped(figure.caption, room / 4.9)
    )
    if not lines:
        return body
    beneath: Spec = {"text": lines, "orient": "bottom", "frame": frame, "color": theme.quiet}
    beneath |= {"fontSize": 10, "fontWeight": "normal", "lineHeight": 13}
    if "title" in body:
        body = {"concat": [body], "columns": 1, "spacing": 0}
    return {"title": beneath, **body}


def _wrapped(text: str, characters: float) -> list[str]:
    return textwrap.wrap(clean(text), max(int(characters), 24))
