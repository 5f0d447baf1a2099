"""An axis's ticks and title, and the room that they take beside the plot."""

import math
from typing import NamedTuple

import numpy as np

from hdgram.scene.coords.systems import Axis
from hdgram.scene.fonts import TEXT_SIZE, lines_within, text_width

TICK, LABEL_GAP, TITLE_GAP, LINE = 4, 2, 6, TEXT_SIZE + 2
#: The least room in which each category is named, and the longest name.
MIN_BAND, LONGEST_LABEL = 8, 200
#: Names slant by this many degrees, unless they would reach further than this past the axis.
_SLANT, _MAX_OVERHANG = 40, 50


class Names(NamedTuple):
    """The categories that an axis has room to name, and how it writes them."""

    places: range
    size: float
    angle: float = 0
    #: How far they reach past the start of the axis.
    overhang: float = 0


def category_names(axis: Axis, length: float, *, is_x: bool) -> Names:
    band = length / max(abs(axis.domain[1] - axis.domain[0]), len(axis.categories), 1)
    places = range(0, len(axis.categories), math.ceil(0.98 * MIN_BAND / band))
    band *= places.step
    size = min(TEXT_SIZE, max(MIN_BAND, math.floor(band + 0.2)))
    widths = np.array([text_width(axis.categories[place], size) for place in places])
    if not is_x or widths.max(initial=0) + 3 <= band:
        return Names(places, size)
    reach = widths.clip(max=LONGEST_LABEL) * math.cos(math.radians(_SLANT))
    overhang = float((reach - axis.share(places) * length).max(initial=0))
    if band > 20 and overhang <= _MAX_OVERHANG:
        return Names(places, size, -_SLANT, overhang)
    return Names(places, size, -90)


def tick_count(axis: Axis, length: float, *, is_x: bool) -> int:
    """What to ask Vega for. One tick alone would not tell the scale."""
    count, (low, high) = max(2, round(length / (70 if is_x else 55))), sorted(axis.domain)
    more = range(count, count + 4) if axis.kind == "number" else ()
    return next((own for own in more if len(number_ticks(low, high, own)) > 1), count)


def title_lines(axis: Axis, length: float) -> list[str]:
    return lines_within(axis.title, max(length + 10, 70))


def depth(axis: Axis, length: float, *, is_x: bool) -> float:
    """How far the ticks, labels and title reach from the plot."""
    title = (TITLE_GAP + LINE * len(title_lines(axis, length)) - 2) if axis.title else 0
    if not axis.ticks:
        return title
    if axis.kind == "category":
        places, size, angle, _ = category_names(axis, length, is_x=is_x)
        labels = [axis.categories[place] for place in places]
    else:
        labels, size, angle = _tick_labels(axis, tick_count(axis, length, is_x=is_x)), TEXT_SIZE, 0
    widest = min(max((text_width(label, size) for label in labels), default=0), LONGEST_LABEL)
    turn = math.radians(-angle)
    across = widest * math.sin(turn) + size * math.cos(turn) / (1 + bool(angle)) if is_x else widest
    return title + TICK + LABEL_GAP + across


def rise(axis: Axis, length: float) -> float:
    """How far the top label reaches above the end of a y axis."""
    if axis.kind != "number" or not axis.ticks:
        return 0
    ticks = number_ticks(min(axis.domain), max(axis.domain), tick_count(axis, length, is_x=False))
    return max(TEXT_SIZE / 2 - (1 - float(axis.share(ticks).max(initial=0))) * length, 0)


def number_ticks(low: float, high: float, count: int) -> list[float]:
    """About `count` round numbers, as D3 chooses them."""
    if not 0 < high - low < math.inf:
        return [low]
    power, rest = divmod(math.log10((high - low) / count), 1)
    step = 10**power * (1, 2, 5, 10)[int(np.searchsorted([2, 10, 50], 100**rest, "right"))]
    steps = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [float(f"{own * step:.15g}") for own in steps]


def few_ticks(low: float, high: float, most: float) -> list[float]:
    """As many round numbers as there is room for, but at least two."""
    choices = [own for count in range(1, 7) if len(own := number_ticks(low, high, count)) > 1]
    return next(
        (own for own in choices[::-1] if len(own) <= most), choices[0] if choices else [low]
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
