"""A layer at one moment: the marks that show, where they are, and how they look.

This is `render.vega.layers` for arrays in place of expressions. A test compares their pictures.
"""

from dataclasses import dataclass

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.scene.coords.systems import DEPTH_FADE, DEPTH_SIZE, OUTSIDE_SLICE, Cube, Touring
from hdgram.scene.model import ELLIPSE_VERTICES, Layer, Plot
from hdgram.scene.scales import palettes
from hdgram.scene.scales.scale import Encoded


@dataclass(frozen=True)
class Marks:
    layer: Layer
    is_segmented: bool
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
        self.is_segmented = layer.is_segmented
        looks = {name: encoded.visual() for name, encoded in layer.channels.items()}
        own = palettes.rgb([layer.color]).repeat(len(rows), 0) if layer.color else None
        self.colors = looks.get("color", own)
        self.opacities = looks.get("opacity", np.full(len(rows), layer.opacity)).astype(float)
        self.sizes = looks.get("size", np.full(len(rows), layer.size)).astype(float)
        self.styles = looks.get("shape", looks.get("dash"))
        self.has_next = (
            np.zeros(len(rows), bool) if rows.path is None else np.diff(rows.path, append=-1) == 0
        )

    def at(self, progress: float | None) -> Marks:
        layer, coordinates = self.layer, self.plot.coordinates
        rows, start, end, fade = self._in_time(progress)
        sizes, opacities = self.sizes[rows], self.opacities[rows] * fade
        if layer.shape == "point" and not (layer.flat or layer.guide):
            if isinstance(coordinates, Cube):
                near = coordinates.nearness(start, progress)
                sizes = sizes if "size" in layer.channels else sizes * (1 + DEPTH_SIZE * near)
                order = np.argsort(near, kind="stable")
                opacities = opacities * (1 - DEPTH_FADE * (1 - near))
                rows, start, sizes, opacities = (
                    rows[order],
                    start[order],
                    sizes[order],
                    opacities[order],
                )
            elif isinstance(coordinates, Touring) and coordinates.slice:
                opacities = opacities * np.where(
                    coordinates.in_slice(start, progress), 1, OUTSIDE_SLICE
                )
        texts = [] if layer.rows.text is None else layer.rows.text[rows].to_list()
        shades = None
        if isinstance(coordinates, Touring):
            frame = coordinates.bases[coordinates.frame(progress)]
            if layer.rows.feature is not None and layer.direction is not None:
                weights = frame[layer.rows.feature, layer.direction]
                texts = [f"{weight:+z.2f}".replace("-", "−") for weight in weights]
            if layer.shade is not None:
                shades = Encoded(layer.shade, start @ frame[:, 0]).visual()
        if layer.rung is not None and isinstance(coordinates, Touring):
            view = start @ coordinates.bases[coordinates.frame(progress)]
            start, end = (
                np.column_stack([np.full(len(view), j), view[:, j]])
                for j in (layer.rung, layer.rung + 1)
            )
        else:
            start, end = (
                self._on_page(start, progress),
                None if end is None else self._on_page(end, progress),
            )
        if layer.clearing:
            opacities = opacities * np.clip(np.hypot(*start.T) / layer.clearing - 1, 0, 1)
        if layer.shape == "ellipsoid" and end is not None:
            rows, start = self._outlines(start, end)
            end, sizes, opacities = None, self.sizes[rows], self.opacities[rows]
        colors, styles = (
            None if look is None else look[rows] for look in (self.colors, self.styles)
        )
        return Marks(
            layer,
            self.is_segmented,
            rows,
            start,
            end,
            colors if shades is None else shades,
            opacities,
            sizes,
            styles,
            texts,
        )

    def _on_page(self, at: Array, progress: float | None) -> Array:
        coordinates = self.plot.coordinates
        if isinstance(coordinates, Touring) and not self.layer.flat:
            return coordinates.project(at, progress, plain=self.layer.guide)
        return at if self.layer.flat else coordinates.project(at, progress)

    def _in_time(self, progress: float | None) -> tuple[Array, Array, Array | None, Array | float]:
        data, role, motion, coordinates = (
            self.layer.rows,
            self.layer.role,
            self.plot.motion,
            self.plot.coordinates,
        )
        shown = self.has_next.copy() if self.is_segmented else np.ones(len(data), bool)
        if data.frame is not None and isinstance(coordinates, Touring):
            shown &= data.frame == coordinates.frame(progress)
        if role is None or motion is None or data.tick is None:
            rows = np.flatnonzero(shown)
            end = (
                data.at[rows + 1]
                if self.is_segmented
                else None
                if data.to is None
                else data.to[rows]
            )
            return rows, data.at[rows], end, 1.0
        now, this = motion.now(progress), data.tick
        following = np.where(self.has_next, np.roll(this, -1), this + 1)
        if progress is None and motion.still is None:  # all times at once
            whole = {"still": True, "instant": not self.layer.guide, "head": ~self.has_next}
            shown &= whole.get(role, False)
        else:
            shown &= {
                "still": False,
                "instant": this == int(now),
                "head": (this <= now) & (now < following),
                "tail": (this < now) & (following > now - motion.tail),
                "trail": this < now,
            }[role]
        rows = np.flatnonzero(shown)
        if role in ("still", "instant"):
            return rows, data.at[rows], data.at[rows + 1] if self.is_segmented else None, 1.0
        a, b = data.at[rows], data.at[rows + self.has_next[rows]]
        share = np.minimum((now - this[rows]) / (following[rows] - this[rows]), 1)[:, None]
        here = a + (b - a) * share
        for j, axis in enumerate((coordinates.x, coordinates.y)):
            if axis.kind == "log":
                here[:, j] = a[:, j] * (b[:, j] / a[:, j]) ** share[:, 0]
        if role == "head":
            return rows, here, None, 1.0
        return (
            rows,
            a,
            here,
            1 - (now - np.minimum(following[rows], now)) / motion.tail if role == "tail" else 1.0,
        )

    def _outlines(self, centres: Array, tips: Array) -> tuple[Array, Array]:
        """Each ellipsoid's shadow: its first row once per vertex, and the vertices."""
        path = self.layer.rows.path
        assert path is not None
        angles = np.linspace(0, 2 * np.pi, ELLIPSE_VERTICES, endpoint=False)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        firsts, outlines = np.unique(path, return_index=True)[1], []
        for first in firsts:
            _, radii, axes = np.linalg.svd(
                (tips - centres)[path == path[first]], full_matrices=False
            )
            outlines.append(centres[first] + circle * radii @ axes)
        return firsts.repeat(ELLIPSE_VERTICES), np.vstack(outlines)
