"""The usual view: marks in a flat plane or a cube, perhaps in facets, perhaps moving."""

import numpy as np

from hdgram.data.keys import Timeline
from hdgram.errors import Caveat, HdgramError, counted
from hdgram.limits import PAGE_CELLS, PAGE_ROWS
from hdgram.methods.arrays import Array
from hdgram.scene.context import PAGE, MarkContext, Panel
from hdgram.scene.coords.framing import (
    CUBE_OPTIONS,
    FLAT_OPTIONS,
    Frame,
    cube_frame,
    flat_frame,
    ternary_frame,
)
from hdgram.scene.coords.limits import within_limits
from hdgram.scene.coords.placement import XY, Placement, categorical, column_axis
from hdgram.scene.coords.systems import Axis, Cube, Flat, Touring
from hdgram.scene.details import Search, Tooltip
from hdgram.scene.guides.map_colors import with_map_colors, without_needless_legend
from hdgram.scene.guides.simplex import simplex_layers
from hdgram.scene.marks.density import Density
from hdgram.scene.marks.edges import Edges
from hdgram.scene.marks.image import Image
from hdgram.scene.marks.label import Label
from hdgram.scene.marks.lines import Lines
from hdgram.scene.marks.mark import Mark
from hdgram.scene.marks.paths import timeline_of
from hdgram.scene.marks.piles import Piles
from hdgram.scene.marks.points import Points
from hdgram.scene.marks.raster import streams
from hdgram.scene.marks.sampling import drawing_order, fair_sample, note_sample, placed_rows
from hdgram.scene.marks.swarm import Swarm
from hdgram.scene.model import Figure, Layer, Motion, Plot, Rows
from hdgram.scene.views.animate import Animate, Spin, usual_seconds
from hdgram.scene.views.budget import RASTER_ROWS, budget_for
from hdgram.scene.views.facet import Facet, panel_side
from hdgram.scene.views.members import factor_layers
from hdgram.scene.views.view import View


class Scatter:
    def __init__(self, panel: Panel, placement: Placement) -> None:
        self.panel, variant = panel, panel.variant
        self.animate, self.spin = variant.last(Animate), variant.last(Spin)
        self.facet = variant.last(Facet)
        self.marks = variant.all(Mark)
        self.dims = placement.at.shape[1]
        self.placement = self._with_second_axis(placement) if self.dims == 1 else placement
        #: Whether this is a still plane and all of its panel, and so may suit itself to its rows.
        self.is_map = self.dims == 2 and not (self.animate or self.facet or variant.all(View))

    def figure(self) -> Figure:
        members = placed_rows(self.panel, np.isfinite(self.placement.at).all(axis=1))
        if not len(members):
            raise HdgramError("No row has a position to draw. Check the columns, and any filter().")
        if self.dims > 1 and not self.panel.variant.all(View):
            self.panel = with_map_colors(self.panel, self.placement.at)
        if self.is_map:
            self.panel, label = without_needless_legend(self.panel, self.placement)
            self.marks = [*self.marks, label] if label else self.marks
        panel = self.panel
        parts = self.facet.split(panel, members) if self.facet else {"": members}
        side = min(panel.side, panel_side(len(parts)))
        frame = self.frame(side, None)
        plots = self._plots(frame, parts, members)
        if (reach := self.reach(plots)) is not None:
            plots = self._plots(self.frame(side, reach), parts, members)
        panel.applied.update(
            ("facet", "raster", "max_points", "search", *["columns"] * bool(self.facet))
        )
        return self.facet.arranged(plots, panel.style.columns) if self.facet else plots[0]

    def frame(self, side: float, reach: Array | None) -> Frame:
        panel = self.panel
        if self.dims == 3:
            panel.applied.update((*CUBE_OPTIONS, "spin"))
            return cube_frame(
                self.placement, panel.style, side, panel.theme, self.spin.turns if self.spin else 0
            )
        if self.spin:
            raise HdgramError(
                "spin() turns a cube. Draw three dimensions, with reduce(dims=3) or xy(x, y, z)."
            )
        if len(panel.table.space.corners) == 3 and not panel.variant.last(XY):
            return ternary_frame(panel.style, side)
        panel.applied.update(FLAT_OPTIONS)
        labels = [mark for mark in self.marks if self.is_map and isinstance(mark, Label)]
        words = sum(label.area(panel) for label in labels)
        return flat_frame(
            self.placement, panel.style, side, uniform=panel.crowded, reach=reach, words=words
        )

    def reach(self, plots: list[Plot]) -> Array | None:
        """The corners of the layers that the axes should hold, if any sticks out."""
        system = plots[0].coordinates
        layers = [own for plot in plots for own in plot.layers if own.reaches and len(own.rows)]
        if not layers or isinstance(system, Cube):
            return None
        bases = system.bases[:, :, system.pair] if isinstance(system, Touring) else np.eye(2)[None]
        corners = np.vstack([_extent(layer, bases) for layer in layers])
        shares = system.pixels(corners, 1, 1)
        return corners if ((shares < 0.01) | (shares > 0.99)).any() else None

    def positions(self, frame: Frame) -> Array:
        return frame.inside(self.placement.at)

    def rows(self, frame: Frame) -> Rows:
        return self.panel.rows(self.positions(frame))

    def layers(self, ctx: MarkContext) -> tuple[list[Layer], Motion | None]:
        if self.animate:
            return self.animate.played(ctx, self.marks)
        marks = list(self.marks)
        is_profile = self.dims == 1 and any(isinstance(mark, Density) for mark in marks)
        if not is_profile and not any(mark.draws_rows for mark in marks):
            ground = [mark for mark in marks if mark.is_ground]
            marks = [*ground, self._default_mark(ctx), *(m for m in marks if not m.is_ground)]
        layers: list[Layer] = []
        for mark in sorted(marks, key=lambda mark: isinstance(mark, Label)):
            seen = ctx.moved(_seen_at(ctx, layers)) if isinstance(mark, Label) else ctx
            layers += mark.drawn(seen, tuple(layers))
        return layers, None

    def _default_mark(self, ctx: MarkContext) -> Points:
        system, panel = ctx.frame.coordinates, ctx.panel
        if system.kinds.count("category") == 1:
            return Swarm()
        if any(isinstance(mark, Image) for mark in self.marks):  # the pictures are the subject
            faint = {"size": 5, "opacity": 0.14}
            given = {*panel.channels, *panel.constants}
            return Points().replaced(**{k: v for k, v in faint.items() if k not in given})
        # A raster shades rows by their count, edges need their ends, and sizes have a meaning.
        is_free = not (ctx.crowd > RASTER_ROWS or panel.table.whole or "size" in panel.channels)
        has_edges = any(isinstance(mark, Edges) for mark in self.marks)
        return Piles() if type(system) is Flat and is_free and not has_edges else Points()

    def samples(self, layers: list[Layer]) -> bool:
        """Whether these layers draw `ctx.drawn`. Paths choose their own rows."""
        return any(
            layer.shape == "point"
            and layer.rows.path is None
            and layer.role != "head"
            and not layer.live
            for layer in layers
        )

    def duration(self, motion: Motion | None) -> float | None:
        if self.animate and motion:
            given = self.animate.duration or (self.spin and self.spin.duration)
            return given or usual_seconds(motion)
        return (self.spin.duration or 10) if self.spin else None

    def _plots(self, frame: Frame, parts: dict[str, Array], members: Array) -> list[Plot]:
        panel, everything = self.panel, self.rows(frame)
        moves = bool(self.animate) or type(frame.coordinates) is not Flat
        budget = budget_for(panel, len(members), len(parts), moves=moves)
        if budget.is_exceeded or _asks_for_page(panel):
            panel.applied.add(PAGE)
        chosen, held = np.zeros((2, len(everything)), bool)
        chosen[fair_sample(panel, members, budget.marks)] = True
        if panel.live:
            width = (everything.at if everything.stops is None else everything.stops)[0].size
            held[fair_sample(panel, members, min(PAGE_ROWS, PAGE_CELLS // width))] = True
        crowd = max(len(o) if budget.shows_all else int(chosen[o].sum()) for o in parts.values())
        plots = []
        for title, own in parts.items():
            ctx = MarkContext(
                panel, frame, everything, own, drawing_order(panel, own[chosen[own]]), crowd,
                self.dims, budget.is_raster,
            )  # fmt: skip
            if budget.live_dots is not None:
                ctx = ctx.replaced(live=own[held[own]], most_dots=budget.live_dots)
            plots.append(self._plot(ctx, title, own[held[own]]))
        layers = [layer for plot in plots for layer in plot.layers]
        if any(layer.live for layer in layers):
            note_sample(panel, int(held.sum()), len(members))
            if crowd > ctx.most_dots:
                _note_pixels(panel, of_all=held.sum() == len(members) and not panel.table.whole)
        if self.samples(layers) and budget.is_raster:
            _note_pixels(panel, of_all=not panel.table.whole or streams(ctx))
        elif self.samples(layers):
            note_sample(panel, int(chosen.sum()), len(members))
        return plots

    def _plot(self, ctx: MarkContext, title: str, held: Array) -> Plot:
        """One facet. `held` are those of its rows that a page can hold."""
        panel, frame = self.panel, ctx.frame
        layers, motion = self.layers(ctx)
        layers += factor_layers(ctx) if panel.table.of_features and not motion else []
        if panel.style.x_limits or panel.style.y_limits:
            _note_outside(ctx)
            layers = [within_limits(layer, ctx) for layer in layers]
        scaffold = (*frame.scaffold, *simplex_layers(ctx))
        below = [layer for layer in scaffold if layer.shape != "text"]
        above = [layer for layer in scaffold if layer.shape == "text"]
        can_brush = panel.brushed and not isinstance(frame.coordinates, Cube) and not motion
        return Plot(
            frame.coordinates, (*below, *layers, *above), frame.width, frame.height, title,
            tuple(ctx.notes), motion, self.duration(motion),
            brushable=_as_seen(ctx, layers, ctx.members) if can_brush else None, zooms=True,
            rows=_answering(ctx, layers, held) if panel.live else None,
        )  # fmt: skip

    def _with_second_axis(self, placement: Placement) -> Placement:
        """One dimension is drawn against time, under its density, or as a strip per colour."""
        panel, values, (axis,) = self.panel, placement.at[:, 0], placement.axes
        timed = self.animate or next((mark for mark in self.marks if isinstance(mark, Lines)), None)
        if timed:
            times, clock = _time_axis(panel, timeline_of(panel, timed.by, timed.on, timed.verb))
            self.dims = 2
            return Placement(np.column_stack([times, values]), (clock, axis), False)
        color = panel.channels.get("color")
        if any(isinstance(mark, Density) for mark in self.marks):
            places, second = np.zeros(len(values)), Axis("density", (0, 1e-3), ticks=False)
        elif color and color.scale.labels is not None and len(color.scale.labels) <= 20:
            places, second = color.values, categorical(color.scale.title, color.scale.labels)
        else:
            places, second = np.zeros(len(values)), categorical("", ("",)).replaced(ticks=False)
        return Placement(np.column_stack([values, places]), (axis, second), False)


def _note_pixels(panel: Panel, *, of_all: bool) -> None:
    rows = "every row" if of_all else "the sample"
    panel.note(Caveat(f"{rows} is drawn, as pixels shaded by their count"))


def _note_outside(ctx: MarkContext) -> None:
    pixels = ctx.pixels(ctx.at)
    is_outside = ((pixels < 0) | (pixels > [ctx.frame.width, ctx.frame.height])).any(axis=1)
    if outside := int(is_outside.sum()):
        ctx.notes.append(Caveat(f"{counted(outside, 'row')} beyond the axis limits"))


def _time_axis(panel: Panel, timeline: Timeline) -> tuple[Array, Axis]:
    names = timeline.ticks.keys.columns
    if len(names) == 1 and panel.table.has(names[0]):
        return column_axis(panel.table, names[0])
    return timeline.ticks.codes, Axis(
        f"order of {', '.join(names)}", (0, len(timeline.ticks)), digits=7
    )


def _asks_for_page(panel: Panel) -> bool:
    searches, tooltips = panel.variant.all(Search), panel.variant.all(Tooltip)
    named = [
        *(c for search in searches for c in search.columns),
        *(t.image for t in tooltips if t.image),
    ]
    for name in named:  # a misspelt one is an error in a still too
        panel.table.holder(name)
    return bool(named) or panel.has_neighbors


def _answering(ctx: MarkContext, layers: list[Layer], held: Array) -> Rows | None:
    """The rows that a page holds for a plot: those that it draws one by one."""
    if live := next((layer for layer in layers if layer.live), None):
        return live.rows
    drawn = [(layer, layer.rows.ids) for layer in layers if layer.rows.ids is not None]
    for layer, ids in drawn:
        if layer.role == "instant":
            return layer.rows.take(np.argsort(ids))
    if not drawn:
        return None
    rows = _as_seen(
        ctx, layers, held[np.isin(ctx.panel.ids[held], np.concatenate([ids for _, ids in drawn]))]
    )
    is_limited = ctx.panel.style.x_limits or ctx.panel.style.y_limits
    return within_limits(Layer("point", rows), ctx).rows if is_limited else rows


def _as_seen(ctx: MarkContext, layers: list[Layer], wanted: Array) -> Rows:
    return ctx.everything.replaced(at=_seen_at(ctx, layers)).take(wanted)


def _seen_at(ctx: MarkContext, layers: list[Layer]) -> Array:
    """Where the reader sees each row, which a swarm has changed."""
    at = ctx.everything.at.astype(float)
    for layer in layers:
        if layer.shape == "point" and layer.rows.ids is not None and layer.role is None:
            at[np.searchsorted(ctx.panel.ids, layer.rows.ids)] = layer.rows.at
    return at


def _extent(layer: Layer, bases: Array) -> Array:
    """The two corners of a box that holds the layer under each of these projections."""
    rows = layer.rows
    at, radii = rows.at @ bases, np.zeros(1)
    if layer.shape == "ellipsoid" and rows.to is not None and rows.path is not None:
        is_sibling = rows.path[:, None] == np.unique(rows.path)
        radii = np.sqrt(is_sibling @ (is_sibling.T @ np.square((rows.to - rows.at) @ bases)))
    return np.array([(at - radii).min(axis=(0, 1)), (at + radii).max(axis=(0, 1))])
