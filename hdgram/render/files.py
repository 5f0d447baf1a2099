"""Write a scene to a file, in the format that its suffix names."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hdgram.errors import HdgramError, unknown
from hdgram.render.page import as_page
from hdgram.render.stills import as_json, convert, require_pixels
from hdgram.render.vega import to_vega_lite
from hdgram.scene.model import Scene
from hdgram.scene.text import clean

SUFFIXES = (".html", ".png", ".svg", ".pdf", ".json", ".gif", ".mp4", ".hd.json")


def checked_path(path: str | os.PathLike[str], suffixes: tuple[str, ...] = SUFFIXES) -> Path:
    """Refuse a path that cannot be written, before any work is done."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in suffixes:
        raise unknown("file suffix", target.suffix, suffixes)
    if target.is_dir():
        raise HdgramError(f"Cannot save to {str(target)!r}, which is a folder. Name a file.")
    if not target.parent.is_dir():
        raise HdgramError(
            f"Cannot save {target.name!r}: there is no folder {str(target.parent)!r}. "
            "Create it first."
        )
    return target


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A new file to write, which takes the place of `path` only once it is whole."""
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise HdgramError(f"Cannot save {str(path)!r}: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)


def save(scene: Scene, path: Path, scale: float | None, fps: float) -> None:
    suffix = path.suffix.lower()
    with replacing(path) as draft:
        if suffix in (".gif", ".mp4"):
            from hdgram.render.video import write_video

            write_video(scene, draft, scale, fps)
        else:
            content = as_bytes(scene, suffix, scale)
            draft.write_bytes(content)


def as_bytes(scene: Scene, suffix: str, scale: float | None = None) -> bytes:
    spec = to_vega_lite(scene)
    if suffix == ".png":
        require_pixels(sum(plot.width * plot.height for plot in scene.figure.plots()), scale or 2)
        return convert(spec, "png", scale=scale or 2)
    if suffix == ".pdf":
        return convert(spec, "pdf")
    if suffix == ".html":
        return as_page(spec, clean(scene.figure.title)).encode()
    return (convert(spec, "svg") if suffix == ".svg" else as_json(spec)).encode()
