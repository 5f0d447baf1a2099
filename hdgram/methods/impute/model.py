"""What the imputers that model standardised features share."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from hdgram.methods.arrays import Array, spans
from hdgram.methods.bases import Imputer
from hdgram.methods.batches import Passes
from hdgram.methods.method import StreamingMethod
from hdgram.methods.stats.summaries import Moments
from hdgram.methods.workers import parallel_map


def with_gaps_filled(x: Array, guessed: Callable[[Array], Array]) -> Array:
    """A copy of `x` whose gaps hold what `guessed` makes of their rows."""
    filled = x.copy()

    def fill(rows: Array) -> None:
        given = x[rows]
        filled[rows] = np.where(np.isnan(given), guessed(given), given)

    gappy = np.flatnonzero(np.isnan(x).any(axis=1))
    pieces = [gappy[span] for span in spans(len(gappy), 512)]
    parallel_map(fill, pieces)
    return filled


class ModelImputer(Imputer, StreamingMethod):
    """Fills from a model of the z-scores. A column with no negative value gains none."""

    def passes(self) -> Passes:
        self._moments = moments = yield Moments.of
        self._centre, self._spread = moments.centre, np.where(moments.sd > 0, moments.sd, 1.0)
        yield from self._learn()

    def transform(self, x: Array) -> Array:
        floor = np.where(self._moments.low >= 0, 0, -np.inf)

        def guessed(rows: Array) -> Array:
            guess = self._expected(self._standard(rows)) * self._spread + self._centre
            return np.maximum(guess, floor)

        return with_gaps_filled(x, guessed)

    def _standard(self, x: Array) -> Array:
        return (x - self._centre) / self._spread

    @abstractmethod
    def _learn(self) -> Passes: ...

    @abstractmethod
    def _expected(self, z: Array) -> Array:
        """The model's expectation of each gap, given the rest of its row."""
