"""An axis's ticks and title, and the room that they take beside the plot."""

import math
from typing import NamedTuple

import numpy as np

from hdgram.scene.coords.systems import Axis
from hdgram.scene.fonts import TEXT_SIZE, lines_within, text_width

TICK, LABEL_GAP, TITLE_GAP, LINE = 4, 2, 6, TEXT_SIZE + 2
#: The least room in which each category is named, and the longest name.
LEAST_BAND, LONGEST_LABEL = 8, 150
_SLANT = 40


class Names(NamedTuple):
    """The categories that an axis has room to name, and how it writes them."""

    places: range
    size: float
    angle: float


def category_names(axis: Axis, length: float, *, is_x: bool) -> Names:
    band = length / max(abs(axis.domain[1] - axis.domain[0]), len(axis.categories), 1)
    places = range(0, len(axis.categories), math.ceil(0.98 * LEAST_BAND / band))
    band *= places.step
    size = min(TEXT_SIZE, max(LEAST_BAND, math.floor(band + 0.2)))
    widest = max((text_width(axis.categories[place], size) for place in places), default=0)
    is_level = not is_x or widest + 3 <= band
    return Names(places, size, 0 if is_level else -_SLANT if band > 20 else -90)


def tick_count(length: float, *, is_x: bool) -> int:
    return max(2, round(length / (70 if is_x else 55)))


def title_lines(axis: Axis, length: float) -> list[str]:
    return lines_within(axis.title, max(length + 10, 70))


def depth(axis: Axis, length: float, *, is_x: bool) -> float:
    """How far the ticks, labels and title reach from the plot."""
    title = (TITLE_GAP + LINE * len(title_lines(axis, length)) - 2) if axis.title else 0
    if not axis.ticks:
        return title
    if axis.kind == "category":
        places, size, angle = category_names(axis, length, is_x=is_x)
        labels = [axis.categories[place] for place in places]
    else:
        labels, size, angle = _tick_labels(axis, tick_count(length, is_x=is_x)), TEXT_SIZE, 0
    widest = min(max((text_width(label, size) for label in labels), default=0), LONGEST_LABEL)
    turn = math.radians(-angle)
    across = widest * math.sin(turn) + size * math.cos(turn) / (1 + bool(angle)) if is_x else widest
    return title + TICK + LABEL_GAP + across


def overhang(axis: Axis, length: float) -> float:
    """How far slanted names reach past the start of an x axis."""
    if axis.kind != "category" or not axis.ticks:
        return 0
    places, size, angle = category_names(axis, length, is_x=True)
    widths = [min(text_width(axis.categories[place], size), LONGEST_LABEL) for place in places]
    reach = np.array(widths) * math.cos(math.radians(angle)) - axis.share(places) * length
    return float(reach.max(initial=0)) if angle else 0


def number_ticks(low: float, high: float, count: int) -> list[float]:
    """About `count` round numbers, as D3 chooses them."""
    if not 0 < high - low < math.inf:
        return [low]
    power, rest = divmod(math.log10((high - low) / count), 1)
    step = 10**power * (1, 2, 5, 10)[int(np.searchsorted([2, 10, 50], 100**rest, "right"))]
    steps = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [float(f"{own * step:.15g}") for own in steps]


def few_ticks(low: float, high: float, length: float) -> list[float]:
    """As many round numbers as there is room for, but at least two."""
    choices = [own for count in range(1, 7) if len(own := number_ticks(low, high, count)) > 1]
    return next(
        (own for own in choices[::-1] if 16 * len(own) <= length), choices[0] if choices else [low]
    )


def number_labels(low: float, high: float, count: int) -> list[str]:
    """As Vega writes them, as far as their widths go."""
    ticks = number_ticks(low, high, count)
    return [f"{tick:.7g}".replace("-", "−").replace("e+0", "e+") for tick in ticks]


def _tick_labels(axis: Axis, count: int) -> list[str]:
    low, high = sorted(axis.domain)
    if axis.kind == "time":
        return ["October"]
    if axis.kind == "log":
        return (
            ["100k"]
            if high > 1e4
            else [f"{end:.1g}" if end < 1 else f"{end:.0f}" for end in (low, high)]
        )
    return number_labels(low, high, min(count, max(1, int(high - low))) if axis.whole else count)
