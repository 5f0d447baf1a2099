"""Independent components by FastICA (Hyvärinen, 1999), from scikit-learn."""

from typing import Self

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, peak_signs
from hdgram.methods.bases import (
    Projection,
    iterations,
)
from hdgram.methods.decomposition.pca import PCA
from hdgram.methods.method import Tags
from hdgram.methods.sklearn_adapter import SklearnReducer
from hdgram.records.registry import register


@register
class ICA(Projection):
    name, label, axis = "ica", "ICA", "IC"
    full_name = "independent component analysis (FastICA)"
    tags = Tags(linear=True)
    max_iter: int = iterations(400)

    def fit(self, x: Array) -> Self:
        from sklearn.decomposition import FastICA

        self.require_components(*x.shape)
        # FastICA whitens by a full SVD, and divides by the zeros that constant features give it.
        pca = PCA(dims=self.dims).fit(x)
        if (unit := np.sqrt(pca.explained_variance_))[-1] <= 1e-10 * unit[0]:
            raise HdgramError(
                f"ICA needs rows that vary in {self.dims} directions, and these do not. Lower dims."
            )
        unit *= np.sqrt(1 - 1 / x.shape[0])
        estimator = FastICA(whiten=False, max_iter=self.max_iter)
        ica = SklearnReducer(estimator=estimator, label=self.label, seed=self.seed)
        unmixing = ica.fit(pca.transform(x) / unit).components_
        unmixing *= peak_signs(unmixing)[:, None]
        self.mean_, self.components_ = pca.mean_, unmixing / unit @ pca.components_
        self._mixing = np.linalg.inv(unmixing).T * unit @ pca.components_
        self.details_ = ica.details_
        return self

    def inverse_transform(self, x: Array) -> Array:
        return x @ self._mixing + self.mean_
