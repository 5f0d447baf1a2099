"""A scene as SVG or PDF."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from hdgram.render.paper import POINTS
from hdgram.render.raster.dense import with_dense_points_painted
from hdgram.render.stills import convert, load_font, vega_runtime
from hdgram.render.vega import to_vega_lite
from hdgram.scene.model import Scene

#: How Vega begins: the size, and the page's colour.
_HEAD = re.compile(r'width="([\d.]+)" height="([\d.]+)" viewBox="[^"]*"><rect width="[\d.]+"')


class Drawing:
    def __init__(self, scene: Scene, *, is_pdf: bool) -> None:
        self._paper, self._is_pdf = scene.width, is_pdf
        if scene.dpi:
            painted = partial(with_dense_points_painted, scene=scene, dpi=scene.dpi)
            scene = replace(scene, figure=scene.figure.map_plots(painted))
        spec = to_vega_lite(scene, is_still=True)
        if is_pdf:
            _fade_by_fill(spec)
        load_font(scene.font.path)
        self._svg = convert(spec, "svg")
        head = _HEAD.search(self._svg)
        assert head
        self.width, self._height = float(head[1]), float(head[2])

    def as_bytes(self) -> bytes:
        svg = self._svg if self._paper is None else self._on_paper(self._paper)
        if not self._is_pdf:
            return svg.encode()
        with vega_runtime() as vega:
            return vega.svg_to_pdf(svg)

    def _on_paper(self, width: float) -> str:
        """Its units are points. The PDF converter takes them so only from a size with no unit."""
        wide, tall = (
            f"{side:.3f}" if self._is_pdf else f"{side / POINTS['mm']:.6g}mm"
            for side in (width, self._height)
        )
        view = f'viewBox="0 0 {width:.3f} {self._height:g}"'
        head = f'width="{wide}" height="{tall}" {view}><rect width="{width:.3f}"'
        return _HEAD.sub(head, self._svg, count=1)


def _fade_by_fill(spec: dict[str, Any]) -> None:
    """In a PDF, each point's `opacity` becomes a group, which takes six times the room."""
    for part in (*spec.get("concat", ()), *spec.get("layer", ())):
        _fade_by_fill(part)
    mark = spec.get("mark", {})
    is_plain = mark.get("type") == "point" and mark.get("strokeWidth") == 0
    if is_plain and "fillOpacity" not in mark and "opacity" not in spec["encoding"]:
        spec["encoding"]["fillOpacity"], mark["opacity"] = {"value": mark["opacity"]}, 1
