"""Axes, legends and words, placed as Vega's scene graph says.

vl-convert takes as long over blank pixels as over any. So it draws only the words and symbols,
as sprites in one small atlas, from which they are copied into place.
"""

import io
import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageColor

from hdgram.methods.arrays import Array
from hdgram.render.stills import vega_runtime
from hdgram.scene.fonts import Font
from hdgram.scene.model import Scene

Item = dict[str, Any]
#: Left, top, right and bottom.
Bounds = tuple[float, float, float, float]

#: How much wider than its letters a word can be, in plain type and in bold.
_KERNED, _BOLDEST = 1.04, 1.3
_ALIGNS = {"left": 0, "center": 0.5, "right": 1}
_BASELINES = {"top": 0, "middle": 0.5, "alphabetic": 0.8, "bottom": 1}


class _Sprite(NamedTuple):
    #: The kind of mark, and as JSON its item, which stands in a box of this size.
    kind: str
    item: str
    width: int
    height: int


class _Blit(NamedTuple):
    sprite: _Sprite
    left: int
    top: int
    #: Whether it lies in the atlas a quarter turn on, to pack better.
    is_turned: bool
    clip: Bounds | None


class Guides:
    def __init__(self, graph: dict[str, Any], scene: Scene, scale: float) -> None:
        self._scale, self._font = scale, scene.font
        # H.264 needs even sides.
        width, height = (2 * math.ceil(graph[side] * scale / 2) for side in ("width", "height"))
        self.size = round(scene.width * scale) if scene.width else width, height
        self._corners: dict[str, Array] = {}
        self._boxes: list[tuple[Bounds, Any]] = []
        self._blits: list[_Blit] = []
        left, top = graph["origin"]
        self._visit(graph["scenegraph"], left, top, None)
        self._slots, self._atlas_size = _packed({blit.sprite for blit in self._blits})

    def corner(self, group: str) -> Array:
        """Where a named group's top left corner is, in pixels."""
        return self._corners.get(group, self._corners["root"])

    def atlas(self) -> Image.Image:
        marks: dict[str, list[Item]] = {}
        for sprite, (left, top) in self._slots.items():
            item = json.loads(sprite.item)
            item |= {"x": (left + item["x"]) / self._scale, "y": (top + item["y"]) / self._scale}
            marks.setdefault(sprite.kind, []).append(item)
        width, height = (math.ceil(side / self._scale) + 1 for side in self._atlas_size)
        spec = {
            "width": width,
            "height": height,
            "autosize": "none",
            "data": [{"name": kind, "values": items} for kind, items in marks.items()],
            "marks": [
                {"type": kind, "from": {"data": kind}, "encode": {"enter": _as_given(items)}}
                for kind, items in marks.items()
            ],
        }
        with vega_runtime() as vega:
            png = vega.vega_to_png(json.dumps(spec), scale=self._scale)
        return Image.open(io.BytesIO(png)).convert("RGBA")

    def paint(self, picture: Image.Image, atlas: Image.Image) -> None:
        for box, fill in self._boxes:
            _fill(picture, np.array(box) * self._scale, fill)
        for sprite, left, top, is_turned, clip in self._blits:
            x, y = self._slots[sprite]
            tile = atlas.crop((x, y, x + sprite.width, y + sprite.height))
            tile = tile.transpose(Image.Transpose.ROTATE_90) if is_turned else tile
            if clip is not None:
                x0, y0, x1, y1 = (round(edge * self._scale) for edge in clip)
                x0, y0 = max(x0 - left, 0), max(y0 - top, 0)
                x1, y1 = min(x1 - left, tile.width), min(y1 - top, tile.height)
                tile, left, top = tile.crop((x0, y0, max(x0, x1), max(y0, y1))), left + x0, top + y0
            picture.paste(tile, (left, top), tile)

    def _visit(self, mark: dict[str, Any], left: float, top: float, frame: Bounds | None) -> None:
        kind = mark["marktype"]
        for item in mark["items"]:
            x, y = left + (item.get("x") or 0), top + (item.get("y") or 0)
            box = (x, y, x + item.get("width", 0), y + item.get("height", 0))
            if item.get("opacity") == 0:  # as are labels that would overlap
                continue
            if kind == "group":
                self._corners[mark.get("name", "")] = np.array([x, y]) * self._scale
                if item.get("stroke"):
                    self._boxes += [
                        (side, item["stroke"]) for side in _sides(*box, item.get("strokeWidth", 1))
                    ]
                for child in item.get("items", []):
                    self._visit(child, x, y, box)
            elif kind == "rule":
                far = left + item.get("x2", x - left), top + item.get("y2", y - top)
                self._boxes.append((_along(x, y, *far, item.get("strokeWidth", 1)), item["stroke"]))
            elif kind == "rect":
                self._boxes.append((box, item["fill"]))
            elif kind == "symbol" or item.get("text") not in (None, ""):
                self._place(kind, item, x, y, frame if mark["clip"] else None)

    def _place(self, kind: str, item: Item, x: float, y: float, clip: Bounds | None) -> None:
        x, y = x * self._scale, y * self._scale
        x0, y0, x1, y1 = (edge * self._scale for edge in _reach(kind, item, self._font))
        left, top = math.floor(x + x0), math.floor(y + y0)
        width, height = math.ceil(x + x1) - left, math.ceil(y + y1) - top
        x, y = x - left, y - top
        if is_turned := kind == "text" and height > 2 * width:
            item = {**item, "angle": item.get("angle", 0) + 90}
            x, y, width, height = height - y, x, height, width
        text = json.dumps({**item, "x": round(x, 1), "y": round(y, 1)})
        self._blits.append(_Blit(_Sprite(kind, text, width, height), left, top, is_turned, clip))


def _as_given(items: list[Item]) -> dict[str, Any]:
    return {name: {"field": name} for item in items for name in item}


def _reach(kind: str, item: Item, font: Font) -> Bounds:
    """A box about its position that is sure to hold a word or symbol."""
    rim = item.get("strokeWidth", 0) + 0.5
    if kind == "symbol":
        radius = math.sqrt(item["size"]) / 2 + rim
        return -radius, -radius, radius, radius
    lines, size = item["text"], item["fontSize"]
    lines = lines if isinstance(lines, list) else [lines]
    ems = max(_ems(str(line), font) for line in lines)
    ems *= _BOLDEST if item.get("fontWeight") == "bold" else _KERNED
    width = min(size * ems, item.get("limit") or math.inf)
    height = size + (len(lines) - 1) * item.get("lineHeight", size + 2)
    left = item.get("dx", 0) - width * _ALIGNS[item.get("align") or "left"]
    top = item.get("dy", 0) - size * _BASELINES[item.get("baseline") or "alphabetic"]
    rim += 0.2 * size
    turn = 1j ** (item.get("angle", 0) / 90)
    corners = [
        complex(x, y) * turn
        for x in (left - rim, left + width + rim)
        for y in (top - rim, top + height + rim)
    ]
    xs, ys = [c.real for c in corners], [c.imag for c in corners]
    return min(xs), min(ys), max(xs), max(ys)


def _ems(line: str, font: Font) -> float:
    """Letters beyond ASCII may come from another font, and so get more room."""
    return font.ems(line) + 0.7 * sum(not letter.isascii() for letter in line)


def _packed(sprites: set[_Sprite]) -> tuple[dict[_Sprite, tuple[int, int]], tuple[int, int]]:
    """Each sprite's corner by next-fit decreasing-height shelf packing, and the atlas's size."""
    area = sum(sprite.width * sprite.height for sprite in sprites)
    width = max([math.isqrt(area), *(sprite.width for sprite in sprites)])
    slots, x, y, bottom = {}, 0, 0, 0
    for sprite in sorted(sprites, key=lambda c: (-c.height, -c.width, c.item)):
        if x + sprite.width > width:
            x, y = 0, bottom
        slots[sprite] = x, y
        x, bottom = x + sprite.width, max(bottom, y + sprite.height)
    return slots, (width, bottom)


def _along(x0: float, y0: float, x1: float, y1: float, width: float) -> Bounds:
    """A level or upright line."""
    (x0, x1), (y0, y1), half = sorted((x0, x1)), sorted((y0, y1)), width / 2
    return (x0 - half, y0, x1 + half, y1) if x1 - x0 < y1 - y0 else (x0, y0 - half, x1, y1 + half)


def _sides(x0: float, y0: float, x1: float, y1: float, width: float) -> Iterator[Bounds]:
    yield from ((x, y0, x + width, y1 + width) for x in (x0, x1))
    yield from ((x0, y, x1 + width, y + width) for y in (y0, y1))


def _fill(picture: Image.Image, box: Array, fill: Any) -> None:
    """With a colour, or with a gradient from the bottom up."""
    xs, ys = (np.arange(math.floor(low), math.ceil(high)) for low, high in box.reshape(2, 2).T)
    if not (len(xs) and len(ys)):
        return
    across = np.minimum(xs + 1, box[2]) - np.maximum(xs, box[0])
    down = np.minimum(ys + 1, box[3]) - np.maximum(ys, box[1])
    mask = Image.fromarray((np.outer(down, across) * 255 + 0.5).astype(np.uint8))
    if isinstance(fill, dict):
        offsets = [stop["offset"] for stop in fill["stops"]]
        colors = np.array([ImageColor.getrgb(stop["color"]) for stop in fill["stops"]])
        shares = (box[3] - ys - 0.5) / (box[3] - box[1])
        ramp = np.dstack([np.interp(shares, offsets, own)[:, None] for own in colors.T])
        fill = Image.fromarray(ramp.round().astype(np.uint8).repeat(len(xs), axis=1))
    picture.paste(fill, (int(xs[0]), int(ys[0])), mask)
