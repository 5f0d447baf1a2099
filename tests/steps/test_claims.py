"""What a chart or a measure claims holds on data whose answer is known."""

import re

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import f
from sklearn.datasets import make_blobs
from sklearn.isotonic import IsotonicRegression
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score

import hdgram
from hdgram import HdgramError, datasets, hd
from tests.drawn import Drawn, caption
from tests.planted import blobs, purity


class Anywhere:
    """A reduction that puts rows at random."""

    def fit(self, x):
        return self

    def fit_transform(self, x):
        return np.random.default_rng(1).random((len(x), 2))


@pytest.mark.parametrize("index", ["lda", "pda"])
def test_a_view_of_noise_that_saw_the_labels_scores_as_chance_does(index):
    labels = np.arange(45) % 3
    views = [
        hd(np.random.default_rng(seed).normal(size=(45, 35))).reduce(
            "pursuit", index=index, target=labels
        )
        for seed in range(12)
    ]
    scores = pl.concat(view.quality() for view in views)
    assert purity(views[0].to_numpy(), labels) > 0.8
    assert scores["accuracy"].mean() == pytest.approx(1 / 3, abs=0.07)
    assert scores["chance"].mean() == pytest.approx(1 / 3)
    assert "Held-out accuracy" in caption(views[0]) and "chance gives 0.33" in caption(views[0])


def test_a_subjects_rows_are_held_out_together(tmp_path):
    rng, subjects = np.random.default_rng(0), np.arange(400) // 10
    x = rng.normal(size=(40, 25))[subjects] + rng.normal(0, 0.1, (400, 25))
    spec = hd(pl.DataFrame({"scan": x, "subject": subjects, "ill": subjects % 2 == 0})).color("ill")
    views = [
        spec.predict("knn", "ill"),
        spec.reduce("pursuit", index="lda"),
        spec.tour("guided", index="lda", frames=9),
        spec.reduce().boundary("knn"),
    ]
    for view in (*views, hdgram.load(views[0].save(tmp_path / "s.hd.json"))):
        assert float(re.search(r"[Hh]eld-out accuracy ([\d.]+)", caption(view))[1]) < 0.7
    assert spec.predict("knn", "subject").quality()["accuracy"].item() == 1


def test_real_classes_score_well_in_a_guided_tour():
    tour = hd(datasets.wine()).color("cultivar").tour("guided", index="lda", frames=12)
    assert "Held-out accuracy 0.9" in caption(tour) and "chance gives 0.40" in caption(tour)


def test_tied_distances_do_not_flatter_a_random_map():
    answers = np.eye(4)[np.random.default_rng(0).integers(0, 4, (400, 5))].reshape(400, -1)
    ours = hd(answers).reduce(Anywhere()).quality()["trustworthiness"].item()
    assert ours == pytest.approx(
        trustworthiness(answers, Anywhere().fit_transform(answers), n_neighbors=10), abs=0.02
    )


def test_ordinal_mds_reports_non_metric_stress():
    x = blobs(60)[0]
    spec = hd(x).reduce("mds", ordinal=True)
    after = pdist(spec.to_numpy())
    fitted = IsotonicRegression().fit_transform(pdist(x), after)
    assert spec.quality()["stress"].item() == pytest.approx(
        np.linalg.norm(after - fitted) / np.linalg.norm(after), rel=1e-3
    )


@pytest.mark.parametrize(("rows", "level"), [(5, 0.95), (20, 0.95), (20, 0.999)])
def test_an_ellipse_is_hotellings_region_for_a_new_row(rows, level):
    chart = hd(np.random.default_rng(0).normal(size=(rows, 2))).points().ellipse(level)
    drawn = Drawn(chart)
    points = drawn.positions()
    rim = np.array([[item["x"], item["y"]] for item in drawn.items("line")]) - points.mean(axis=0)
    radii = np.einsum("ij,jk,ik->i", rim, np.linalg.inv(np.cov(points.T)), rim)
    wanted = 2 * (rows**2 - 1) / (rows * (rows - 2)) * f.ppf(level, 2, rows - 2)
    np.testing.assert_allclose(radii, wanted, rtol=0.02)
    assert f"hold {100 * level:g}% of new rows" in caption(chart)


def test_lowess_ignores_one_outlier():
    x = np.linspace(0, 10, 60)
    y = x + np.random.default_rng(0).normal(0, 0.2, 60) + 60 * (np.arange(60) == 30)
    curve = Drawn(hd({"a": x, "b": y}).trend("lowess", span=0.3)).items("line")
    across, up = np.array([[item["x"], item["y"]] for item in curve]).T
    assert np.corrcoef(across, up)[0, 1] < -0.995


@pytest.mark.parametrize(("method", "k"), [("kmeans", 77), ("gmm", 20)])
def test_the_search_for_k_goes_on_while_the_score_rises(method, k):
    x = make_blobs(40 * k, 20 if k > 20 else 4, centers=k, cluster_std=0.3, random_state=0)[0]
    assert hd(x).cluster(method).quality()["clusters"].item() == k


def test_compared_clusterings_each_have_their_own_name_and_options():
    spec = hd(datasets.iris()).cluster(["kmeans", "spectral", "gmm"], 3, covariance="diag")
    text = spec.color("cluster").to_json()
    assert "spectral clustering" in text and "Gaussian mixture (diag" in text
    assert "spectral embedding" not in text and "k-means (diag" not in text
    assert hd(datasets.iris()).cluster(k=[2, 3]).collect().height == 300


def test_a_users_column_is_never_lost():
    iris = datasets.iris().rename({"species": "cluster"})
    with pytest.raises(HdgramError, match="into="):
        hd(iris).cluster(k=3).collect()
    means = hd(iris).with_columns(twice="2 * petal_width").aggregate("cluster").collect()
    np.testing.assert_allclose(means["twice"], 2 * means["petal_width"])


def test_a_subjects_dead_channel_is_filled_from_the_others():
    x = blobs(90, 4)[0]
    x[:30, 1] = np.nan
    frame = pl.DataFrame({"signal": x, "subject": np.arange(90) // 30})
    assert np.isfinite(hd(frame).impute(by="subject").to_numpy()).all()


@pytest.mark.parametrize("stray", [1e6, 1e20, 9.97e36])
@pytest.mark.parametrize("method", ["kmeans", "gmm", "agglomerative"])
def test_one_stray_value_does_not_blur_the_clusters(method, stray):
    x, labels = blobs(300)
    x[0, 0] = stray
    found = hd(x).cluster(method, 4).collect()["cluster"].to_physical()
    assert adjusted_rand_score(labels[1:], found[1:]) > 0.98


@pytest.mark.parametrize("method", ["tsne", "spectral", "lle"])
def test_one_stray_value_does_not_blur_the_neighbours(method):
    x, labels = blobs(300)
    x[0, 0] = 1e20
    assert purity(hd(x).reduce(method).to_numpy()[1:], labels[1:]) > 0.95


@pytest.mark.parametrize("unit", [1e4, 1e13])
def test_a_column_in_large_units_sets_no_floor_for_the_others(unit):
    x, labels = blobs(600, 4)
    x[:, 3] *= unit
    for model in ("lda", "qda", "naive_bayes", "tree"):
        assert hd(x).predict(model, labels).quality()["accuracy"].item() > 0.97
    assert hd(x).normalize("sphere").to_numpy().shape[1] == 4


def test_kernel_pca_keeps_a_small_second_dimension():
    rng = np.random.default_rng(0)
    x = np.c_[rng.lognormal(11, 0.6, 600), rng.normal(40, 12, 600)]
    second = hd(x).reduce("kernel_pca", kernel="linear").to_numpy()[:, 1]
    assert second.std() == pytest.approx(12, rel=0.1)
