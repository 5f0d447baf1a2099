"""The time basis that a series' own smoothness implies, and surrogates drawn in it.

In the eigenvectors of the covariance over time, noise has independent coefficients whose signs are
coin tosses. That covariance is taken from the variogram, which random walks have too.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from hdgram.methods.align.series import Series
from hdgram.methods.arrays import Array, typical

#: The most ticks whose covariance is decomposed.
MAX_TICKS = 400


@dataclass(frozen=True)
class Clock:
    """For each tick: the trial that it belongs to, and its time within that trial."""

    trials: Array
    times: Array

    def split(self, group: Series) -> list[Series]:
        """The group's rows, trial by trial."""
        cuts = np.flatnonzero(np.diff(self.trials[group.ticks])) + 1
        return list(map(Series, np.split(group.x, cuts), np.split(group.ticks, cuts), strict=True))


class Variogram:
    """The mean squared change over a lag: a sum of usual shapes, by Cressie's (1985) weights.

    Read straight from the data, it would wander at long lags. Its errors would then bend every
    group's modes alike, which looks like agreement.
    """

    def __init__(self, pieces: Iterable[Series], times: Array) -> None:
        from scipy.optimize import nnls

        self._times, self._step = times, typical(np.diff(times))
        self._bases: dict[tuple[bytes, bool], Array] = {}
        grams: dict[bytes, tuple[Array, Array, int]] = {}
        for piece in pieces:
            _, total, count = grams.get(key := piece.ticks.tobytes(), (None, 0, 0))
            grams[key] = piece.ticks, total + _gram(piece.x), count + 1
        pairs = [self._pairs(*each) for each in grams.values()]
        lags, squares, counts = map(np.concatenate, zip(*pairs, strict=True))
        # Lags within 2% of each other are pooled.
        which = np.unique(np.rint(50 * np.log(lags)), return_inverse=True)[1]
        sizes = np.bincount(which, counts)
        lags, means = np.bincount(which, lags * counts) / sizes, np.bincount(which, squares) / sizes
        self._longest, self._seen = lags.max(), (np.r_[0, lags], np.r_[0, means])
        # Pairs at a long lag overlap, and so tell less than their number.
        weights = np.sqrt(sizes) / lags / np.maximum(means, 1e-12 * (means.max() or 1))
        shapes = self._shapes(lags) * weights[:, None]
        lengths = np.linalg.norm(shapes, axis=0) + 1e-300
        self._shares = nnls(shapes / lengths, means * weights, maxiter=10_000)[0] / lengths

    def _lags(self, ticks: Array) -> Array:
        return np.abs(self._times[ticks] - self._times[ticks, None]) / self._step

    def _pairs(self, ticks: Array, gram: Array, count: int) -> tuple[Array, Array, Array]:
        squares = np.diag(gram) + np.diag(gram)[:, None] - 2 * gram
        below = np.tri(len(ticks), k=-1, dtype=bool)
        lags = np.maximum(self._lags(ticks)[below], 1e-9)
        return lags, squares[below], np.full(len(lags), count)

    def _shapes(self, lags: Array) -> Array:
        """White noise, a walk, a drift, and at each scale rough, smooth and swinging noise."""
        lags = lags[:, None]
        scales = 2 ** np.arange(0, np.log2(max(self._longest, 2)) + 0.1, 0.5)
        periods = 2 ** np.arange(1, np.log2(max(self._longest, 1) / 4), 0.25)
        swings = np.exp(-np.square(lags / periods) / 2) * np.cos(2 * np.pi * lags / periods)
        falls = [np.exp(-lags / scales), np.exp(-np.square(lags / scales)), swings]
        return np.hstack([lags > 0, lags, np.square(lags), 1 - np.hstack(falls)])

    def _fitted(self, lags: Array) -> Array:
        distinct, which = np.unique(lags.astype(np.float32), return_inverse=True)
        if len(distinct) > 2_000:  # irregular times
            grid = np.r_[0, np.geomspace(max(distinct[1], 1e-9), distinct[-1], 2_000)]
            return np.interp(lags, grid, self._shapes(grid) @ self._shares)
        return (self._shapes(distinct.astype(float)) @ self._shares)[which.reshape(lags.shape)]

    def doubts(self, ticks: Array, basis: Array) -> Array:
        """(shapes, modes, modes): the ways in which other smoothness would join these modes."""
        lags = (self._lags(ticks) / self._longest).astype(np.float32)
        rough = (np.exp(-lags / scale) for scale in (0.05, 0.3))
        smooth = (np.exp(-np.square(lags / scale)) for scale in (0.05, 0.15, 0.4, 1))
        return np.array([basis.T @ shape @ basis for shape in (lags, lags**2, *rough, *smooth)])

    def basis(self, ticks: Array, *, raw: bool = False) -> Array:
        """(ticks, modes), the strongest first. The mean is no mode. `raw` fits no shapes."""
        if (key := (ticks.tobytes(), raw)) not in self._bases:
            lags = self._lags(ticks)
            model = np.interp(lags, *self._seen) if raw else self._fitted(lags)
            model -= model.mean(axis=0)
            model -= model.mean(axis=1, keepdims=True)
            # Raised above every other eigenvalue, the mean comes last.
            model += (np.linalg.norm(model) or 1) / len(ticks)
            self._bases[key] = np.linalg.eigh(model).eigenvectors[:, :-1]
        return self._bases[key]


def _gram(x: Array) -> Array:
    """Of unit size, so that each series counts alike."""
    gram = (centred := x - x.mean(axis=0)) @ centred.T
    return gram * (len(x) / (np.trace(gram) or 1))


def surrogates(groups: list[Series], clock: Clock, seed: int) -> Iterator[list[Series]]:
    """Without end: the groups with each mode's sign tossed, as smooth as before but unrelated."""
    from scipy.fft import dct, idct

    rng, trials = np.random.default_rng(seed), list(map(clock.split, groups))
    short = [piece for own in trials for piece in own if 1 < len(piece.x) <= MAX_TICKS]
    variogram = Variogram(short[:: len(short) // 100 + 1], clock.times) if short else None

    def tossed(piece: Series) -> Array:
        x, mean = piece.x, piece.x.mean(axis=0)
        signs = rng.choice([-1, 1], (len(x), 1))
        if variogram is None or not 1 < len(x) <= MAX_TICKS:  # long modes are all but cosines
            return mean + idct(dct(x - mean, axis=0) * signs, axis=0)
        basis = variogram.basis(piece.ticks)
        return mean + basis @ (basis.T @ (x - mean) * signs[1:])

    while True:
        yield [
            Series(np.vstack(list(map(tossed, own))), group.ticks)
            for own, group in zip(trials, groups, strict=True)
        ]
