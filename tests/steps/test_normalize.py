"""Scalers."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import preprocessing

from hdgram import HdgramError, datasets, hd
from tests.planted import spread_out, with_gaps

X = np.abs(spread_out(50, 4))


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("zscore", lambda x: stats.zscore(x, ddof=1, nan_policy="omit")),
        ("unit", preprocessing.minmax_scale),
        ("robust", preprocessing.robust_scale),
        ("center", lambda x: x - np.nanmean(x, axis=0)),
        ("sum", lambda x: x / np.nansum(x, axis=0)),
        ("log1p", np.log1p),
    ],
)
def test_scaling(method, expected):
    x = with_gaps(X, 0.05)
    spec = hd(x).normalize(method)
    np.testing.assert_allclose(spec.to_numpy(), expected(x), atol=1e-12)
    np.testing.assert_allclose(spec.fit().inverse_transform(spec), x, atol=1e-12)
    np.testing.assert_allclose(
        hd(X).normalize(method, over="rows").to_numpy(), expected(X.T).T, atol=1e-12
    )
    within = hd([x[:20], x[20:]]).normalize(method, by="dataset").to_numpy()
    np.testing.assert_allclose(within[20:], expected(x[20:]), atol=1e-12)


@pytest.mark.parametrize("method", ["zscore", "unit", "robust", "center", "auto"])
def test_zero_spread_gives_zero(method):
    assert not hd(np.column_stack([X, np.full(50, 0.1)])).normalize(method).to_numpy()[:, -1].any()


def test_sphering_whitens_and_drops_what_is_redundant():
    y = (
        hd(np.column_stack([X * [1, 1, 1e-6, 1e4], X[:, 0] + X[:, 1]]))
        .normalize("sphere")
        .to_numpy()
    )
    np.testing.assert_allclose(np.cov(y.T), np.eye(4), atol=1e-5)


def test_a_mapping_scales_only_its_columns():
    frame = (
        hd(datasets.iris()).normalize({"sepal_length": "unit", "petal_length": "log1p"}).collect()
    )
    assert frame.select(pl.selectors.float().max()).row(0) == pytest.approx(
        (1, 4.4, np.log1p(6.9), 2.5)
    )


@pytest.mark.parametrize("method", ["sum", "log1p"])
def test_negative_values_are_refused_where_they_make_no_sense(method):
    with pytest.raises(HdgramError, match=r"negative|above -1"):
        hd(X - 3).normalize(method).collect()
