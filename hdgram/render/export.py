"""Write a chart in the format that a file's suffix names."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from hdgram.render.files import replacing
from hdgram.render.paper import TIFFS, VECTORS, VIDEOS, Output
from hdgram.render.raster.png import as_png, as_tiff, painted_width
from hdgram.render.stills import as_json
from hdgram.render.vector import Drawing
from hdgram.render.vega import to_vega_lite
from hdgram.scene.build import Builder
from hdgram.scene.composition import Plan
from hdgram.scene.layout.fitting import too_narrow
from hdgram.scene.model import Scene

#: In points: how far a figure may fall short of its width, or reach into its margin.
_SHORT, _OVER = 1.3, 0.3
_TRIES = 6


def save(plan: Plan, path: Path, output: Output) -> None:
    builder = Builder(plan, live=output.suffix == ".html", width=output.width, dpi=output.dpi)
    if output.suffix in VIDEOS:
        from hdgram.render.raster.video import write_video

        scene = builder.scene()
        with replacing(path) as draft:
            return write_video(scene, draft, output.scale, output.fps)
    content = _as_bytes(builder, output)
    with replacing(path) as draft:
        draft.write_bytes(content)


def _as_bytes(builder: Builder, output: Output) -> bytes:
    suffix = output.suffix
    if suffix == ".html":
        from hdgram.render.page import as_page

        return as_page(builder.scene()).encode()
    if suffix == ".json":
        return as_json(to_vega_lite(builder.scene())).encode()
    if suffix in VECTORS:
        drawn = cache(partial(Drawing, is_pdf=suffix == ".pdf"))
        return drawn(_fitted(builder, lambda scene: drawn(scene).width)).as_bytes()
    scene = _fitted(builder, painted_width)
    scale = output.scale or (output.dpi / 72 if output.dpi else 2)
    return (as_tiff if suffix in TIFFS else as_png)(scene, scale)


def _fitted(builder: Builder, measure: Callable[[Scene], float]) -> Scene:
    """The layout only foresees what Vega's guides take, so it is told by how much it errs."""
    scene, error = builder.scene(), 0.0
    if scene.width is None:
        return scene
    width, narrow = scene.width, dict[float, Scene]()
    for _ in range(_TRIES):
        excess = measure(scene) - width
        if -_SHORT <= excess <= _OVER:
            return scene
        narrow |= {excess: scene} if excess < 0 else {}
        error += excess + (_SHORT - _OVER) / 2
        scene = builder.scene(error)
    if not narrow:
        raise too_narrow(width + excess, scene.font)
    return narrow[max(narrow)]
