"""Write a scene in the format that a file's suffix names."""

from pathlib import Path
from typing import Any

from hdgram.render.files import replacing
from hdgram.render.raster.png import as_png
from hdgram.render.stills import as_json, convert
from hdgram.render.vega import to_vega_lite
from hdgram.scene.model import Scene


def save(scene: Scene, path: Path, scale: float | None, fps: float) -> None:
    suffix = path.suffix.lower()
    with replacing(path) as draft:
        if suffix in (".gif", ".mp4"):
            from hdgram.render.raster.video import write_video

            write_video(scene, draft, scale, fps)
        else:
            draft.write_bytes(_as_bytes(scene, suffix, scale))


def _as_bytes(scene: Scene, suffix: str, scale: float | None) -> bytes:
    if suffix == ".png":
        return as_png(scene, scale or 2)
    if suffix == ".html":
        from hdgram.render.page import as_page

        return as_page(scene).encode()
    spec = to_vega_lite(scene, is_still=suffix != ".json")
    if suffix == ".pdf":
        _fade_by_fill(spec)
        return convert(spec, "pdf")
    return (convert(spec, "svg") if suffix == ".svg" else as_json(spec)).encode()


def _fade_by_fill(spec: dict[str, Any]) -> None:
    """In a PDF, each point's `opacity` becomes a group, which takes six times the room."""
    for part in (*spec.get("concat", ()), *spec.get("layer", ())):
        _fade_by_fill(part)
    mark = spec.get("mark", {})
    is_plain = mark.get("type") == "point" and mark.get("strokeWidth") == 0
    if is_plain and "fillOpacity" not in mark and "opacity" not in spec["encoding"]:
        spec["encoding"]["fillOpacity"], mark["opacity"] = {"value": mark["opacity"]}, 1
