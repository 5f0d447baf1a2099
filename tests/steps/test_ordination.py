"""Ecologists' distances, scalings and maps, against R and SciPy."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist, squareform
from scipy.stats import gmean

from hdgram import HdgramError, hd
from hdgram.errors import Caveat
from hdgram.methods.manifold import classical_mds
from hdgram.methods.neighbors.metrics import Distances
from tests.planted import spread_out
from tests.r_answers import from_r, table
from tests.steps.test_correspondence import assert_same_axes, notes, survey


def among(x, metric):
    return squareform(Distances(x, metric).among(slice(None)), checks=False)


def test_bray_curtis_and_hellinger_are_vegans():
    spec = hd(table("counts"))
    np.testing.assert_allclose(among(spec.to_numpy(), "braycurtis"), from_r("braycurtis"))
    np.testing.assert_allclose(spec.normalize("hellinger").to_numpy()[0], from_r("hellinger_row1"))


def test_empty_sites_are_alike_and_unlike_all_others():
    x = np.array([[0, 0], [0, 0], [1.0, 3]])
    assert among(x, "braycurtis").tolist() == [0, 1, 1]
    np.testing.assert_allclose(hd(x).normalize("hellinger").to_numpy() ** 2, x / 4)


@pytest.mark.parametrize(
    "step",
    [
        lambda spec: spec.reduce("mds", metric="braycurtis"),
        lambda spec: spec.normalize("hellinger"),
        lambda spec: spec.normalize("clr"),
    ],
)
def test_negative_amounts_are_refused(step):
    with pytest.raises(HdgramError, match="zero or more"):
        step(hd(spread_out(9))).to_numpy()


def test_clr_is_the_log_over_the_geometric_mean_and_says_what_zeros_became():
    x = np.array([[4.0, 0, 10], [6, 8, 30]])
    spec, filled = hd(x).normalize("clr"), np.where(x, x, 2)
    np.testing.assert_allclose(spec.to_numpy(), np.log(filled / gmean(filled, axis=1)[:, None]))
    assert "1 zero taken as 2" in notes(spec)


def test_gower_is_daisys():
    x = hd(table("mixed")).onehot("Label", "Soil").to_numpy()
    first = squareform(among(x, "gower"))[:10, :10]
    np.testing.assert_allclose(squareform(first), from_r("gower_first10"))


@given(arrays(float, (7, 3), elements=st.sampled_from([2.0, 3, 7, np.nan]), fill=st.nothing()))
def test_gower_is_the_mean_over_what_both_rows_have(cells):
    cells[:3] = [[2], [3], [7]]
    flags = np.where(np.isnan(cells[:, 2:]), np.nan, cells[:, 2:] == [2, 3, 7])
    apart = np.abs(cells[:, None] - cells)
    apart = np.dstack([apart[..., :2] / 5, np.sign(apart[..., 2])])
    shared = (~np.isnan(apart)).sum(axis=2)
    found = Distances(np.hstack([cells[:, :2], flags]), "gower").among(slice(None))
    assert np.isfinite(found).all()
    np.testing.assert_allclose(found * shared, np.nansum(apart, axis=2), atol=1e-12)


def test_gower_takes_text_and_gaps_as_they_come():
    frame = survey().with_columns(pl.when(pl.int_range(90) > 2).then("size"))
    spec = hd(frame).reduce("classical_mds", metric="gower")
    given = squareform(among(hd(frame).onehot().to_numpy(), "gower"))
    assert_same_axes(spec.to_numpy(), hd(given).reduce().to_numpy())
    assert_same_axes(spec.fit().transform(frame[:5]).to_numpy(), spec.to_numpy()[:5])
    assert "3 missing values left out of the distances" in notes(spec)


def test_classical_mds_states_its_shares_and_negative_eigenvalues():
    spec = hd(table("counts")).reduce("classical_mds", metric="braycurtis")
    assert_same_axes(spec.to_numpy(), from_r("pcoa")["points"])
    values = np.array(from_r("pcoa")["eigenvalues"])
    shares = values / values[values > 0].sum()
    np.testing.assert_allclose(spec.fit().explained_variance_ratio, shares[:2])
    assert spec.quality()["negative_share"].item() == pytest.approx(-shares[shares < 0].sum())
    assert "5 negative eigenvalues, 6% of the positive ones in all" in notes(spec)


def test_only_distances_far_from_euclidean_are_a_caveat():
    apart = squareform(pdist(spread_out(30, 2)))
    assert "negative" not in " ".join(notes(hd(apart).reduce()))
    assert any(isinstance(note, Caveat) for note in notes(hd(apart**8).reduce()))


def test_shares_of_many_rows_are_estimates_and_say_so(monkeypatch):
    exact, sampled = (hd(spread_out(400)).reduce("classical_mds", metric="manhattan") for _ in "ab")
    shares = exact.fit().explained_variance_ratio
    monkeypatch.setattr(classical_mds, "_SPECTRUM_ROWS", 150)
    np.testing.assert_allclose(sampled.fit().explained_variance_ratio, shares, rtol=0.1)
    assert "about" in notes(sampled)[-1]


@pytest.mark.parametrize("seed", range(3))
def test_ordinal_stress_is_as_low_as_vegans(seed):
    spec = hd(table("counts"), seed=seed).reduce("mds", metric="braycurtis", ordinal=True)
    assert spec.quality()["stress"].item() == pytest.approx(from_r("nmds_stress"), abs=1e-6)
    assert "mapped by MDS (Bray–Curtis distances, non-metric, stress 0.118)" in notes(spec)


@pytest.mark.parametrize(
    ("name", "call"), [("pcoa", "'classical_mds'"), ("NMDS", "'mds', ordinal=True")]
)
def test_an_ecologists_name_leads_to_the_call(name, call):
    with pytest.raises(HdgramError, match=rf"reduce\({call}, metric='jaccard'\)"):
        hd(spread_out(9)).reduce(name, metric="jaccard")
