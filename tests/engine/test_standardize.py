"""Features are z-scored when a few of them would decide the picture."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import zscore
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from vega_datasets import local_data

from hdgram import datasets, hd
from tests.drawn import caption

NAMES = [f"{first}{last}" for first in "abc" for last in "abcd"]


def is_scaled(spec):
    return "z-scored" in caption(spec)


@pytest.mark.parametrize(
    ("table", "fires"),
    [
        (datasets.wine, True),
        (lambda: load_breast_cancer(as_frame=True).data, True),
        (lambda: local_data.cars.filepath, True),
        (datasets.iris, False),
        (datasets.digits, False),
    ],
)
def test_well_known_tables(table, fires):
    assert is_scaled(hd(table())) == fires


@pytest.mark.parametrize(
    ("name", "fires"),
    [
        ("penguins", True),
        ("arrhythmia", True),
        ("education", False),
        ("temperatures", False),
        ("nfl", False),
    ],
)
def test_the_case_studies(data, name, fires):
    assert is_scaled(hd(getattr(datasets, name)())) == fires


@given(st.lists(st.floats(-2, 2), min_size=3, max_size=12))
def test_a_pca_is_of_z_scores_just_when_the_formula_says_so(powers):
    x = zscore(np.random.default_rng(0).normal(size=(50, len(powers)))) * 10 ** np.array(powers)
    v = x.var(axis=0)
    fires = v.sum() ** 2 / (v @ v) - 1 < (len(v) - 1) / 5
    ours = hd(pl.DataFrame(x, NAMES[: len(v)], orient="row")).reduce().to_numpy()
    theirs = PCA(2).fit_transform(zscore(x) if fires else x)
    assert np.corrcoef(pdist(ours), pdist(theirs))[0, 1] > 1 - 1e-6


@pytest.mark.parametrize(
    "chain",
    [
        lambda spec: spec.reduce("tsne"),
        lambda spec: spec.reduce("mds"),
        lambda spec: spec.cluster(k=3).xy("ash", "hue"),
        lambda spec: spec.outliers("lof").xy("ash", "hue"),
        lambda spec: spec.tour(frames=12),
        lambda spec: spec.scree(),
    ],
)
def test_whatever_weighs_features_says_that_it_scaled_them(chain):
    assert "z-scored, as proline would outweigh the rest" in caption(chain(hd(datasets.wine())))


@pytest.mark.parametrize(
    "spec",
    [
        hd(datasets.wine()).normalize("none"),
        hd(datasets.wine()).normalize({"alcohol": "zscore"}),
        hd(datasets.wine().drop("cultivar").to_numpy()),
        hd(datasets.wine()).reduce("nmf"),
        hd(datasets.wine()).reduce("mds", metric="cosine"),
    ],
)
def test_where_the_rule_does_not_apply_the_large_column_is_named(spec):
    assert not is_scaled(spec)
    assert "Over 99% of the variance is in " in caption(spec)


def test_a_step_that_adds_a_column_leaves_the_features_in_their_units():
    wine = datasets.wine()
    clustered = hd(wine).cluster(k=3)
    assert clustered.collect()["proline"].to_list() == wine["proline"].to_list()
    assert clustered.collect()["cluster"].equals(
        hd(wine).normalize().cluster(k=3).collect()["cluster"]
    )
    assert (
        hd(wine).reduce().filter("proline > 1000").collect().height
        == (wine["proline"] > 1000).sum()
    )


def test_the_way_back_ends_in_the_original_units():
    wine = datasets.wine()
    centre = hd(wine).reduce().fit().inverse_transform([[0, 0]])
    assert centre["proline"].item() == pytest.approx(wine["proline"].mean())


def test_one_hot_columns_stay_as_they_are():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {"pay": rng.normal(0, 900, 80), "kind": rng.choice(list("abc"), 80, p=[0.8, 0.1, 0.1])}
    )
    wanted = np.c_[zscore(frame["pay"].to_numpy()), frame["kind"].to_dummies().to_numpy()]
    np.testing.assert_allclose(
        pdist(hd(frame).onehot().reduce(dims=3).to_numpy()), pdist(wanted), atol=0.06
    )


@pytest.mark.parametrize("method", ["zscore", "unit", "robust", "auto"])
def test_rounding_error_is_not_scaled_up(method):
    rng = np.random.default_rng(0)
    totals = rng.dirichlet([1, 1, 1], 200).sum(axis=1)
    assert np.ptp(totals) > 0
    assert (
        hd({"a": rng.normal(size=200), "total": totals}).normalize(method).to_numpy()[:, 1].std()
        < 1e-6
    )
