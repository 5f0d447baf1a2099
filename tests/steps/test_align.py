import itertools

import numpy as np
import polars as pl
import pytest
import scipy.linalg
from scipy.linalg import orthogonal_procrustes

from hdgram import HdgramError, hd
from tests.drawn import Drawn
from tests.planted import as_subjects, disparity, rotated_copies, spread_out


def by_subject(spec):
    frame = spec.collect().sort("subject", "time")
    return [part.drop("subject", "time").to_numpy() for part in frame.partition_by("subject")]


def noisy(count=4, rows=90, p=5):
    rng = np.random.default_rng(1)
    return [x + rng.normal(0, 0.5, x.shape) for x in rotated_copies(count, rows, p)]


@pytest.mark.parametrize("method", ["hyper", "srm", "procrustes"])
@pytest.mark.parametrize("count", [2, 3, 36])
def test_rotated_shifted_shuffled_copies_coincide(count, method):
    frame = as_subjects(rotated_copies(count)).sample(fraction=1, shuffle=True, seed=0)
    assert (
        np.ptp(by_subject(hd(frame).align(by="subject", on="time", method=method)), axis=0).max()
        < 1e-8
    )


def test_copies_with_more_features_than_rows_coincide():
    assert (
        np.ptp(hd(rotated_copies(3, 12, 40)).align().to_numpy().reshape(3, 12, 40), axis=0).max()
        < 1e-8
    )


def test_unequal_lengths_pair_by_on_and_never_by_row_order():
    copies = [x[:rows] for x, rows in zip(rotated_copies(3, 100), (100, 80, 60), strict=True)]
    a, b, c = by_subject(hd(as_subjects(copies)).align(by="subject"))
    assert list(map(len, (a, b, c))) == [100, 80, 60]
    np.testing.assert_allclose(a[:80], b, atol=1e-8)
    np.testing.assert_allclose(a[:60], c, atol=1e-8)
    with pytest.raises(HdgramError, match="100, 80, 60 rows"):
        hd(copies).align().collect()


def test_filtered_datasets_still_pair_by_position():
    spec = hd(rotated_copies(2)).filter("position <> 3 + 4 * dataset").align()
    frame = spec.collect().filter(pl.col("position") == 5).drop("dataset", "position")
    assert np.ptp(frame.to_numpy(), axis=0).max() < 1e-8


@pytest.mark.parametrize(
    "options", [{}, {"shrink": 0}, {"shrink": 1}, {"method": "srm", "dims": 3}], ids=str
)
@pytest.mark.parametrize("make", [noisy, lambda: rotated_copies(2, 90, 2)])
def test_the_order_of_subjects_does_not_matter(options, make):
    subjects = make()
    options = {**options, **({"dims": 2} if "dims" in options else {})}
    forward = hd(subjects).align(**options).to_numpy().reshape(len(subjects), 90, -1)
    backward = hd(subjects[::-1]).align(**options).to_numpy().reshape(len(subjects), 90, -1)
    np.testing.assert_allclose(forward, backward[::-1], atol=1e-7)


@pytest.mark.parametrize("change", [lambda x: x + 1e9, lambda x: x * 1e-9], ids=["offset", "tiny"])
def test_units_and_offsets_change_nothing(change):
    plain, changed = (
        hd(subjects).align().to_numpy() for subjects in (noisy(), list(map(change, noisy())))
    )
    np.testing.assert_allclose(plain / plain.std(), changed / changed.std(), atol=1e-5)


def test_procrustes_matches_scipy_and_leaves_its_target_alone():
    a, b = noisy(2)
    aligned = hd([a, 3 * b]).align(method="procrustes", to=0, scale=True).to_numpy()
    centred = b - b.mean(axis=0)
    rotation, size = orthogonal_procrustes(centred, a - a.mean(axis=0))
    np.testing.assert_allclose(aligned[:90], a)
    np.testing.assert_allclose(
        aligned[90:], centred @ rotation * size / np.square(centred).sum() + a.mean(axis=0)
    )


def test_reflection_can_be_forbidden():
    x = spread_out(40, 2)
    y = hd([x, x * [1, -1]]).align(method="procrustes", reflect=False).to_numpy()[40:]
    assert np.linalg.det(
        np.linalg.lstsq(x - x.mean(axis=0), y - y.mean(axis=0))[0]
    ) == pytest.approx(-1)


@pytest.mark.parametrize("method", ["hyper", "srm"])
def test_groups_of_different_widths_and_the_way_back(method):
    rng, shared = np.random.default_rng(0), spread_out(30, 3)
    subjects = [shared @ np.linalg.qr(rng.normal(size=(p, 3))).Q.T + 2 for p in (3, 8, 70)]
    spec = hd(subjects).align(method=method)
    y = spec.to_numpy().reshape(3, 30, -1)
    assert np.ptp(y, axis=0).max() < 1e-8
    np.testing.assert_allclose(spec.fit().inverse_transform(y[0], group=1), subjects[1], atol=1e-8)
    with pytest.raises(HdgramError, match="group="):
        spec.fit().inverse_transform(y[0])


def test_srm_with_more_features_than_rows():
    assert hd(noisy(3, 20, 200)).align(method="srm", dims=5).quality()["isc"].item() > 0.9


def test_srm_keeps_as_much_shared_variance_as_long_plain_iteration():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(120, 8)) * np.linspace(1.2, 0.8, 8)
    subjects = [shared @ np.linalg.qr(rng.normal(size=(30, 8))).Q.T for _ in range(6)]
    subjects = [(y := x + rng.normal(0, 0.7, x.shape)) - y.mean(axis=0) for x in subjects]
    mean = rng.normal(size=(120, 4))
    for _ in range(500):
        mean = np.mean([x @ scipy.linalg.polar(x.T @ mean)[0] for x in subjects], axis=0)
    ours = hd(subjects).align(method="srm", dims=4).to_numpy().reshape(6, 120, 4).mean(axis=0)
    assert np.square(ours).sum() > 0.99 * np.square(mean).sum()


def test_a_new_subject_joins_the_fitted_space():
    frame = as_subjects(rotated_copies(4))
    spec = (
        hd(frame.filter(pl.col("subject") != "s3"))
        .normalize("center", by="subject")
        .align()
        .reduce()
    )
    placed = spec.fit().transform(frame.filter(subject="s3")[10:]).to_numpy()
    np.testing.assert_allclose(placed, spec.to_numpy()[10:50], atol=1e-8)


def test_isc_is_the_mean_pairwise_correlation():
    spec = hd(subjects := noisy()).align()

    def isc(groups):
        return np.mean(
            [
                np.corrcoef(a[:, j], b[:, j])[0, 1]
                for a, b in itertools.combinations(groups, 2)
                for j in range(5)
            ]
        )

    row = spec.quality().row(0, named=True)
    assert row["isc_before"] == pytest.approx(isc(subjects))
    assert row["isc"] == pytest.approx(isc(spec.to_numpy().reshape(4, 90, 5)))
    assert row["isc_held_out"] > 0.85 > 0.4 > row["isc_null"]


def test_noise_agrees_only_on_the_rows_that_were_fitted():
    row = (
        hd(np.random.default_rng(0).normal(size=(4, 30, 100)))
        .align(shrink=0)
        .quality()
        .row(0, named=True)
    )
    assert row["isc"] > 0.85
    assert abs(row["isc_held_out"]) < 0.05
    assert row["isc_null"] == pytest.approx(row["isc"], abs=0.03)


def test_random_walks_through_tsne_are_flagged_by_the_null():
    steps = np.random.default_rng(0).normal(size=(5, 6, 100, 20))
    every = [hd(own.cumsum(axis=1)).reduce("tsne") for own in steps]
    walks = every[0]
    assert "No sign that datasets share a path, so none was" in Drawn(walks.align()).subtitle
    assert "any match may be chance" in Drawn(walks.align(shrink=0)).subtitle
    rows = pl.concat(own.align(shrink=0).quality() for own in every)
    # Each walk is one more draw of the null, and so falls on either side of it.
    assert rows["isc"].min() > 0.5 and rows["isc_null"].min() > 0.7
    assert (rows["isc"] - rows["isc_null"]).mean() < 0.1
    assert rows["p_value"][0] > 0.01 and rows["p_value"].median() > 0.1
    assert rows["isc_held_out"].is_null().all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: pl.concat([f, f[:1]]), "2 rows have subject='s0', time=0"),
        (lambda f: f.with_columns(year=2020 - pl.col("time")), "'time', 'year'.*on="),
        (lambda f: f.with_columns(pl.col("time").replace(0, None)), "no 'time'"),
        (lambda f: f.with_columns(time=pl.int_range(100)), "fewer than two of its rows pair"),
        (lambda f: f[:50], "two or more groups"),
    ],
)
def test_rows_that_cannot_be_paired(change, message):
    with pytest.raises(HdgramError, match=message):
        hd(change(as_subjects(rotated_copies(2)))).align(by="subject").collect()


def test_after_separate_reductions_nothing_is_shrunk():
    aligned = hd(noisy(2)).reduce(by="dataset").align().to_numpy()
    assert disparity(aligned[:90], aligned[90:]) == pytest.approx(
        np.square(aligned[:90] - aligned[90:]).sum() / np.square(aligned[:90]).sum(), rel=0.1
    )
