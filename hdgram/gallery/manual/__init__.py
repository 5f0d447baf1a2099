"""The manual as HTML, built by Sphinx, with what each example makes beneath it."""

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from PIL import Image

from hdgram.errors import HdgramError, Unavailable
from hdgram.extras import require
from hdgram.gallery import CONTENT
from hdgram.gallery.manual.snippets import Results, snippets
from hdgram.progress import progress
from hdgram.serialize.schema import schema

#: Links that leave `docs/`, and where they lead on the site.
_OUTWARD = {
    r"\.\./gallery/README\.md": "../index.html",
    r"\.\./gallery/(\w+)\.py": r"../\1.html",
    r"\.\./specs/(hdgram\.schema\.json)": r"\1",
}
_DENSITY = 2


def build_manual(folder: Path) -> None:
    *_, sphinx = (
        require(module, "site", "The site's manual")
        for module in ("furo", "myst_parser", "sphinx.cmd.build")
    )
    folder.mkdir(parents=True, exist_ok=True)
    # Before the examples run, since some register verbs of their own.
    (folder / "hdgram.schema.json").write_text(json.dumps(schema(), indent=1), encoding="utf-8")
    with tempfile.TemporaryDirectory(prefix="hdgram-") as temporary:
        sources = Path(temporary) / "docs"
        sources.mkdir()
        (sources / "index.md").write_text(_contents(), encoding="utf-8")
        for path in progress(sorted((CONTENT / "docs").glob("*.*")), "manual"):
            if path.suffix == ".md":
                page = _relinked(illustrated(path, sources))
                (sources / path.name).write_text(page, encoding="utf-8")
            else:
                (sources / path.name).write_bytes(path.read_bytes())
        settings = ["--conf-dir", Path(__file__).parent, "--doctree-dir", Path(temporary) / "trees"]
        if sphinx.build_main([str(word) for word in ("--quiet", *settings, sources, folder)]):
            raise HdgramError("Sphinx could not build the manual. Its message is above.")


def illustrated(path: Path, pictures: Path) -> str:
    """A page's Markdown, with its examples' results. Their pictures go in the folder given."""
    page, parts, start = path.read_text(encoding="utf-8"), [], 0
    with _as_script() as names:
        for number, snippet in enumerate(snippets(page)):
            try:
                results = _as_markdown(snippet.run(names), pictures / f"{path.stem}-{number}")
            except (Unavailable, ImportError) as error:
                print(f"{path.name} lacks a picture: {error}", file=sys.stderr)
                if snippet.is_doctest:
                    continue
                break
            parts += [page[start : snippet.end], results]
            start = snippet.end
    return "".join([*parts, page[start:]])


def _as_markdown(results: Results, stem: Path) -> str:
    parts = [""]
    for number, chart in enumerate(results.shown):
        path = chart.save(f"{stem}-{number}.png", scale=_DENSITY)
        with Image.open(path) as picture:
            width = picture.width // _DENSITY
        parts.append(f"![The chart that this code draws]({path.name}){{.chart w={width}px}}")
    return "\n\n".join([*parts, f"```text\n{results.text}```"] if results.text else parts)


def _relinked(page: str) -> str:
    for source, target in _OUTWARD.items():
        page = re.sub(
            rf"\]\({source}(?P<anchor>#[\w-]+)?\)", rf"]({target}\g<anchor>){{.external}}", page
        )
    return page


def _contents() -> str:
    """The first page, from the README's table of pages, which also gives their order."""
    readme = (CONTENT / "README.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| \[(.+)\]\(docs/(\w+)\.md\) \| (.+) \|$", readme)
    table = "".join(f"| [{title}]({name}.md) | {covers} |\n" for title, name, covers in rows)
    tree = "".join(f"{title} <{name}>\n" for title, name, _ in rows)
    return (
        f"# Manual\n\n| Page | Covers |\n|---|---|\n{table}\n```{{toctree}}\n:hidden:\n{tree}```\n"
    )


@contextmanager
def _as_script() -> Iterator[dict[str, Any]]:
    """The variables of a module, whose classes pickle can find, in a folder to save files in."""
    if data := os.environ.get("HDGRAM_DATA"):  # it must name the same folder from there
        os.environ["HDGRAM_DATA"] = str(Path(data).expanduser().absolute())
    module = sys.modules["manual_page"] = ModuleType("manual_page")
    try:
        with tempfile.TemporaryDirectory(prefix="hdgram-") as folder, chdir(folder):
            yield vars(module)
    finally:
        del sys.modules[module.__name__]
