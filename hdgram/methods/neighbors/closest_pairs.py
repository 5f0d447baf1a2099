"""Every pair of rows at the least distance, exactly."""

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, distinct_rows, middle
from hdgram.methods.workers import thread_count

#: In more dimensions than this, a tree rules out too little to beat matrix products.
_TREE_DIMS = 20
_MAX_ROWS = 30_000
_SLACK = 1 + 1e-6


def closest_pairs(x: Array, most: int) -> Array:
    """(pairs, 2) row numbers, among the first copies of the complete rows."""
    is_narrow = x.shape[1] <= _TREE_DIMS
    if not is_narrow and len(x) > _MAX_ROWS:
        raise HdgramError(
            f"edges() finds the closest pairs of up to {_MAX_ROWS:,} rows with over {_TREE_DIMS} "
            f"features, and there are {len(x):,}. Give it the pairs to draw, or add sample()."
        )
    rows = np.flatnonzero(np.isfinite(x).all(axis=1))
    rows = rows[distinct_rows(x[rows] + 0.0)[0]]  # adding zero makes −0.0 the same as 0.0
    if len(rows) < 2:
        return np.empty((0, 2), int)
    pairs = _pairs_at_least_distance(x[rows], most)
    if pairs is None:
        raise HdgramError(f"edges() found over {most:,} closest pairs. Give it the pairs to draw.")
    return rows[pairs]


def _pairs_at_least_distance(x: Array, most: int) -> Array | None:
    from scipy.spatial import KDTree

    gaps = _nearest_distances(x)
    least = gaps.min() * _SLACK
    ends = np.flatnonzero(gaps <= least)
    tree = KDTree(x[ends])
    if tree.count_neighbors(tree, least) > 2 * most + len(ends):
        return None
    return ends[tree.query_pairs(least, output_type="ndarray")]


def _nearest_distances(x: Array) -> Array:
    """Each row's, or infinity where it is surely not the least."""
    if x.shape[1] > _TREE_DIMS:
        from sklearn.neighbors import NearestNeighbors

        search = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(x - middle(x))
        return np.linalg.norm(x - x[search.kneighbors(return_distance=False)[:, 0]], axis=1)
    from scipy.spatial import KDTree

    tree = KDTree(x)
    bound = tree.query(x[:: len(x) // 1_000 + 1], [2])[0].min() * _SLACK
    return tree.query(x, [2], distance_upper_bound=bound, workers=thread_count())[0][:, 0]
