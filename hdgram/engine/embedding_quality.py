"""How well a reduction kept the rows' neighbours and distances."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hdgram.data.features import Features
from hdgram.data.groups import Keys
from hdgram.data.table import Table
from hdgram.engine.featurewise import observed, same_rows
from hdgram.engine.groupwise import own_columns
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.bases import TAKE_GAPS

DISTORTION_NEIGHBORS = 10


@dataclass(frozen=True)
class EmbeddingQuality:
    before: Table
    after: Table
    by: Keys
    metric: Any
    seed: int
    #: Whether the map was to keep only the order of the distances.
    ordinal: bool = False

    def measures(self, k: int) -> dict[str, Any]:
        """Groups that were reduced apart are judged apart, and their measures averaged."""
        from hdgram.methods.manifold.quality import quality

        parts = [
            quality(x, [y], k, self.metric, self.seed, ordinal=self.ordinal)[0]
            for _, x, y in self._parts()
        ]
        means = {name: float(np.mean([part[name] for part in parts])) for name in parts[0]}
        return {**means, "rows_judged": sum(int(part["rows_judged"]) for part in parts)}

    def distortion(self) -> Features:
        """For each row, the share of its nearest neighbours that it lost."""
        return self.after.deferred("distortion", self._lost)

    def _lost(self) -> Array:
        from hdgram.methods.manifold.quality import lost_neighbors

        lost = np.full((self.after.height, 1), np.nan)
        for rows, x, y in self._parts():
            lost[rows, 0] = lost_neighbors(x, y, DISTORTION_NEIGHBORS, self.metric, self.seed)
        return lost

    def _parts(self) -> list[tuple[Array, Any, Array]]:
        before, after = same_rows(self.before, self.after, self.seed)
        x, y = before.matrix(), after.matrix()
        if before.gaps and self.metric not in TAKE_GAPS:
            raise HdgramError(
                "Judging a reduction needs complete rows. Add impute() before reduce()."
            )
        groups, seen = before.groups(self.by), observed(y)
        parts = zip(groups.rows(), own_columns(before, groups), strict=True)
        rows = [(own[seen[own]], columns) for own, columns in parts if seen[own].any()]
        if len(rows) == 1 and seen.all():
            return [(rows[0][0], x, y)]
        return [(own, x[own][:, columns], y[own]) for own, columns in rows]
