"""Robust scaling as a pipeline step. scikit-learn's own takes one column at a time."""

from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin

from hdgram.methods.arrays import Array
from hdgram.methods.stats.scaling import Robust


class RobustUnits(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, x: Array, y: Any = None) -> Self:
        self.scaler_ = Robust().fit(x)
        return self

    def transform(self, x: Array) -> Array:
        return self.scaler_.transform(x)
