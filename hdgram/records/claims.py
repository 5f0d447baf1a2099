"""The columns that a chain uses as labels or keys, and so keeps out of the features."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Claims:
    #: Columns given to a channel, and those that group or order rows or are to be predicted.
    shown: frozenset[str] = frozenset()
    keys: frozenset[str] = frozenset()
    #: Labels given as one value per row.
    vectors: tuple[Any, ...] = ()
    #: The groups that are followed through time. No names means the chain's usual ones.
    followed: frozenset[tuple[str, ...]] = frozenset()

    @property
    def names(self) -> frozenset[str]:
        return self.shown | self.keys

    def __or__(self, other: Claims) -> Claims:
        return Claims(
            self.shown | other.shown,
            self.keys | other.keys,
            tuple({id(vector): vector for vector in (*self.vectors, *other.vectors)}.values()),
            self.followed | other.followed,
        )
