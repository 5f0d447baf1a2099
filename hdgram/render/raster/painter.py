"""Paint one plot's marks so that they look as Vega's do."""

import base64
import io
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from hdgram.methods.arrays import Array
from hdgram.render.raster.moment import Marks
from hdgram.render.raster.stamps import stamp
from hdgram.render.raster.viewport import Viewport

if TYPE_CHECKING:
    from hdgram.render.raster.outlines import Pen

_BLOCKY = Image.Resampling.NEAREST


class Painter:
    #: The shapes that need no `renderer`, which is Agg's view of the picture.
    SHAPES = frozenset({"point", "rect", "image"})

    def __init__(self, picture: Image.Image, renderer: Any, view: Viewport) -> None:
        self.picture, self.renderer, self.view = picture, renderer, view
        left, top, right, bottom = np.rint(self.view.corners).astype(int).ravel().tolist()
        self._box = left, top, right, bottom

    def paint_ground(self) -> None:
        if self.view.plot.ground:
            self.picture.paste(_as_bytes(self.view.page), self._box)

    def paint(self, marks: Marks) -> None:
        shape = marks.layer.shape
        if not len(marks.rows):
            return
        if shape not in self.SHAPES:
            getattr(self._pen, shape)(marks)
        elif self.view.plot.is_clipped:
            region = self.picture.crop(self._box)
            getattr(self, f"_{shape}")(marks, region, np.array(self._box[:2]))
            self.picture.paste(region, self._box)
        else:
            getattr(self, f"_{shape}")(marks, self.picture, np.zeros(2))

    @cached_property
    def _pen(self) -> Pen:
        from hdgram.render.raster.outlines import Pen

        return Pen(self.renderer, self.view)

    def _point(self, marks: Marks, region: Image.Image, origin: Array) -> None:
        layer = marks.layer
        stamp(
            region, self.view.pixels(marks.start) - origin,
            np.array(layer.symbol, object) if marks.styles is None else marks.styles,
            np.sqrt(marks.sizes) * self.view.scale, self.view.colors(marks), marks.opacities,
            (_as_bytes(self.view.page), 0.5 * self.view.scale) if layer.halo else None,
        )  # fmt: skip

    def _rect(self, marks: Marks, region: Image.Image, origin: Array) -> None:
        inks = np.rint(self.view.colors(marks) * 255).astype(int).tolist()
        boxes = self._boxes(marks, origin)
        for box, ink, opacity in zip(boxes, inks, marks.opacities, strict=True):
            size = box[2] - box[0], box[3] - box[1]
            mask = None if opacity >= 1 else Image.new("L", size, round(opacity * 255))
            region.paste(tuple(ink), box, mask)

    def _image(self, marks: Marks, region: Image.Image, origin: Array) -> None:
        if marks.end is not None:  # one picture that fills a box
            ((x0, y0, x1, y1),) = self._boxes(marks, origin)
            image, size = _opened(marks.texts[0]), (x1 - x0, y1 - y0)
            colors, alpha = image.convert("RGBX"), image.getchannel("A")
            mask = None if alpha.getextrema()[0] == 255 else alpha.resize(size, _BLOCKY)
            return region.paste(colors.resize(size, _BLOCKY), (x0, y0), mask)
        for url, (x, y) in zip(marks.texts, self.view.pixels(marks.start) - origin, strict=True):
            tile = _tile(url, round(marks.layer.size * self.view.scale))
            region.paste(tile, (round(x - tile.width / 2), round(y - tile.height / 2)), tile)

    def _boxes(self, marks: Marks, origin: Array) -> list[Any]:
        pixels = self.view.pixels
        ends = np.sort([pixels(marks.start), pixels(marks.end)], axis=0) - origin
        return np.rint(np.hstack(list(ends))).astype(int).tolist()


def _as_bytes(color: Array) -> tuple[int, ...]:
    return tuple(round(part * 255) for part in color)


def _opened(url: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGBA")


@lru_cache(4096)
def _tile(url: str, side: int) -> Image.Image:
    image = _opened(url)
    width, height = (max(1, round(length * side / max(image.size))) for length in image.size)
    return image.resize((width, height))
