"""Paint marks with matplotlib's Agg, so that they look as Vega's do."""

import base64
import io
import warnings
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform
from PIL import Image

from hdgram.methods.arrays import Array
from hdgram.render.paint.moment import Marks
from hdgram.scene import palettes
from hdgram.scene.model import Plot
from hdgram.scene.themes import Theme


def _polygon(*corners: tuple[float, float]) -> Path:
    return Path(np.array([*corners, corners[0]]) / 2, closed=True)


#: Agg gives up on a stroke that crosses too many pixels, so long paths go in pieces.
_LONGEST_STROKE = 2_000
_H, _ARM = np.sqrt(3) / 2, 0.4
_TRIANGLE = _polygon((0, _H), (-1, -_H), (1, -_H))
_CROSS = [(1, _ARM), (_ARM, _ARM), (_ARM, 1)]
#: Vega's symbols, each one unit across.
_SYMBOLS = {
    "circle": Path.circle(radius=0.5),
    "square": _polygon((-1, -1), (1, -1), (1, 1), (-1, 1)),
    "diamond": _polygon((-1, 0), (0, -1), (1, 0), (0, 1)),
    "cross": _polygon(
        *(((z := complex(*c) * 1j**turn).real, z.imag) for turn in range(4) for c in _CROSS)
    ),
    **{
        f"triangle-{way}": _TRIANGLE.transformed(Affine2D().rotate_deg(90 * turn))
        for turn, way in enumerate(("up", "left", "down", "right"))
    },
}


class Painter:
    def __init__(
        self, renderer: Any, plot: Plot, theme: Theme, origin: Array, scale: float
    ) -> None:
        self.renderer, self.plot, self.origin, self.scale = renderer, plot, origin, scale
        self.ink, self.page = palettes.rgb([theme.ink, plot.ground or theme.page])
        self.box = Bbox([origin, origin + np.array([plot.width, plot.height]) * scale])

    def paint_ground(self) -> None:
        if self.plot.ground:
            corners = self.box.corners()[[0, 1, 3, 2]]
            self._draw(PolyCollection([corners], facecolors=[self.page], linewidths=0))

    def paint(self, marks: Marks) -> None:
        if len(marks.rows):
            getattr(self, f"_{marks.layer.shape}")(marks)

    def _pixels(self, page: Array | None) -> Array:
        assert page is not None
        return (
            self.origin
            + self.plot.coordinates.pixels(page, self.plot.width, self.plot.height) * self.scale
        )

    def _rgba(self, marks: Marks, colors: Array | None = None) -> Array:
        colors = (
            colors if colors is not None else self.ink if marks.colors is None else marks.colors
        )
        return np.column_stack(
            [np.broadcast_to(colors, (len(marks.rows), 3)), marks.opacities.clip(0, 1)]
        )

    def _draw(self, collection: Any) -> None:
        collection.set_figure(_figure())
        collection.set_transform(IdentityTransform())
        collection.set_clip_box(self.box if self.plot.is_clipped else None)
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

    def _point(self, marks: Marks) -> None:
        names = [marks.layer.symbol] if marks.styles is None else marks.styles
        self._stamp(
            [_SYMBOLS[name] for name in names], self._pixels(marks.start), marks.sizes,
            facecolors=self._rgba(marks), edgecolors=self._rgba(marks, self.page),
            linewidths=0.5 * self.scale * marks.layer.halo,
        )  # fmt: skip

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

    def _segment(self, marks: Marks) -> None:
        self._stroke(
            marks,
            np.stack([self._pixels(marks.start), self._pixels(marks.end)], axis=1),
            slice(None),
        )

    def _split(self, marks: Marks) -> tuple[list[Array], Array]:
        """The vertices of each path, and the place of each path's first."""
        assert marks.layer.rows.path is not None
        firsts = np.flatnonzero(np.diff(marks.layer.rows.path[marks.rows], prepend=-1))
        return np.split(self._pixels(marks.start), firsts[1:]), firsts

    def _path(self, marks: Marks) -> None:
        if marks.is_segmented:
            return self._segment(marks)
        pieces = [
            (line[start : start + _LONGEST_STROKE + 1], first)
            for line, first in zip(*self._split(marks), strict=True)
            for start in range(0, len(line), _LONGEST_STROKE)
        ]
        lines, firsts = zip(*pieces, strict=True)
        self._stroke(marks, lines, np.array(firsts))

    def _polygon(self, marks: Marks) -> None:
        outlines, firsts = self._split(marks)
        fills = self._rgba(marks)[firsts]
        rims = np.column_stack([fills[:, :3], np.full(len(fills), 0.9)])
        width = marks.layer.size * self.scale
        self._draw(PolyCollection(outlines, facecolors=fills, linewidths=0))
        self._draw(PolyCollection(outlines, facecolors="none", edgecolors=rims, linewidths=width))

    _ellipsoid = _polygon

    def _rect(self, marks: Marks) -> None:
        (x0, y0), (x1, y1) = self._pixels(marks.start).T, self._pixels(marks.end).T
        corners = np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]).transpose(2, 0, 1)
        self._draw(
            PolyCollection(
                list(corners), facecolors=self._rgba(marks), linewidths=0, antialiaseds=False
            )
        )

    def _text(self, marks: Marks) -> None:
        layer = marks.layer
        glyphs = [_glyphs(text, layer.align) for text in marks.texts]
        at = self._pixels(marks.start) + np.array(layer.nudge) * [self.scale, -self.scale]
        if layer.halo:
            halo = {
                "edgecolors": [(*self.page, 0.8)],
                "linewidths": 3 * self.scale,
                "joinstyle": "round",
            }
            self._stamp(glyphs, at, marks.sizes**2, facecolors="none", **halo)
        self._stamp(glyphs, at, marks.sizes**2, facecolors=self._rgba(marks), linewidths=0)

    def _image(self, marks: Marks) -> None:
        context = self.renderer.new_gc()
        context.set_clip_rectangle(self.box)
        if marks.end is not None:  # one picture that fills a box
            corners = np.sort([self._pixels(marks.start)[0], self._pixels(marks.end)[0]], axis=0)
            (x0, y0), (x1, y1) = np.rint(corners).astype(int).tolist()
            whole = _opened(marks.texts[0]).resize((x1 - x0, y1 - y0), Image.Resampling.NEAREST)
            return self.renderer.draw_image(context, x0, y0, np.array(whole)[::-1].copy())
        for url, (x, y) in zip(marks.texts, self._pixels(marks.start), strict=True):
            picture = _picture(url, round(marks.layer.size * self.scale))
            self.renderer.draw_image(
                context, x - picture.shape[1] / 2, y - picture.shape[0] / 2, picture
            )


@cache
def _figure() -> Any:
    from matplotlib.figure import Figure

    return Figure(dpi=72)


@cache
def _font() -> Any:
    from matplotlib.font_manager import FontProperties, findfont

    wanted = FontProperties(family=["Liberation Sans", "Arial", "Helvetica", "DejaVu Sans"])
    return FontProperties(fname=findfont(wanted), size=100)


@lru_cache(4096)
def _glyphs(text: str, align: str) -> Path:
    """Text of size one as a path, anchored as Vega anchors it."""
    from matplotlib.textpath import text_to_path

    with warnings.catch_warnings(action="ignore"):  # a glyph that the font lacks is drawn as a box
        vertices, codes = text_to_path.get_text_path(_font(), text, ismath=False)
        width = text_to_path.get_text_width_height_descent(text, _font(), ismath=False)[0]
    shift = {"left": 0, "center": 0.5, "right": 1}[align] * width
    return Path((np.reshape(vertices, (-1, 2)) - [shift, 30]) / 100, codes or None)


def _opened(url: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGBA")


@lru_cache(4096)
def _picture(url: str, side: int) -> Array:
    image = _opened(url)
    width, height = (max(1, round(length * side / max(image.size))) for length in image.size)
    return np.array(image.resize((width, height)))[::-1].copy()
