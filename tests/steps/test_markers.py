"""From counts to named clusters."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from hdgram import HdgramError, HdgramWarning, hd, load
from hdgram.methods.stats import ranks
from hdgram.methods.stats.ranks import contrasts
from tests.drawn import Drawn

KIND = np.arange(600) % 3
_RATES = np.tile(np.geomspace(0.05, 20, 300), (600, 1))
#: Gene 100 + k is high in kind k.
_RATES[np.arange(600), 100 + KIND] *= 20
COUNTS = np.random.default_rng(0).poisson(_RATES * np.linspace(0.5, 2, 600)[:, None]).astype(float)
CELLS = hd(sparse.csr_array(COUNTS)).normalize("counts")
GENES = CELLS.fit().outputs


@given(st.integers(0, 999), st.booleans())
def test_the_auc_is_scipys_with_ties_gaps_and_signs(seed, is_sparse):
    rng = np.random.default_rng(seed)
    x, groups = rng.integers(-2, 4, (40, 5)) * rng.choice([1, 0.1, 1e-9], 5), np.arange(40) % 3
    x[rng.random(x.shape) < 0.05] = np.nan
    found = contrasts(sparse.csr_array(x) if is_sparse else x, groups, 3)
    for group in range(3):
        own, rest = x[groups == group], x[groups != group]
        u = stats.mannwhitneyu(own, rest, nan_policy="omit").statistic
        pairs = np.isfinite(own).sum(axis=0) * np.isfinite(rest).sum(axis=0)
        np.testing.assert_allclose(found.auc[group], u / pairs)
        np.testing.assert_allclose(
            found.difference[group], np.nanmean(own, 0) - np.nanmean(rest, 0), atol=1e-12
        )


@pytest.mark.parametrize("total", [None, 1e4])
def test_counts_are_scaled_to_one_total_and_logged(total):
    totals = COUNTS.sum(axis=1, keepdims=True)
    expected = np.log1p(COUNTS / totals * (total or np.median(totals)))
    for x in (COUNTS, sparse.csr_array(COUNTS)):
        np.testing.assert_allclose(hd(x).normalize("counts", total=total).to_numpy(), expected)
    shares = hd(COUNTS).normalize("sum", over="rows", total=total or np.median(totals))
    np.testing.assert_allclose(shares.normalize("log1p").to_numpy(), expected)


def test_a_log_of_shares_and_negative_counts_are_refused(tmp_path):
    shares = hd(COUNTS[:9, -5:]).normalize("sum", over="rows").normalize("log1p")
    with pytest.raises(HdgramError, match="'counts'"):
        shares.collect()
    with pytest.warns(HdgramWarning, match="'counts'"):
        load(shares.save(tmp_path / "released.hd.json")).collect()
    with pytest.raises(HdgramError, match="zero or more"):
        hd(-COUNTS).normalize("counts").collect()


def test_select_keeps_the_named_the_variable_or_the_dispersed():
    x = CELLS.to_numpy()
    assert CELLS.select(GENES[5:1:-1]).fit().outputs == GENES[5:1:-1]
    largest = np.sort(np.argsort(-x.var(axis=0))[:20])
    np.testing.assert_allclose(CELLS.select(top=20).to_numpy(), x[:, largest])
    raw = hd(COUNTS).normalize("sum", over="rows")
    assert not set(GENES[100:103]) <= set(raw.select(top=3).fit().outputs)
    assert CELLS.select(top=3, rank="dispersion").fit().outputs == GENES[100:103]
    with pytest.raises(HdgramError, match="top="):
        CELLS.select()


def test_markers_look_past_select_and_reduce():
    found = CELLS.select(GENES[:50]).reduce().markers(KIND, 2).collect()
    assert found["dimension"][::2].to_list() == list(GENES[100:103])
    assert found.columns == ["group", "dimension", "auc", "difference", "nonzero"]
    assert found["nonzero"][0] == pytest.approx((COUNTS[KIND == 0, 100] > 0).mean())
    with pytest.raises(HdgramError, match="only one"):
        CELLS.markers(KIND * 0).collect()


def test_labels_name_groups_by_their_markers_or_their_words():
    drawn = Drawn(CELLS.reduce().label(KIND, markers=1))
    assert set(drawn.texts("mark")) == {f"{k}: {GENES[100 + k]}" for k in range(3)}
    texts = ["The red apple isn't mine", "a red pear", "red plums, and the plums"]
    table = pl.DataFrame(COUNTS[:, 100:103]).with_columns(kind=KIND, text=pl.Series(texts)[KIND])
    said = set(Drawn(hd(table).reduce().label("kind", words="text")).texts("mark"))
    assert said == {"0: apple, red", "1: pear, red", "2: plums, red"}


def test_a_group_with_no_high_feature_is_named_by_a_low_one_or_not_at_all():
    groups, even = np.arange(600) % 3, np.linspace(0, 1, 600)
    table = pl.DataFrame({"heat": even + 2 * groups, "rain": even[::-1] + 0.05 * (groups == 1)})
    said = Drawn(hd(table).label(groups, markers=1)).texts("mark")
    assert set(said) == {"0: low heat", "1", "2: heat"}


def test_a_heat_map_of_groups_has_each_ones_markers_and_their_mean_z_scores():
    drawn = Drawn(CELLS.reduce().heatmap(KIND, dots=True))
    told = {(own["group"], own["feature"]): own for own in drawn.spoken()}
    x = CELLS.to_numpy()[:, 101]
    assert float(told["1", GENES[101]]["mean z-score"]) == pytest.approx(
        stats.zscore(x, ddof=1)[KIND == 1].mean(), 1e-5
    )
    assert float(told["0", GENES[101]]["% not zero"]) == pytest.approx(
        100 * (x[KIND == 0] > 0).mean(), 1e-5
    )


@pytest.mark.parametrize(("name", "shown"), [("feature", "feature"), ("esc\x1bape", "escape")])
def test_a_heat_maps_rows_may_be_named_by_a_column_of_any_name(name, shown):
    chart = hd(pl.DataFrame({name: ["u", "v", "w"], "a": [0.0, 1, 3], "b": [2.0, 0, 1]}))
    for heatmap in (chart.heatmap(name), chart.tooltip(name).heatmap()):
        assert "\\u001b" not in heatmap.to_json()
        drawn = Drawn(heatmap)
        assert drawn.texts("axis-title") == [shown]
        (plot,) = heatmap._scene().figure.plots()
        told = set(zip(*plot.layers[0].rows.hover.values(), strict=True))
        assert told == {(row, feature) for row in "uvw" for feature in "ab"}


def test_a_heat_map_of_rows_puts_like_rows_together():
    drawn = Drawn(CELLS.sample(60).color(KIND).heatmap(features=GENES[100:103]))
    strip = [item["fill"] for item in sorted(drawn.items("rect")[-60:], key=lambda item: item["y"])]
    assert len(set(strip)) == 3 and sum(a != b for a, b in pairwise(strip)) <= 4


@pytest.mark.parametrize("axes", [("kind", "value"), ("value", "kind")])
def test_a_violin_spans_its_values_and_marks_their_median(axes):
    table = pl.DataFrame({"kind": ["a"] * 5 + ["b"], "value": [0.0, 1, 2, 3, 10, 4]})
    (plot,) = hd(table).xy(*axes).violin()._scene().figure.plots()
    outlines, medians = (layer.rows for layer in plot.layers)
    along = outlines.at[outlines.path == 0, axes.index("value")]
    assert (along.min(), along.max()) == (0, 10)
    assert medians.at[:, axes.index("value")].tolist() == [2, 4]


def test_sparse_columns_are_ranked_in_pieces_whatever_their_order(monkeypatch):
    monkeypatch.setattr(ranks, "_PIECE_CELLS", 1)
    rng, groups = np.random.default_rng(0), np.arange(30) % 3
    x = rng.poisson(0.6, (30, 600)).astype(float)
    shuffled = sparse.csr_array(x[:, ::-1])
    shuffled = sparse.csr_array((shuffled.data, 599 - shuffled.indices, shuffled.indptr), x.shape)
    expected = [
        stats.mannwhitneyu(x[groups == g], x[groups != g]).statistic / 200 for g in range(3)
    ]
    np.testing.assert_allclose(ranks.contrasts(shuffled, groups, 3).auc, expected)
