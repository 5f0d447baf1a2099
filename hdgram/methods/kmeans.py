"""k-means: greedy k-means++ seeds, then Lloyd's passes, which move only the rows that change."""

import numpy as np

from hdgram.methods.arrays import (
    Array,
    Matrix,
    is_sparse,
    middle,
    narrowly_indexed,
    spans,
    squared_norms,
    typical,
)
from hdgram.methods.batches import written
from hdgram.methods.borrowed import borrowing
from hdgram.methods.jit import kernel
from hdgram.methods.workers import Workers

_MOST_PASSES = 300
#: The passes end when the centres move by less than this share of the variance within clusters.
_TOLERANCE = 1e-4
#: float32 will not do for clusters that hold less than this share of the variance.
_RESOLUTION = 1e-3
_PIECE_CELLS = 250_000


class KMeans:
    """By default the best of five starts, or past 5,000 rows a single one."""

    def __init__(self, k: int, seed: int, starts: int | None = None) -> None:
        self.k, self.seed, self.starts = k, seed, starts

    def fit_predict(self, x: Matrix) -> Array:
        count = self.starts or (5 if x.shape[0] <= 5_000 else 1)
        if is_sparse(x):
            return self._of_sparse(x, count)
        self._centre = middle(x)
        self._unit = typical(np.abs(x[:: len(x) // 100 + 1] - self._centre).max(axis=1))
        with Workers(most=x.size // (4 * _PIECE_CELLS) + 1) as workers:
            for precision in (np.float32, np.float64):
                rows, rng = self._scaled(x, precision), np.random.default_rng(self.seed)
                with np.errstate(all="ignore"):  # a far outlier may overflow float32
                    norms = squared_norms(rows)
                    starts = (_seeds(rows, norms, self.k, rng) for _ in range(count))
                    runs = [_settled(rows, norms, start, workers) for start in starts]
                misfit, self._centres, labels = min(runs, key=lambda run: run[0])
                if misfit > _RESOLUTION * norms.sum(dtype=float):
                    break
        return labels

    def predict(self, x: Matrix) -> Array:
        if is_sparse(x):
            products = (x @ self._centres.T - self._centre @ self._centres.T) / self._unit
        else:
            products = self._scaled(x, float) @ self._centres.T
        return (products - squared_norms(self._centres) / 2).argmax(axis=1)

    def _of_sparse(self, x: Matrix, starts: int) -> Array:
        from sklearn import cluster

        x = narrowly_indexed(x.astype(float))
        norms = x.multiply(x).sum(axis=1)  # its tolerance is a share of the mean variance
        slack = _TOLERANCE * min(1, typical(norms) / (norms.mean() or 1))
        fitted = cluster.KMeans(
            self.k, n_init=starts, tol=slack, random_state=self.seed, copy_x=False
        )
        with borrowing("k-means"):
            fitted.fit(x)
        self._centre, self._unit, self._centres = np.zeros(x.shape[1]), 1.0, fitted.cluster_centers_
        return fitted.labels_

    def _scaled(self, x: Array, precision: type) -> Array:
        def scale(rows: Array, out: Array) -> None:
            np.multiply(rows - self._centre, 1 / self._unit, out=out)

        return written(scale, x, x.shape[1], precision, "C")


def _seeds(rows: Array, norms: Array, k: int, rng: np.random.Generator) -> Array:
    """Each is the best of a few rows, drawn by their squared distance from the seeds so far."""
    chosen, trials = [], rng.integers(len(rows), size=1)
    nearest = np.full(len(rows), np.inf, rows.dtype)
    for _ in range(k):
        squares = (-2 * rows[trials]) @ rows.T
        squares += norms
        squares += norms[trials, None]
        best = np.clip(squares, 0, nearest, out=squares).sum(axis=1).argmin()
        chosen.append(trials[best])
        nearest = squares[best]
        ladder = np.cumsum(nearest, dtype=float)
        draws = rng.random(2 + int(np.log(k))) * ladder[-1]
        trials = np.minimum(np.searchsorted(ladder, draws), len(rows) - 1)
    return rows[chosen].astype(float)


def _settled(
    rows: Array, norms: Array, centres: Array, workers: Workers
) -> tuple[float, Array, Array]:
    """The summed squared distances, the centres, and each row's nearest."""
    k, (n, p) = len(centres), rows.shape
    labels, squares = np.full(n, -1, np.int32), np.empty(n, rows.dtype)
    shares = spans(n, -(-n // workers.count))
    # Each share keeps its clusters' sums, with their sizes in a last column.
    sums = np.zeros((len(shares), k, p + 1))

    def assign(share: int) -> None:
        own, short = shares[share], centres.astype(rows.dtype)
        lengths = squared_norms(short)
        for span in spans(own.stop - own.start, max(256, _PIECE_CELLS // max(p, k))):
            piece = rows[own][span]
            _assign(
                piece, piece @ short.T, lengths, labels[own][span], squares[own][span], sums[share]
            )

    moved, glimpse = np.inf, slice(None, None, n // 500 + 1)
    for passes in range(_MOST_PASSES + 1):
        workers.map(assign, range(len(shares)))
        if (
            not moved > _TOLERANCE * typical(squares[glimpse] + norms[glimpse]) / p
            or passes == _MOST_PASSES
        ):
            break
        total = sums.sum(axis=0)
        previous, centres = centres, total[:, :-1] / np.maximum(total[:, -1:], 1)
        if (empty := total[:, -1] == 0).any():  # they start again at the worst-served rows
            centres[empty] = rows[np.argsort(squares + norms)[-empty.sum() :]]
        if not (moved := np.square(centres - previous).sum()):
            break
    squares += norms
    squares[squares < 8 * np.finfo(rows.dtype).eps * norms] = 0  # a far row's is all rounding
    return float(squares.sum(dtype=float)), centres, labels


@kernel
def _assign(
    rows: Array, products: Array, lengths: Array, labels: Array, squares: Array, sums: Array
) -> None:
    """`squares` gets each row's squared distance to its nearest centre, less its own norm."""
    p = rows.shape[1]
    for i in range(len(rows)):
        best, least = 0, lengths[0] - products[i, 0] - products[i, 0]
        for centre in range(1, len(lengths)):
            square = lengths[centre] - products[i, centre] - products[i, centre]
            best, least = (centre, square) if square < least else (best, least)
        squares[i] = least
        if best != labels[i]:
            for cluster, sign in ((best, 1.0), (np.int64(labels[i]), -1.0)):
                if cluster >= 0:
                    total, row = sums[cluster], rows[i]
                    for column in range(p):
                        total[column] += sign * row[column]
                    total[p] += sign
            labels[i] = best
