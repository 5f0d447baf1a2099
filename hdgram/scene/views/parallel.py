"""`parallel` and `splom`: views that show every feature."""

from collections.abc import Callable

import numpy as np
import polars as pl

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.records.kinds import Choice
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import Panel
from hdgram.scene.coords.placement import Placement, categorical, place_features
from hdgram.scene.coords.systems import Axis, Flat
from hdgram.scene.marks.paths import MAX_VERTICES
from hdgram.scene.marks.sampling import drawing_order, fair_sample, note_sample, placed_rows
from hdgram.scene.model import Figure, Grid, Layer, Plot, Rows
from hdgram.scene.scales.scale import span
from hdgram.scene.views.facet import Facet
from hdgram.scene.views.scatter import Scatter
from hdgram.scene.views.view import View

MAX_AXES = 500
MAX_SPLOM_AXES = 12
#: More axes than this are faint, and do not state their ranges.
_FEW_AXES = 25


@register
class Parallel(View):
    verb = "parallel"
    keywords_only = True
    scale: str | None = option(Choice("each", "shared"), default=None, compares=True)

    def figure(self, panel: Panel) -> Figure:
        _require_width(panel, self.verb, MAX_AXES)
        placement, space = place_features(panel.table), panel.table.space
        x, count = placement.at, len(placement.axes)
        is_shared = self.scale == "shared" or (
            self.scale is None and (space.scaled or space.embedded)
        )
        ends = np.array([axis.domain for axis in placement.axes]).T
        low, high = span(ends.ravel(), "") if is_shared else (0, 1)
        y = Axis("", (low - 0.07 * (high - low), high + 0.07 * (high - low)), ticks=is_shared)
        x = x if is_shared else (x - ends[0]) / (ends[1] - ends[0])
        members = placed_rows(panel, np.isfinite(x).any(axis=1))
        drawn = sampled_lines(panel, members, count)
        facet = panel.variant.last(Facet)
        parts = facet.split(panel, drawn) if facet else {"": drawn}
        names = categorical("", tuple(axis.title for axis in placement.axes))
        guides = [rails(panel, count, low, high)]
        if not is_shared and count <= _FEW_AXES:
            guides.append(_ranges(panel, ends))
        plots = [
            Plot(
                Flat(names, y, framed=False),
                (_lines(panel, x, own), *guides),
                *parallel_size(panel, count),
                title,
            )
            for title, own in parts.items()
        ]
        panel.applied.update(("facet", "columns") if facet else ())
        return Grid(tuple(plots), facet.columns or panel.style.columns or 1) if facet else plots[0]


def sampled_lines(panel: Panel, members: Array, axes: int) -> Array:
    panel.applied.update(("parallel", "max_points"))
    drawn = fair_sample(panel, members, panel.style.max_points or min(3_000, MAX_VERTICES // axes))
    note_sample(panel, len(drawn), len(members))
    return drawing_order(panel, drawn)


def parallel_size(panel: Panel, axes: int) -> tuple[float, float]:
    usual = float(np.clip(110 * axes, panel.side, 2 * panel.side))
    return panel.style.width or usual, panel.style.height or round(panel.side * 0.7)


def line_opacity(panel: Panel, count: int) -> float:
    return panel.constants.get("opacity", round(float(np.clip(7 / np.sqrt(count), 0.1, 0.9)), 2))


def rails(panel: Panel, count: int, low: float, high: float) -> Layer:
    feet, tops = (np.column_stack([np.arange(count), np.full(count, y)]) for y in (low, high))
    opacity = 0.6 if count <= _FEW_AXES else 0.1
    return Layer("segment", Rows(feet, tops), panel.theme.ink, opacity, flat=True, guide=True)


def _lines(panel: Panel, x: Array, drawn: Array) -> Layer:
    """One path per row, broken at its gaps."""
    values, count = x[drawn].ravel(), x.shape[1]
    places = np.tile(np.arange(count), len(drawn))
    seen = np.isfinite(values)
    path = np.cumsum(((places == 0) | ~np.r_[True, seen[:-1]])[seen]) - 1
    rows = panel.rows(x[:, :2]).take(drawn.repeat(count)[seen])
    rows = rows.replaced(at=np.column_stack([places, values])[seen], path=path)
    return Layer("path", rows, panel.ink(), line_opacity(panel, len(drawn)))


def _ranges(panel: Panel, ends: Array) -> Layer:
    count = ends.shape[1]
    at = np.column_stack([np.tile(np.arange(count), 2), np.repeat([-0.035, 1.035], count)])
    texts = pl.Series([f"{end:.4g}" for end in ends.ravel()])
    return Layer("text", Rows(at, text=texts), panel.theme.quiet, size=10, guide=True)


@register
class Splom(View):
    verb = "splom"

    def figure(self, panel: Panel) -> Figure:
        _require_width(panel, self.verb, MAX_SPLOM_AXES)
        if panel.variant.last(Facet):
            raise HdgramError("splom() cannot be faceted. Use color(), or filter() and `|`.")
        whole = place_features(panel.table)
        count = len(whole.axes)
        panel = splom_panel(panel, count)

        def cell(x: int, y: int) -> Figure:
            axes = (
                whole.axes[x] if y == count - 1 else whole.axes[x].borrowed(),
                whole.axes[y] if x == 0 else whole.axes[y].borrowed(),
            )
            return Scatter(panel, Placement(whole.at[:, [x, y]], axes, False)).figure()

        return lower_triangle(count, cell)


def splom_panel(panel: Panel, count: int) -> Panel:
    panel.applied.add("splom")
    whole = panel.style.width or panel.style.height or 1.5 * panel.side
    side = float(np.clip(whole / (count - 1), 70, 260))
    most = panel.style.max_points or max(300, 80_000 // count**2)
    return panel.replaced(style=panel.style.replaced(width=side, height=side, max_points=most))


def lower_triangle(count: int, cell: Callable[[int, int], Figure]) -> Grid:
    rows = (
        Grid(tuple(cell(x, y) for x in range(y)), y, spacing=8, rigid=True) for y in range(1, count)
    )
    return Grid(tuple(rows), 1, spacing=8, rigid=True)


def _require_width(panel: Panel, verb: str, most: int) -> None:
    if not 2 <= (count := len(panel.table.features.names)) <= most:
        raise HdgramError(
            f"{verb}() draws 2 to {most} features, and there are {count:,}. Choose some with "
            "features=, or reduce(dims=…) first."
        )
