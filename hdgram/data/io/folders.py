"""The files that a path stands for."""

import re
from pathlib import Path

from hdgram.data.categories import natural_key

_TEN_X = re.compile(r"(?i)(.*?)[._-]?(matrix\.mtx|barcodes\.tsv|(?:features|genes)\.tsv)(\.gz)?")
_PARTS = ("matrix", "barcodes", "features")


def files_of(path: Path) -> list[Path]:
    """Every file that reading it opens."""
    if not path.is_dir():
        return [path, *sas_catalogs(path)]
    return [file for own in ten_x_samples(path).values() for file in own] or parquet_parts(path)


def ten_x_samples(folder: Path) -> dict[str, list[Path]]:
    """The matrix, barcodes and features under each prefix. GEO puts a sample's name there."""
    found: dict[str, dict[str, Path]] = {}
    for file in sorted(folder.iterdir()):
        if (match := _TEN_X.fullmatch(file.name)) and not file.name.startswith("."):
            part = match[2].lower().partition(".")[0].replace("genes", "features")
            found.setdefault(match[1], {}).setdefault(part, file)
    return {name: [own[part] for part in _PARTS] for name, own in found.items() if len(own) == 3}


def parquet_parts(folder: Path) -> list[Path]:
    """As PyArrow finds them, and in Dask's order. Spark keeps its drafts in `_temporary`."""

    def is_part(file: Path) -> bool:
        if any(name.startswith(("_", ".")) for name in file.relative_to(folder).parts):
            return False
        if file.suffix.lower() in (".parquet", ".parq", ".pq") or not file.is_file():
            return file.is_file()
        with file.open("rb") as content:
            return content.read(4) == b"PAR1"

    return sorted(filter(is_part, folder.rglob("*")), key=lambda file: natural_key(file.as_posix()))


def sas_catalogs(path: Path) -> list[Path]:
    """SAS keeps value labels in a file of their own."""
    if path.suffix.lower() != ".sas7bdat":
        return []
    named = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return [catalog for catalog in named if catalog.is_file()][:1]
