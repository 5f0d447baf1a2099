"""Cluster labels numbered by size, and a way to choose how many."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.limits import require_memory
from hdgram.methods.arrays import (
    Array,
    Matrix,
    dense,
    distinct_rows,
    fewest_distinct,
    is_sparse,
    middle,
)
from hdgram.methods.batches import InMemory, by_rows, map_chunks
from hdgram.methods.sklearn_adapter import library_errors, seeded
from hdgram.methods.stats.summaries import Moments

#: Every k up to the first is tried. Past it, the search goes on while the score rises.
_ALWAYS_TRIED, MAX_CHOSEN = 12, 300
_JUDGED_ROWS = 3_000
NOISE = -1


@dataclass(frozen=True)
class _SpectralClusters:
    """k-means on a spectral embedding."""

    k: int
    seed: int

    def fit_predict(self, x: Array) -> Array:
        from hdgram.methods.cluster.kmeans import KMeans
        from hdgram.methods.manifold.graph_embeddings import SpectralModes

        if self.k == 1:
            return np.zeros(len(x), int)
        neighbors = max(1, min(14, _count_distinct(x, 42) // 3))
        y = SpectralModes(self.k - 1, self.seed, n_neighbors=neighbors).fit_transform(x)
        return KMeans(self.k, self.seed).fit_predict(y)


def _count_distinct(x: Matrix, enough: int) -> int:
    """The first rows nearly always show that there are `enough`, and spare a sort of all."""
    if is_sparse(x):
        return fewest_distinct(x)
    count = len(distinct_rows(x[: 4 * enough])[0])
    return count if count >= enough else len(distinct_rows(x)[0])


def _best_count(
    judge: Callable[[int], float], least: int, most: int, margin: float = 0.0
) -> tuple[int, int]:
    """The number of clusters with the highest score, and the largest that was tried.

    Past the usual numbers, a score counts as higher only by `margin`, as a share of the other.
    """
    scores = {k: judge(k) for k in range(least, min(most, _ALWAYS_TRIED) + 1)}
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


def _robust_scale(x: Array, *, alike: bool) -> tuple[Array, Array]:
    """Each feature's median, and a spread that no outlier sets. If `alike`, one for all."""
    rows = x[:: len(x) // 1_000 + 1].astype(float)
    low, centre, high = np.quantile(rows, [0.1, 0.5, 0.9], axis=0)
    sd = InMemory(x).map_reduce(Moments.of).sd
    spreads = np.where((high > low) & (sd > 0), (high - low) / 2.56, sd)
    if alike:
        spreads[:] = np.sqrt(np.square(spreads).mean())
    return centre, np.where(spreads > 0, spreads, np.maximum(np.abs(centre), 1))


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
        self._centre, self._unit = np.zeros(1), np.ones(1)
        if self.method == "gmm":  # its least variance is absolute
            self._centre, self._unit = _robust_scale(x, alike=self.covariance == "spherical")
        x, self.how_, k = self._scaled(x), "", self.k
        distinct = _count_distinct(x, max(k or 0, MAX_CHOSEN))
        if k is not None and k > distinct:
            raise HdgramError(
                f"k={k} is more clusters than the {distinct:,} distinct rows. Lower k."
            )
        if k is None and isinstance(self.method, str) and self.method != "hdbscan":
            k = self._chosen_k(x, distinct)
        self.estimator = self._made(k, x.shape[0])
        with self._guard():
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
            x = self._scaled(x)
            with self._guard():
                found = self.estimator.predict(x)
            return self._renumbered(found)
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
        return means[self.order_] * self._unit + self._centre, spreads[self.order_] * np.outer(
            self._unit, self._unit
        )

    def _guard(self) -> AbstractContextManager[None]:
        is_ours = isinstance(self.method, str)
        return nullcontext() if is_ours else library_errors(self.label, is_users=True)

    def _scaled(self, x: Array) -> Array:
        if self.method == "gmm":
            return map_chunks(lambda rows: (rows - self._centre) / self._unit, x, x.shape[1])
        return x if self.method == "kmeans" else by_rows(x)

    def _renumbered(self, found: Array) -> Array:
        labels = np.full(len(found), NOISE)
        for label, own in enumerate(self.order_):
            labels[found == own] = label
        return labels

    def _bic(self, mixture: Any, x: Array) -> float:
        return float(mixture.bic(x) + 2 * len(x) * np.log(self._unit).sum())

    def _chosen_k(self, x: Array, distinct: int) -> int:
        from sklearn.metrics import pairwise_distances, silhouette_score

        judged = np.random.default_rng(self.seed).permutation(x.shape[0])[:_JUDGED_ROWS]
        x = dense(x[np.sort(judged)])
        most = min(MAX_CHOSEN, distinct, len(x) - 1, max(_ALWAYS_TRIED, len(x) // 4))
        if most < 2:
            return 1
        if self.method == "gmm":

            def fit(k: int) -> float:
                (mixture := self._made(k, len(x))).fit_predict(x)
                return -mixture.bic(x)

            # With more parameters than rows, a Gaussian fits any of them perfectly.
            room = len(x) // (x.shape[1] + 1 if self.covariance == "full" else 4)
            best, tried = _best_count(fit, 1, min(most, max(_ALWAYS_TRIED, room)))
            self.how_ = f"k from 1 to {tried} by BIC"
            return best
        apart = pairwise_distances(x - middle(x))
        tree = self._made(2, len(x)).fit(x) if self.method == "agglomerative" else None

        def silhouette(k: int) -> float:
            labels = tree.cut(k) if tree else self._made(k, len(x)).fit_predict(x)
            is_split = 1 < len(np.unique(labels)) < len(x)
            return silhouette_score(apart, labels, metric="precomputed") if is_split else -1

        best, tried = _best_count(silhouette, 2, most, margin=0.03)
        self.how_ = f"k from 2 to {tried} by silhouette"
        return best

    def _made(self, k: int | None, n: int) -> Any:
        seed = self.seed
        match self.method:
            case "kmeans":
                from hdgram.methods.cluster.kmeans import KMeans

                return KMeans(k or 1, seed)
            case "gmm":
                from hdgram.methods.cluster.mixture import Mixture

                return Mixture(k or 1, self.covariance, seed, self._unit)
            case "hdbscan":
                from hdgram.methods.cluster.hdbscan import HDBSCAN

                return HDBSCAN(self.min_size or int(np.clip(n // 50, 5, 100)), seed)
            case "agglomerative":
                from hdgram.methods.cluster.ward import Ward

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
