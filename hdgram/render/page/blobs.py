"""Arrays and lists of text, packed small for a page. `blobs.js` unpacks them."""

import base64
import hashlib
import json
import zlib
from collections.abc import Sequence

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.methods.workers import Workers


class Blobs:
    """Each method returns a place in `packed()`. What is added twice is held once."""

    def __init__(self) -> None:
        self._added: list[tuple[str, bytes, int]] = []
        self._places: dict[tuple[str, bytes], int] = {}

    def floats(self, values: Array, bits: int = 23) -> int:
        """As float32 with so many bits of the fraction, whose zeros then take no room."""
        raw, dropped = np.array(values, "<f4").view("<u4"), 23 - bits
        return self._array("f4", (raw + np.uint32(2**dropped // 2)) >> dropped << dropped)

    def codes(self, values: Array) -> int:
        """Whole numbers of zero or more."""
        kind = np.min_scalar_type(int(np.max(values, initial=0)))
        return self._array(f"u{kind.itemsize}", np.asarray(values).astype(kind.newbyteorder("<")))

    def texts(self, values: Sequence[str | None], *, is_packed: bool = False) -> int:
        text = json.dumps(list(values), ensure_ascii=False, separators=(",", ":"))
        return self._add(
            "json",
            text.encode(errors="replace"),
            zlib.Z_RLE if is_packed else zlib.Z_DEFAULT_STRATEGY,
        )

    def _array(self, kind: str, values: Array) -> int:
        """All the first bytes, then all the second, and so on: like bytes pack better together."""
        planes = np.ascontiguousarray(values).reshape(-1, 1).view(np.uint8).T
        return self._add(kind, planes.tobytes(), zlib.Z_RLE)

    def _add(self, kind: str, raw: bytes, strategy: int) -> int:
        key = kind, hashlib.sha1(raw, usedforsecurity=False).digest()
        if key not in self._places:
            self._places[key] = len(self._added)
            self._added.append((kind, raw, strategy))
        return self._places[key]

    def packed(self) -> list[dict[str, str]]:
        with Workers() as workers:
            return workers.map(lambda blob: _packed(*blob), self._added)


def _packed(kind: str, raw: bytes, strategy: int) -> dict[str, str]:
    packer = zlib.compressobj(3, strategy=strategy)
    return {"kind": kind, "data": base64.b64encode(packer.compress(raw) + packer.flush()).decode()}
