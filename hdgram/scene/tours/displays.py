"""A tour's plots: the view, in any number of dimensions, and its guides beside it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hdgram.engine.standardize import dominance
from hdgram.errors import Caveat, HdgramError
from hdgram.methods.arrays import Array, helmert
from hdgram.methods.tours.displays import plane_distances, usual_thickness
from hdgram.methods.tours.indices import Anomaly
from hdgram.scene.context import MarkContext, Paint, Panel
from hdgram.scene.coords.framing import FLAT_OPTIONS, Frame, flat_frame, page_axes
from hdgram.scene.coords.placement import XY, categorical, place_features
from hdgram.scene.coords.systems import Axis, Slice, Touring
from hdgram.scene.marks.boundary import Boundary
from hdgram.scene.marks.density import Density
from hdgram.scene.marks.ellipse import Ellipse, ellipsoid, framed
from hdgram.scene.marks.points import Points
from hdgram.scene.marks.swarm import Swarm
from hdgram.scene.model import Figure, Grid, Layer, Motion, Plot
from hdgram.scene.scales import palettes
from hdgram.scene.scales.scale import Encoded, Scale
from hdgram.scene.tours.loadings import loadings_plot, with_fixed_dims
from hdgram.scene.tours.options import TourOptions
from hdgram.scene.tours.route import ANOMALY_LEVEL, Router
from hdgram.scene.tours.trace import trace_plot
from hdgram.scene.views import parallel
from hdgram.scene.views.animate import Animate, Spin
from hdgram.scene.views.facet import Facet
from hdgram.scene.views.scatter import Scatter

_EYE_DISTANCE = 4.0
_MARGIN = 0.025


class TourDisplay:
    """A tour's route, and its rows centred and scaled into the unit ball, which no view leaves."""

    def __init__(self, tour: TourOptions, panel: Panel) -> None:
        self.tour, self.route = tour, Router(tour, panel.run, panel.variant).route()
        self.placement = place_features(panel.table)
        x, corners = self.placement.at, panel.table.space.corners
        self.members = np.flatnonzero(np.isfinite(x).all(axis=1))
        self.panel = self._with_anomalies(panel)
        extent = helmert(len(corners)) if corners else x[self.members]
        self.centre = extent.mean(axis=0, dtype=float)
        self.radius = float(np.linalg.norm(extent - self.centre, axis=1).max()) or 1.0
        self.at = (x - self.centre) / self.radius
        self.order, still, seconds = self.route.played()
        self.seconds = tour.duration or seconds
        self.bases = self.route.frames[self.order]
        self.base = Touring(*page_axes(1, 1, 1), True, False, self.bases, still=still)

    def figure(self) -> Figure:
        panel, variant, d = self.panel, self.panel.variant, self.tour.width
        if clash := variant.last(Animate) or variant.last(Spin) or (d > 1 and variant.last(XY)):
            raise HdgramError(
                f"tour() and {clash.verb}() cannot be combined here. "
                "Set them side by side with `|`."
            )
        for note in filter(None, (self.route.note, self.route.verdict, dominance(panel.table))):
            panel.note(note)
        is_splom, is_parallel = variant.last(parallel.Splom), variant.last(parallel.Parallel)
        if tour_options := self.tour.chosen().keys() & {"slice", "sage", "anchor"}:
            if is_splom or is_parallel:
                raise HdgramError(
                    f"tour({min(tour_options)}=…) is for one plane. Drop it, or the other view."
                )
            if self.tour.anchor is not None and not (self.tour.slice or variant.last(Boundary)):
                raise HdgramError("tour(anchor=…) places a slice. Add slice=True.")
        if d == 1:
            view = self._image(xy) if (xy := variant.last(XY)) else _Line(self).figure()
        elif is_splom:
            small = parallel.splom_panel(panel, d)
            view = parallel.lower_triangle(
                d, lambda x, y: _Plane(self, small, pair=(x, y), framed=True).figure()
            )
        elif is_parallel or d > 3:
            view = self._parallel()
        elif d == 3:
            panel.note("a stereo pair, with the left eye's view on the left")
            small = panel.replaced(side=min(panel.side, 250))
            eyes = (
                _Plane(self, small, eye=(side * _EYE_DISTANCE / 20, _EYE_DISTANCE)).figure()
                for side in (-1, 1)
            )
            view = Grid(tuple(eyes), 2, spacing=0, rigid=True)
        else:
            view = _Plane(self, panel, slice=self._slice(), sage=self._sage()).figure()
        directions = {1: [""], 2: ["across", "up"], 3: ["across", "up", "depth"]}.get(d)
        if directions is None or is_splom or is_parallel:
            directions = [f"view {j + 1}" for j in range(d)]
        guides = []
        if not panel.table.space.corners:
            guides.append(loadings_plot(panel, self.base, self.seconds, directions))
        if self.route.index is not None:
            scores = self.route.index.values(self.route.frames)
            guides.append(trace_plot(panel, scores, self.order, self.base.still, self.seconds))
        return Grid((view, Grid(tuple(guides), 1, spacing=10)), 2, spacing=10) if guides else view

    @cached_property
    def extent(self) -> Array:
        """(2, dims): the corners of the smallest view that no row leaves in any frame."""
        corners, frames = len(self.panel.table.space.corners), self.route.frames
        x = 1.15 * helmert(corners) / self.radius if corners else self.at[self.members]
        norms, ends = np.linalg.norm(x, axis=1), np.full((2, frames.shape[2]), 1e-9)
        for frame in frames:  # a row nearer than every end yet seen cannot pass one
            keep = norms > ends.min()
            x, norms = x[keep], norms[keep]
            view = x @ frame
            ends = np.maximum(ends, [-view.min(axis=0, initial=0), view.max(axis=0, initial=0)])
        return ends * [[-1], [1]]

    def _with_anomalies(self, panel: Panel) -> Panel:
        """Rows outside the reference stand out, by colour or else by shape."""
        index = self.route.index
        free = [name for name in ("color", "shape") if name not in panel.channels]
        if not isinstance(index, Anomaly) or not free:
            return panel
        outside = np.zeros(panel.table.height, int)
        outside[self.members] = index.outside
        looks = (
            (panel.theme.grey, palettes.OKABE_ITO[3]) if free[0] == "color" else ("circle", "cross")
        )
        marked = Encoded(Scale(free[0], "reference", looks, ("inside", "outside")), outside)
        return panel.replaced(channels={**panel.channels, free[0]: marked})

    def _slice(self) -> Slice | None:
        tour, x = self.tour, self.at[self.members][:: len(self.members) // 5_000 + 1]
        if not (tour.slice or self.panel.variant.last(Boundary)):
            return None
        if tour.anchor is not None and len(tour.anchor) != x.shape[1]:
            raise HdgramError(
                f"tour(anchor=…) needs one value for each of the {x.shape[1]} features."
            )
        anchor = (
            np.zeros(x.shape[1])
            if tour.anchor is None
            else (tour.anchor - self.centre) / self.radius
        )
        frames = self.route.frames[:: len(self.route.frames) // 30 + 1]
        distances = np.concatenate([plane_distances(x.T, frame, anchor) for frame in frames])
        by_share = not isinstance(tour.slice, bool)
        thickness = (
            float(np.quantile(distances, tour.slice))
            if by_share
            else usual_thickness(1, x.shape[1])
        )
        through = "the mean" if tour.anchor is None else "the chosen point"
        share = f"{np.mean(distances < thickness):.0%}"
        self.panel.note(Caveat(f"the slice through {through} holds {share} of rows on average"))
        return Slice(anchor, thickness)

    def _sage(self) -> float | None:
        if not self.tour.sage:
            return None
        self.panel.note(Caveat("the centre is magnified, so distances are not to scale"))
        return float(self.tour.sage) * self.at.shape[1] / 2

    def _parallel(self) -> Figure:
        panel, d = self.panel, self.tour.width
        if panel.variant.last(Facet):
            raise HdgramError("A tour in parallel coordinates cannot be faceted. Use color().")
        rows = panel.rows(self.at).take(parallel.sampled_lines(panel, self.members, 10 * d))
        opacity = parallel.line_opacity(panel, len(rows))
        rungs = [Layer("segment", rows, panel.ink(), opacity, rung=j) for j in range(d - 1)]
        axes = {
            "x": categorical("", tuple(f"view {j + 1}" for j in range(d))),
            "y": Axis("", (-1, 1), ticks=False),
        }
        layers = (*rungs, parallel.rails(panel, d, -1, 1))
        return Plot(
            self.base.replaced(**axes, equal=False),
            layers,
            *parallel.parallel_size(panel, d),
            duration=self.seconds,
        )

    def _image(self, xy: XY) -> Plot:
        """Each row is a cell at its grid position, shaded by its projection."""
        panel, grid = self.panel, xy.place(self.panel.table)
        if len(grid.axes) != 2 or xy.log or len(self.members) > 20_000:
            raise HdgramError(
                "A 1-D tour as an image takes xy(x, y) on plain axes, and up to 20,000 rows."
            )
        drawn = self.members[np.isfinite(grid.at[self.members]).all(axis=1)]
        places = grid.at[drawn]
        steps = [np.median(np.diff(np.unique(axis))) if np.ptp(axis) else 1 for axis in places.T]
        half = np.array(steps) / 2
        panel.applied.update(FLAT_OPTIONS)
        frame = flat_frame(
            grid,
            panel.style,
            panel.side,
            uniform=True,
            reach=np.vstack([places - half, places + half]),
        )
        half *= 1.04  # cells that only touch show seams
        bases = with_fixed_dims(self.bases, 2)
        coordinates = self.base.replaced(
            x=frame.coordinates.x, y=frame.coordinates.y, bases=bases, pair=(1, 2), framed=True
        )
        reach = float(np.abs(self.extent).max()) * self.radius
        scale = Scale(
            "color",
            "weighted sum",
            palettes.ramp("RdBu_r", dark=False),
            None,
            (-reach, reach),
            missing=panel.theme.grey,
            has_legend=panel.style.legend is not False,
        )
        rows = panel.rows(self.at * self.radius).take(drawn).replaced(channels={})
        rows = rows.replaced(
            at=np.hstack([rows.at, places - half]), to=np.hstack([rows.at, places + half])
        )
        return Plot(
            coordinates,
            (Layer("rect", rows, shade=scale),),
            frame.width,
            frame.height,
            duration=self.seconds,
        )


class _Plane(Scatter):
    """Any marks, on two axes of the tour's view. `options` are fields of its `Touring`."""

    def __init__(self, display: TourDisplay, panel: Panel, **options: object) -> None:
        super().__init__(panel, display.placement)
        self.display, self.options, self.dims = display, options, 2

    def frame(self, side: float, reach: Array | None) -> Frame:
        style, display = self.panel.style, self.display
        self.panel.applied.add("zoom")
        box = self._box(reach) / (style.zoom or 1)
        (wide, tall), width = np.ptp(box, axis=0), style.width or style.height or side
        height = style.height or round(
            width * (1 if self.panel.crowded else np.clip(tall / wide, 0.66, 1))
        )
        halves = max(wide / width, tall / height) * np.array([width, height]) / 2
        x, y = (
            Axis("", (float(middle - half), float(middle + half)), ticks=False)
            for middle, half in zip(box.mean(axis=0), halves, strict=True)
        )
        coordinates = display.base.replaced(x=x, y=y, **self.options)
        return Frame(
            coordinates, width, height, display.centre, display.radius, display.placement.axes
        )

    def _box(self, reach: Array | None) -> Array:
        """The corners of the view. The plots of a pair or a matrix share theirs."""
        display, extent = self.display, self.display.extent
        if extent.shape[1] != 2 or display.tour.sage:
            is_bent = display.tour.sage or "eye" in self.options
            is_round = is_bent or self.panel.variant.last(Ellipse) or display.route.reference
            return np.array([[-1, -1], [1, 1]]) * 1.05 * (1 if is_round else np.abs(extent).max())
        corners = extent if reach is None else np.vstack([extent, reach])
        low, high = corners.min(axis=0), corners.max(axis=0)
        return np.array([low, high]) + np.array([[-1], [1]]) * _MARGIN * (high - low).max()

    def layers(self, ctx: MarkContext) -> tuple[list[Layer], Motion | None]:
        layers, display = super().layers(ctx)[0], self.display
        if display.route.reference is None:
            return layers, None
        outline = ellipsoid(framed(ctx, display.route.reference), Paint(None), ANOMALY_LEVEL)
        usual = Layer("ellipsoid", outline, self.panel.theme.quiet, 0.08, 1.4, reaches=True)
        return [usual, *layers], None

    def duration(self, motion: Motion | None) -> float | None:
        return self.display.seconds


class _Line(_Plane):
    """A 1-D tour: densities, or dots in a band for each colour."""

    def __init__(self, display: TourDisplay) -> None:
        super().__init__(display, display.panel)
        self.dims, self.bases = 1, with_fixed_dims(display.bases, 1)
        self.marks = [
            Points().replaced(**vars(m)) if isinstance(m, Swarm) else m for m in self.marks
        ] or [Density()]
        display.panel.applied.add("swarm")
        if odd := [mark.verb for mark in self.marks if not isinstance(mark, Points | Density)]:
            raise HdgramError(
                f"A 1-D tour draws density() or points(), not {odd[0]}(). Set dims=2."
            )

    def frame(self, side: float, reach: Array | None) -> Frame:
        frame = super().frame(side, reach)
        half = 1.05 * float(np.abs(self.display.extent).max()) / (self.panel.style.zoom or 1)
        x, y = Axis("", (-half, half), ticks=False), Axis("", (-0.02, 1.05), ticks=False)
        coordinates = frame.coordinates.replaced(
            x=x, y=y, bases=self.bases, equal=False, framed=True
        )
        return replace(
            frame,
            coordinates=coordinates,
            height=self.panel.style.height or round(0.6 * frame.width),
        )

    def positions(self, frame: Frame) -> Array:
        color = self.panel.channels.get("color")
        jitter = self.panel.rng().uniform(0.15, 0.85, len(self.display.at))
        if color is not None and color.scale.labels is not None:
            jitter = 1 - (color.values + jitter) / len(color.scale.labels)
        is_rug = any(isinstance(mark, Density) for mark in self.marks)
        return np.column_stack([self.display.at, jitter * (0.08 if is_rug else 1)])

    def layers(self, ctx: MarkContext) -> tuple[list[Layer], Motion | None]:
        def fitted(layer: Layer) -> Layer:
            if layer.shape != "polygon" or not len(layer.rows):
                return layer
            # One height for the whole tour, so that curves compare from frame to frame.
            return layer.replaced(
                rows=layer.rows.replaced(at=layer.rows.at / [1, layer.rows.at[:, 1].max() or 1])
            )

        return [fitted(layer) for mark in self.marks for layer in mark.drawn(ctx)], None
