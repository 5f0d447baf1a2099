"""A chart as an HTML page that needs no network."""

import html
import json
from functools import cache
from pathlib import Path
from typing import Any

from hdgram.render.stills import VEGA_LITE, engine

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
{style}
{controls}
</style>
</head>
<body>
{body}
</body>
</html>
"""
_CHART = """<div id="chart"></div>
{library}
<script>{{
const options = {{actions: {{export: true, source: false, compiled: false, editor: false}}}};
vegaEmbed("#chart", {spec}, options).then((chart) => {{ window.view = chart.view; }});
}}</script>"""
CONTROLS_CSS = """.vega-bindings { display: flex; flex-direction: row-reverse;
  justify-content: flex-end;
  gap: 20px; margin-left: 12px; font-size: 13px; }
.vega-bind label { display: flex; align-items: center; gap: 6px; }
.vega-bind input[type=range] { width: 260px; }"""

WIDGET_SCRIPT = Path(__file__).with_name("widget.js")


@cache
def bundle() -> str:
    """Vega, Vega-Lite and vega-embed, as a script that defines `vegaEmbed`."""
    with engine() as vega:
        return vega.javascript_bundle("window.vegaEmbed = vegaEmbed;", vl_version=VEGA_LITE)


def for_bundle(spec: dict[str, Any]) -> dict[str, Any]:
    """The spec under the bundle's own version, since vega-embed warns of any other."""
    return {**spec, "$schema": f"https://vega.github.io/schema/vega-lite/v{VEGA_LITE[0]}.json"}


def script_json(value: Any) -> str:
    """JSON that cannot end the script element that it stands in."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def document(title: str, style: str, body: str) -> str:
    return _PAGE.format(title=html.escape(title), style=style, controls=CONTROLS_CSS, body=body)


def embedded(spec: dict[str, Any], library: str) -> str:
    """The HTML that draws a chart. `library` is a script element that runs `bundle()`."""
    return _CHART.format(library=library, spec=script_json(for_bundle(spec)))


def as_page(spec: dict[str, Any], title: str) -> str:
    page, ink = spec["config"]["background"], spec["config"]["title"]["color"]
    style = f"""body {{ margin: 24px; font-family: Helvetica, Arial, sans-serif;
  background: {page}; color: {ink}; }}"""
    return document(title or "hdgram", style, embedded(spec, f"<script>{bundle()}</script>"))
