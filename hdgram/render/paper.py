"""What `save` is asked for: a width on paper, and how fine the pixels are."""

import re
from dataclasses import dataclass

from hdgram.errors import HdgramError
from hdgram.records.kinds import Number

POINTS = {"mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72.0, "pt": 1.0}
TIFFS, VECTORS, VIDEOS = (".tiff", ".tif"), (".pdf", ".svg"), (".gif", ".mp4")
_PRINTED = (*VECTORS, ".png", *TIFFS)
_DPI = 300
#: In points. The second is the widest page that a PDF can have.
_NARROWEST, _WIDEST = 1, 14_400


@dataclass(frozen=True)
class Output:
    suffix: str
    #: In points. Without one, a figure is as wide as its plots make it, at a point to a pixel.
    width: float | None = None
    dpi: float | None = None
    scale: float | None = None
    fps: float = 25

    @classmethod
    def checked(
        cls, suffix: str, *, width: str | None, dpi: float | None, scale: float | None, fps: float
    ) -> Output:
        scale = scale if scale is None else Number(0.1, 20).check(scale, "save(scale=…)")
        dpi = dpi if dpi is None else Number(50, 2_400).check(dpi, "save(dpi=…)")
        fps = Number(1, 120).check(fps, "save(fps=…)")
        is_printed = width is not None or dpi is not None
        if is_printed and suffix not in _PRINTED:
            raise HdgramError(
                f"save({'dpi' if width is None else 'width'}=…) is for .pdf, .svg, .png and .tiff, "
                f"not {suffix}. style(width=…) sets a plot's width in pixels."
            )
        if scale is not None and suffix not in (".png", *TIFFS, *VIDEOS):
            raise HdgramError(
                f"save(scale=…) counts pixels, and a {suffix} file has none. Drop it."
            )
        if scale is not None and is_printed:
            raise HdgramError("On paper, save(dpi=…) counts the pixels. Drop scale=.")
        if fps != 25 and suffix not in VIDEOS:
            raise HdgramError(f"save(fps=…) is for .gif and .mp4, not {suffix}. Drop it.")
        if dpi is None and scale is None and (is_printed or suffix in TIFFS):
            dpi = _DPI
        return cls(suffix, None if width is None else _in_points(width), dpi, scale, fps)


def _in_points(width: object) -> float:
    pattern = rf"\s*(\d+\.?\d*|\.\d+)\s*({'|'.join(POINTS)})\s*"
    found = re.fullmatch(pattern, width.lower()) if isinstance(width, str) else None
    if not found:
        raise HdgramError(
            f"save(width=…) takes a length in mm, cm, in or pt, such as '89mm', not {width!r}."
        )
    if not _NARROWEST <= (points := float(found[1]) * POINTS[found[2]]) <= _WIDEST:
        raise HdgramError(f"save(width=…) takes from 1pt to 200in, not {width!r}.")
    return points
