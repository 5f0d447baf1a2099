"""In a table with a feature to a row, tell the samples from the columns that annotate."""

import itertools
from collections import Counter

import numpy as np
import polars as pl

from hdgram.data.backends.local import Memory
from hdgram.data.dtypes import is_numeric
from hdgram.data.features import as_floats
from hdgram.data.key_names import family_name, gene_positions, is_row_key, names_feature, names_time
from hdgram.data.profile import find_faults
from hdgram.errors import HdgramError, counted

_GLIMPSED_ROWS, _GLIMPSED_COLUMNS = 2_000, 50
#: MaxQuant writes several measures for each sample. These are what is analysed, best first.
_MEASURES = ("LFQ intensity ", "Intensity ")


def find_samples(frame: pl.DataFrame, known: set[str], *, guesses: bool) -> list[str]:
    """`known` columns are no samples. With `guesses`, nor is one at an edge on another scale."""
    known = known | gene_positions(frame.columns)
    kinds = {c.name: is_numeric(c.dtype) for c in frame if c.name not in known and c.count()}
    runs = [list(run) for is_own, run in itertools.groupby(kinds, kinds.get) if is_own]
    _require_numbers(frame, known)
    if not runs:
        raise HdgramError("transpose= needs columns of numbers, and there are none.")
    numeric, longest = [name for run in runs for name in run], max(runs, key=len)
    for prefix in _MEASURES if "Protein IDs" in frame else ():
        if own := [name for name in numeric if name.startswith(prefix)]:
            return own
    sizes = Counter(map(family_name, numeric))
    first, head = frame.columns[0], frame.head(_GLIMPSED_ROWS)
    alone = {name for name in numeric if sizes[family_name(name)] == 1}
    named = {n for n in alone | {first} if names_feature(n) or is_row_key(n)}
    named -= {name for name in named if name != first and names_time(name)}
    apart = alone - set(longest) if 2 * len(longest) > len(numeric) else set()
    axes = _axes(head[numeric]) if first == numeric[0] else set()
    left = named | apart | axes
    samples = [name for name in numeric if name not in left] or numeric[-1:]
    for edge in (0, -1) if guesses else ():
        while samples[edge] in alone and _is_unlike(head, samples[edge], samples):
            samples.pop(edge)
    return samples


def _require_numbers(frame: pl.DataFrame, known: set[str]) -> None:
    """A slip in one cell must not turn a sample into annotation."""
    texts = [c.name for c in frame[:, 1:] if c.dtype == pl.String and c.name not in known]
    suspects = (name for name in texts if not (names_feature(name) or is_row_key(name)))
    if faulty := {name: cells for name in suspects if (cells := find_faults(Memory(frame), name))}:
        (first, cells), *others = faulty.items()
        also = f", and {counted(len(others), 'other')} too" if others else ""
        raise HdgramError(
            f"the sample {first!r} is text because of {cells}{also}. Correct those cells, or read "
            "them as gaps with missing=. If it is no sample, name it in exclude=."
        )


def _axes(columns: pl.DataFrame) -> set[str]:
    """The first column if it runs as wavelengths do, and its repeats beside each spectrum."""
    x = as_floats(columns[:, :3])
    steps = np.diff(x, axis=0)
    in_order = (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
    if len(x) < 3 or not in_order[0]:
        return set()
    is_even = len(steps) > 2 and np.allclose(steps[:, 0], steps[0, 0], rtol=0.02)
    is_paired = columns.width > 3 and np.allclose(x[:, 0], x[:, 2], rtol=1e-3)
    if is_paired:
        return set(columns.columns[::2])
    is_axis = is_even or (len(steps) >= 7 and not in_order[1:].all())
    return {columns.columns[0]} if is_axis else set()


def _is_unlike(head: pl.DataFrame, name: str, samples: list[str]) -> bool:
    """Far larger than the rest, as lengths are, or far smaller, or fractions among counts."""
    others = [own for own in samples[:: len(samples) // _GLIMPSED_COLUMNS + 1] if own != name]
    if len(others) < 2:
        return False
    x = np.abs(np.nan_to_num(as_floats(head[[name, *others]])))
    sizes = np.quantile(x, [0.5, 0.9], axis=0)
    are_counts = not (x[:, 1:] % 1).any()  # a few of which say little of scale
    is_large = (sizes[:, 0] > 10 * sizes[:, 1:].max(axis=1, initial=10 * are_counts)).all()
    is_small = 0 < 1_000 * x[:, 0].max() < np.median(sizes[0, 1:])
    has_fractions = (x % 1 > 0).mean(axis=0) > 0.5
    is_statistic = len(others) > 2 and (is_small or (has_fractions[0] and are_counts))
    return bool(is_large or is_statistic)
