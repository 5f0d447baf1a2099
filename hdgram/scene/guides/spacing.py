"""The room that words take, and boxes such as pictures that must not overlap."""

import re

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.scene.fonts import text_width

#: The distance between lines, in font sizes.
LINE_HEIGHT = 1.12
#: Characters in a line of a label, and in a word that is left unbroken.
_LINE, _WORD = 18, 26
SIDES = np.array([[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, 1], [1, -1], [-1, -1]])


def text_boxes(texts: list[str], size: float) -> Array:
    """The width and height of each text, in pixels."""
    return np.column_stack(
        [np.array([text_width(text, size) for text in texts]) + 4, np.full(len(texts), size + 2)]
    )


def wrapped(text: str) -> list[str]:
    """A label in few lines of even length, broken at spaces, underscores and hyphens."""
    if len(text) <= _LINE or not text.strip():
        return [text]
    words = re.findall(rf"[^ _/-]{{1,{_WORD}}}[_/-]* *|.", text)

    def filled(width: int) -> list[str]:
        lines = [""]
        for word in words:
            if lines[-1] and len((lines[-1] + word).rstrip()) > width:
                lines.append("")
            lines[-1] += word
        return [line.strip() for line in lines if line.strip()]

    count = len(filled(_LINE))
    return next(lines for lines in map(filled, range(1, _LINE + 1)) if len(lines) <= count)


def fanned(tips: Array, boxes: Array, limits: Array) -> Array:
    """Centres for boxes at the tips of axes, pushed apart up and down, within ±`limits`.

    All are (frames, axes, 2). Unlike a choice among places, this is steady from frame to frame.
    """
    outwards = tips / np.linalg.norm(tips, axis=2, keepdims=True).clip(1e-9)
    room = limits - boxes / 2
    centres = tips + 4 * outwards + boxes / 2 * np.clip(1.5 * outwards, -1, 1)
    x, y = centres.clip(-room, room).transpose(2, 0, 1)
    # A box that the edge pushes back over its tip passes above or below it.
    pushed = (np.abs(x - centres[..., 0]) / 4).clip(0, 1)
    clear = tips[..., 1] + np.copysign(boxes[..., 1] / 2 + 3, tips[..., 1])
    y = y + pushed * (clear - y)
    wide, tall = ((boxes[:, :, None] + boxes[:, None]) / 2).transpose(3, 0, 1, 2)
    is_shown = boxes[:, :, 0] > 0
    may_meet = (np.abs(x[:, :, None] - x[:, None]) < wide) & is_shown[:, None] & is_shown[..., None]
    rank = tips[:, :, 1].argsort(axis=1).argsort(axis=1)
    side = np.sign(rank[:, :, None] - rank[:, None])
    for _ in range(60):
        overlap = (tall - side * (y[:, :, None] - y[:, None])).clip(0) * may_meet
        y = (y + 0.3 * (side * overlap).sum(axis=2)).clip(-room[..., 1], room[..., 1])
    return np.stack([x, y], axis=2)


def spaced(choices: Array, boxes: Array, width: float, height: float) -> Array:
    """For each box in turn, the first of its centres that is free and on the page, or −1.

    `choices` is (n, tries, 2) and `boxes` is (n, 2), in pixels.
    """
    taken = np.zeros((int(width) + 2, int(height) + 2), bool)
    chosen = np.full(len(boxes), -1)
    corners = np.concatenate([choices - boxes[:, None] / 2, choices + boxes[:, None] / 2], axis=2)
    for box, tries in enumerate(np.rint(corners).astype(int).tolist()):
        for attempt, (x0, y0, x1, y1) in enumerate(tries):
            if min(x0, y0) >= 0 and x1 <= width and y1 <= height and not taken[x0:x1, y0:y1].any():
                taken[x0:x1, y0:y1] = True
                chosen[box] = attempt
                break
    return chosen
