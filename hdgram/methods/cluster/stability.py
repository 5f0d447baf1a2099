"""How far to trust a clustering."""

from collections.abc import Callable

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, Matrix
from hdgram.methods.cluster.separation import distances_among, judged_rows
from hdgram.methods.method import Method, transformed
from hdgram.progress import progress

_JUDGED_ROWS = 3_000
_RESAMPLES, _SHARE = 10, 0.8


def silhouette(x: Matrix, labels: Array, metric: str, seed: int) -> float:
    """Rousseeuw's (1987), on a sample of the rows that are not noise."""
    from sklearn.metrics import silhouette_score

    rows = judged_rows(labels, _JUDGED_ROWS, seed)
    if not 1 < len(np.unique(labels[rows])) < len(rows):
        return np.nan
    apart = distances_among(x, rows, metric)
    return float(silhouette_score(apart, labels[rows], metric="precomputed"))


def stabilities(
    x: Matrix, labels: Array, make: Callable[[], Method], seed: int, *, is_square: bool
) -> list[float]:
    """Each cluster's mean Jaccard overlap with its best match in resampled rows (Hennig, 2007)."""
    rng, count, n = np.random.default_rng(seed), labels.max() + 1, x.shape[0]
    totals, times = np.zeros((2, count))
    for _ in progress(range(_RESAMPLES), "stability"):
        rows = np.sort(rng.permutation(n)[: round(_SHARE * n)])
        try:
            again = transformed(make(), x[rows][:, rows] if is_square else x[rows], fit=True)[
                :, 0
            ].astype(int)
        except HdgramError:  # too few rows are left for so many clusters
            continue
        shared = np.zeros((count + 1, again.max() + 2))
        np.add.at(shared, (labels[rows], again), 1)
        sizes = shared.sum(axis=1, keepdims=True)
        overlaps = shared / np.maximum(sizes + shared.sum(axis=0) - shared, 1)
        totals += overlaps[:-1, :-1].max(axis=1, initial=0)
        times += sizes[:-1, 0] > 0
    return (totals / np.where(times, times, np.nan)).tolist()
