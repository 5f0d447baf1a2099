"""A scene as a notebook's output."""

import base64
import struct
from typing import Any

from hdgram.render.raster.png import as_png
from hdgram.render.vega import to_vega_lite
from hdgram.scene.model import Scene

_SCALE = 1.5


def mime_bundle(scene: Scene) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data and metadata. JupyterLab has a renderer for Vega-Lite 5, and none for 6."""
    spec = to_vega_lite(scene)
    png = as_png(scene, _SCALE)
    (width,) = struct.unpack(">I", png[16:20])
    data = {"application/vnd.vegalite.v5+json": spec, "image/png": base64.b64encode(png).decode()}
    return data, {"image/png": {"width": round(width / _SCALE), "alt": spec["description"]}}
