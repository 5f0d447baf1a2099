"""Non-negative matrix factorisation by HALS (Cichocki and Phan, 2009), from scikit-learn."""

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, Matrix
from hdgram.methods.bases import (
    iterations,
)
from hdgram.methods.method import Tags, Weighing
from hdgram.methods.sklearn_adapter import SklearnReducer
from hdgram.records.registry import register


@register
class NMF(SklearnReducer):
    name, label, dims = "nmf", "NMF", 2
    full_name = "non-negative matrix factorisation (NMF)"
    tags = Tags(linear=True, sparse=True, may_fade=True, weighing=Weighing.AS_GIVEN)
    max_iter: int = iterations(500)

    def fit_transform(self, x: Matrix) -> Array:
        from sklearn import decomposition

        self.require_components(*x.shape)
        self.estimator = decomposition.NMF(max_iter=self.max_iter)
        super().fit_transform(_checked(x))
        return self.transform(x)

    def transform(self, x: Matrix) -> Array:
        """Non-negative least squares. scikit-learn's scores depend on the rows placed with them."""
        from scipy.optimize import nnls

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
