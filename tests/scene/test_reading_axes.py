"""What tells a reader what the axes mean: `axes`, `loadings`, eigenvalues and a pooled trend."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from hdgram import HdgramError, datasets, hd
from hdgram.methods.decomposition.parallel_analysis import parallel_analysis
from hdgram.methods.stats.permutation import Exchange
from hdgram.methods.stats.vector_fit import fitted_vector
from tests.drawn import Drawn
from tests.r_answers import from_r, table

WINE = hd(datasets.wine())


def drawn(chart, shape):
    plots = chart._scene().figure.plots()
    return [layer for plot in plots for layer in plot.layers if layer.shape == shape]


def arrows(chart):
    shafts = drawn(chart, "segment")[0].rows
    return shafts.to - shafts.at


def said(chart):
    return " · ".join(chart._scene().figure.notes)


def test_loadings_follow_the_components_that_are_drawn():
    spec = WINE.reduce(dims=4)
    weights = spec.fit().loadings["dim4", "dim2"].to_numpy()
    strongest = weights[np.argsort(-np.linalg.norm(weights, axis=1))[:3]]
    assert np.ptp(arrows(spec.xy("dim4", "dim2").axes(3)) / strongest) < 1e-9
    assert spec.axes(3).to_code() == spec.axes(n=3).to_code()


def test_a_fitted_column_matches_envfit():
    meadows = table("counts").with_columns(table("sites")["A1"])
    chart = hd(meadows).reduce("classical_mds", metric="braycurtis").axes(["A1"])
    wanted, found = from_r("fitted_vectors"), chart.quality()
    assert found["A1_r2"].item() == pytest.approx(wanted["r2"], abs=1e-6)
    assert found["A1_p_value"].item() == pytest.approx(wanted["p"], abs=0.01)
    arrow = arrows(chart) * np.sign(chart.to_numpy()[0] / from_r("pcoa")["points"][0])
    np.testing.assert_allclose(arrow / np.linalg.norm(arrow), wanted["arrows"], atol=1e-6)
    assert f"A1, r² = 0.38, p = {found['A1_p_value'].item():.2g}" in said(chart)


@pytest.mark.parametrize(
    "view", [lambda s: s.reduce(), lambda s: s.reduce(dims=3), lambda s: s.tour()]
)
def test_arrows_are_as_long_as_their_correlations_and_dashed_if_chance(view):
    noise = np.random.default_rng(1).normal(size=178)
    wine = datasets.wine().with_columns(noise=noise, hue=pl.when(pl.Series(noise < 2)).then("hue"))
    chart = view(hd(wine).normalize()).axes(["hue", "alcohol", "noise"])
    solid, dashed = [layer for layer in drawn(chart, "segment") if "fit" in layer.rows.hover]
    found = chart.quality()
    lengths = np.linalg.norm(solid.rows.to - solid.rows.at, axis=1)
    assert (lengths[0] / lengths[1]) ** 2 == pytest.approx(
        found["hue_r2"][0] / found["alcohol_r2"][0]
    )
    assert dashed.dash and not solid.dash and list(dashed.rows.hover["column"]) == ["noise"]


def test_fitted_noise_is_rejected_at_the_stated_rate():
    alarms = 0
    for seed in range(200):
        at, values = np.split(np.random.default_rng(seed).gamma(1, size=(20, 3)), [2], axis=1)
        alarms += fitted_vector(at, values[:, 0], Exchange.free(20), seed).p_value <= 0.05
    assert 3 <= alarms <= 18  # the middle 99% of Binomial(200, 0.05)


def test_a_trait_of_subjects_is_shuffled_by_subject():
    rng, subject = np.random.default_rng(0), np.arange(120) // 15
    x = rng.normal(size=(8, 2))[subject] + 0.1 * rng.normal(size=(120, 2))
    rows = pl.DataFrame(x).with_columns(subject=subject, age=rng.normal(size=8)[subject])
    whole, naive = (
        hd(own).axes("age").quality()["age_p_value"].item() for own in (rows, rows.drop("subject"))
    )
    assert whole > 0.05 > 0.002 > naive


def test_what_the_map_was_made_from_gets_no_p():
    chart = hd(datasets.wine(), pl.selectors.numeric()).outliers().axes(["hue", "outlier"])
    assert said(chart).count("r² =") == 2 and "p =" not in said(chart)


def test_contributions_and_the_circle_match_factominer():
    items, wanted = table("items"), from_r("pca")
    spec = hd(items).normalize().reduce()
    shares = spec.fit().contributions.drop("dimension").to_numpy()
    np.testing.assert_allclose(100 * shares, wanted["contributions"], atol=1e-6)
    chart = spec.loadings(25)
    shafts = next(layer.rows for layer in drawn(chart, "segment") if layer.rows.hover)
    tips = shafts.to[np.argsort([items.columns.index(n) for n in shafts.hover["feature"]])]
    np.testing.assert_allclose(np.abs(tips), np.abs(wanted["correlations"]), atol=1e-6)
    for bars, own in zip(drawn(chart, "rect"), shares.T, strict=True):
        np.testing.assert_allclose(bars.rows.to[:, 0], 100 * np.sort(own)[::-1])


def test_loadings_of_other_components_and_of_counts():
    titles = Drawn(WINE.loadings(3, components=[3, 1])).texts("title-text")
    assert [title[:4] for title in titles if title.startswith("PC")] == ["PC 3", "PC 1"]
    counts = hd(table("counts")).reduce("ca").loadings(30)
    assert [bars.rows.to[:, 0].sum() for bars in drawn(counts, "rect")] == pytest.approx([100, 100])


def test_eigenvalues_and_the_number_to_keep_match_r():
    chart = hd(table("items")).normalize().scree(25, measures="eigenvalue")
    values = drawn(chart, "point")[0].rows.at[:25, 1]
    np.testing.assert_allclose(values, from_r("pca")["eigenvalues"], atol=1e-6)
    assert f"keep {from_r('parallel_components')} components" in said(chart)
    counts = hd(table("counts")).reduce("ca").scree(measures="eigenvalue")
    values = drawn(counts, "point")[0].rows.at[:, 1]
    np.testing.assert_allclose(values, from_r("ca")["eigenvalues"], atol=1e-6)


@pytest.mark.parametrize("shape", [(300, 20), (30, 60)])
def test_parallel_analysis_finds_planted_factors(shape):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    assert parallel_analysis(signal + rng.normal(size=shape), 0).kept == 3


def test_parallel_analysis_seldom_keeps_a_component_of_skewed_noise():
    tables = (np.random.default_rng(seed).lognormal(size=(30, 5)) for seed in range(60))
    assert sum(parallel_analysis(stats.zscore(x), 0).kept > 0 for x in tables) <= 8


def test_a_pooled_trend_goes_through_all_colours():
    iris = datasets.iris()
    chart = hd(iris).xy("sepal_length", "sepal_width").color("species").trend(pooled=True)
    (x, y), fit = drawn(chart, "path")[0].rows.at.T, stats.linregress(*iris[:, :2].to_numpy().T)
    assert len(x) == 2 and y == pytest.approx(fit.intercept + fit.slope * x)
    assert f"r = {fit.rvalue:.2f}" in said(chart)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: WINE.axes("cultivar"), "holds categories"),
        (lambda: WINE.axes("hue", 3), r"axes\(n=…\)"),
        (lambda: WINE.axes(0), "from 1 to 200"),
        (lambda: WINE.reduce().xy("dim1", "hue").axes(), "two or three components"),
        (lambda: WINE.reduce(dims=1).axes("hue"), "two or more numeric axes"),
        (lambda: WINE.reduce("kernel_pca").loadings(), "no loadings"),
        (lambda: WINE.reduce().loadings(components=[1, 3]), "Raise dims"),
        (lambda: WINE.reduce("kernel_pca").scree(measures="eigenvalue"), "not for kernel PCA"),
        (lambda: WINE.scree(measures=["eigenvalue", "stress"]), "scale of their own"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(HdgramError, match=message):
        make().to_json()
