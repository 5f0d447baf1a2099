"""Pixels as a PNG."""

import base64
import io

import numpy as np
from PIL import Image

from hdgram.methods.arrays import Array


def png_of(picture: Image.Image) -> bytes:
    picture.save(file := io.BytesIO(), "png", compress_level=3)
    return file.getvalue()


def url_of(picture: Image.Image) -> str:
    return "data:image/png;base64," + base64.b64encode(png_of(picture)).decode()


def data_url(rgba: Array, zoom: int = 1) -> str:
    """An (h, w, 4) picture with values from 0 to 1, as a PNG in a URL."""
    # Six bits a channel look the same and pack much smaller.
    levels = (rgba * 63 + 0.5).astype(np.uint8)
    levels = levels << 2 | levels >> 4
    levels = levels.repeat(zoom, axis=1).repeat(zoom, axis=0) if zoom > 1 else levels
    return url_of(Image.fromarray(levels))
