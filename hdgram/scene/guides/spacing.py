"""Place boxes, such as labels and pictures, so that they do not overlap."""

import numpy as np

from hdgram.methods.arrays import Array

#: An upper estimate of a character's width, in font sizes.
_CHARACTER = 0.58
SIDES = np.array([[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, 1], [1, -1], [-1, -1]])


def text_boxes(texts: list[str], size: float) -> Array:
    """The width and height of each text, in pixels."""
    widths = [
        sum(1.8 if ord(c) > 0x2E7F else 1.2 if c.isupper() else 1 for c in text) for text in texts
    ]
    return np.column_stack(
        [np.array(widths) * _CHARACTER * size + 2, np.full(len(texts), size + 2)]
    )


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


def around(centres: Array, boxes: Array, gap: float) -> Array:
    """Centres for each box beside its point: right, left, above, below, then the corners."""
    room = np.where(np.abs(SIDES).sum(axis=1, keepdims=True) == 2, gap / 2, gap)
    return centres[:, None] + SIDES * (boxes[:, None] / 2 + room)
