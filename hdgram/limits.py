"""How large a job may be before hdgram refuses to start it."""

import os
import sys

from hdgram.errors import HdgramError

#: A lazy table whose features take less than this is read once and kept.
KEEP_BYTES = 256 * 2**20
#: A sparse matrix with more cells is not made dense where a method can do without.
DENSE_CELLS = 50_000_000
#: A page holds a sample of a plot with more rows, or more coordinates, than these.
PAGE_ROWS, PAGE_CELLS = 2_000_000, 30_000_000
MAX_PANELS = 200
_ENGINE_BYTES = 36 * 2**30


def memory_limit() -> float:
    """In bytes: HDGRAM_MEMORY_GB, or 8 GB."""
    setting = os.environ.get("HDGRAM_MEMORY_GB", "8")
    try:
        return float(setting) * 1e9
    except ValueError:
        raise HdgramError(f"HDGRAM_MEMORY_GB must be a number, not {setting!r}.") from None


def require_memory(size: float, job: str, instead: str) -> None:
    if size > (limit := memory_limit()):
        raise HdgramError(
            f"{job} needs about {size / 1e9:,.1f} GB, and the limit is {limit / 1e9:g} GB. "
            f"{instead}, or raise the limit with the environment variable HDGRAM_MEMORY_GB."
        )


def require_pairs(size: int, rows: int, method: str) -> None:
    """For an embedding that holds `size` bytes for every two rows."""
    require_memory(size * rows**2, f"{method} of {rows:,} rows", "Use reduce('tsne'), add sample()")


def require_panels(count: int) -> None:
    if count > MAX_PANELS:
        raise HdgramError(f"These lists make {count:,} panels, and the limit is {MAX_PANELS}.")


def require_neighbors(rows: int, count: int) -> None:
    job = f"Holding {count:,} neighbours for each of {rows:,} rows"
    require_memory(40 * rows * count, job, "Ask for fewer, add sample()")


def require_address_space() -> None:
    """Vega's JavaScript engine reserves far more than it uses, and aborts Python if it cannot."""
    if sys.platform == "linux":
        import resource

        if 0 <= (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) < _ENGINE_BYTES:
            raise HdgramError(
                f"Drawing reserves {_ENGINE_BYTES // 2**30} GB of address space, and ulimit -v "
                f"allows {limit / 2**30:.0f}. Raise that, or save a .json to draw elsewhere."
            )
