"""Clusters, outliers, predictions and text."""

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import cdist
from sklearn import cluster, feature_extraction, metrics, mixture, neighbors
from sklearn.datasets import make_moons
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from hdgram import HdgramError, datasets, hd
from hdgram.records.registry import members
from tests.drawn import GREY, Drawn
from tests.planted import blobs, spread_out


@pytest.mark.parametrize("method", members("cluster"))
def test_clusters_are_found_counted_and_numbered_by_size(method):
    x, labels = blobs(300, 3, apart=12)
    kept = np.arange(300) < np.array([120, 300, 200])[labels]
    spec = hd(x[kept]).cluster(method)
    found = spec.collect()["cluster"]
    assert found.to_list() == np.array(["3", "1", "2"])[labels[kept]].tolist()
    assert spec.fit().transform(x[~kept][:3]).collect()["cluster"].to_list() == ["3"] * 3
    assert method == "hdbscan" or ("BIC" if method == "gmm" else "silhouette") in spec.explain()


@pytest.mark.parametrize("x", [spread_out(700), blobs(1_200, 40)[0] + 1e6])
@pytest.mark.parametrize("k", [2, 7, 60])
def test_wards_clusters_are_scipys(x, k):
    found = hd(x).cluster("agglomerative", k).collect()["cluster"]
    assert metrics.adjusted_rand_score(found, fcluster(ward(x), k, "maxclust")) == 1


@pytest.mark.parametrize(
    "x",
    [
        blobs(1_500, 5, apart=5)[0],
        make_moons(600, noise=0.08, random_state=0)[0] * 1e-9,
        np.vstack([blobs(300, 3, apart=9)[0], np.full((1, 3), 1e12)]),
        np.repeat(blobs(60, 3, apart=9)[0], 25, axis=0),
        np.vstack([blobs(700, 250, apart=2)[0], np.full((1, 250), 1e4)]),
    ],
    ids=["blobs", "tiny moons", "a far row", "copies", "wide"],
)
def test_hdbscan_finds_scikit_learns_clusters(x):
    found = hd(x).cluster("hdbscan", min_size=20).collect()["cluster"]
    expected = cluster.HDBSCAN(20, copy=True).fit_predict(x)
    # Edges of one length may be cut in either order, which moves a row or two at a rim.
    assert metrics.adjusted_rand_score(found, expected) > 0.98
    assert found.n_unique() == len(set(expected))


def test_wards_method_ends_among_ties_and_copies():
    grid = np.tile(np.indices((12, 12)).reshape(2, -1).T, (3, 1))
    found = hd(grid).cluster("agglomerative", 144).collect()["cluster"].to_numpy().reshape(3, -1)
    assert (found == found[0]).all() and len(set(found[0])) == 144


@pytest.mark.parametrize(("rows", "k"), [(1_797, 10), (1_797, 40), (9_000, 10)])
def test_k_means_fits_as_closely_as_scikit_learns(rows, k):
    x = np.resize(hd(datasets.digits(), exclude="digit").to_numpy(), (rows, 64))
    starts = 5 if rows <= 5_000 else 1

    def misfit(seed):
        found = hd(x, seed=seed).cluster(k=k).collect()["cluster"].to_numpy()
        return sum(x[found == c].var(axis=0).sum() * (found == c).sum() for c in set(found))

    peers = [cluster.KMeans(k, n_init=starts, random_state=s).fit(x).inertia_ for s in range(8)]
    assert np.mean([misfit(seed) for seed in range(8)]) < 1.01 * np.mean(peers)


@pytest.mark.parametrize("far", [1e6, 1e30])
def test_k_means_tells_clusters_apart_beside_a_far_one(far):
    x, labels = blobs(300, 3, apart=12)
    x[-1], labels[-1] = far, 3
    found = hd(x).cluster(k=4).collect()["cluster"]
    assert metrics.adjusted_rand_score(found, labels) == 1


@pytest.mark.parametrize("kind", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize("rows", [300, 25_000])
def test_a_mixture_is_scikit_learns(kind, rows):
    x = blobs(rows)[0] * 7
    peer = mixture.GaussianMixture(3, covariance_type=kind, random_state=0).fit(x)
    spec = hd(x).cluster("gmm", 3, covariance=kind)
    assert spec.quality()["bic"].item() == pytest.approx(peer.bic(x), rel=1e-5)
    assert metrics.adjusted_rand_score(spec.collect()["cluster"], peer.predict(x)) > 0.999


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


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x,
        lambda x: x * np.logspace(-6, 6, 60) + 1e3,
        lambda x: np.column_stack([x, x[:, :5].sum(axis=1), np.ones(len(x))]),
    ],
)
def test_lda_of_a_tall_table_is_scikit_learns_usual_one(change):
    rng = np.random.default_rng(0)
    y = rng.choice(3, 3_000, p=[0.6, 0.3, 0.1])
    x = change(rng.normal(size=(3_000, 60)) + rng.normal(0, 0.2, (3, 60))[y])
    fitted = hd(x).predict("lda", y, probabilities=True).fit()
    expected = LinearDiscriminantAnalysis().fit(x, y).predict_proba(x)
    np.testing.assert_allclose(fitted.transform(x).to_numpy(), expected, atol=1e-3)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "change",
    [
        lambda x: x,
        lambda x: x * np.geomspace(1e-6, 1e6, 200) + 1e3,
        lambda x: np.c_[x, np.full(len(x), 3.0)],
        lambda x: x[:, :10] @ x[:10],
        lambda x: np.repeat(x[::2], 2, axis=0),
    ],
)
def test_lda_of_a_wide_table_is_scikit_learns_usual_one(change, classes):
    rng = np.random.default_rng(0)
    y = np.repeat(rng.choice(classes, 80), 2)
    x = change(rng.normal(size=(160, 200)) + rng.normal(0, 0.2, (classes, 200))[y])
    fitted = hd(x[:100]).predict("lda", y[:100], probabilities=True).fit()
    expected = LinearDiscriminantAnalysis().fit(x[:100], y[:100]).predict_proba(x[100:])
    np.testing.assert_allclose(fitted.transform(x[100:]).to_numpy(), expected, atol=1e-5)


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
