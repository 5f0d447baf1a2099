"""Rotations, confirmatory factors and VEE mixtures, against R and planted structure."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from hdgram import HdgramError, datasets, hd
from hdgram.methods.cluster.gmm import GaussianMixture
from tests.r_answers import from_r, table
from tests.scene.test_reading_axes import drawn
from tests.steps.test_correspondence import coordinates, notes

ABILITIES = {"visual": ["x1", "x2", "x3"], "text": ["x4", "x5", "x6"], "speed": ["x7", "x8", "x9"]}
PAIR = {"one": ["x1", "x2", "x3"], "two": ["x4", "x5", "x6"]}
PATTERN = np.kron(np.eye(2), [[0.8], [0.7], [0.6]])


def with_correlations(wanted, rows=200):
    """Rows that have exactly these."""
    white = hd(np.random.default_rng(0).normal(size=(rows, len(wanted)))).normalize("sphere")
    return white.to_numpy() @ np.linalg.cholesky(wanted).T


def planted(pattern=PATTERN, together=0.4):
    wanted = pattern @ [[1, together], [together, 1]] @ pattern.T
    np.fill_diagonal(wanted, 1)
    return with_correlations(wanted)


def matched(found, expected, within=1e-4):
    """The signs and order that make one the other."""
    turn = np.rint(np.linalg.lstsq(found, expected)[0])
    assert (np.abs(turn).sum(axis=0) == 1).all()
    np.testing.assert_allclose(found @ turn, expected, atol=within)
    return turn


def test_varimax_is_factanals():
    spec = hd(table("items")).normalize().reduce("fa", 5, rotation="varimax")
    matched(coordinates(spec), from_r("varimax"))


def test_oblimin_and_its_correlations_are_psychs():
    spec = hd(table("items")).normalize().reduce("fa", 5, rotation="oblimin")
    turn = matched(coordinates(spec), from_r("oblimin")["loadings"])
    expected = (turn @ from_r("oblimin")["phi"] @ turn.T)[np.triu_indices(5, 1)]
    found = spec.quality().select("^correlation_.*$").row(0)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(("rotation", "within"), [("oblimin", 1e-4), ("promax", 0.02)])
def test_an_oblique_rotation_finds_correlated_factors_in_any_units(rotation, within):
    x, units = planted(), np.geomspace(1, 1e4, 6)
    spec = hd(x * units).reduce("fa", rotation=rotation)
    turn = matched(coordinates(spec) / units[:, None], PATTERN, within)
    assert spec.quality()["correlation_1_2"].item() == pytest.approx(0.4, abs=within)
    regression = np.linalg.solve(np.cov(x.T), PATTERN @ [[1, 0.4], [0.4, 1]])
    np.testing.assert_allclose(spec.to_numpy() @ turn, x @ regression, atol=5 * within)


def test_a_heywood_case_is_reported():
    x = with_correlations(np.array([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]]))
    assert "leave 1 feature no noise" in " ".join(notes(hd(x).reduce("fa", 1)))
    confirmed = hd(x).factors({"one": PAIR["one"]}, "cfa")
    assert "x1 would need a negative variance" in " ".join(notes(confirmed))
    assert coordinates(confirmed)[0, 0] == pytest.approx(np.sqrt(0.8 * 0.8 / 0.5))


def test_noise_stops_at_factanals_floor():
    x = planted(np.kron(np.eye(2), [[0.9999], [0.97], [0.96]]), 0)
    shared = np.square(coordinates(hd(x).reduce("fa"))).sum(axis=1)
    np.testing.assert_allclose(1 - shared[[0, 3]], 0.005, atol=2e-4)


def test_the_confirmatory_fit_is_lavaans():
    spec, expected = hd(table("tests")).factors(ABILITIES, "cfa"), from_r("cfa")
    found = spec.quality().rename({"chi2": "chisq"}).select(list(expected["fit"]))
    assert found.row(0, named=True) == pytest.approx(expected["fit"], abs=1e-6)
    np.testing.assert_allclose(coordinates(spec), expected["loadings"], atol=1e-5)
    assert "fit is doubtful" in " ".join(notes(spec))


def test_the_circle_of_a_confirmatory_model_has_its_features_correlations():
    spec = hd(x := planted()).factors(PAIR, "cfa")
    (tips,) = (own.rows.to for own in drawn(spec.loadings(), "segment") if own.rows.hover)
    wanted = np.corrcoef(x.T, spec.to_numpy().T)[:6, 6:]
    np.testing.assert_allclose(np.sort(tips, axis=0), np.sort(wanted, axis=0), atol=1e-6)


def test_a_true_model_fits_and_scores_new_rows():
    pattern = PATTERN * [[1], [-1], [1], [1], [1], [1]]
    pattern[0, 1] = 0.2
    x = planted(pattern)
    spec = hd(x).factors(PAIR | {"two": ["x1", *PAIR["two"]]}, "cfa")
    found = spec.quality().select("chi2", "df", "cfi", "rmsea", "correlation_1_2").row(0)
    assert found == pytest.approx((0, 7, 1, 0, 0.4), abs=1e-5)
    np.testing.assert_allclose(coordinates(spec), pattern, atol=1e-5)
    np.testing.assert_allclose(spec.fit().transform(x[:2]).to_numpy(), spec.to_numpy()[:2])


@pytest.mark.parametrize(
    ("x", "groups", "cause"),
    [
        (planted(), {"one": ["x1", "x2"]}, "no single best fit"),
        (planted(together=0), {"one": ["x1", "x2"], "two": PAIR["two"]}, "no single best fit"),
        (planted()[:, [0, 0, 2, 3, 4, 5]], PAIR, "sum of others"),
        (planted() * [0, 1, 1, 1, 1, 1], PAIR, "constant"),
        (planted()[:6], PAIR, "more rows than its 6 features"),
    ],
)
def test_a_model_that_the_rows_cannot_decide_is_refused(x, groups, cause):
    with pytest.raises(HdgramError, match=cause):
        hd(x).factors(groups, "cfa").to_numpy()


def test_vee_is_as_likely_as_mclusts_and_has_one_shape():
    x, mixture = table("points").to_numpy(), GaussianMixture(k=3, covariance="VEE")
    mixture.fit_transform(x)
    means, spreads = mixture.gaussians()
    densities = [multivariate_normal(*own).pdf(x) for own in zip(means, spreads, strict=True)]
    likelihood = np.log(mixture._fitted.weights @ densities).sum()
    assert 0 <= likelihood - from_r("vee_loglik") < 1e-2
    assert mixture.measures()["log_likelihood"] == pytest.approx(likelihood)
    assert mixture.measures()["bic"] == pytest.approx(26 * np.log(150) - 2 * likelihood)
    shapes = spreads / spreads[:, :1, :1]
    np.testing.assert_allclose(shapes, shapes[[0, 0, 0]], rtol=1e-3)


def test_vee_parts_long_clusters_that_lie_side_by_side():
    rng, side = np.random.default_rng(0), np.arange(120) % 2
    x = np.column_stack([20 * rng.normal(size=120), 8 * side + rng.normal(size=120)])
    labels = hd(x @ [[1, 1], [1, -1]]).cluster("gmm", 2, covariance="VEE").collect()["cluster"]
    assert len({*zip(labels, side, strict=True)}) == 2


def test_vee_counts_no_single_row_as_a_cluster():
    labels = hd(datasets.wine()).cluster("gmm", covariance="VEE").collect()["cluster"]
    assert labels.value_counts()["count"].min() > 1
