"""The numbers of each row's nearest rows."""

from typing import Any

from hdgram.errors import HdgramError
from hdgram.limits import DENSE_CELLS
from hdgram.methods.arrays import Array, Matrix, dense, is_sparse
from hdgram.methods.method import ScoringMethod, Tags
from hdgram.methods.neighbors.distance_matrix import as_distances
from hdgram.methods.neighbors.knn import Neighbors
from hdgram.methods.workers import Workers


class NearestRows(ScoringMethod):
    """A fitted row is not its own neighbour. Rows too many to have dense go to scikit-learn."""

    label = "neighbors()"
    tags = Tags(sparse=True)
    k: int
    metric: Any

    def fit_transform(self, x: Matrix) -> Array:
        if x.shape[0] < 2:
            raise HdgramError("neighbors() needs two rows or more.")
        self.k, self._exact = min(self.k, x.shape[0] - 1), None
        is_vast = is_sparse(x) and x.shape[0] * x.shape[1] > DENSE_CELLS
        if is_vast and self.metric in ("euclidean", "cosine", "manhattan"):
            from sklearn.neighbors import NearestNeighbors

            self._exact = NearestNeighbors(n_neighbors=self.k, metric=self.metric).fit(x)
            return self._exact.kneighbors(return_distance=False)
        x = as_distances(dense(x)) if self.metric == "precomputed" else dense(x)
        with Workers() as workers:
            self._near = Neighbors(x, self.metric, workers, self.seed)
            return self._near.graph(self.k, workers)[0]

    def transform(self, x: Matrix) -> Array:
        if self._exact is not None:
            return self._exact.kneighbors(x, return_distance=False)
        with Workers() as workers:
            return self._near.query(dense(x), self.k, workers)[0]
