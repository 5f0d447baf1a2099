"""A layer at one moment: the marks that show, where they are, and how they look."""

from dataclasses import dataclass

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.scene.coords.systems import Touring, Value
from hdgram.scene.model import Layer, Plot
from hdgram.scene.pose import ELLIPSE_VERTICES, Timing, ellipse_vertex, posed, shadow_terms
from hdgram.scene.scales import palettes
from hdgram.scene.scales.scale import Encoded


@dataclass(frozen=True)
class Marks:
    layer: Layer
    #: The layer's rows that show, in the order to paint them.
    rows: Array
    #: On the page's axes.
    start: Array
    end: Array | None
    #: For each mark: RGB or None for the theme's ink, opacity, size, and symbol or dashes.
    colors: Array | None
    opacities: Array
    sizes: Array
    styles: Array | None
    texts: list[str]


class LayerInTime:
    def __init__(self, layer: Layer, plot: Plot) -> None:
        self.layer, self.plot, rows = layer, plot, layer.rows
        looks = {name: encoded.visual() for name, encoded in layer.channels.items()}
        own = palettes.rgb([layer.color]).repeat(len(rows), 0) if layer.color else None
        self.colors = looks.get("color", looks.get("fill", own))
        self.opacities = looks.get("opacity", np.full(len(rows), layer.opacity)).astype(float)
        self.sizes = looks.get("size", np.full(len(rows), layer.size)).astype(float)
        self.styles = looks.get("shape", looks.get("dash"))
        self.has_next = (
            np.zeros(len(rows), bool) if rows.path is None else np.diff(rows.path, append=-1) == 0
        )

    def at(self, progress: float | None) -> Marks:
        layer, basis = self.layer, self.plot.coordinates.basis(progress)
        rows, start, end, fade = self._in_time(progress)
        pose = posed(layer, self.plot.coordinates, basis, start, end, np.asarray)
        places = np.array(np.broadcast_arrays(*pose.places)).T
        opacities = self.opacities[rows] * fade * pose.fade
        sizes = self.sizes[rows] * pose.growth
        if pose.nearness is not None:
            order = np.argsort(pose.nearness, kind="stable")
            rows, places, opacities, sizes = (a[order] for a in (rows, places, opacities, sizes))
        if layer.shape == "ellipsoid":
            rows, places = self._outlines(rows, places)
            opacities, sizes = self.opacities[rows], self.sizes[rows]
        texts = [] if layer.rows.text is None else layer.rows.text[rows].to_list()
        if layer.rows.feature is not None and layer.direction is not None:
            weights = basis[layer.rows.feature, layer.direction]
            texts = [f"{weight:+z.2f}".replace("-", "−") for weight in weights]
        colors, styles = (None if own is None else own[rows] for own in (self.colors, self.styles))
        if layer.shade is not None and pose.shade is not None:
            colors = Encoded(layer.shade, pose.shade).visual()
        start, end = places[:, :2], places[:, 2:] if places.shape[1] > 2 else None
        return Marks(layer, rows, start, end, colors, opacities, sizes, styles, texts)

    def _in_time(self, progress: float | None) -> tuple[Array, Array, Array | None, Value]:
        """The rows that show, their two ends as points, and their fade."""
        layer, data = self.layer, self.layer.rows
        motion, coordinates = self.plot.motion, self.plot.coordinates
        shown = self.has_next.copy() if layer.is_segmented else np.ones(len(data), bool)
        if data.frame is not None and isinstance(coordinates, Touring):
            shown &= data.frame == coordinates.frame(progress)
        timing = None
        if layer.role and motion and data.tick is not None:
            whole = np.bool_(progress is None and motion.still is None)
            ticks = data.tick, self.has_next, np.roll(data.tick, -1)
            timing = Timing(motion, motion.now(progress), whole, *ticks)
            shown &= timing.shows(layer)
        rows = np.flatnonzero(shown)
        start, end = data.at[rows].T, None if data.to is None else data.to[rows].T
        if layer.is_segmented or layer.role == "head":
            end = data.at[rows + self.has_next[rows]].T
        if timing is None:
            return rows, start, end, 1
        timing = Timing(*timing[:3], *(own[rows] for own in ticks))
        return rows, *timing.ends(layer, coordinates, start, end, np.asarray), timing.fade(layer)

    def _outlines(self, rows: Array, places: Array) -> tuple[Array, Array]:
        """Each ellipsoid's shadow: its first row once per vertex, and the vertices."""
        assert self.layer.rows.path is not None
        _, firsts, which = np.unique(
            self.layer.rows.path[rows], return_index=True, return_inverse=True
        )
        sums = (np.bincount(which, term) for term in shadow_terms(*places.T).values())
        corners = np.arange(ELLIPSE_VERTICES)[:, None]
        u, v = ellipse_vertex(corners, *places[firsts, :2].T, *sums)
        return rows[firsts].repeat(ELLIPSE_VERTICES), np.column_stack([u.T.ravel(), v.T.ravel()])
