"""`lineup`: its nulls, and that nothing but the marks tells the data from them."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hdgram
from hdgram import HdgramError, datasets, hd
from hdgram.methods.stats.surrogates import is_discrete, surrogate
from tests.drawn import Drawn

IRIS = hd(datasets.iris())


def points(chart):
    """The rows of each panel."""
    plots = chart._scene().figure.plots()
    return [next(own.rows for own in plot.layers if own.shape == "point") for plot in plots]


def colors(rows):
    return rows.channels["color"].values[np.argsort(rows.ids)]


def places(rows):
    return rows.at[np.argsort(rows.ids)]


@given(st.integers(3, 30), st.integers(1, 40))
def test_a_surrogate_has_the_mean_and_covariance(rows, width):
    rng = np.random.default_rng(rows)
    x = rng.gamma(1, size=(rows, width)) * 10.0 ** rng.integers(-4, 4, width)
    null, sd = surrogate(x, np.zeros(width, bool), [], rng), x.std(axis=0)
    np.testing.assert_allclose(null.mean(axis=0), x.mean(axis=0))
    np.testing.assert_allclose(np.cov((null / sd).T), np.cov((x / sd).T), atol=1e-6)
    assert not np.allclose(null, x)


def test_discrete_columns_keep_their_values_their_gaps_and_their_covariance():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(400, 1)) + rng.normal(size=(400, 9))
    x = np.column_stack([scores[:, :6] > 0.5, np.eye(3)[scores[:, 6:].argmax(axis=1)]])
    x[:9, 0] = np.nan
    null = surrogate(x, is_discrete(x), [[6, 7, 8]], rng)
    np.testing.assert_array_equal(np.sort(null, axis=0), np.sort(x, axis=0))
    assert np.isnan(null[:9, 0]).all() and (null[:, 6:].sum(axis=1) == 1).all()
    np.testing.assert_allclose(np.corrcoef(null[9:].T), np.corrcoef(x[9:].T), atol=0.08)
    assert (null != x).mean() > 0.3


def test_the_data_is_where_the_answer_says_and_alone_has_clusters():
    x = IRIS.to_numpy()[:, 2:]
    chart = hd(x).lineup()
    panels = [places(own) for own in points(chart)]
    np.testing.assert_allclose(panels.pop(chart.answer() - 1), x)
    assert len({own.tobytes() for own in panels}) == 8
    for null in panels:
        np.testing.assert_allclose(np.cov(null.T), np.cov(x.T))
        assert stats.shapiro(null[:, 0]).pvalue > 1e-3 > 1e-8 > stats.shapiro(x[:, 0]).pvalue


def test_nulls_go_through_the_chain():
    chart = IRIS.reduce(dims=3).cluster(k=2).reduce().color("cluster").lineup(4)
    for rows in points(chart):
        assert abs(stats.pearsonr(rows.at[:, 0], rows.channels["color"].values).statistic) > 0.7


def test_a_method_for_counts_gets_counts():
    chart = IRIS.reduce("classical_mds", metric="braycurtis").lineup(3)
    assert "its values and much the same covariance" in " ".join(chart._scene().figure.notes)


@pytest.mark.parametrize("column", ["species", np.arange(150) // 50])
def test_a_known_colour_is_shuffled_on_the_same_map(column):
    chart = IRIS.color(column).lineup(4)
    panels = points(chart)
    real = panels.pop(chart.answer() - 1)
    assert (colors(real) == np.arange(150) // 50).all()
    for null in panels:
        np.testing.assert_allclose(places(null), places(real))
        assert sorted(colors(null)) == list(colors(real)) != list(colors(null))


def test_a_view_that_is_shown_labels_is_shown_the_shuffled_ones():
    noise = hd(np.random.default_rng(0).normal(size=(30, 22))).color(np.arange(30) % 2)
    for rows in points(noise.reduce("pursuit", index="lda").lineup(3)):
        assert stats.ttest_ind(*(places(rows)[colors(rows) == j] for j in (0, 1)))[1].min() < 1e-3


def test_subjects_keep_one_colour():
    subject = np.arange(60) // 6
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(60, 2))).with_columns(
        subject=subject, arm=subject % 2
    )
    for rows in points(hd(table).color("arm").lineup(4)):
        assert not np.ptp(colors(rows).reshape(10, 6), axis=1).any()


def test_the_answer_is_anywhere_and_stays_through_restyling_and_saving(tmp_path):
    tables = (np.random.default_rng(seed).normal(size=(9, 2)) for seed in range(45))
    assert {hd(x).lineup().answer() for x in tables} == set(range(1, 10))
    chart = hd(datasets.wine().head(99)).lineup(50)
    saved = hdgram.load(chart.save(tmp_path / "chart.hd.json"))
    assert chart.answer() == chart.style(theme="dark").answer() == saved.answer()


@pytest.mark.parametrize(
    "spec",
    [
        IRIS.cluster(k=3).color("cluster").tooltip("species", "petal_length").trend(),
        IRIS.color("species").test("species"),
        IRIS.axes("petal_width"),
        IRIS.reduce("ica", dims=3),
    ],
)
def test_no_word_or_number_sets_a_panel_apart(spec):
    scene = spec.lineup(4)._scene()
    plots = list(scene.figure.plots())
    assert [plot.title for plot in plots] == ["1", "2", "3", "4"]
    for plot in plots:
        axes = (plot.coordinates.x, plot.coordinates.y)
        assert not plot.notes and not any(axis.title or axis.ticks for axis in axes)
        assert (plot.width, plot.height) == (plots[0].width, plots[0].height)
        assert not any(layer.rows.hover for layer in plot.layers)
    said = scene.alt + " ".join(scene.figure.notes)
    assert not any(word in said for word in ("p =", "r =", "%", "panel "))


def test_the_answer_is_drawn_only_on_request():
    hidden, shown = (IRIS.sample(20).lineup(3, reveal=reveal) for reveal in (False, True))
    assert f"{hidden.answer()}: the data" in Drawn(shown).texts("title-text")
    assert ": the data" not in hidden.to_json()


@pytest.mark.parametrize(
    ("chart", "message"),
    [
        (IRIS.lineup(null="permute"), "no colour"),
        (IRIS.cluster(k=2).color("cluster").lineup(null="permute"), r"from cluster\(\)"),
        (IRIS.lineup().tour(), r"with tour\(\)"),
        (IRIS.facet("species").lineup(), r"with facet\(\)"),
        (hd(1 - np.eye(5)).lineup(), "table of distances"),
        (hd(datasets.digits().head(30)).image().lineup(), r"image\(\)"),
    ],
)
def test_what_would_be_no_fair_line_up_is_refused(chart, message):
    with pytest.raises(HdgramError, match=message):
        chart.to_json()
