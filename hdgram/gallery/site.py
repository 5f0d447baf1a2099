"""The gallery as a static site, which needs no network and no server."""

import io
import sys
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from PIL import Image

from hdgram.errors import Unavailable, unknown
from hdgram.gallery import GalleryEntry, examples
from hdgram.progress import progress
from hdgram.render.files import replacing
from hdgram.render.page import document, embedded, library
from hdgram.render.stills import as_json

_THUMBNAIL = (420, 300)
_STYLE = """body { max-width: 1320px; margin: 32px auto; padding: 0 20px; color: #222;
  font: 16px/1.5 Helvetica, Arial, sans-serif; }
a { color: #0072b2; text-decoration: none; }
p { max-width: 46em; }
pre { background: #f5f6f8; padding: 16px; border-radius: 6px; overflow-x: auto; font-size: 14px; }
#chart { display: block; overflow-x: auto; }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(280px, 1fr)); gap: 18px; }
.cards a { border: 1px solid #ddd; border-radius: 6px; padding: 10px;
  color: inherit; font-size: 14px; }
.cards a:hover { border-color: #0072b2; }
.cards img { display: block; width: 100%; margin-bottom: 6px; }
"""


def build_site(folder: Path, names: Sequence[str] = ()) -> Path:
    """Write the site, and return its first page."""
    every = {example.name: example for example in examples()}
    for name in set(names) - every.keys():
        raise unknown("example", name, every)
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / "hdgram.js", library())
    built, lacking = [], []
    for example in progress([every[name] for name in names or every], "gallery"):
        try:
            _write_example(folder, example, example.run()["chart"])
            built.append(example)
        except Unavailable as error:
            print(f"Left out {example.name}: {error}", file=sys.stderr)
            lacking.append(example)
    return _write(folder / "index.html", document("hdgram gallery", _STYLE, _index(built, lacking)))


def thumbnail(png: bytes) -> bytes:
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.thumbnail(_THUMBNAIL, Image.Resampling.LANCZOS)
    card, file = Image.new("RGB", _THUMBNAIL, picture.getpixel((0, 0))), io.BytesIO()
    card.paste(picture, ((card.width - picture.width) // 2, (card.height - picture.height) // 2))
    card.save(file, "webp", quality=80)
    return file.getvalue()


def _write_example(folder: Path, example: GalleryEntry, chart: Any) -> None:
    name, spec = example.name, chart.to_dict()
    png = chart.save(folder / f"{name}.png", scale=1.5).read_bytes()
    _write(folder / f"{name}.webp", thumbnail(png))
    _write(folder / f"{name}.json", as_json(spec))
    _write(folder / f"{name}.py", example.path.read_bytes())
    chart.save(folder / f"{name}.hd.json")
    kinds = {"py": "script", "hd.json": "spec file", "json": "Vega-Lite", "png": "PNG"}
    links = " · ".join(
        f'<a href="{name}.{suffix}" download>{kind}</a>' for suffix, kind in kinds.items()
    )
    body = f"""<a href="index.html">← Gallery</a>
<h1>{escape(example.title)}</h1>
<p>{escape(example.story)}</p>
{embedded(chart._scene(live=True), '<script src="hdgram.js"></script>')}
<pre>{escape(example.code)}</pre>
<p>Download: {links}</p>"""
    _write(folder / f"{name}.html", document(example.title, _STYLE, body))


def _index(built: list[GalleryEntry], lacking: list[GalleryEntry]) -> str:
    parts = [
        "<h1>hdgram gallery</h1>",
        "<p>Each example is one short script. Open one to play with its chart.</p>",
    ]
    for section in dict.fromkeys(example.group.question for example in built):
        cards = (
            f'<a href="{each.name}.html"><img src="{each.name}.webp" '
            f'alt="">{escape(each.title)}</a>'
            for each in built
            if each.group.question == section
        )
        parts += [f"<h2>{section}</h2>", '<div class="cards">', *cards, "</div>"]
    if lacking:
        titles = escape("; ".join(example.title for example in lacking))
        parts.append(f"<p>Left out, because they need an extra or a download: {titles}.</p>")
    return "\n".join(parts)


def _write(path: Path, content: str | bytes) -> Path:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
