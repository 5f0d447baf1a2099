"""How faithful embeddings are to their rows, from one pass over blocks of distances.

Trustworthiness and continuity are Venna and Kaski's (2001), and stress is Kruskal's (1964).
"""

from collections.abc import Collection, Sequence
from functools import reduce
from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, Matrix, dense, is_sparse, sampled_rows
from hdgram.methods.batches import added
from hdgram.methods.neighbors.metrics import Distances, inner_products
from hdgram.methods.stats.summaries import Keyed
from hdgram.methods.workers import Workers

RANKED = ("trustworthiness", "continuity", "knn_recall")
MEASURES = (*RANKED, "distance_correlation", "covariance_correlation", "stress")
#: Past this many pairs, a seeded sample of rows is judged, each against all rows.
MAX_PAIRS = 25_000_000
_MIN_JUDGED = 200
_ORDINAL_ROWS = 2_000
#: Distances that differ by less than this share tie.
_TIE = 1e-12


def quality(
    x: Matrix, embeddings: Sequence[Array], k: int, metric: Any, seed: int,
    measures: Collection[str] = MEASURES, most_pairs: int = MAX_PAIRS, *,
    ordinal: bool = False,
) -> list[dict[str, float]]:  # fmt: skip
    """The measures of each embedding, and `rows_judged`. If `ordinal`, stress is non-metric."""
    n = x.shape[0]
    if n < 3:
        raise HdgramError(f"Judging an embedding takes at least three rows, and there are {n}.")
    k = min(k, (n - 1) // 2)  # beyond half the rows, trustworthiness has no normaliser
    judged = sampled_rows(n, max(_MIN_JUDGED, most_pairs // n), seed)
    high, lows = Distances(x, metric), [Distances(y) for y in embeddings]
    wants_covariance = "covariance_correlation" in measures

    def summarise(span: slice) -> tuple[Keyed, ...]:
        rows = judged[span]
        before = _Block(high, x, rows, k, wants_covariance)
        return tuple(
            before.against(_Block(low, y, rows, k, wants_covariance), measures)
            for low, y in zip(lows, embeddings, strict=True)
        )

    with Workers() as workers:
        totals = reduce(added, workers.map(summarise, high.blocks(len(judged))))
    scores = [_solved(total, len(judged), n, k) for total in totals]
    if ordinal and "stress" in measures:
        rows = sampled_rows(n, _ORDINAL_ROWS, seed)
        for own, low in zip(scores, lows, strict=True):
            own["stress"] = _ordinal_stress(high, low, rows)
    return [
        {**{name: own[name] for name in measures}, "rows_judged": len(judged)} for own in scores
    ]


def lost_neighbors(x: Matrix, y: Array, k: int, metric: Any, seed: int) -> Array:
    """For each row, the share of its k nearest that are not among its k nearest in `y`."""
    from hdgram.methods.neighbors.knn import Neighbors

    k = min(k, len(y) - 1)
    with Workers() as workers:
        before = Neighbors(dense(x), metric, workers, seed).graph(k, workers)[0]
        after = Neighbors(y, "euclidean", workers, seed).graph(k, workers)[0]
    return 1 - (before[:, :, None] == after[:, None]).any(axis=2).mean(axis=1)


def _ordinal_stress(high: Distances, low: Distances, rows: Array) -> float:
    """Kruskal's stress-1 about the nearest distances that are in the given ones' order."""
    from scipy.optimize import isotonic_regression

    pairs = ~np.tri(len(rows), dtype=bool)
    pairs &= True if high.missing is None else ~high.missing[np.ix_(rows, rows)]
    given, drawn = (own.among(rows, rows)[pairs] for own in (high, low))
    _, ranks, counts = np.unique(given.astype(np.float32), return_inverse=True, return_counts=True)
    fitted = isotonic_regression(np.bincount(ranks, drawn) / counts, weights=counts).x[ranks]
    return float(np.sqrt(np.square(drawn - fitted).sum() / ((drawn @ drawn) or np.nan)))


class _Block:
    """Some rows' distances, and covariances, with all rows. A row's own entries are zero."""

    def __init__(
        self, distances: Distances, x: Matrix, rows: Array, k: int, covariance: bool
    ) -> None:
        self.k, self.own = k, (np.arange(len(rows)), rows)
        self.distances = distances.among(rows)
        self.covariances = _row_covariances(x, rows) if covariance else np.zeros((1, 1))
        self.distances[self.own] = 0
        if covariance:
            self.covariances[self.own] = 0
        self.known = None if distances.missing is None else ~distances.missing[rows]
        self._sorted: Array | None = None

    def nearest(self) -> Array:
        self.distances[self.own] = np.inf
        found = np.argpartition(self.distances, self.k - 1, axis=1)[:, : self.k]
        self.distances[self.own] = 0
        return found

    def ranks(self, columns: Array) -> tuple[Array, Array]:
        """The first and last rank, from 1, of the other rows that tie with each of these."""
        if self._sorted is None:
            self._sorted = np.sort(self.distances, axis=1)[:, 1:]
        values = np.take_along_axis(self.distances, columns, axis=1)
        both = list(zip(self._sorted, values, strict=True))
        first = [np.searchsorted(row, own * (1 - _TIE)) + 1 for row, own in both]
        last = [np.searchsorted(row, own * (1 + _TIE), "right") for row, own in both]
        return np.array(first), np.array(last)

    def excess(self, first: Array, last: Array) -> float:
        """How far beyond the k nearest those ranks lie. Rows that tie share their mean rank."""
        return float(np.maximum((first + last) / 2 - self.k, 0).sum())

    def against(self, after: _Block, measures: Collection[str]) -> Keyed:
        """The sums that the measures are made of. Those that none of them needs are zero."""
        sums = Keyed(intrusions=0, extrusions=0, kept=0)
        if {"trustworthiness", "knn_recall"} & set(measures):
            first, last = self.ranks(after.nearest())
            kept = np.clip((self.k + 1 - first) / (last + 1 - first), 0, 1)
            sums["intrusions"], sums["kept"] = self.excess(first, last), kept.sum()
        if "continuity" in measures:
            sums["extrusions"] = after.excess(*after.ranks(self.nearest()))
        given, drawn = self.distances, after.distances
        if self.known is not None:
            given, drawn = given[self.known], drawn[self.known]
        sums["pairs"] = given.size - len(self.distances)
        sums["distances"] = _products(given, drawn)
        sums["covariances"] = _products(self.covariances, after.covariances)
        return sums


def _row_covariances(x: Matrix, rows: Array) -> Array:
    """In proportion to `np.cov(x)[rows]`."""
    if is_sparse(x):
        return inner_products(x[rows], x) - np.outer(
            x[rows].sum(axis=1), x.sum(axis=1) / x.shape[1]
        )
    return (x[rows] - x[rows].mean(axis=1, keepdims=True, dtype=float)) @ x.T


def _products(a: Array, b: Array) -> Array:
    return np.array([a.sum(), b.sum(), np.vdot(a, a), np.vdot(b, b), np.vdot(a, b)], float)


def _solved(sums: Keyed, judged: int, n: int, k: int) -> dict[str, float]:
    def correlation(products: Array, pairs: float) -> float:
        a, b, aa, bb, ab = products
        spread = (aa - a * a / pairs) * (bb - b * b / pairs)
        return float((ab - a * b / pairs) / np.sqrt(spread)) if spread > 0 else np.nan

    worst = judged * k * (2 * n - 3 * k - 1) / 2
    *_, aa, bb, ab = sums["distances"]
    return {
        "trustworthiness": 1 - sums["intrusions"] / worst,
        "continuity": 1 - sums["extrusions"] / worst,
        "knn_recall": sums["kept"] / (judged * k),
        "distance_correlation": correlation(sums["distances"], sums["pairs"]),
        "covariance_correlation": correlation(sums["covariances"], judged * (n - 1)),
        # Stress-1 with the best ratio between the two sets of distances, so that scale is no fault.
        "stress": float(np.sqrt(max(0, 1 - ab / aa * ab / bb))) if aa and bb else np.nan,
    }
