"""Points, stamped through small masks that are made once."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from hdgram.methods.arrays import Array

#: Positions are rounded to this many steps a pixel, and for large points to half as many.
_STEPS, _LARGE = 4, 9
#: Diameters are rounded to steps of this factor, and opacity to this many levels.
_GROWTH, _LEVELS = 1.02, 64
_H = np.sqrt(3) / 2


def stamp(
    picture: Image.Image, at: Array, symbols: Array, diameters: Array, colors: Array,
    opacities: Array, rim: tuple[tuple[int, ...], float] | None,
) -> None:  # fmt: skip
    """Paint points in order, each with a `rim` of that colour and width if there is one."""
    reach = diameters[:, None] / 2 + 2
    shown = np.flatnonzero(((at > -reach) & (at < np.array(picture.size) + reach)).all(axis=1))
    stride = 1 + (diameters[shown, None] > _LARGE)
    whole, part = np.divmod(np.rint(at[shown] * _STEPS / stride).astype(int) * stride, _STEPS)
    sizes = np.rint(np.log(np.maximum(diameters[shown], 0.01)) / np.log(_GROWTH)).astype(int)
    levels = np.rint(opacities[shown].clip(0, 1) * _LEVELS).astype(int)
    color, width = rim or ((), 0.0)
    corners = whole.T.tolist()
    # Flat lists, since one small list for each point would keep the garbage collector busy.
    names = np.broadcast_to(symbols, len(at))[shown].tolist()
    looks = zip(names, sizes.tolist(), *part.T.tolist(), strict=True)
    inks = (np.rint(colors[shown] * 255) @ [1, 1 << 8, 1 << 16]).astype(int) + (255 << 24)
    bitmap = ImageDraw.Draw(picture).bitmap
    for x, y, look, level, ink in zip(*corners, looks, levels.tolist(), inks.tolist(), strict=True):
        half, masks = _masks(look, width, level)
        bitmap((x - half, y - half), masks[0], ink)
        if rim:
            bitmap((x - half, y - half), masks[1], color)


@lru_cache(16_384)
def _masks(
    look: tuple[str, int, int, int], rim: float, level: int
) -> tuple[int, list[Image.Image]]:
    """Half the side of a point's masks, and those of its body and its rim at this opacity."""
    covers = (_covers(look, rim) * (255 * level / _LEVELS) + 0.5).astype(np.uint8)
    return covers.shape[1] // 2, [Image.frombytes("L", c.shape, c.tobytes()) for c in covers]


@lru_cache(4_096)
def _covers(look: tuple[str, int, int, int], rim: float) -> Array:
    """How much of each pixel the symbol covers, and how much its rim does, if it has one."""
    symbol, size, right, down = look
    radius = _GROWTH**size / 2
    half = int(radius + rim / 2 + 1.5)
    centres = np.arange(-half, half + 1, dtype=np.float32) + 0.5
    outside = _outside(symbol, radius, centres - right / _STEPS, centres[:, None] - down / _STEPS)
    body = np.clip(0.5 - outside, 0, min(1, np.pi * radius**2))
    if not rim:
        return body[None]
    return np.stack([body, np.clip(0.5 + rim / 2 - np.abs(outside), 0, min(1, rim))])


def _outside(symbol: str, radius: float, x: Array, y: Array) -> Array:
    """The distance beyond the edge of one of Vega's symbols, which is negative inside it."""
    if symbol.startswith("triangle"):
        way = symbol.removeprefix("triangle-")
        ahead, aside = {"up": (-y, x), "down": (y, x), "left": (-x, y), "right": (x, y)}[way]
        return np.maximum(-ahead - _H * radius, _H * np.abs(aside) + (ahead - _H * radius) / 2)
    far, near = np.maximum(np.abs(x), np.abs(y)), np.minimum(np.abs(x), np.abs(y))
    match symbol:
        case "square":
            return far - radius
        case "diamond":
            return (far + near - radius) / np.sqrt(2)
        case "cross":
            return np.maximum(far - radius, near - 0.4 * radius)
    return np.hypot(x, y) - radius
