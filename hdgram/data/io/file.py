"""A file's bytes, unpacked as they are read and measured before they are kept."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from hdgram.errors import HdgramError, listing
from hdgram.limits import require_memory

_BLOCK_BYTES = 2**20
_OPENERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)


class File:
    def __init__(self, path: Path) -> None:
        self.path, name = path, path.name.lower()
        with path.open("rb") as file:
            magic = file.read(8)
        self._opener = next((_OPENERS[m] for m in _OPENERS if magic.startswith(m)), None)
        if name.endswith(".zip") and zipfile.is_zipfile(path):
            member = _only_member(path)
            self._opener, name = lambda path: zipfile.Path(path, member).open("rb"), member.lower()
        for packed in (".gz", ".bz2", ".xz", ".zst"):
            name = name.removesuffix(packed)
        self.suffix = Path(name).suffix

    @property
    def is_packed(self) -> bool:
        return self._opener is not None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self._opener is None:
            with self.path.open("rb") as file:
                yield file
            return
        try:
            with self._opener(self.path) as file:
                yield file
        except _DAMAGE as error:
            raise HdgramError(f"the compressed data is cut short or damaged ({error}).") from None

    @cached_property
    def head(self) -> bytes:
        with self.open() as file:
            return file.read(4096)

    def blocks(self) -> Iterator[bytes]:
        """The unpacked bytes, cut at line ends and counted, since gzip's own count wraps."""
        size = 0
        with self.open() as file:
            while block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES):
                size += len(block)
                require_room(2 * size)
                yield block

    def read(self) -> bytes:
        packed = sum(map(len, self.blocks())) if self.is_packed else self.path.stat().st_size
        require_room(2 * packed)
        with self.open() as file:
            data = file.read()
        if zipfile.is_zipfile(content := io.BytesIO(data)) and data.startswith(b"PK"):
            with zipfile.ZipFile(content) as archive:  # a workbook or npz
                require_room(2 * sum(member.file_size for member in archive.infolist()))
        return data

    def source(self) -> Path | io.BytesIO:
        """For a library that seeks."""
        return io.BytesIO(self.read()) if self.is_packed else self.path


def require_room(size: float) -> None:
    require_memory(size, "Unpacking it", "Convert it to Parquet, which is read in pieces")


def _only_member(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not m.is_dir()]
    members = [m for m in members if not m.filename.rpartition("/")[2].startswith(".")]
    if len(members) != 1:
        held = listing(member.filename for member in members) or "nothing"
        raise HdgramError(f"it is a zip archive of {held}. Unpack it, and name one file.")
    if members[0].flag_bits & 1:
        raise HdgramError("it is a zip archive with a password. Unpack it.")
    return members[0].filename
