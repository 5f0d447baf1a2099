"""Where an SVG's words fall, by Adobe's widths for Helvetica, which the usual font shares."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D, Bbox

SVG = "{http://www.w3.org/2000/svg}"
#: In font sizes: how far small letters and capitals reach above the baseline, and below it.
ASCENT, DESCENT = 0.7, 0.1


class Word(NamedTuple):
    text: str
    size: float
    font: str
    #: Vega's name for its kind, such as "axis-label".
    role: str
    corners: np.ndarray
    #: What cuts it off, if not the edge of the figure.
    clip: Bbox | None

    @property
    def box(self):
        return Bbox([self.corners.min(axis=0), self.corners.max(axis=0)])


@cache
def _widths(is_bold):
    name = "Helvetica-Bold.afm" if is_bold else "Helvetica.afm"
    text = Path(matplotlib.get_data_path(), "fonts", "pdfcorefonts", name).read_text("latin-1")
    found = re.findall(r"^C (\d+) ; WX (\d+)", text, re.MULTILINE)
    widths = {chr(int(code)): int(own) / 1000 for code, own in found if int(code) < 127}
    return widths | {"\u200b": 0, "\xa0": widths[" "], "…": 1, "²": 0.33}


def _transform(element):
    total = Affine2D()
    for kind, given in reversed(re.findall(r"(\w+)\(([^)]*)\)", element.get("transform", ""))):
        numbers = map(float, given.split(","))
        {"translate": total.translate, "rotate": total.rotate_deg}[kind](*numbers)
    return total


def words(svg):
    """Each line of text that can be seen. A halo is not counted apart from its word."""
    clips = {f"url(#{own.get('id')})": own[0] for own in svg.iter(f"{SVG}clipPath")}

    def within(element, outer, role, clip):
        is_hidden = "0" in (element.get("opacity"), element.get("fill-opacity"))
        if element.tag not in (f"{SVG}svg", f"{SVG}g", f"{SVG}text") or is_hidden:
            return
        place = _transform(element) + outer
        role = next(iter(re.findall(r"role-([\w-]+)", element.get("class", ""))), role)
        if (rect := clips.get(element.get("clip-path"))) is not None and rect.get("width"):
            sides = (float(rect.get(name, 0)) for name in ("x", "y", "width", "height"))
            clip = Bbox.from_bounds(*sides).transformed(place)
        if element.tag != f"{SVG}text":
            for child in element:
                yield from within(child, place, role, clip)
        elif not element.get("stroke"):
            yield from _lines(element, place, role, clip)

    return list(within(svg, Affine2D(), "", None))


def _lines(element, place, role, clip):
    size, baseline = float(element.get("font-size").removesuffix("px")), 0
    widths = _widths(element.get("font-weight") == "bold")
    for line in list(element) or [element]:
        baseline += float(line.get("dy", 0))
        if text := (line.text or "").strip("\u200b "):
            width = size * sum(widths.get(letter, 0.58) for letter in text)
            left = -width * {"start": 0, "middle": 0.5, "end": 1}[element.get("text-anchor")]
            top, bottom = baseline - ASCENT * size, baseline + DESCENT * size
            corners = [[left, top], [left + width, top], [left + width, bottom], [left, bottom]]
            yield Word(text, size, element.get("font-family"), role, place.transform(corners), clip)


def faults(svg):
    """The words that are cut off, and those that lie on each other."""
    page, found = Bbox.from_bounds(*map(float, svg.get("viewBox").split())), words(svg)
    boxes = [word.box for word in found]
    cut = [
        f"{word.text!r} is cut off"
        for word, box in zip(found, boxes, strict=True)
        if not (_holds(page, box) and _holds(word.clip or page, box))
    ]
    low, high = (np.array([getattr(box, end) for box in boxes]) for end in ("min", "max"))
    is_near = (low[:, None] < high).all(axis=2)
    return cut + [
        f"{found[i].text!r} lies on {found[j].text!r}"
        for i, j in np.argwhere(np.triu(is_near & is_near.T, 1))
        if _outline(found[i]).intersects_path(_outline(found[j]))
    ]


def _holds(edge, box):
    return (box.min > edge.min - 0.5).all() and (box.max < edge.max + 0.5).all()


def _outline(word):
    return Outline([*word.corners, word.corners[0]])
