"""k-means (Lloyd, 1982) from k-means++ seeds, by scikit-learn, made safe from stray values."""

import numpy as np

from hdgram.methods.arrays import (
    Array,
    Matrix,
    is_sparse,
    middle,
    narrowly_indexed,
    squared_norms,
    typical,
)
from hdgram.methods.cluster.partition import Partition
from hdgram.methods.method import Tags
from hdgram.methods.sklearn_adapter import library_errors
from hdgram.records.registry import register

#: The passes end when the centres move by less than this share of a typical row's variance.
_TOLERANCE = 1e-4
#: scikit-learn centres on the mean, which a value beyond so many spreads would round the rest into.
_MAX_SPREADS = 1e6


@register
class KMeans(Partition):
    """By default the best of five starts, or past 5,000 rows a single one."""

    name, label = "kmeans", "k-means"
    tags = Tags(sparse=True)
    starts: int | None = None

    def fit_predict(self, x: Matrix) -> Array:
        from sklearn import cluster

        self._centre = np.zeros(x.shape[1]) if is_sparse(x) else middle(x)
        glimpse = x[:: x.shape[0] // 100 + 1]
        self._unit = 1.0 if is_sparse(x) else typical(abs(glimpse - self._centre).max(axis=1))
        rows: Matrix = narrowly_indexed(x.astype(float)) if is_sparse(x) else self._scaled(x)
        norms = rows.multiply(rows).sum(axis=1) if is_sparse(x) else squared_norms(rows)
        model = cluster.KMeans(
            self.k,
            n_init=self.starts or (5 if x.shape[0] <= 5_000 else 1),
            tol=_TOLERANCE * min(1, typical(norms) / (norms.mean() or 1)),
            random_state=self.seed % 2**32,
            copy_x=False,
        )
        with library_errors("k-means"):
            self._centres = model.fit(rows).cluster_centers_
        return model.labels_

    def predict(self, x: Matrix) -> Array:
        if is_sparse(x):
            products = (x @ self._centres.T - self._centre @ self._centres.T) / self._unit
        else:
            products = self._scaled(x) @ self._centres.T
        return (products - squared_norms(self._centres) / 2).argmax(axis=1)

    def _scaled(self, x: Array) -> Array:
        rows = np.subtract(x, self._centre, dtype=float, order="C")
        rows /= self._unit
        return np.clip(rows, -_MAX_SPREADS, _MAX_SPREADS, out=rows)
