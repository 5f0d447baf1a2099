"""The gallery and the manual as a static site, which needs no network and no server."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from hdgram.errors import Unavailable, unknown
from hdgram.gallery import examples
from hdgram.gallery.manual import build_manual
from hdgram.gallery.pages import Pages
from hdgram.progress import progress
from hdgram.render.files import replacing
from hdgram.render.page import library
from hdgram.render.stills import as_json

#: The example that plays on the first page. It must need no download and no extra.
HEADLINE = "trust_2_morph"


def build_site(folder: Path, names: Sequence[str] = ()) -> Path:
    """Write the site, and return its first page. With `names`, it has only those examples."""
    every = {example.name: example for example in examples()}
    for name in set(names) - every.keys():
        raise unknown("example", name, every)
    chosen = [example for name, example in every.items() if not names or name in names]
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / "hdgram.js", library())
    pages, headline = Pages(chosen, has_manual=not names and _write_manual(folder)), None
    for example in progress(chosen, "gallery"):
        try:
            chart = example.run()["chart"]
            _write_downloads(folder, example.name, chart)
            scene = chart._scene(live=True)
        except Unavailable as error:
            print(f"{example.name} has only its thumbnail: {error}", file=sys.stderr)
            _write(folder / f"{example.name}.webp", example.thumbnail.read_bytes())
            scene = None
        _write(folder / f"{example.name}.py", example.path.read_bytes())
        _write(folder / f"{example.name}.html", pages.example(example, scene))
        if scene and (example.name == HEADLINE or headline is None):
            headline = example, scene
    return _write(folder / "index.html", pages.index(headline))


def thumbnail(png: bytes, size: tuple[int, int] = (420, 300)) -> bytes:
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.thumbnail(size, Image.Resampling.LANCZOS)
    card, file = Image.new("RGB", size, picture.getpixel((0, 0))), io.BytesIO()
    card.paste(picture, ((card.width - picture.width) // 2, (card.height - picture.height) // 2))
    card.save(file, "webp", quality=80)
    return file.getvalue()


def _write_manual(folder: Path) -> bool:
    try:
        build_manual(folder / "manual")
    except Unavailable as error:
        print(error, file=sys.stderr)
        return False
    return True


def _write_downloads(folder: Path, name: str, chart: Any) -> None:
    png = chart.save(folder / f"{name}.png").read_bytes()
    _write(folder / f"{name}.webp", thumbnail(png, (756, 540)))
    _write(folder / f"{name}.json", as_json(chart.to_dict()))
    chart.save(folder / f"{name}.hd.json")


def _write(path: Path, content: str | bytes) -> Path:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
