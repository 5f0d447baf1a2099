"""Size a figure's plots, and have its parts drawn again at those sizes."""

import math
from collections.abc import Callable, Hashable, Mapping

from hdgram.errors import HdgramError
from hdgram.scene.fonts import Font
from hdgram.scene.layout.boxes import Box
from hdgram.scene.layout.parts import Part
from hdgram.scene.model import PAPER_MARGIN, Figure

#: A composition that is wider than a laptop's window by less than this factor is made to fit it.
_SCREEN, _MAX_SHRINK = 1_190, 1.25
#: A width is advised with this much to spare, since the room for guides is only foreseen.
_SPARE = 1.05
#: Drawing a part again can change its legend, and so the sizes.
_ROUNDS = 3


def fitted(
    assemble: Callable[[], Figure], parts: Mapping[Hashable, Part], size: Callable[[Box], None],
    *, for_print: bool,
) -> Figure:  # fmt: skip
    for rounds_left in reversed(range(_ROUNDS)):
        size(box := Box(assemble()))
        figure = box.finished()
        firsts = {plot.part: plot for plot in reversed(list(figure.plots()))}
        if not rounds_left or not sum(
            parts[key].refit((plot.width, plot.height), always=for_print)
            for key, plot in firsts.items()
        ):
            break
    return figure


def size_for_screen(box: Box, font: Font, *, is_composed: bool) -> None:
    if is_composed:
        box.line_up()
        if 1 < box.outer_width * font.zoom / _SCREEN < _MAX_SHRINK:
            box.fit(_SCREEN / font.zoom)


def size_for_print(box: Box, font: Font, width: float, error: float) -> None:
    """`width` is in points, and so is the `error` by which the figure has turned out wider."""
    room = (width - error) / font.zoom - 2 * PAPER_MARGIN
    box.line_up(max(box.outer_width / max(room, 1), 1))
    box.fit(room)
    if (excess := box.outer_width - room) > 1:
        raise too_narrow(width + excess * font.zoom, font)


def too_narrow(needed: float, font: Font) -> HdgramError:
    return HdgramError(
        f"save(width=…) is too small: with {font.size:g}-point text, this figure needs "
        f"{math.ceil(_SPARE * needed / 72 * 25.4)} mm. Widen it, lower style(font_size=…), "
        "or put fewer panels in a row, with `&` or style(columns=…)."
    )
