"""Check a path before the work, and write it whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hdgram.errors import HdgramError, unknown

SUFFIXES = (".html", ".png", ".svg", ".pdf", ".tiff", ".tif", ".json", ".gif", ".mp4", ".hd.json")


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
    draft = target.with_name(f".{os.urandom(6).hex()}{path.suffix}")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise HdgramError(f"Cannot save {str(path)!r}: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)
