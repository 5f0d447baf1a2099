"""Non-negative matrix factorisation by HALS (Cichocki and Phan, 2009), from scikit-learn."""

import numpy as np
from scipy.optimize import nnls
from sklearn import decomposition

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, Matrix
from hdgram.methods.method import require_components
from hdgram.methods.sklearn_adapter import SklearnAdapter


class NMF(SklearnAdapter):
    label = "NMF"

    def __init__(self, dims: int = 2, seed: int = 0, max_iter: int = 500) -> None:
        self.dims = dims
        super().__init__(decomposition.NMF(dims, max_iter=max_iter, random_state=seed))

    def fit_transform(self, x: Matrix) -> Array:
        require_components(self.label, self.dims, *x.shape)
        super().fit_transform(_checked(x))
        return self.transform(x)

    def transform(self, x: Matrix) -> Array:
        """Non-negative least squares. scikit-learn's scores depend on the rows placed with them."""
        basis, triangle = np.linalg.qr(self.components_.T)
        scores = [nnls(triangle, row)[0] for row in _checked(x) @ basis]
        return np.reshape(scores, (x.shape[0], self.dims))


def _checked(x: Matrix) -> Matrix:
    if x.min() < 0:
        raise HdgramError(
            f"NMF needs values of zero or more, and one is {x.min():g}. "
            "Use normalize('unit') before it."
        )
    return x.astype(float, copy=False)
