"""How a scatter shows more rows than Vega can draw: as a sample, a raster or by script."""

from dataclasses import dataclass, replace

from hdgram.errors import HdgramError
from hdgram.scene.context import Panel

#: Past this many rows, a still chart draws its points as a raster.
RASTER_ROWS = 20_000
#: Past this many, a chart that moves draws a sample.
MOVING_ROWS = 5_000
_HOVER_ROWS = 1_000
#: In a page, the script draws the points if there are more than Vega can move smoothly.
_LIVE_FROM = 2_000
#: It draws rows that differ in more than colour as dots, up to this many in view.
_MAX_DOTS = 200_000


@dataclass(frozen=True)
class Budget:
    #: The most rows that get a mark each. In a raster, those only answer the pointer.
    marks: int
    #: Whether there are more rows than a chart should give marks to.
    is_exceeded: bool
    is_raster: bool = False
    #: If a page's script draws the points: past this many in view, they are pixels.
    live_dots: int | None = None

    @property
    def shows_all(self) -> bool:
        return self.is_raster or self.live_dots is not None


def budget_for(panel: Panel, rows: int, plots: int, *, moves: bool) -> Budget:
    style, is_plain = panel.style, panel.channels.keys() <= {"color"}
    can_raster = is_plain and (panel.live or not (moves or panel.brushed))
    if style.raster and not can_raster:
        raise HdgramError(
            "style(raster=True) is for flat, still charts with no brush and no channel but "
            "colour. Use style(max_points=…)."
        )
    most = style.max_points or (MOVING_ROWS if moves else RASTER_ROWS)
    sample = Budget(most, rows > most)
    if panel.live and (style.raster or rows > min(most, _LIVE_FROM)):
        dots = RASTER_ROWS if moves else most
        if style.raster:
            dots = min(dots, rows // 2 // plots)
        elif style.raster is False or not is_plain:
            dots = _MAX_DOTS
        return replace(sample, live_dots=dots)
    if style.raster or (style.raster is None and can_raster and rows > most):
        return replace(sample, marks=_HOVER_ROWS, is_raster=True)
    return replace(sample, marks=rows) if style.raster is False and not moves else sample
