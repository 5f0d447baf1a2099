"""Vega-Lite as SVG, PNG and PDF."""

import json
import threading
from functools import cache
from typing import Any

from hdgram.errors import HdgramError

# vl-convert carries the first, so stills look alike everywhere. The others have the same widths.
FONT = "Liberation Sans, Helvetica, Arial, sans-serif"
VEGA_LITE = "6.4"
_MOST_PIXELS = 200_000_000


def as_json(spec: dict[str, Any], indent: int | None = None) -> str:
    separators = None if indent else (",", ":")
    return json.dumps(spec, indent=indent, separators=separators, allow_nan=False)


def convert(spec: dict[str, Any], form: str, **options: Any) -> Any:
    import vl_convert

    return getattr(vl_convert, f"vegalite_to_{form}")(
        as_json(spec), vl_version=VEGA_LITE, **options
    )


@cache
def start_engine() -> None:
    """Have vl-convert load Vega and its fonts on another core, while the chain computes."""
    trial = {"data": {"values": [{}]}, "mark": "point", "title": "0", "config": {"font": FONT}}
    threading.Thread(target=convert, args=(trial, "png")).start()


def require_pixels(area: float, scale: float) -> None:
    if area * scale**2 > _MOST_PIXELS:
        raise HdgramError(
            f"This picture would have {area * scale**2 / 1e6:,.0f} million pixels, and the limit "
            f"is {_MOST_PIXELS / 1e6:,.0f} million. Lower scale=, or the width and height."
        )
