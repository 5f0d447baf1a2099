"""What holds for every HDF5 file, be it AnnData's, 10x's or MATLAB's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hdgram.data.io.containers import damage
from hdgram.data.io.file import File
from hdgram.errors import HdgramError
from hdgram.extras import require
from hdgram.limits import require_memory


@contextmanager
def opened(file: File) -> Iterator[Any]:
    h5py = require("h5py", "formats", "An HDF5 file")
    with damage("HDF5"), h5py.File(file.source(), "r") as root:
        # A file from someone else must not be able to show what other files hold.
        if root.visititems_links(
            lambda _, link: isinstance(link, h5py.ExternalLink) or None
        ) or any(dataset.external or dataset.is_virtual for dataset in _datasets(root)):
            raise HdgramError("it takes data from other files, which hdgram does not open.")
        yield root


def require_room_for(*items: Any) -> None:
    """Groups and datasets say their unpacked size. They are copied once as they are read."""
    size = sum(dataset.nbytes for item in items for dataset in _datasets(item))
    require_memory(2 * size, "Unpacking it", "Save a part of it")


def _datasets(item: Any) -> list[Any]:
    if not hasattr(item, "visititems"):
        return [item]
    found: list[Any] = []
    item.visititems(lambda _, own: found.append(own) if hasattr(own, "nbytes") else None)
    return found
