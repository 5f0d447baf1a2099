"""How well a reduction kept the rows' neighbours and distances."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hdgram.data.features import Deferred, Features, Mapped
from hdgram.data.keys import Groups, Keys
from hdgram.data.table import Table
from hdgram.engine.featurewise import fitted_rows, observed
from hdgram.engine.groupwise import own_columns
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.methods.neighbors.metrics import TAKE_GAPS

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
        if self.after.streamed:
            return Mapped(("distortion",), self.after.features, _too_large)
        return Deferred(("distortion",), self._lost, self.after.features.inputs[0])

    def _lost(self) -> Array:
        from hdgram.methods.manifold.quality import lost_neighbors

        lost = np.full((self.after.height, 1), np.nan)
        for rows, x, y in self._parts():
            lost[rows, 0] = lost_neighbors(x, y, DISTORTION_NEIGHBORS, self.metric, self.seed)
        return lost

    def _parts(self) -> list[tuple[Array, Any, Array]]:
        before, after = self.before, self.after
        if after.is_partitioned:  # the plan after a step has every column that it had before
            after = fitted_rows(after, "quality", self.seed)[0]
            before = before.holding(after.frame)
        x, y = before.matrix(), after.matrix()
        if before.gaps and self.metric not in TAKE_GAPS:
            raise HdgramError(
                "Judging a reduction needs complete rows. Add impute() before reduce()."
            )
        groups, seen = Groups.by(before, self.by), observed(y)
        parts = zip(groups.rows(), own_columns(before, groups), strict=True)
        rows = [(own[seen[own]], columns) for own, columns in parts if seen[own].any()]
        if len(rows) == 1 and seen.all():
            return [(rows[0][0], x, y)]
        return [(own, x[own][:, columns], y[own]) for own, columns in rows]


def _too_large(x: Array) -> Array:
    raise HdgramError(
        "distortion compares each row with all the others, and this table is too large to hold. "
        "Add sample() before reduce()."
    )
