"""A mixture of Gaussians by EM (Dempster, Laird and Rubin, 1977), from a k-means start."""

from functools import partial
from typing import NamedTuple

import numpy as np

from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, Matrix, spans
from hdgram.methods.batches import InMemory, map_chunks
from hdgram.methods.cluster.agglomerative import Ward
from hdgram.methods.cluster.kmeans import KMeans
from hdgram.methods.cluster.partition import ALWAYS_TRIED, Partition, best_count, in_full
from hdgram.methods.method import Tags, Weighing
from hdgram.methods.stats.summaries import Moments
from hdgram.methods.workers import Workers, parallel_map
from hdgram.records.kinds import Choice
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.records.wording import value_words

_MAX_PASSES = 100
#: The passes end when the mean log-likelihood gains less than this.
_TOLERANCE = 1e-3
_LEAST_VARIANCE = 1e-6
_PIECE_CELLS = 60_000


class _Components(NamedTuple):
    weights: Array
    means: Array
    #: Matrices, or their diagonals.
    covariances: Array


@register
class GaussianMixture(Partition):
    """Up to 1,000 rows, the best of three starts. Without `k`, takes the one with the best BIC."""

    name, label = "gmm", "Gaussian mixture"
    full_name = "a Gaussian mixture model"
    covariance: str | None = option(
        Choice("full", "tied", "diag", "spherical", "VEE"), default=None, compares=True
    )

    def __post_init__(self) -> None:
        self.covariance_ = self.covariance or "full"
        self._is_full = self.covariance not in ("diag", "spherical")
        # VEE's likelihood has many maxima and long ridges, so it takes more starts and digits.
        self._is_thorough = self.covariance == "VEE"
        self.details_ = (
            (f"{value_words('covariance', self.covariance)} covariance",) if self.covariance else ()
        )
        if self.covariance != "spherical":
            self.tags = Tags(weighing=Weighing.NONE)

    def fit_transform(self, x: Matrix) -> Array:
        # The least variance is absolute, so the features are brought to about unit spread.
        self._centre, self.units = _robust_scale(x, alike=self.covariance == "spherical")
        labels = super().fit_transform(self._scaled(x))
        self.details_ += (f"BIC {self._bic:,.0f}",)
        return labels

    def transform(self, x: Array) -> Array:
        return super().transform(self._scaled(x))

    def gaussians(self) -> tuple[Array, Array]:
        means, spreads = in_full(*self._fitted[1:], "full" if self._is_full else "diag")
        return means * self.units + self._centre, spreads * np.outer(self.units, self.units)

    def measures(self) -> dict[str, float]:
        return super().measures() | {"bic": self._bic, "log_likelihood": self._likelihood}

    def fit_predict(self, x: Array) -> Array:
        n, p = x.shape
        if self._is_full:
            job = f"A mixture of {self.k} Gaussians in {p:,} features"
            require_memory(48 * self.k * p**2, job, "Use covariance='diag', add reduce('pca')")
        # Scaling hides clusters that set a feature's spread, and units hide those of a small one.
        views = [x] if self.units.max() < 1.5 * self.units.min() else [x * self.units, x]
        count = 3 if n <= 1_000 else 1
        tries, trial = (2 * count, 15) if self._is_thorough else (count, 2)
        if self._is_thorough:  # clusters of one long shape lie side by side, and part once sphered
            views += _sphered(x)
        starts = [
            KMeans(k=self.k, seed=self.seed + s, starts=1).fit_predict(v)
            for v in views
            for s in range(tries)
        ]
        if self._is_thorough and count > 1:
            starts += [Ward(k=self.k).fit_predict(v) for v in views]
        pieces = _pieces(x)
        with Workers(most=max(len(pieces), 1 + (p > 50))) as workers:
            if len(starts) > count:
                starts.sort(key=lambda labels: -self._run_em(pieces, labels, workers, trial)[0])
            runs = [self._run_em(pieces, labels, workers) for labels in starts[:count]]
        self._fitted = max(runs, key=lambda run: run[0])[1]
        likelihood, labels = self._assign(pieces)
        each, k = p * (p + 1) // 2, self.k
        counts = {"tied": each, "diag": k * p, "spherical": k, "VEE": each + k - 1}
        spreads = counts.get(self.covariance or "", k * each)
        likelihood = self._likelihood = float(likelihood - n * np.log(self.units).sum())
        self._bic = float((spreads + k * p + k - 1) * np.log(n) - 2 * likelihood)
        return labels

    def predict(self, x: Array) -> Array:
        return self._assign(_pieces(x))[1]

    def _scaled(self, x: Array) -> Array:
        return map_chunks(lambda rows: (rows - self._centre) / self.units, x, x.shape[1])

    def _best_k(self, x: Array, most: int) -> int:
        def merit(k: int) -> float:
            (mixture := self._with_k(k))._is_thorough = False
            mixture.fit_predict(x)
            return -np.inf if k > 1 and self._has_collapsed(mixture._fitted) else -mixture._bic

        # With more parameters than rows, a Gaussian fits any of them perfectly.
        room = len(x) // (x.shape[1] + 1 if self.covariance in (None, "full") else 4)
        best, tried = best_count(merit, 1, min(most, max(ALWAYS_TRIED, room)))
        self.details_ += (f"the best of 1 to {tried} by BIC",)
        return best

    def _assign(self, pieces: list[Array]) -> tuple[float, Array]:
        """The log-likelihood, and each row's likeliest component."""
        found = parallel_map(_Density(self._fitted).e_step, pieces)
        return sum(own for own, _ in found), np.concatenate([s.argmax(axis=0) for _, s in found])

    def _run_em(
        self, pieces: list[Array], labels: Array, workers: Workers, passes: int | None = None
    ) -> tuple[float, _Components]:
        members = labels == np.arange(self.k)[:, None]
        shares = np.split(
            members.astype(float), np.cumsum([piece.shape[1] for piece in pieces])[:-1], axis=1
        )
        means = sum(own @ piece.T for own, piece in zip(shares, pieces, strict=True))
        means = means / np.maximum(members.sum(axis=1), 1)[:, None]
        fitted, likelihood = self._m_step(means, pieces, shares, workers), -np.inf
        tolerance = _TOLERANCE / (10_000 if self._is_thorough else 1)
        for _ in range(passes or _MAX_PASSES * (5 if self._is_thorough else 1)):
            found = workers.map(_Density(fitted).e_step, pieces)
            fitted = self._m_step(fitted.means, pieces, [own for _, own in found], workers)
            previous, likelihood = likelihood, sum(own for own, _ in found) / len(labels)
            if self._has_collapsed(fitted):
                return -np.inf, fitted
            if abs(likelihood - previous) < tolerance:
                break
        return likelihood, fitted

    def _has_collapsed(self, fitted: _Components) -> bool:
        """Under VEE a cluster can shrink onto one row at little cost, with no bound to its gain."""
        widths = fitted.covariances.reshape(len(fitted.means), -1).max(axis=1)
        return self.covariance == "VEE" and bool(widths.min() < 2 * _LEAST_VARIANCE)

    def _m_step(
        self, means: Array, pieces: list[Array], shares: list[Array], workers: Workers
    ) -> _Components:
        """The components that are likeliest, given each row's share in each."""
        is_full, p = self._is_full, means.shape[1]

        def moments(k: int) -> tuple[float, Array, Array]:
            size, sums, products = 1e-15, np.zeros(p), np.zeros((p, p) if is_full else p)
            for piece, own in zip(pieces, shares, strict=True):
                if 2 * len(near := np.flatnonzero(own[k] > 1e-14)) < piece.shape[1]:
                    piece, roots = piece.take(near, axis=1), np.sqrt(own[k, near])
                else:
                    roots = np.sqrt(own[k])
                away = piece - means[k, :, None]
                away *= roots
                size, sums = size + roots @ roots, sums + away @ roots
                products += away @ away.T if is_full else np.vecdot(away, away)
            shift = sums / size
            # Rounding must not leave a feature's variance below what the others imply of it.
            products *= 1 + 1e-12 * (np.eye(p) if is_full else 1)
            return (
                size,
                means[k] + shift,
                products / size - (np.outer(shift, shift) if is_full else shift**2),
            )

        sizes, centres, spreads = map(
            np.array, zip(*workers.map(moments, range(self.k)), strict=True)
        )
        weights = sizes / sizes.sum()
        if self.covariance == "tied":
            spreads[:] = np.tensordot(weights, spreads, 1)
        if self.covariance == "VEE":
            spreads = _proportional(spreads, weights)
        if self.covariance == "spherical":
            spreads[:] = spreads.mean(axis=1, keepdims=True)
        return _Components(
            weights, centres, spreads + _LEAST_VARIANCE * (np.eye(p) if is_full else 1)
        )


def _sphered(x: Array) -> list[Array]:
    """Halfway, as mclust starts (Scrucca and Raftery, 2015), and wholly."""
    scores, sizes, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    return [scores * np.sqrt(sizes), scores * (sizes > 1e-9 * sizes[0])]


def _proportional(spreads: Array, weights: Array) -> Array:
    """The likeliest multiples of one matrix, by turns (Celeux and Govaert, 1995)."""
    floor, volumes = 1e-3 * _LEAST_VARIANCE * np.eye(spreads.shape[1]), np.ones(len(spreads))
    for _ in range(_MAX_PASSES):
        shape = np.tensordot(weights / volumes, spreads, 1) + floor
        previous, volumes = (
            volumes,
            np.tensordot(spreads + floor, np.linalg.inv(shape)) / len(shape),
        )
        if np.abs(volumes / previous - 1).max() < 1e-5:
            break
    return volumes[:, None, None] * shape


def _robust_scale(x: Array, *, alike: bool) -> tuple[Array, Array]:
    """Each feature's median, and a spread that no outlier sets. If `alike`, one for all."""
    rows = x[:: len(x) // 1_000 + 1].astype(float)
    low, centre, high = np.quantile(rows, [0.1, 0.5, 0.9], axis=0)
    sd = InMemory(x).map_reduce(Moments.of).sd
    spreads = np.where((high > low) & (sd > 0), (high - low) / 2.56, sd)
    if alike:
        spreads[:] = np.sqrt(np.square(spreads).mean())
    return centre, np.where(spreads > 0, spreads, np.maximum(np.abs(centre), 1))


def _pieces(x: Array) -> list[Array]:
    """Some rows at a time, as (features, rows), which keeps NumPy's inner loops long."""
    cuts = spans(len(x), max(1_000, _PIECE_CELLS // x.shape[1]))
    return [np.array(x[span].T, float, order="C") for span in cuts]


class _Density:
    def __init__(self, components: _Components) -> None:
        weights, self._means, covariances = components
        if covariances.ndim == 3:
            from scipy.linalg.lapack import dtrtri

            roots = np.linalg.cholesky(covariances)
            self._whiten = [partial(np.matmul, dtrtri(root, lower=1)[0]) for root in roots]
            widths = np.diagonal(roots, axis1=1, axis2=2)
        else:
            widths = np.sqrt(covariances)
            self._whiten = [partial(np.multiply, 1 / own[:, None]) for own in widths]
        self._heights = np.log(weights) - np.log(np.sqrt(2 * np.pi) * widths).sum(axis=1)

    def e_step(self, piece: Array) -> tuple[float, Array]:
        """The rows' log-likelihood, and as (components, rows) their responsibilities."""
        logs = np.empty((len(self._means), piece.shape[1]))
        for out, whiten, mean in zip(logs, self._whiten, self._means, strict=True):
            white = whiten(piece - mean[:, None])
            np.einsum("ij,ij->j", white, white, out=out)
        logs *= -0.5
        logs += self._heights[:, None]
        logs -= (tops := logs.max(axis=0))
        # Far smaller shares would be subnormal, which is slow.
        totals = np.exp(np.maximum(logs, -100, out=logs), out=logs).sum(axis=0)
        return float(tops.sum() + np.log(totals).sum()), np.divide(logs, totals, out=logs)
