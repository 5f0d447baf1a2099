"""Whether gaps part the clusters, or a method only sliced one cloud.

Two clusters are joined if their rows are each other's neighbours, and the density along the line
between their centres has no valley.
"""

from typing import Any

import numpy as np

from hdgram.methods.arrays import Array, Matrix, dense, is_sparse, middle
from hdgram.methods.bases import NOISE
from hdgram.methods.neighbors.metrics import Distances

_JUDGED_ROWS = 2_000
_NEIGHBORS = 10
#: A valley holds under this share of the density at the lower peak, by so many standard errors.
_VALLEY, _ERRORS = 0.5, 2


def judged_rows(labels: Array, most: int, seed: int) -> Array:
    """A sample of the rows that are not noise."""
    return np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(labels != NOISE))[:most])


def distances_among(x: Matrix, rows: Array, metric: Any) -> Array:
    own = x[rows]
    if metric == "precomputed":
        own = dense(own)[:, rows]
    elif metric != "euclidean":
        own = dense(own)
    elif not is_sparse(own):
        own = own - middle(own)
    apart = Distances(own, metric).among(slice(None), np.arange(len(rows)))
    np.fill_diagonal(apart, 0)
    return apart


def count_joined(x: Matrix, labels: Array, metric: Any, seed: int) -> int:
    """How many clusters are joined to another. Labels run from 0."""
    rows, count = judged_rows(labels, _JUDGED_ROWS, seed), int(labels.max()) + 1
    if count < 2:
        return 0
    apart, labels = distances_among(x, rows, metric), labels[rows]
    k = min(_NEIGHBORS, len(rows) - 1)
    near = apart <= np.partition(apart, k, axis=1)[:, [k]]
    touch = np.zeros((count, count), bool)
    touch[tuple(labels[ends] for ends in np.nonzero(near & near.T))] = True

    # A row's mean squared distance to the others of a cluster tells how far it is from the centre.
    member = labels[:, None] == np.arange(count)
    reach = np.square(apart) @ member / np.maximum(member.sum(axis=0) - member, 1)
    joined = set()
    for a, b in np.argwhere(np.triu(touch, 1)):
        along = reach[:, a] - reach[:, b]
        if not _has_valley(along[member[:, a]], along[member[:, b]]):
            joined |= {a, b}
    return len(joined)


def _has_valley(first: Array, second: Array) -> bool:
    low, high = np.median(first), np.median(second)
    if high <= low:
        return False
    places = (np.concatenate([first, second]) - low) / (high - low)
    # A rising slope has no valley, so each place is set against the peaks on both its sides.
    density = np.exp(-np.square((places[:, None] - np.linspace(0, 1, 11)) / 0.1) / 2).sum(axis=0)
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    error = np.sqrt((peaks + density) / np.sqrt(2))  # of two Poisson counts under this kernel
    return bool(((density < _VALLEY * peaks) & (peaks - density > _ERRORS * error)).any())
