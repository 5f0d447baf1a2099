"""Write what is generated from the examples and the records: run `python -m scripts.refresh`."""

import json
from pathlib import Path

import hdgram
from hdgram.gallery import examples
from hdgram.gallery.site import thumbnail
from hdgram.render.raster.png import as_png
from hdgram.serialize.schema import schema
from scripts.notebook import notebook
from scripts.reference import reference

ROOT = Path(__file__).parents[1]
INTRO = """# Gallery

Each picture links to the short script that makes it, and `specs/` holds each as a spec file.
`hdgram gallery -o site` builds them all as live charts. Scripts credit the data that they use.
"""


def main() -> None:

    page, every = [INTRO], examples()
    for example in every:
        chart = example.run()["chart"]
        chart.save(ROOT / "specs" / f"{example.name}.hd.json")
        picture = thumbnail(as_png(chart._scene(), 1))
        (ROOT / "gallery" / "thumbnails" / f"{example.name}.webp").write_bytes(picture)
    for section in dict.fromkeys(example.group.question for example in every):
        cells = [
            f"[![](thumbnails/{e.name}.webp)<br>{e.title}]({e.name}.py)"
            for e in every
            if e.group.question == section
        ]
        rows = ("| " + " | ".join(cells[i : i + 3]) + " |" for i in range(0, len(cells), 3))
        page += [f"## {section}\n", "| | | |", "|---|---|---|", *rows, ""]
    hdgram.load(ROOT / "specs" / "time_1_subjects.hd.json").save(
        ROOT / "docs" / "headline.gif", fps=12.5
    )
    digits = hdgram.hd(hdgram.datasets.digits()).reduce("tsne").color("digit").label("digit")
    digits.save(ROOT / "docs" / "digits.png", scale=1.5)
    (ROOT / "gallery" / "README.md").write_text("\n".join(page), encoding="utf-8")
    (ROOT / "specs" / "hdgram.schema.json").write_text(
        json.dumps(schema(), indent=1) + "\n", encoding="utf-8"
    )
    (ROOT / "docs" / "tutorial.ipynb").write_text(
        json.dumps(notebook(), indent=1) + "\n", encoding="utf-8"
    )
    (ROOT / "docs" / "reference.md").write_text(reference(), encoding="utf-8")


if __name__ == "__main__":
    main()
