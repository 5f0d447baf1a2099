"""Cluster labels numbered by size, and a way to choose how many."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, Matrix, dense, distinct_rows, fewest_distinct, is_sparse
from hdgram.methods.batches import by_pieces, by_rows
from hdgram.methods.borrowed import borrowing, seeded
from hdgram.methods.summaries import Moments

MOST_CHOSEN = 12
_JUDGED_ROWS = 3_000
NOISE = -1


@dataclass(frozen=True)
class _SpectralClusters:
    """k-means on a spectral embedding."""

    k: int
    seed: int

    def fit_predict(self, x: Array) -> Array:
        from hdgram.methods.kmeans import KMeans
        from hdgram.methods.manifold import Spectral

        if self.k == 1:
            return np.zeros(len(x), int)
        neighbors = max(1, min(14, _count_distinct(x, 42) // 3))
        y = Spectral(self.k - 1, self.seed, n_neighbors=neighbors).fit_transform(x)
        return KMeans(self.k, self.seed).fit_predict(y)


def _count_distinct(x: Matrix, enough: int) -> int:
    """The first rows nearly always show that there are `enough`, and spare a sort of all."""
    if is_sparse(x):
        return fewest_distinct(x)
    count = len(distinct_rows(x[: 4 * enough])[0])
    return count if count >= enough else len(distinct_rows(x)[0])


class Clustering:
    """Label 0 is the largest cluster. After `fit`, `how_` says how k was chosen, if it was."""

    def __init__(
        self,
        method: Any,
        seed: int,
        k: int | None = None,
        covariance: str = "full",
        min_size: int | None = None,
    ) -> None:
        self.method, self.seed, self.k = method, seed, k
        self.covariance, self.min_size = covariance, min_size
        self.label = f"cluster({method!r})" if isinstance(method, str) else type(method).__name__
        self.takes_sparse = method == "kmeans"

    def require_room(self, rows: int) -> None:
        if self.method == "agglomerative":
            job = f"Agglomerative clustering of {rows:,} rows"
            require_memory(4 * rows**2, job, "Use 'kmeans', add sample()")

    def fit_predict(self, x: Matrix) -> Array:
        self.require_room(x.shape[0])
        self._centre: Array | float = 0.0
        self._unit = 1.0
        if self.method == "gmm":  # its least variance is absolute
            glimpse = Moments.of(x[:: len(x) // 1_000 + 1])
            self._centre, self._unit = glimpse.mean, float(np.linalg.norm(glimpse.sd)) or 1.0
            self._unit /= np.sqrt(x.shape[1])
        x, self.how_, k = self._scaled(x), "", self.k
        distinct = _count_distinct(x, max(k or 0, MOST_CHOSEN))
        if k is not None and k > distinct:
            raise HdgramError(
                f"k={k} is more clusters than the {distinct:,} distinct rows. Lower k."
            )
        with borrowing(self.label):
            if k is None and isinstance(self.method, str) and self.method != "hdbscan":
                k = self._chosen_k(x, distinct)
            self.estimator = self._made(k, x.shape[0])
            found = np.asarray(self.estimator.fit_predict(x))
        clusters, first, sizes = np.unique(
            found[found != NOISE], return_index=True, return_counts=True
        )
        #: The estimator's own label for each of ours.
        self.order_ = clusters[np.lexsort((first, -sizes))]
        labels = self._renumbered(found)
        self._known = None if hasattr(self.estimator, "predict") else (x, labels)
        self.bic_ = self._bic(self.estimator, x) if hasattr(self.estimator, "bic") else None
        return labels

    def predict(self, x: Array) -> Array:
        """By the estimator if it can predict, and else the label of the nearest fitted row."""
        if self._known is None:
            return self._renumbered(self.estimator.predict(self._scaled(x)))
        from sklearn.metrics import pairwise_distances_argmin

        rows, labels = self._known
        return labels[pairwise_distances_argmin(self._scaled(x) - rows[0], rows - rows[0])]

    def gaussians(self) -> tuple[Array, Array] | None:
        """A mixture's means and full covariances, in the order of the labels."""
        if not hasattr(self.estimator, "covariances_"):
            return None
        means, spreads, kind = (
            self.estimator.means_,
            self.estimator.covariances_,
            self.estimator.covariance_type,
        )
        if kind in ("diag", "spherical"):
            spreads = spreads.reshape(len(means), -1, 1) * np.eye(means.shape[1])
        spreads = np.broadcast_to(spreads, (len(means), means.shape[1], means.shape[1]))
        return means[self.order_] * self._unit + self._centre, spreads[self.order_] * self._unit**2

    def _scaled(self, x: Array) -> Array:
        if self.method == "gmm":
            return by_pieces(lambda rows: (rows - self._centre) / self._unit, x, x.shape[1])
        return x if self.method == "kmeans" else by_rows(x)

    def _renumbered(self, found: Array) -> Array:
        labels = np.full(len(found), NOISE)
        for label, own in enumerate(self.order_):
            labels[found == own] = label
        return labels

    def _bic(self, mixture: Any, x: Array) -> float:
        return float(mixture.bic(x) + 2 * x.size * np.log(self._unit))

    def _chosen_k(self, x: Array, distinct: int) -> int:
        from sklearn.metrics import pairwise_distances, silhouette_score

        judged = np.random.default_rng(self.seed).permutation(x.shape[0])[:_JUDGED_ROWS]
        x = dense(x[np.sort(judged)])
        most = min(MOST_CHOSEN, distinct, len(x) - 1)
        if most < 2:
            return 1
        if self.method == "gmm":
            self.how_ = f"k from 1 to {most} by BIC"

            def bic(k: int) -> float:
                (mixture := self._made(k, len(x))).fit_predict(x)
                return mixture.bic(x)

            return min(range(1, most + 1), key=bic)
        self.how_, apart = (
            f"k from 2 to {most} by silhouette",
            pairwise_distances(x - x.mean(axis=0)),
        )
        tree = self._made(2, len(x)).fit(x) if self.method == "agglomerative" else None

        def silhouette(k: int) -> float:
            labels = tree.cut(k) if tree else self._made(k, len(x)).fit_predict(x)
            return silhouette_score(apart, labels, metric="precomputed") if labels.any() else -1

        return max(range(2, most + 1), key=silhouette)

    def _made(self, k: int | None, n: int) -> Any:
        seed = self.seed
        match self.method:
            case "kmeans":
                from hdgram.methods.kmeans import KMeans

                return KMeans(k or 1, seed)
            case "gmm":
                from hdgram.methods.mixture import Mixture

                return Mixture(k or 1, self.covariance, seed)
            case "hdbscan":
                from hdgram.methods.hdbscan import HDBSCAN

                return HDBSCAN(self.min_size or int(np.clip(n // 50, 5, 100)), seed)
            case "agglomerative":
                from hdgram.methods.ward import Ward

                return Ward(k or 1)
            case "spectral":
                return _SpectralClusters(k or 1, seed)
        if not hasattr(self.method, "fit_predict"):
            raise HdgramError(
                f"cluster() takes an estimator with fit_predict(), and {self.label} has none."
            )
        estimator = seeded(self.method, seed)
        if k is not None:
            name = next(
                (name for name in ("n_clusters", "n_components") if hasattr(estimator, name)), None
            )
            if name is None:
                raise HdgramError(f"{self.label} has no number of clusters for k= to set. Drop k=.")
            setattr(estimator, name, k)
        return estimator
