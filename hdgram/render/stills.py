"""Vega-Lite as SVG, PNG and PDF."""

import json
from typing import Any

from hdgram.errors import HdgramError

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


def require_pixels(area: float, scale: float) -> None:
    if area * scale**2 > _MOST_PIXELS:
        raise HdgramError(
            f"This picture would have {area * scale**2 / 1e6:,.0f} million pixels, and the limit "
            f"is {_MOST_PIXELS / 1e6:,.0f} million. Lower scale=, or the width and height."
        )
