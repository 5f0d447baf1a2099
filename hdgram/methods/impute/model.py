"""What the imputers that model standardised features share."""

from abc import abstractmethod
from typing import Self

import numpy as np

from hdgram.methods.arrays import Array, spans
from hdgram.methods.batches import Batches, Moments, StreamingMethod
from hdgram.methods.workers import Workers


class ModelImputer(StreamingMethod):
    """Fills from a model of the z-scores. A column with no negative value gains none."""

    def fit_batches(self, batches: Batches) -> Self:
        self._moments = moments = batches.total(Moments.of)
        self._centre, self._spread = moments.centre, np.where(moments.sd > 0, moments.sd, 1.0)
        self._learn(batches)
        return self

    def transform(self, x: Array) -> Array:
        filled = x.copy()
        floor = np.where(self._moments.low >= 0, 0, -np.inf)

        def fill(rows: Array) -> None:
            given = x[rows]
            guess = self._expected(self._standard(given)) * self._spread + self._centre
            filled[rows] = np.where(np.isnan(given), np.maximum(guess, floor), given)

        gappy = np.flatnonzero(np.isnan(x).any(axis=1))
        with Workers() as workers:
            workers.map(fill, [gappy[span] for span in spans(len(gappy), 1024)])
        return filled

    def _standard(self, x: Array) -> Array:
        return (x - self._centre) / self._spread

    @abstractmethod
    def _learn(self, batches: Batches) -> None: ...

    @abstractmethod
    def _expected(self, z: Array) -> Array:
        """The model's expectation of each gap, given the rest of its row."""
