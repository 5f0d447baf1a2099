"""Small pictures for tooltips. None carries the notes, such as a place, that its file may."""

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
_TINY_BYTES = 4_000
MAX_PICTURES, MAX_BYTES = 200_000, 300 * 2**20


def thumbnails(sources: pl.Series) -> list[str | None]:
    """A data URL for each path, or each picture's bytes."""
    advice = "Add sample() or filter() first."
    if len(sources) > MAX_PICTURES:
        raise HdgramError(
            f"A page holds up to {MAX_PICTURES:,} pictures, not {len(sources):,}. {advice}"
        )
    urls: list[str | None] = []
    # Tiny pictures are all Python's time, which threads cannot share.
    is_tiny = sources.dtype == pl.Binary and sources.bin.size().sum() < _TINY_BYTES * len(sources)
    with Workers(most=1 if is_tiny else len(sources) + 1) as workers:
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
            if isinstance(source, bytes) and _serves_as_it_is(opened):
                return _data_url("png", source)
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
    return _data_url(form, file.getvalue())


def _serves_as_it_is(picture: Image.Image) -> bool:
    is_small = picture.format == "PNG" and max(picture.size) <= 48 and picture.mode in ("L", "RGB")
    return is_small and picture.load() is not None and not picture.info


def _data_url(form: str, content: bytes) -> str:
    return f"data:image/{form};base64,{base64.b64encode(content).decode()}"
