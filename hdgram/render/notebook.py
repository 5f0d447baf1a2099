"""A scene as a notebook's output."""

import base64
import struct
from collections.abc import Callable
from html import escape
from typing import Any

from hdgram.render.raster.png import as_png
from hdgram.render.vega import to_vega_lite
from hdgram.scene.model import Scene
from hdgram.scene.text import clean

_SCALE = 1.5


_FRAME = (
    '<iframe title="{title}" srcdoc="{page}" style="width: 100%; height: {height}px; border: 0">'
    "</iframe>"
)


def mime_bundle(scene: Scene, page: Callable[[], str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data and metadata. JupyterLab has a renderer for Vega-Lite 5, and none for 6."""
    png = as_png(scene, _SCALE)
    width, height = (round(side / _SCALE) for side in struct.unpack(">II", png[16:24]))
    data: dict[str, Any] = {"image/png": base64.b64encode(png).decode()}
    if scene.needs_page:
        data["text/html"] = _FRAME.format(
            title=escape(clean(scene.alt)), page=escape(page()), height=height + 120
        )
    else:
        data["application/vnd.vegalite.v5+json"] = to_vega_lite(scene)
    return data, {"image/png": {"width": width, "alt": clean(scene.alt)}}
