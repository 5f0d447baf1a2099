"""Pixels as a PNG."""

import base64
import struct
import zlib

import numpy as np

from hdgram.methods.arrays import Array


def png_of(rows: Array, channels: int) -> bytes:
    """From rows of RGB or RGBA bytes.

    Pillow always tries PNG's row filters. On charts they treble the time, and save no room.
    """
    height, width = len(rows), rows[0].size // channels
    unfiltered = np.zeros((height, 1 + width * channels), np.uint8)
    unfiltered[:, 1:] = rows.reshape(height, -1)
    chunks = (
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8, {3: 2, 4: 6}[channels]),
        b"IDAT" + zlib.compress(unfiltered.data, 2),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


def data_url(rgba: Array, zoom: int = 1) -> str:
    """An (h, w, 4) picture with values from 0 to 1, as a PNG in a URL."""
    # Six bits a channel look the same and pack much smaller.
    levels = (rgba * 63 + 0.5).astype(np.uint8)
    levels = levels << 2 | levels >> 4
    levels = levels.repeat(zoom, axis=1).repeat(zoom, axis=0) if zoom > 1 else levels
    return "data:image/png;base64," + base64.b64encode(png_of(levels, 4)).decode()
