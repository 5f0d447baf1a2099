"""scikit-learn's imputers, run on z-scores so that no feature's unit decides."""

from typing import Any, Self

from hdgram.methods.arrays import Array
from hdgram.methods.borrowed import borrowing
from hdgram.methods.impute.model import with_gaps_filled
from hdgram.methods.method import Method
from hdgram.methods.scaling import ZScore


class _OnScores(Method):
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, x: Array) -> Self:
        self._scale = ZScore().fit(x)
        with borrowing("impute()"):
            self.estimator.fit(self._scale.transform(x))
        return self

    def transform(self, x: Array) -> Array:
        def guessed(rows: Array) -> Array:
            scores = self.estimator.transform(self._scale.transform(rows))
            return self._scale.inverse_transform(scores)

        with borrowing("impute()"):
            return with_gaps_filled(x, guessed)


class NeighborImputer(_OnScores):
    def __init__(self, n_neighbors: int = 5) -> None:
        from sklearn.impute import KNNImputer

        super().__init__(KNNImputer(n_neighbors=n_neighbors, weights="distance"))


class IterativeImputer(_OnScores):
    def __init__(self, seed: int = 0) -> None:
        from sklearn.experimental import enable_iterative_imputer  # noqa: F401
        from sklearn.impute import IterativeImputer

        super().__init__(IterativeImputer(n_nearest_features=50, random_state=seed))
