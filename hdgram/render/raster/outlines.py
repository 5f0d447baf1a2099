"""Lines, areas and moving words, painted with matplotlib's Agg."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.path import Path
from matplotlib.transforms import Bbox, IdentityTransform

from hdgram.methods.arrays import Array
from hdgram.quiet import silenced
from hdgram.render.raster.moment import Marks
from hdgram.render.raster.viewport import Viewport

#: Agg gives up on a stroke that crosses too many pixels, so long paths go in pieces.
_LONGEST_STROKE = 2_000


class Pen:
    def __init__(self, renderer: Any, view: Viewport) -> None:
        self.renderer, self.view, self.scale = renderer, view, view.scale
        self._clip = Bbox(np.sort(self._upward(view.corners), axis=0))

    def _upward(self, pixels: Array) -> Array:
        """Agg counts from the bottom."""
        return pixels * [1, -1] + [0, self.renderer.height]

    def _pixels(self, page: Array | None) -> Array:
        return self._upward(self.view.pixels(page))

    def _rgba(self, marks: Marks) -> Array:
        return np.column_stack([self.view.colors(marks), marks.opacities.clip(0, 1)])

    def _draw(self, collection: Any) -> None:
        collection.set_figure(_figure())
        collection.set_transform(IdentityTransform())
        collection.set_clip_box(self._clip if self.view.plot.is_clipped else None)
        collection.set_snap(False)
        collection.draw(self.renderer)

    def _stamp(self, paths: list[Path], at: Array, sizes: Array, **look: Any) -> None:
        self._draw(
            PathCollection(
                paths,
                sizes * self.scale**2,
                offsets=at,
                offset_transform=IdentityTransform(),
                **look,
            )
        )

    def _stroke(self, marks: Marks, lines: Any, firsts: Array | slice) -> None:
        width = marks.layer.size
        patterns = [marks.layer.dash] if marks.styles is None else marks.styles[firsts]
        dashes: Any = [
            (0, [d / width for d in pattern]) if pattern else "solid" for pattern in patterns
        ]
        colors = self._rgba(marks)[firsts]
        is_solid = marks.opacities.min() >= 0.9 and not any(patterns)
        self._draw(
            LineCollection(
                lines,
                colors=colors,
                linewidths=width * self.scale,
                linestyles=dashes,
                joinstyle="round",
                capstyle="round" if is_solid else "butt",
            )
        )

    def segment(self, marks: Marks) -> None:
        lines = np.stack([self._pixels(marks.start), self._pixels(marks.end)], axis=1)
        self._stroke(marks, lines, slice(None))

    def _split(self, marks: Marks) -> tuple[list[Array], Array]:
        """The vertices of each path, and the place of each path's first."""
        assert marks.layer.rows.path is not None
        firsts = np.flatnonzero(np.diff(marks.layer.rows.path[marks.rows], prepend=-1))
        return np.split(self._pixels(marks.start), firsts[1:]), firsts

    def path(self, marks: Marks) -> None:
        if marks.layer.is_segmented:
            return self.segment(marks)
        pieces = [
            (line[start : start + _LONGEST_STROKE + 1], first)
            for line, first in zip(*self._split(marks), strict=True)
            for start in range(0, len(line), _LONGEST_STROKE)
        ]
        lines, firsts = zip(*pieces, strict=True)
        self._stroke(marks, lines, np.array(firsts))

    def polygon(self, marks: Marks) -> None:
        outlines, firsts = self._split(marks)
        fills = self._rgba(marks)[firsts]
        rims = np.column_stack([fills[:, :3], np.full(len(fills), 0.9)])
        width = marks.layer.size * self.scale
        self._draw(PolyCollection(outlines, facecolors=fills, linewidths=0))
        self._draw(PolyCollection(outlines, facecolors="none", edgecolors=rims, linewidths=width))

    ellipsoid = polygon

    def text(self, marks: Marks) -> None:
        layer, font = marks.layer, self.view.font
        glyphs = [_glyphs(text, layer.align, font.path) for text in marks.texts]
        nudge = np.array(layer.nudge) if layer.rows.nudge is None else layer.rows.nudge[marks.rows]
        at = self._pixels(marks.start) + nudge * [self.scale, -self.scale]
        if layer.halo:
            halo = {
                "edgecolors": [(*self.view.page, 0.8)],
                "linewidths": font.points(3) * self.scale,
                "joinstyle": "round",
            }
            self._stamp(glyphs, at, marks.sizes**2, facecolors="none", **halo)
        self._stamp(glyphs, at, marks.sizes**2, facecolors=self._rgba(marks), linewidths=0)


@cache
def _figure() -> Any:
    from matplotlib.figure import Figure

    return Figure(dpi=72)


@cache
def _font(path: str | None) -> Any:
    from matplotlib.font_manager import FontProperties, findfont

    wanted = FontProperties(family=["Liberation Sans", "Arial", "Helvetica", "DejaVu Sans"])
    return FontProperties(fname=path or findfont(wanted), size=100)


@lru_cache(4096)
def _glyphs(text: str, align: str, font: str | None) -> Path:
    """Text of size one as a path, anchored as Vega anchors it."""
    from matplotlib.textpath import text_to_path

    with silenced():  # a glyph that the font lacks is drawn as a box
        vertices, codes = text_to_path.get_text_path(_font(font), text, ismath=False)
        width = text_to_path.get_text_width_height_descent(text, _font(font), ismath=False)[0]
    shift = {"left": 0, "center": 0.5, "right": 1}[align] * width
    return Path((np.reshape(vertices, (-1, 2)) - [shift, 30]) / 100, codes or None)
