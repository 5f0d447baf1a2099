"""Outlier scores."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import neighbors

from hdgram import hd
from tests.planted import blobs, spread_out


def test_outlier_scores():
    x = spread_out()
    mahalanobis = cdist(
        x, x.mean(axis=0, keepdims=True), "mahalanobis", VI=np.linalg.inv(np.cov(x.T))
    )
    np.testing.assert_allclose(hd(x).outliers().collect()["outlier"], mahalanobis[:, 0])
    lof = -neighbors.LocalOutlierFactor().fit(x).negative_outlier_factor_
    np.testing.assert_allclose(hd(x).outliers("lof").collect()["outlier"], lof)
    new = -neighbors.LocalOutlierFactor(novelty=True).fit(x).score_samples(2 * x[:9])
    placed = hd(x).outliers("lof").fit().transform(2 * x[:9])
    np.testing.assert_allclose(placed.collect()["outlier"], new)


def test_lof_holds_where_the_search_is_approximate():
    x = blobs(8_000, 12)[0]
    lof = -neighbors.LocalOutlierFactor().fit(x).negative_outlier_factor_
    np.testing.assert_allclose(hd(x).outliers("lof").collect()["outlier"], lof, rtol=0.05)


def test_an_outlier_stands_out_in_wide_data():
    x = np.random.default_rng(0).normal(size=(20, 100))
    x[7] *= 3
    assert hd(x).outliers().collect()["outlier"].arg_max() == 7
