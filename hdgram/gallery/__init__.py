"""The gallery's examples: scripts that each say what to look for, and make one `chart`."""

import ast
import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# A wheel carries the scripts inside the package. A checkout has them at its top.
_FOLDERS = (Path(__file__).with_name("examples"), Path(__file__).parents[2] / "gallery")
SECTIONS = {
    "start": "First steps",
    "tsne": "A t-SNE primer",
    "study": "Case studies",
    "tour": "Tours",
    "dimension": "Dimension space",
}


@dataclass(frozen=True)
class GalleryEntry:
    path: Path
    title: str
    story: str
    code: str

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def section(self) -> str:
        return SECTIONS[self.name.partition("_")[0]]

    def run(self) -> dict[str, Any]:
        """The script's variables."""
        return runpy.run_path(str(self.path))


def examples() -> list[GalleryEntry]:
    folder = next(folder for folder in _FOLDERS if folder.is_dir())
    return [
        _parsed(path) for section in SECTIONS for path in sorted(folder.glob(f"{section}_*.py"))
    ]


def _parsed(path: Path) -> GalleryEntry:
    source = path.read_text(encoding="utf-8")
    module = ast.parse(source)
    title, _, story = (ast.get_docstring(module) or "").partition("\n\n")
    code = "\n".join(source.splitlines()[module.body[0].end_lineno :]).strip()
    return GalleryEntry(path, title.removesuffix("."), " ".join(story.split()), code)
