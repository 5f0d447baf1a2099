"""Every pair of rows at the least distance, exactly."""

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, distinct_rows
from hdgram.methods.metrics import Distances
from hdgram.methods.workers import Workers, thread_count

#: In more dimensions than this, a tree rules out too little to beat matrix products.
_TREE_DIMS = 20
_MOST_ROWS = 30_000
_SLACK = 1 + 1e-6


def closest_pairs(x: Array, most: int) -> Array:
    """(pairs, 2) row numbers, among the first copies of the complete rows."""
    is_narrow = x.shape[1] <= _TREE_DIMS
    if not is_narrow and len(x) > _MOST_ROWS:
        raise HdgramError(
            f"edges() finds the closest pairs of up to {_MOST_ROWS:,} rows with over {_TREE_DIMS} "
            f"features, and there are {len(x):,}. Give it the pairs to draw, or add sample()."
        )
    rows = np.flatnonzero(np.isfinite(x).all(axis=1))
    rows = rows[distinct_rows(x[rows] + 0.0)[0]]  # adding zero makes −0.0 the same as 0.0
    if len(rows) < 2:
        return np.empty((0, 2), int)
    pairs = (_by_tree if is_narrow else _by_products)(x[rows], most)
    if pairs is None:
        raise HdgramError(f"edges() found over {most:,} closest pairs. Give it the pairs to draw.")
    return rows[pairs]


def _by_tree(x: Array, most: int) -> Array | None:
    from scipy.spatial import KDTree

    tree = KDTree(x)
    bound = tree.query(x[:: len(x) // 1_000 + 1], [2])[0].min() * _SLACK
    gaps = tree.query(x, [2], distance_upper_bound=bound, workers=thread_count())[0][:, 0]
    least = gaps.min() * _SLACK
    ends = np.flatnonzero(gaps <= least)
    tree = KDTree(x[ends])
    if tree.count_neighbors(tree, least) > 2 * most + len(ends):
        return None
    return ends[tree.query_pairs(least, output_type="ndarray")]


def _by_products(x: Array, most: int) -> Array | None:
    distances = Distances(x)

    def closest(span: slice) -> tuple[Array, Array]:
        block = distances.among(span, slice(span.start, None))
        block[np.tril_indices(len(block))] = np.inf
        pairs = np.argwhere(block <= block.min() * _SLACK)[: most + 1]
        return pairs + span.start, block[tuple(pairs.T)]

    with Workers() as workers:
        found = workers.map(closest, distances.blocks(len(x)))
    pairs, lengths = map(np.concatenate, zip(*found, strict=True))
    pairs = pairs[lengths <= lengths.min() * _SLACK]
    return pairs if len(pairs) <= most else None
