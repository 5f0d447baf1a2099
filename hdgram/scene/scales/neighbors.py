"""Which categories lie side by side on a map, and colours that part them."""

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.scene.scales.distinct import differences

_SAMPLED, _NEIGHBORS = 4_000, 10
#: With more categories than this, no colour is told from all others in any case.
MAX_CATEGORIES = 300


def _sample(at: Array, codes: Array) -> tuple[Array, Array]:
    """Placed rows, evenly spread through the table, on axes of one length."""
    rows = np.flatnonzero(np.isfinite(at).all(axis=1))
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLED)).astype(int)]
    return at[rows] / np.ptp(at[rows], axis=0).clip(1e-300), codes[rows]


def cohesion(at: Array, codes: Array) -> float:
    """The share of rows' nearest neighbours that are of their own category."""
    from scipy.spatial import KDTree

    at, codes = _sample(at, codes)
    count = int(np.clip(len(at) // len(np.unique(codes)) - 1, 0, _NEIGHBORS))
    if not count:
        return 0.0
    return float(np.mean(codes[KDTree(at).query(at, range(2, count + 2))[1]] == codes[:, None]))


def nearness(at: Array, codes: Array, count: int) -> Array:
    """(count, count): near 1 for categories that touch, and near 0 for those far apart."""
    from scipy.spatial import KDTree

    at, codes = _sample(at, codes)
    gaps, present = np.full((count, count), np.inf), np.unique(codes)
    sizes = np.bincount(codes)[present]
    # Of each category's rows, the one that a fifth are nearer than: strays do not count.
    places = sizes.cumsum() - sizes + sizes // 5
    for code in present:
        distances = KDTree(at[codes == code]).query(at)[0]
        gaps[code, present] = distances[np.lexsort([distances, codes])][places]
    near = 1 / (1 + (np.minimum(gaps, gaps.T) * 2 * np.sqrt(count)) ** 3)
    return near - np.diag(near.diagonal())


def arrangement(rgb: Array, near: Array) -> Array:
    """For each category, which of these colours it takes, so that near ones look least alike.

    A quadratic assignment, solved by swapping the best pair until no swap helps (2-opt).
    """
    alike = np.exp(-np.square(differences(rgb) / 0.12))
    np.fill_diagonal(alike, 0)
    order = np.arange(len(rgb))
    for _ in range(3 * len(rgb)):
        now = alike[np.ix_(order, order)]
        costs = near @ now  # of each category, if it took each other's colour
        own = costs.diagonal()
        change = costs + costs.T - own - own[:, None] + 2 * near * now
        if change.min() > -1e-6:
            break
        a, b = np.unravel_index(change.argmin(), change.shape)
        order[[a, b]] = order[[b, a]]
    return order
