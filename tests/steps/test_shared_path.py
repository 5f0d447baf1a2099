"""Alignment finds paths that groups share, and none in noise."""

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from hdgram import HdgramError, datasets, hd
from tests.drawn import caption
from tests.planted import (
    NOISES,
    as_subjects,
    blobs,
    lab_table,
    purity,
    seen_by_each,
    smooth_path,
    unrelated_series,
)


def p_value(spec):
    return spec.quality()["p_value"].item()


def called_shared(tables):
    return np.mean([p_value(hd(table).align(by="subject")) <= 0.01 for table in tables])


def ragged(groups, seed):
    """Of unequal length, with rows censored."""
    rng = np.random.default_rng(seed)
    frame = as_subjects([x[: rng.integers(len(x) * 2 // 3, len(x))] for x in groups])
    return frame.filter(rng.random(frame.height) > 0.1)


@pytest.mark.parametrize("kind", NOISES)
def test_noise_is_seldom_called_shared(kind):
    series = [unrelated_series(kind, (2, 3, 10)[seed % 3], 60, 6, seed) for seed in range(60)]
    tables = [ragged(x, seed) if seed % 2 else as_subjects(x) for seed, x in enumerate(series)]
    assert called_shared(tables) <= 0.05


@pytest.mark.parametrize("groups", [2, 3, 10])
def test_planted_paths_are_found(groups):
    assert called_shared(as_subjects(seen_by_each(groups, 200, 5, s)) for s in range(10)) >= 0.9
    assert called_shared(ragged(seen_by_each(groups, 250, 5, s), s) for s in range(5)) >= 0.8


def test_one_slow_bend_is_found():
    time = np.linspace(0, 1, 100)
    bend = np.c_[2 * time, np.sin(2 * np.pi * time), time**2, np.zeros((100, 9))]
    scans = (bend + 0.3 * unrelated_series("white", 8, 100, 12, seed) for seed in range(5))
    assert called_shared(map(as_subjects, scans)) == 1


@pytest.mark.parametrize("groups", [2, 3])
def test_groups_of_unequal_width_are_tested(groups):
    def widths(series):
        return hd([x[:, : 8 - place] for place, x in enumerate(series)]).align()

    assert p_value(widths(seen_by_each(groups, 200, 8, 0))) <= 0.01
    assert p_value(widths(unrelated_series("smoothed", groups, 200, 8, 0))) > 0.01


def test_noise_is_only_centred():
    noise = unrelated_series("smoothed", 10, 100, 30, 0)
    spec = hd(as_subjects(noise)).align(by="subject")
    moved = spec.to_numpy().reshape(noise.shape) - noise
    assert np.ptp(moved, axis=1).max() < 1e-9
    assert "No sign that subjects share a path, so none was rotated" in caption(spec)
    forced = hd(as_subjects(noise)).align(by="subject", shrink=0)
    assert "so any match may be chance" in caption(forced)


@pytest.mark.parametrize(
    "earlier",
    [
        lambda spec: spec.reduce("tsne"),
        lambda spec: spec.smooth(9, by="subject"),
        lambda spec: spec.resample(300, by="subject"),
    ],
)
def test_the_verdict_is_on_the_features_before_steps_that_mix_rows(earlier):
    for series in (unrelated_series("random walk", 4, 100, 6, 0), seen_by_each(4, 100, 6, 0)):
        spec = hd(as_subjects(series))
        assert p_value(earlier(spec).align(by="subject")) == pytest.approx(
            p_value(spec.align(by="subject")), abs=0.1
        )


@pytest.mark.parametrize(
    "lost",
    [np.s_[:, 30:55, :9], np.s_[:, 30:45, :2], np.s_[:, ::2, :6], np.s_[:, 70:, 3:]],
    ids=str,
)
@pytest.mark.parametrize(
    "earlier",
    [
        lambda spec: spec,
        lambda spec: spec.impute().normalize().reduce(dims=6),
        lambda spec: spec.impute("linear", by="subject"),
        lambda spec: spec.impute().shift(2, by="subject").smooth(5),
    ],
)
def test_gaps_at_the_same_times_are_no_path(lost, earlier):
    def is_shared(series, seed):
        series = series + np.random.default_rng(seed).normal(0, 3, (4, 1, 12))
        series[lost] = np.nan
        return p_value(earlier(hd(as_subjects(series))).align(by="subject")) <= 0.01

    kinds = enumerate(NOISES)
    assert not any(is_shared(unrelated_series(kind, 4, 100, 12, s), s) for s, kind in kinds)
    assert is_shared(
        seen_by_each(4, 100, 12, 0)
        + 3 * smooth_path(100, np.random.default_rng(1)).repeat(4, axis=1),
        0,
    )


def test_a_map_that_tears_a_smooth_path_says_so():
    class Torn:
        def fit(self, x):
            return self

        def fit_transform(self, x):
            return x[:, :2] + 20 * (x[:, :1] > 0)

    path = smooth_path(80, np.random.default_rng(0), 5)
    scans = hd(as_subjects(path + 0.01 * unrelated_series("white", 4, 80, 3, 0)))
    assert "leaps are this map's own" in caption(scans.reduce(Torn()).align(by="subject"))
    assert "leaps" not in caption(headline(datasets.subjects()))


def test_trials_are_series_of_their_own():
    def in_trials(series):
        frame = as_subjects(series).with_columns(
            trial=pl.col("time") // 40, time=pl.col("time") % 40
        )
        return p_value(hd(frame).align(by="subject", on=["trial", "time"]))

    walks = (
        unrelated_series("white", 4, 200, 6, s).reshape(4, 5, 40, 6).cumsum(axis=2)
        for s in range(20)
    )
    assert sum(in_trials(walk.reshape(4, 200, 6)) <= 0.01 for walk in walks) <= 1
    assert in_trials(seen_by_each(4, 200, 6, 0)) <= 0.01


def test_long_series_are_tested_at_fine_and_coarse_scales():
    noise = unrelated_series("white", 3, 30_000, 3, 0)
    slow = 0.1 * smooth_path(30_000, np.random.default_rng(0), 300)
    assert p_value(hd(noise).align()) > 0.01
    assert p_value(hd(noise + slow).align()) <= 0.01
    assert p_value(hd(seen_by_each(3, 30_000, 4, 0)).align()) <= 0.01


def test_too_few_rows_to_test():
    spec = hd(as_subjects(seen_by_each(2, 5, 4, 0))).align(by="subject")
    assert p_value(spec) is None
    assert "Too few rows to test whether subjects share a path, so none was rotated" in caption(
        spec
    )


def test_listeners_share_a_path_only_at_the_same_times(data):
    scans = datasets.fmri()
    assert p_value(hd(scans).align(by="subject")) <= 0.01
    each = [
        part.drop("subject", "time", "group", strict=False).to_numpy()
        for part in scans.partition_by("subject")
    ]
    assert p_value(hd([x[60 * place :][:60] for place, x in enumerate(each[:5])]).align()) > 0.01


def headline(table):
    return hd(table).impute().reduce("tsne").align(by="subject").color("group").animate()


def test_the_headline_chain_shows_a_planted_path():
    table, path = lab_table(3)
    assert "Subjects share a path (p = 0.005)" in caption(headline(table))
    means = (
        headline(table)
        .collect()
        .filter(pl.col("TR") < 120)
        .group_by("TR")
        .agg(pl.mean("dim1", "dim2"))
        .sort("TR")
    )
    assert spearmanr(pdist(means["dim1", "dim2"].to_numpy()), pdist(path[:120]))[0] > 0.6


def test_the_headline_chain_shows_no_path_in_noise():
    chart = headline(lab_table(0)[0])
    assert "No sign that subjects share a path, so none was rotated" in caption(chart)
    drawn = chart.collect().drop_nulls("dim1")
    for key in ("TR", "age"):
        assert max(abs(spearmanr(drawn[key], drawn[dim])[0]) for dim in ("dim1", "dim2")) < 0.15


def test_the_example_subjects_share_a_path_on_which_their_groups_part():
    chart = headline(datasets.subjects())
    assert "Subjects share a path (p = 0.005)" in caption(chart)
    at = chart.collect().drop_nulls("dim1")
    ends = at.group_by("time").agg(pl.mean("dim1", "dim2")).sort("time").drop("time").to_numpy()
    assert np.linalg.norm(ends[0] - ends[-1]) > 0.7 * pdist(ends).max()
    middle = at.filter((pl.col("time") / pl.max("time")).is_between(0.45, 0.55))
    assert purity(middle["dim1", "dim2"].to_numpy(), middle["group"].to_numpy()) > 0.9


def test_unequal_groups_are_told_what_could_pair_them():
    with pytest.raises(HdgramError, match="on=, which could be 'volume'.*method='harmony'"):
        hd(lab_table(1)[0].rename({"TR": "volume"})).align(by="subject").collect()


def test_harmony_keeps_apart_kinds_that_each_lie_in_one_batch():
    kept = []
    for rng in map(np.random.default_rng, range(3)):
        batches, kinds = np.arange(2_400) % 2, rng.integers(4, size=2_400)
        kinds = np.where(kinds == 3, 3 + batches, kinds)
        centres, way = 3 * rng.normal(size=(5, 20)), rng.normal(size=20)
        centres[4] = centres[3] + 14 * way / np.linalg.norm(way)
        x = centres[kinds] + rng.normal(size=(2_400, 20))
        x += batches[:, None] * rng.normal(0, 0.5, 20)
        frame = pl.DataFrame({"cells": x, "batch": batches})
        moved = hd(frame).align(by="batch", method="harmony").to_numpy()
        kept.append(purity(moved[kinds > 2], kinds[kinds > 2]))
    assert np.mean(kept) > 0.85  # harmonypy 2.1 gives 0.91, and the paper's ridge 0.53


def test_harmony_mixes_batches_and_keeps_kinds_apart():
    x, kinds = blobs(900, 10, 3, apart=10)
    rng = np.random.default_rng(1)
    batches = (rng.random(900) < 0.3 + 0.2 * kinds).astype(int)
    x += batches[:, None] * rng.normal(0, 1.2, (3, 10))[kinds]
    frame = pl.DataFrame({"cells": x, "batch": batches})
    spec = hd(frame).align(by="batch", method="harmony")
    assert purity(x, batches) > 0.85 and purity(spec.to_numpy(), batches) < 0.62
    assert purity(spec.to_numpy(), kinds) == 1
    before, after = spec.quality().select("mixing_before", "mixing").row(0)
    assert before < 0.4 < 0.8 < after
    again = spec.fit().transform(frame).to_numpy()
    assert np.linalg.norm(again - spec.to_numpy()) < 0.3 * np.linalg.norm(x - spec.to_numpy())


@pytest.mark.parametrize(
    "earlier",
    [
        lambda spec: spec.resample(150, by="subject"),
        lambda spec: spec.smooth(5, by="subject").shift(2).resample(80),
        lambda spec: spec.shift(1, by="subject"),
    ],
)
def test_dask_gives_the_verdict_that_memory_does(earlier):
    noise = unrelated_series("smoothed", 6, 100, 12, 0)
    noise[:, 30:55, :9] = np.nan
    frame = as_subjects(noise).sample(fraction=1, shuffle=True, seed=0).to_pandas()
    specs = (earlier(hd(table).impute()) for table in (frame, dd.from_pandas(frame, 3)))
    ours, theirs = (p_value(spec.align(by="subject")) for spec in specs)
    assert ours == pytest.approx(theirs, abs=0.05) and theirs > 0.01
