"""Small pictures for tooltips. Each is drawn afresh, and so carries nothing else from its file."""

import base64
import io

import numpy as np
import polars as pl
from PIL import Image, ImageOps

from hdgram.errors import HdgramError
from hdgram.methods.arrays import spans
from hdgram.methods.workers import Workers
from hdgram.progress import progress

SIDE = 128
MAX_PICTURES, MAX_BYTES = 200_000, 300 * 2**20


def thumbnails(sources: pl.Series) -> list[str | None]:
    """A data URL for each path, or each picture's bytes."""
    advice = "Add sample() or filter() first."
    if len(sources) > MAX_PICTURES:
        raise HdgramError(
            f"A page holds up to {MAX_PICTURES:,} pictures, not {len(sources):,}. {advice}"
        )
    urls: list[str | None] = []
    with Workers() as workers:
        for span in progress(spans(len(sources), 500), "thumbnails"):
            urls += (batch := workers.map(_thumbnail, sources[span].to_list()))
            if sum(map(len, filter(None, batch))) * len(sources) / max(len(batch), 500) > MAX_BYTES:
                raise HdgramError(f"The thumbnails would take over {MAX_BYTES >> 20} MB. {advice}")
    return urls


def _thumbnail(source: str | bytes | None) -> str | None:
    if source is None:
        return None
    try:
        with Image.open(source if isinstance(source, str) else io.BytesIO(source)) as opened:
            opened.thumbnail((SIDE, SIDE))
            picture = ImageOps.exif_transpose(opened)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        what = repr(source) if isinstance(source, str) else f"a value of {len(source):,} bytes"
        cause = getattr(error, "strerror", None) or "it is no picture, or is damaged or too large"
        raise HdgramError(f"tooltip(image=…) cannot open {what}: {cause}.") from None
    if picture.mode.startswith(("I", "F")):  # a plain conversion would clip 16 bits to 8
        values = np.nan_to_num(np.asarray(picture, float)).clip(0)
        picture = Image.fromarray((values * (255 / (values.max() or 1))).astype(np.uint8))
    is_clear = picture.has_transparency_data
    mode = "RGBA" if is_clear else "L" if picture.mode in ("1", "L") else "RGB"
    form = "png" if is_clear or max(picture.size) <= 48 else "jpeg"
    picture = picture.convert(mode)
    picture.info.clear()
    picture.save(file := io.BytesIO(), form)
    return f"data:image/{form};base64,{base64.b64encode(file.getvalue()).decode()}"
