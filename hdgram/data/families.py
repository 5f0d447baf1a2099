"""Columns whose names differ only in a number, as `roi1` and `roi2` do, measure one thing."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from hdgram.data.key_names import family_name
from hdgram.data.profile import InputProfile

_MIN_FAMILY, _MIN_BLOCK = 4, 8


def is_one_family(names: Sequence[str]) -> bool:
    first = family_name(names[0]) if len(names) >= _MIN_FAMILY else None
    return first is not None and all(family_name(name) == first for name in names)


def family_members(profile: InputProfile, names: list[str]) -> list[str]:
    """With their kin. Empty unless families hold enough of these numeric columns."""
    families = {name: family_name(name) for name in names}
    sizes = Counter(families.values())
    members = {name for name, family in families.items() if sizes[family] >= _MIN_FAMILY}
    if len(members) < _MIN_BLOCK or 3 * len(members) < 2 * (len(names) + len(profile.data.omitted)):
        return []
    stems = tuple(family for family, size in sizes.items() if family and size >= _MIN_FAMILY)
    places = [j for j, name in enumerate(names) if name in members]
    alike = {name for name in names if name not in members and _is_named_alike(name, stems)}
    among = set(names[places[0] : places[-1]]) - members
    members |= _on_their_scale(profile, members, alike, among) if alike or among else set()
    return [name for name in names if name in members]


def _is_named_alike(name: str, stems: tuple[str, ...]) -> bool:
    """As `SBS7a` is among signatures, and `95 and over` among ages."""
    begins_alike = name.lower().startswith(stems) if stems else name[0] in "0123456789<>≤≥"
    return begins_alike and any(map(str.isdigit, name))


def _on_their_scale(
    profile: InputProfile, members: set[str], alike: set[str], among: set[str]
) -> set[str]:
    """A column that only stands `among` them must have more values than a code has."""
    x, names = profile.first_numbers, profile.numeric
    lows, highs = (extreme.reduce(x, initial=np.nan) for extreme in (np.fmin, np.fmax))
    is_member = [name in members for name in names]
    low, high = np.fmin.reduce(lows[is_member]), np.fmax.reduce(highs[is_member])
    fits = (lows >= low - (high - low) / 2) & (highs <= high + (high - low) / 2)
    return {
        names[j]
        for j in np.flatnonzero(fits)
        if names[j] in alike or (names[j] in among and len(np.unique(x[:, j])) > 3)
    }
