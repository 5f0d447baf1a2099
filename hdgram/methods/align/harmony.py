"""Harmony (Korsunsky and others, 2019), which mixes batches whose rows are not paired.

Soft k-means on the sphere, with a penalty on clusters that one batch dominates, alternates with a
ridge regression in each cluster that takes out each batch's offset there. The ridge and the
penalty are those of the authors' later versions. The paper's merge kinds unique to a batch.
"""

import numpy as np
from scipy.sparse import csr_array

from hdgram.methods.arrays import Array, squared_norms
from hdgram.methods.cluster.kmeans import KMeans
from hdgram.progress import progress

#: The authors' softness of the clusters and strength of the penalty.
_SIGMA, _THETA = 0.1, 2.0
#: The ridge, as a share of the rows that a batch would have in a cluster by chance.
_ALPHA = 0.2
_MAX_CLUSTERS, _ROWS_PER_CLUSTER = 100, 30
#: The first clusters come from a sample.
_START_ROWS = 10_000
_MAX_ROUNDS, _SWEEPS, _BLOCKS = 10, 4, 20
#: The rounds end when rows move by less than this share of the features' spread.
_TOLERANCE = 0.01


class Harmony:
    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit_transform(self, x: Array, batches: Array) -> Array:
        """`batches` holds each row's batch as 0, 1, 2, ..., and every one has rows."""
        self._mean, rng = x.mean(axis=0, dtype=float), np.random.default_rng(self.seed)
        z = moved = x - self._mean
        members = [np.flatnonzero(batches == batch) for batch in range(batches.max() + 1)]
        count = int(np.clip(round(len(x) / _ROWS_PER_CLUSTER), 1, _MAX_CLUSTERS))
        (start := KMeans(k=count, seed=self.seed, starts=1)).fit_predict(
            _on_sphere(z[np.sort(rng.permutation(len(z))[:_START_ROWS])])
        )
        labels = start.predict(_on_sphere(z))
        shares = (labels[:, None] == np.arange(count)).astype(np.float32)
        for _ in progress(range(_MAX_ROUNDS), "Harmony"):
            self._cluster(_on_sphere(moved), batches, shares, rng)
            sizes = np.array([shares[own].sum(axis=0, dtype=float) for own in members])[:, :, None]
            sums = np.array([shares[own].T @ z[own] for own in members])
            # The ridge regression on batches, solved for its intercept and then for its offsets.
            ridge = _ridge(sizes.sum(axis=0) * sizes.sum(axis=1, keepdims=True) / len(x))
            pull = ridge / (sizes + ridge)
            self._centres = (pull * sums).sum(axis=0) / ((pull * sizes).sum(axis=0) + 1e-12)
            self._offsets = (sums - sizes * self._centres) / (sizes + ridge)
            previous, moved = moved, z.copy()
            for own, offsets in zip(members, self._offsets, strict=True):
                moved[own] -= shares[own] @ offsets
            if np.linalg.norm(moved - previous) <= _TOLERANCE * np.linalg.norm(moved):
                break
        self._weights = sizes.sum(axis=0) / len(x)
        self._usual = np.einsum("bk,bkd->bd", sizes[:, :, 0] / sizes.sum(axis=1), self._offsets)
        return moved + self._mean

    def transform(self, x: Array, batch: int | None) -> Array:
        """Rows of one batch. A new one, given as None, has its offsets fitted from these rows."""
        z = x - self._mean
        moved = z if batch is None else z - self._usual[batch]
        for _ in range(_MAX_ROUNDS):
            likeness = self._likeness(_on_sphere(moved))
            shares = _as_shares(likeness if batch is None else likeness * self._favour[batch])
            if batch is None:
                sizes = shares.sum(axis=0)[:, None]
                ridge = _ridge(self._weights * len(z))
                moved = z - shares @ ((shares.T @ z - sizes * self._centres) / (sizes + ridge))
            else:
                moved = z - shares @ self._offsets[batch]
        return moved + self._mean

    def _cluster(
        self, rows: Array, batches: Array, shares: Array, rng: np.random.Generator
    ) -> None:
        """Update `shares` in place, a random block at a time, so that the penalty keeps up."""
        fractions = np.bincount(batches)[:, None] / len(rows)
        is_of = csr_array((np.ones(len(rows), np.float32), (np.arange(len(rows)), batches)))
        for _ in range(_SWEEPS):
            self._directions = _on_sphere(shares.T @ rows)
            observed = (is_of.T @ shares).astype(float)
            for own in np.array_split(rng.permutation(len(rows)), min(_BLOCKS, len(rows))):
                by_batch = is_of[own].T
                observed = np.maximum(observed - by_batch @ shares[own], 0)
                expected = fractions * observed.sum(axis=0)
                favour = ((2 * expected + 1) / (observed + expected + 1)) ** _THETA
                self._favour = favour.astype(np.float32)
                shares[own] = new = _as_shares(
                    self._likeness(rows[own]) * self._favour[batches[own]]
                )
                observed += by_batch @ new

    def _likeness(self, rows: Array) -> Array:
        return np.exp((rows @ self._directions.T - 1) * (2 / _SIGMA))


def _ridge(expected: Array) -> Array:
    return _ALPHA * expected + 1e-9


def _on_sphere(x: Array) -> Array:
    lengths = np.sqrt(squared_norms(x))[:, None]
    return (x / np.where(lengths > 0, lengths, 1)).astype(np.float32)


def _as_shares(weights: Array) -> Array:
    return weights / weights.sum(axis=1, keepdims=True)


def mixing(found: Array, batches: Array) -> float:
    """How many of the rows' neighbours are of other batches: 0 if none, and 1 if as by chance."""
    sizes = np.bincount(batches)
    chance = np.mean((len(batches) - sizes[batches]) / (len(batches) - 1))
    return float(np.mean(batches[found] != batches[:, None]) / chance)
