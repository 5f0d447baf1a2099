"""Which legend stands beside which part of a figure, and its shape."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hdgram.scene.fonts import TEXT_SIZE, lines_within, text_width
from hdgram.scene.layout.axes import LINE, few_ticks, number_labels
from hdgram.scene.model import Figure, Grid, Layer, Legend, Plot, layers_in
from hdgram.scene.scales.scale import Scale

#: From the plot, between two legends, and between columns of entries.
OFFSET, APART, COLUMN_GAP = 14, 6, 10
SYMBOL, BAR, TITLE_GAP = 8.5, 10, 5
MAX_ENTRIES, LONGEST_ENTRY = 60, 220
_SHORTEST_BAR, _LONGEST_BAR, _MAX_COLUMNS, _TITLE_LINES = 44, 140, 3, 4


class LegendPlacement:
    """Cells share a channel's legend if they agree on it. Else each scale's shows once."""

    def __init__(self, figure: Figure) -> None:
        self._followers = lines_beside_points(figure)
        self._layers = layers_in(figure)
        #: The channels that a grid's cells do not share, and what stands beside each part.
        self.apart: dict[Grid, frozenset[str]] = {}
        self.beside: dict[Figure, list[Scale]] = {}
        #: The scales whose legends each plot must ask for.
        self.asked: dict[Plot, list[Scale]] = {}
        self._keep(figure, self._hoisted(figure, set()))

    def _hoisted(self, figure: Figure, muted: set[Scale]) -> list[Scale]:
        """The legends that do not stay within this part."""
        if isinstance(figure, Plot):
            own = self._scales(figure.layers)
            self.asked[figure] = [s for s in own if s.has_legend and s not in muted]
            return self.asked[figure]
        each = [self._scales(layers_in(cell)) for cell in figure.cells]
        every, inside = {s for own in each for s in own}, set(layers_in(figure))
        differing = {s.channel for s in every if sum(t.channel == s.channel for t in every) > 1}
        # A legend that one cell alone needs stays beside it.
        elsewhere = self._scales(layer for layer in self._layers if layer not in inside)
        alone = (s for s in every.difference(elsewhere) if sum(s in own for own in each) == 1)
        apart = self.apart[figure] = frozenset(differing | {s.channel for s in alone if each[1:]})
        # It goes by the last cell that needs it, which one with its names on an axis does not.
        owners = {
            scale: max(
                (not _is_on_axis(scale, cell), place)
                for place, cell in enumerate(figure.cells)
                if scale in each[place]
            )[1]
            for scale in every
            if scale.channel in differing
        }
        hoisted = []
        for place, cell in enumerate(figure.cells):
            others = {scale for scale, owner in owners.items() if owner != place}
            found = self._hoisted(cell, muted | others)
            self._keep(cell, [s for s in found if s.channel in apart])
            hoisted += [s for s in found if s.channel not in apart]
        return hoisted

    def _keep(self, figure: Figure, scales: list[Scale]) -> None:
        self.beside[figure] = list(dict.fromkeys(scales))

    def _scales(self, layers: Iterable[Layer]) -> list[Scale]:
        scales: list[Scale] = []
        for layer in layers:
            skipped = "color" if layer in self._followers else None
            scales += [own.scale for name, own in layer.channels.items() if name != skipped]
            scales += [layer.shade] if layer.shade else []
        return list(dict.fromkeys(scales))


def _is_on_axis(scale: Scale, figure: Figure) -> bool:
    return all(
        scale.labels in (plot.coordinates.x.categories, plot.coordinates.y.categories)
        for plot in figure.plots()
        if any(own.scale == scale for layer in plot.layers for own in layer.channels.values())
    )


def lines_beside_points(figure: Figure) -> set[Layer]:
    """Lines that must leave their colour bar to the points. Vega draws a shared one as dots."""
    colors = {
        layer: color.scale
        for layer in layers_in(figure)
        if (color := layer.channels.get("color")) and color.scale.labels is None
    }
    filled = {scale for layer, scale in colors.items() if layer.shape == "point"}
    lines = (layer for layer in colors if layer.shape in ("path", "segment"))
    return {layer for layer in lines if colors[layer] in filled}


class Stack(NamedTuple):
    """The legends of one part, and the room that they take to its right and beneath it."""

    legends: dict[Scale, Legend]
    width: float = 0
    height: float = 0
    beneath: float = 0


def stack_legends(
    scales: Sequence[Scale], width: float, height: float, *, depth: float, lowered: bool
) -> Stack:
    """For plots of this size, whose x axis has that `depth`. If `lowered`, lists go beneath it."""
    # Vega merges the legends of one column's categories.
    keys = {scale: (scale.title, scale.labels) if scale.labels else scale for scale in scales}
    distinct = list({key: scale for scale, key in keys.items()}.values())
    right = [scale for scale in distinct if not (lowered and scale.labels)]
    titles = {scale: _title(scale) for scale in distinct}
    heads = {scale: len(own) * LINE + TITLE_GAP - 2 if own else 0 for scale, own in titles.items()}
    bars = [scale for scale in right if _is_bar(scale)]
    free = height + depth - sum(heads[scale] + APART for scale in right)
    shapes, wide, beneath, spread = {}, 0.0, 0.0, 0.0
    for scale in sorted(distinct, key=_is_bar):
        entries, across = _entries(scale), _entry_width(scale)
        if scale in bars:
            length = min(
                max(min(free / len(bars), height - heads[scale] - APART / 2), _SHORTEST_BAR), height
            )
            shape = Legend(titles[scale], length=int(min(length, _LONGEST_BAR)))
        elif scale in right:
            rows = max((free - _SHORTEST_BAR * len(bars)) // LINE, 10)
            shape = Legend(titles[scale], min(math.ceil(len(entries) / rows), _MAX_COLUMNS) or 1)
            free -= math.ceil(len(entries) / shape.columns) * _entry_height(scale)
        elif line_width(scale) <= width:
            shape = Legend((scale.title,) if scale.title else (), len(entries), place="line")
            beneath += OFFSET + LINE
        else:
            most = max(1, int((width + COLUMN_GAP) // (across + COLUMN_GAP)))
            rows = math.ceil(len(entries) / most)
            title = tuple(lines_within(scale.title or "", width))
            shape = Legend(title, math.ceil(len(entries) / rows), place="beneath")
            spread = max(spread, across)
            beneath += OFFSET + TITLE_GAP + (len(title) + rows) * LINE
        if scale in right:
            columns = shape.columns * (across + COLUMN_GAP) - COLUMN_GAP
            wide = max(
                wide, OFFSET + APART / 2 + max(columns, *map(text_width, ("", *shape.title)))
            )
        shapes[keys[scale]] = shape
    wide = max(wide, spread + APART - width)
    tall = height + depth - free + sum(shapes[scale].length for scale in bars) if right else 0
    return Stack({scale: shapes[key] for scale, key in keys.items()}, wide, tall, beneath)


def line_width(scale: Scale) -> float:
    """Of a list of categories in one line, after its title."""
    entries = _entries(scale)
    each = max(_symbol(scale), TEXT_SIZE) + 6 + COLUMN_GAP
    return text_width(f"{scale.title}{''.join(entries)}") + len(entries) * each


def _is_bar(scale: Scale) -> bool:
    return scale.labels is None and scale.is_color


def _entries(scale: Scale) -> Sequence[str]:
    if scale.labels is not None:
        return (scale.listed or scale.labels)[:MAX_ENTRIES]
    if scale.is_time:
        return ["2000-00-00"] * 4
    low, high = sorted(scale.domain)
    labels = ["100M"] * 6 if max(-low, high) > 1e5 else number_labels(low, high, 5)
    return labels[-len(sizes_listed(scale)) :] if scale.channel == "size" else labels


def sizes_listed(scale: Scale) -> list[float]:
    """A few round values. Zero has no size to show, so a small amount stands in for it."""
    low, high = sorted(scale.domain)
    values = few_ticks(low, high, 4)
    if not 0 <= 5 * low <= (step := values[-1] - values[-2:][0]):
        return values
    return [float(f"{step / 5:.15g}"), *filter(None, values)]


def _entry_height(scale: Scale) -> float:
    return max(LINE, _symbol(scale) + 1)


def _symbol(scale: Scale) -> float:
    return math.sqrt(max(scale.range)) if scale.channel == "size" else SYMBOL


def _entry_width(scale: Scale) -> float:
    widest = min(max(map(text_width, _entries(scale)), default=0), LONGEST_ENTRY)
    return widest + (BAR + 2 if _is_bar(scale) else max(_symbol(scale), TEXT_SIZE) + 4)


def _title(scale: Scale) -> tuple[str, ...]:
    """As narrow as the entries, if that takes few lines and breaks no word."""
    title = scale.title or ""
    longest = max(map(text_width, title.split(" ")))
    room = max(_entry_width(scale), longest, 72, text_width(title) / 2.2)
    lines = lines_within(title, min(room + 1, LONGEST_ENTRY))
    if len(lines) > _TITLE_LINES:
        lines[_TITLE_LINES - 1] += "…"
    return tuple(lines[:_TITLE_LINES])
