"""Vega-Lite as SVG, PNG and PDF."""

import json
import logging
import threading
from functools import cache
from typing import TYPE_CHECKING, Any

from hdgram.errors import HdgramError
from hdgram.limits import require_address_space

if TYPE_CHECKING:
    from hdgram.scene.model import Scene

# vl-convert carries the first, so stills look alike everywhere. The others have the same widths.
FONT = "Liberation Sans, Helvetica, Arial, sans-serif"
VEGA_LITE = "6.4"
_MOST_PIXELS = 200_000_000


def as_json(spec: dict[str, Any], indent: int | None = None) -> str:
    separators = None if indent else (",", ":")
    return json.dumps(spec, indent=indent, separators=separators, allow_nan=False)


@cache
def engine() -> Any:
    require_address_space()
    import vl_convert

    # These report each pass of the bundler, and each line that has no area to fill.
    for name in ("swc_ecma_transforms_optimization", "tiny_skia"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    # Vega warns that there is no window to listen to.
    logging.getLogger("vl_convert").setLevel(logging.ERROR)
    return vl_convert


def convert(spec: dict[str, Any], form: str, **options: Any) -> Any:
    return getattr(engine(), f"vegalite_to_{form}")(as_json(spec), vl_version=VEGA_LITE, **options)


def prepare_for(suffix: str) -> None:
    """If this format needs Vega, have it load on another core while the chain computes."""
    if suffix.lower() not in (".json", ".html"):
        _start_engine()


@cache
def _start_engine() -> None:
    engine()  # imported here, since the thread would wait for the GIL at every turn
    trial = {"data": {"values": []}, "mark": "point"}
    threading.Thread(target=convert, args=(trial, "vega")).start()


def require_pixels(scene: "Scene", scale: float, copies: int = 1) -> None:
    area = copies * sum(plot.width * plot.height for plot in scene.figure.plots())
    if area * scale**2 > _MOST_PIXELS:
        raise HdgramError(
            f"This picture would have {area * scale**2 / 1e6:,.0f} million pixels, and the limit "
            f"is {_MOST_PIXELS / 1e6:,.0f} million. Lower scale=, or the width and height."
        )
