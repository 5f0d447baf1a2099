"""Clusterers that make `k` clusters, and a way to choose how many."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import (
    Array,
    Matrix,
    dense,
    distinct_rows,
    fewest_distinct,
    is_sparse,
    middle,
    sampled_rows,
)
from hdgram.methods.bases import (
    Clusterer,
)
from hdgram.records.kinds import Whole
from hdgram.records.record import option

#: Every k up to the first is tried. Past it, the search goes on while the score rises.
ALWAYS_TRIED, MAX_CHOSEN = 12, 300
_JUDGED_ROWS = 3_000
CLUSTERS = option(Whole(1, 10_000), default=None, compares=True)


class Partition(Clusterer):
    """Without `k`, takes the one with the best silhouette (Rousseeuw, 1987) on a sample."""

    k: Any = CLUSTERS

    def fit_transform(self, x: Matrix) -> Array:
        self.require_room(x.shape[0])
        require_distinct(x, self.k)
        if self.k is None:
            judged = sampled_rows(x.shape[0], _JUDGED_ROWS, self.seed)
            n, distinct = len(judged), count_distinct(x, MAX_CHOSEN)
            most = min(MAX_CHOSEN, distinct, n - 1, max(ALWAYS_TRIED, n // 4))
            self.k = self._best_k(dense(x[judged]), most) if most > 1 else 1
        return super().fit_transform(x)

    def _with_k(self, k: int) -> Self:
        (other := copy.copy(self)).k = k
        return other

    def _labels_by_k(self, x: Array) -> Callable[[int], Array]:
        return lambda k: self._with_k(k).fit_predict(x)

    def _best_k(self, x: Array, most: int) -> int:
        from sklearn.metrics import pairwise_distances, silhouette_score

        apart, labels_for = pairwise_distances(x - middle(x)), self._labels_by_k(x)

        def silhouette(k: int) -> float:
            is_split = 1 < len(np.unique(labels := labels_for(k))) < len(x)
            return silhouette_score(apart, labels, metric="precomputed") if is_split else -1

        best, tried = best_count(silhouette, 2, most, margin=0.03)
        self.details_ += (f"the best of 2 to {tried} by silhouette",)
        return best


def require_distinct(x: Matrix, k: int | None) -> None:
    if k and k > (distinct := count_distinct(x, k)):
        raise HdgramError(f"k={k} is more clusters than the {distinct:,} distinct rows. Lower k.")


def in_full(means: Array, spreads: Array, kind: str) -> tuple[Array, Array]:
    """A mixture's means, and a whole covariance matrix for each."""
    if kind in ("diag", "spherical"):
        spreads = spreads.reshape(len(means), -1, 1) * np.eye(means.shape[1])
    return means, np.broadcast_to(spreads, (*means.shape, means.shape[1]))


def count_distinct(x: Matrix, enough: int) -> int:
    """The first rows nearly always show that there are `enough`, and spare a sort of all."""
    if is_sparse(x):
        return fewest_distinct(x)
    count = len(distinct_rows(x[: 4 * enough])[0])
    return count if count >= enough else len(distinct_rows(x)[0])


def best_count(
    judge: Callable[[int], float], least: int, most: int, margin: float = 0.0
) -> tuple[int, int]:
    """The number of clusters with the highest score, and the largest that was tried.

    Past the usual numbers, a score counts as higher only by `margin`, as a share of the other.
    """
    scores = {k: judge(k) for k in range(least, min(most, ALWAYS_TRIED) + 1)}
    usual = max(scores, key=scores.__getitem__)

    def beats(k: int, other: int) -> bool:
        return scores[k] > scores[other] + margin * abs(scores[other])

    # Scores are noisy, so each is set against that of two thirds as many clusters.
    while (k := max(scores)) < most and beats(k, max(j for j in scores if j <= k / 1.5)):
        further = min(most, round(1.25 * k))
        scores[further] = judge(further)
    while beats(best := max(sorted(scores), key=scores.__getitem__), usual):
        below = max(k for k in scores if k < best)
        above = min((k for k in scores if k > best), default=best)
        if not (untried := {(below + best) // 2, (best + above + 1) // 2} - scores.keys()):
            return best, max(scores)
        scores |= {k: judge(k) for k in untried}
    return usual, max(scores)
