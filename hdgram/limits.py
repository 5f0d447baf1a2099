"""How much memory a job may take before hdgram refuses to start it."""

import os

from hdgram.errors import HdgramError

#: A lazy table whose features take less than this is read once and kept.
KEEP_BYTES = 256 * 2**20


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
