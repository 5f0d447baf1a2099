"""Clusters, outliers, predictions and text."""

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn import feature_extraction, metrics, mixture, neighbors

from hdgram import HdgramError, datasets, hd
from hdgram.steps.cluster import METHODS
from tests.drawn import GREY, Drawn
from tests.planted import blobs, spread_out


@pytest.mark.parametrize("method", METHODS)
def test_clusters_are_found_counted_and_numbered_by_size(method):
    x, labels = blobs(300, 3, apart=12)
    kept = np.arange(300) < np.array([120, 300, 200])[labels]
    spec = hd(x[kept]).cluster(method)
    found = spec.collect()["cluster"]
    assert found.to_list() == np.array(["3", "1", "2"])[labels[kept]].tolist()
    assert spec.fit().transform(x[~kept][:3]).collect()["cluster"].to_list() == ["3"] * 3
    assert method == "hdbscan" or ("BIC" if method == "gmm" else "silhouette") in spec.explain()


def test_a_mixture_reports_its_bic():
    x = blobs()[0] * 7
    expected = mixture.GaussianMixture(3, covariance_type="diag", random_state=0).fit(x).bic(x)
    assert hd(x).cluster("gmm", 3, covariance="diag").quality()["bic"].item() == pytest.approx(
        expected, rel=1e-5
    )


def test_noise_is_grey():
    drawn = Drawn(
        hd(np.vstack([blobs(90)[0], np.full(6, -40)])).cluster("hdbscan").color("cluster")
    )
    assert (drawn.legend, drawn.fills()[0]) == (["1", "2", "3", "noise"], GREY)


def test_outlier_scores():
    x = spread_out()
    mahalanobis = cdist(
        x, x.mean(axis=0, keepdims=True), "mahalanobis", VI=np.linalg.inv(np.cov(x.T))
    )
    np.testing.assert_allclose(hd(x).outliers().collect()["outlier"], mahalanobis[:, 0])
    lof = -neighbors.LocalOutlierFactor().fit(x).negative_outlier_factor_
    np.testing.assert_allclose(hd(x).outliers("lof").collect()["outlier"], lof)


def test_an_outlier_stands_out_in_wide_data():
    x = np.random.default_rng(0).normal(size=(20, 100))
    x[7] *= 3
    assert hd(x).outliers().collect()["outlier"].arg_max() == 7


def test_predictions_are_held_out():
    x, y = spread_out(300), np.random.default_rng(1).integers(2, size=300)
    assert metrics.accuracy_score(y, hd(x).predict("tree", y).collect()["predicted"]) < 0.62
    assert hd(datasets.iris()).predict("lda", "species").quality()["accuracy"].item() > 0.95
    np.testing.assert_allclose(
        hd(x).predict("linear", x @ np.arange(5)).collect()["predicted"], x @ np.arange(5)
    )


def test_rows_without_a_target_are_predicted_too():
    frame = datasets.iris().with_columns(pl.when(pl.int_range(150) > 2).then("species"))
    result = hd(frame).predict("lda", "species", probabilities=True).collect()
    assert result.columns == ["species", "predicted", "setosa", "versicolor", "virginica"]
    assert result["predicted"][:3].to_list() == ["setosa"] * 3
    np.testing.assert_allclose(result[:, 2:].sum_horizontal(), 1)


def test_a_target_among_the_features_is_refused():
    with pytest.raises(HdgramError, match="would see its target"):
        hd(spread_out()).predict("linear", "x1").collect()


TEXTS = [
    "red wine and white wine",
    "goal match team",
    "wine grapes red",
    "team wins match",
    None,
] * 4


def test_tfidf_is_scikit_learns():
    expected = feature_extraction.text.TfidfVectorizer(stop_words="english").fit_transform(
        [t or "" for t in TEXTS]
    )
    np.testing.assert_allclose(hd({"text": TEXTS}).vectorize("text").to_numpy(), expected.toarray())


@pytest.mark.parametrize("method", ["lda", "nmf"])
def test_topics_are_named_after_their_words(method):
    fitted = hd({"text": TEXTS}).vectorize("text", method, dims=2).fit()
    assert {words[0] for words in fitted.topics["words"]} & {"wine"}
    assert any("wine, red" in name for name in fitted.outputs)
