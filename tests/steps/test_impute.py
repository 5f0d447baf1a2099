"""Imputers, against the values that were hidden from them."""

import warnings

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import datasets as bundled

from hdgram import hd
from hdgram.records.registry import registered
from tests.planted import spread_out, with_gaps


def error(x, gappy, filled):
    return np.sqrt(np.mean(np.square(filled - x)[np.isnan(gappy)]))


@pytest.mark.parametrize(
    ("name", "share", "target"),
    [
        ("wine", 0.3, 0.785),
        ("breast_cancer", 0.1, 0.338),
        ("breast_cancer", 0.3, 0.405),
        ("digits", 0.3, 2.582),
    ],
)
def test_default_imputation_is_as_accurate_as_gaussian_em(name, share, target):
    x = getattr(bundled, f"load_{name}")().data
    x = x[:500] if name == "digits" else stats.zscore(x)
    masks = [with_gaps(x, share, seed) for seed in range(5)]
    errors = [error(x, gappy, hd(gappy).impute().to_numpy()) for gappy in masks]
    assert np.mean(errors) < target + 2 * stats.sem(errors)


@given(st.sampled_from(list(registered("impute"))), st.integers(0, 99))
def test_observed_cells_never_change(method, seed):
    gappy = with_gaps(spread_out(30, 6, seed) * 1e3 + 0.1, 0.15, seed)
    filled = hd(gappy).impute(method).to_numpy()
    assert np.isfinite(filled).all()
    np.testing.assert_array_equal(filled[~np.isnan(gappy)], gappy[~np.isnan(gappy)])


def test_wide_data_is_filled_from_its_low_rank_structure():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 600)) + rng.normal(0, 0.1, (40, 600))
    spec = hd(gappy := with_gaps(x, 0.2)).impute()
    assert "PPCA" in spec.explain()
    assert error(x, gappy, spec.to_numpy()) < 0.13


@pytest.mark.parametrize("method", ["gaussian", "ppca"])
@pytest.mark.parametrize("trained_with_gaps", [True, False])
def test_a_fitted_imputer_is_as_accurate_on_new_rows(method, trained_with_gaps):
    x = stats.zscore(bundled.load_breast_cancer().data)
    gappy = with_gaps(x, 0.2)
    fitted = hd((gappy if trained_with_gaps else x)[::2]).impute(method).fit()
    together = error(x[1::2], gappy[1::2], hd(gappy).impute(method).to_numpy()[1::2])
    assert error(x[1::2], gappy[1::2], fitted.transform(gappy[1::2]).to_numpy()) < 1.15 * together


def test_simple_imputers():
    table = {
        "g": list("aaabbb"),
        "time": [0, 1, 4, 0, 1, 2],
        "x": [1, None, 9, 2, 2, None],
        "flag": [1, 1, None, 0, 1, 0],
    }

    def filled(*arguments, **options):
        return hd(table).impute(*arguments, **options).to_numpy()[[1, 5, 2], [0, 0, 1]].tolist()

    assert filled("mean") == [3.5, 3.5, 1]
    assert filled("median") == filled("mode") == [2, 2, 1]
    assert filled("mean", by="g") == [5, 2, 1]
    assert filled("linear", by="g") == [3, 2, 1]


@pytest.mark.parametrize("method", ["auto", "ppca", "knn", "iterative", "mean", "median", "linear"])
def test_a_dead_channel_is_filled_from_the_other_groups(method):
    rng = np.random.default_rng(0)
    a = rng.normal(size=90)
    whole = pl.DataFrame({"g": list("abc") * 30, "a": a, "b": 50 + a, "c": rng.normal(size=90)})
    gappy = whole.with_columns(pl.when(pl.col("g") != "b").then("b"))
    spec = hd(gappy).impute(method, by="g")
    for filled in (spec, spec.fit().transform(gappy)):
        np.testing.assert_allclose(filled.collect()["b"], whole["b"], atol=3)
    assert "30 missing values filled" in spec.explain()


def test_categorical_gaps_take_the_mode():
    frame = (
        hd({"kind": ["a", "b", "b", "c", None], "x": [1, 2, None, 4, 1]})
        .onehot()
        .impute()
        .collect()
    )
    assert frame.row(4)[-3:] == (0, 1, 0)


@pytest.mark.parametrize("name", ["wine", "breast_cancer", "digits"])
def test_iterative_imputation_is_as_close_as_scikit_learns(name):
    from sklearn import datasets as bundled
    from sklearn.impute import IterativeImputer

    x = getattr(bundled, f"load_{name}")().data[:400]
    x = x[:, x.std(axis=0) > 0.001] / x.std(axis=0)[x.std(axis=0) > 0.001]
    gappy = with_gaps(x, 0.15)
    with warnings.catch_warnings(action="ignore"):
        peer = IterativeImputer(random_state=0).fit_transform(gappy)
    spec = hd(gappy).impute("iterative")
    assert np.linalg.norm(spec.to_numpy() - x) < 1.03 * np.linalg.norm(peer - x)
    np.testing.assert_allclose(spec.fit().transform(gappy[:20]).to_numpy(), spec.to_numpy()[:20])


@pytest.mark.parametrize("share", [0.1, 0.7])
def test_imputation_from_neighbours_is_scikit_learns(share):
    from sklearn.impute import KNNImputer

    x = with_gaps(spread_out(400), share)
    x = x[~np.isnan(x).all(axis=1)]
    z = (x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0)
    expected = KNNImputer(n_neighbors=4, weights="distance").fit_transform(z)
    np.testing.assert_allclose(hd(z).impute("knn", n_neighbors=4).to_numpy(), expected, atol=1e-3)
