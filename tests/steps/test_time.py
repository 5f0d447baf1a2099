"""Steps along time, and those that make new rows."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
import scipy.sparse
from polars.testing import assert_frame_equal
from scipy.interpolate import PchipInterpolator

from hdgram import HdgramError, datasets, hd

NAN = np.nan
TWO = {"g": list("ababab"), "time": [2, 0, 0, 1, 1, 2], "x": [4.0, 10, 1, 20, 2, 60]}


@pytest.mark.parametrize("how", ["mean", "median", "sum", "min", "max", "sd"])
def test_aggregate_matches_polars(how):
    frame = datasets.subjects()
    summary = getattr(pl.selectors.float(), "std" if how == "sd" else how)()
    expected = (
        frame.group_by("subject")
        .agg(pl.col("group").first(), pl.len().alias("n"), summary)
        .sort("subject")
    )
    assert_frame_equal(hd(frame).aggregate("subject", how).collect(), expected, check_dtypes=False)


def test_aggregate_of_sparse_features_and_missing_keys():
    x = scipy.sparse.csr_array([[1.0, 0], [3, 0], [0, 5]])
    assert hd([x[:2], x[2:]]).aggregate("dataset").to_numpy().tolist() == [[2, 0], [0, 5]]
    assert hd({"g": [None, "a", None], "x": [1, 2, 5]}).aggregate("g").collect().rows() == [
        ("a", 1, 2),
        (None, 2, 3),
    ]


def test_smooth_stays_within_groups_and_keeps_row_order():
    np.testing.assert_allclose(
        hd(TWO).smooth(3, by="g").to_numpy()[:, 0], [3, 15, 1.5, 30, 7 / 3, 40]
    )


@pytest.mark.parametrize(("window", "kernel"), [(4, "boxcar"), (7, "gaussian")])
def test_smoothing_does_not_move_a_ramp(window, kernel):
    ramp = np.arange(30) / 2
    np.testing.assert_allclose(
        hd(ramp).smooth(window, kernel=kernel).to_numpy()[4:-4, 0], ramp[4:-4]
    )


def test_shift():
    np.testing.assert_array_equal(
        hd(TWO).shift(1, by="g").to_numpy()[:, 0], [2, NAN, NAN, 10, 1, 20]
    )
    np.testing.assert_array_equal(
        hd(TWO).shift({"b": -1}, by="g").to_numpy()[:, 0], [4, 20, 1, 60, 2, NAN]
    )


def test_delay_invents_no_past():
    frame = hd(TWO).delay(1, by="g").impute().collect().filter(g="a")
    assert frame["x", "x_lag1"].rows() == [(4, 2), (None, None), (2, 1)]


def test_resample_is_pchip_over_true_times():
    times, x = np.array([0.0, 1, 5, 6]), np.array([0.0, 3, 4, 9])
    frame = hd({"time": times, "x": x, "phase": list("ppqq")}).resample(7).collect()
    np.testing.assert_allclose(frame["x"], PchipInterpolator(times, x)(np.arange(7)))
    assert frame["time"].to_list() == list(range(7))
    assert frame["phase"][[0, 2, 4]].to_list() == list("ppq")


def test_resample_dates_and_shared_spans():
    days = [dt.date(2024, 1, day) for day in (1, 4, 2, 9)]
    frame = (
        hd({"g": list("aabb"), "date": days, "x": [0, 3, 0, 7]})
        .resample(3, by="g", shared=True)
        .collect()
    )
    assert frame["date"].dt.day().to_list() == [2, 3, 4] * 2
    np.testing.assert_allclose(frame["x"], [1, 2, 3, 0, 1, 2])


def test_by_and_on_carry_over():
    np.testing.assert_array_equal(
        hd(TWO).smooth(1, by="g").shift(1).to_numpy(), hd(TWO).shift(1, by="g").to_numpy()
    )
    with pytest.raises(HdgramError, match="2 rows have time=0.*by="):
        hd(TWO).shift(1).collect()


def test_month_names_sort_as_months():
    spec = hd({"month": ["Mar", "Jan", "Feb"], "x": [3, 1, 2]}).shift(1)
    np.testing.assert_array_equal(spec.to_numpy()[:, 0], [2, NAN, 1])


def test_unpivot():
    frame = hd({"name": ["p", "q"], "b": [1, 2], "a": [3, None]}).unpivot().collect()
    assert frame.rows() == [("p", "b", 1), ("p", "a", 3), ("q", "b", 2), ("q", "a", None)]
