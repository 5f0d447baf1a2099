"""A chart as an HTML page that needs no network."""

import html
import json
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from hdgram.errors import HdgramError
from hdgram.render.files import replacing
from hdgram.render.page.payload import as_payload
from hdgram.render.stills import VEGA_LITE, vega_runtime
from hdgram.scene.model import Scene
from hdgram.scene.text import clean

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
{style}
</style>
</head>
<body>
{body}
</body>
</html>
"""
_CHART = """<div id="chart"></div>
{library}
<script>
window.chart = new hdgram.Explorer(document.getElementById("chart"), {{ isAlone: true }});
chart.show({payload});
</script>"""
_FOLDER = Path(__file__).with_name("script")
_LINKS = re.compile(r"^import [^;]*;\n|^export (?!default)", re.MULTILINE)


@cache
def library() -> str:
    """Vega, Vega-Lite, vega-embed and our own modules, as one script that defines `hdgram`."""
    # The modules' names all differ, so that they can share one scope.
    modules = "".join(
        _LINKS.sub("", path.read_text("utf-8")) for path in sorted(_FOLDER.glob("*.js"))
    )
    style = script_json((_FOLDER / "style.css").read_text("utf-8"))
    exports = f"Object.assign(hdgram, {{Explorer, renderWidget, style: {style}}});"
    return f'{{{_bundle()}}}\n(() => {{"use strict";\n{modules}{exports}}})();\n'


def _bundle() -> str:
    """It takes vl-convert seconds to make, so it is kept in the user's cache where that can be."""
    name = f"vega-{version('vl-convert-python')}-{VEGA_LITE}.js"
    with suppress(OSError):
        return (user_cache_path("hdgram") / name).read_text("utf-8")
    with vega_runtime() as vega:
        bundle = vega.javascript_bundle("window.hdgram = {vegaEmbed};", vl_version=VEGA_LITE)
    with (
        suppress(OSError, HdgramError),
        replacing(user_cache_path("hdgram", ensure_exists=True) / name) as draft,
    ):
        draft.write_text(bundle, "utf-8")
    return bundle


def script_json(value: Any) -> str:
    """JSON that cannot end the script element that it stands in."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def document(title: str, style: str, body: str) -> str:
    return _PAGE.format(title=html.escape(title), style=style, body=body)


def embedded(scene: Scene, script: str) -> str:
    """The HTML that draws a live scene. `script` is an element that runs `library()`."""
    return _CHART.format(library=script, payload=script_json(as_payload(scene)))


def as_page(scene: Scene) -> str:
    style = f"body {{ margin: min(24px, 2vw); background: {scene.theme.page}; }}"
    body = embedded(scene, f"<script>{library()}</script>")
    return document(clean(scene.figure.title) or "hdgram", style, body)
