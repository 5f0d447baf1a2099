"""Write what is generated from the examples and the records: run `python -m scripts.refresh`.

Given the names of examples, it writes only their files and the gallery's page.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from hdgram.errors import unknown
from hdgram.gallery import GalleryEntry, examples, grouped
from hdgram.gallery.site import thumbnail
from hdgram.render.raster.png import as_png
from hdgram.serialize.schema import schema
from scripts.notebook import notebook
from scripts.pictures import PICTURES
from scripts.reference import reference

ROOT = Path(__file__).parents[1]
INTRO = """# Gallery

Each picture links to the short script that makes it. Run one to open its chart, or build them all
as live charts with `hdgram gallery -o site`. `specs/` holds each as a spec file. Scripts credit the
data that they use.
"""


def write_example(example: GalleryEntry) -> None:
    variables = example.run()
    variables["chart"].save(ROOT / "specs" / f"{example.name}.hd.json")
    example.thumbnail.write_bytes(thumbnail(as_png(variables["chart"]._scene(), 1)))
    if example.name in PICTURES:
        PICTURES[example.name](variables, ROOT / "docs")


def gallery_page() -> str:
    page = [INTRO]
    for group, entries in grouped(examples()).items():
        cells = [f"[![](thumbnails/{e.name}.webp)<br>{e.title}]({e.name}.py)" for e in entries]
        rows = ("| " + " | ".join(cells[i : i + 3]) + " |" for i in range(0, len(cells), 3))
        page += [f"## {group.question}\n", f"{group.summary}\n", "| | | |", "|---|---|---|"]
        page += [*rows, ""]
    return "\n".join(page)


def main(names: Sequence[str]) -> None:
    every = {example.name: example for example in examples()}
    for name in set(names) - every.keys():
        raise unknown("example", name, every)
    for name in names or every:
        write_example(every[name])
    texts = {"gallery/README.md": gallery_page()}
    if not names:
        texts["specs/hdgram.schema.json"] = json.dumps(schema(), indent=1) + "\n"
        texts["docs/tutorial.ipynb"] = json.dumps(notebook(), indent=1) + "\n"
        texts["docs/reference.md"] = reference()
    for path, text in texts.items():
        (ROOT / path).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
