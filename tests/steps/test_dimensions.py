import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from scipy import stats

from hdgram import HdgramError, datasets, hd
from hdgram.methods.stats.correlation import correlations
from tests.drawn import Drawn
from tests.planted import spread_out, with_gaps
from tests.render.test_browser import brush_left

BRAINS = hd(datasets.brain_regions(), feature_info=datasets.brain_regions(info=True)).normalize()
WINE = hd(datasets.wine()).normalize()


@pytest.mark.parametrize(
    ("rows", "width", "share"), [(3, 4, 0), (10, 30, 0.1), (60, 700, 0.002), (300, 12, 0.2)]
)
def test_each_statistic_matches_scipy(rows, width, share):
    x = with_gaps(np.random.default_rng(0).gamma(2, size=(rows, width)).round(2), share)
    found = hd(x).dimensions().collect()
    r = pd.DataFrame(x).corr(min_periods=3).abs().to_numpy() - 2 * np.eye(width)
    for j, column in list(enumerate(x.T))[:: width // 30 + 1]:
        values = column[~np.isnan(column)]
        low, q1, median, q3, high = np.percentile(values, [0, 25, 50, 75, 100])
        expected = {
            "mean": values.mean(),
            "sd": values.std(ddof=1),
            "skew": stats.skew(values),
            "kurtosis": stats.kurtosis(values),
            "min": low,
            "q1": q1,
            "median": median,
            "q3": q3,
            "max": high,
            "iqr": stats.iqr(values),
            "unique": len(set(values)),
            "missing": rows - len(values),
            "max_correlation": np.nanmax(r[j], initial=-1),
            "outliers": 100
            * np.mean((values < q1 - 1.5 * (q3 - q1)) | (values > q3 + 1.5 * (q3 - q1))),
        }
        row = found.row(j, named=True)
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-9)
        assert row["normality"] == pytest.approx(stats.shapiro(values).pvalue, rel=1e-4)


def test_sparse_features_give_the_same():
    x = scipy.sparse.random_array((80, 9), density=0.4, rng=0)
    np.testing.assert_allclose(
        hd(x).dimensions().to_numpy(), hd(x.toarray()).dimensions().to_numpy(), atol=1e-9
    )


def test_informed_preparation_shows_in_the_table():
    rng = np.random.default_rng(0)
    table = {
        "flag": [None, *rng.integers(2, size=199)],
        "grade": rng.integers(5, size=200),
        "wild": rng.standard_cauchy(200),
        "tame": rng.normal(size=200),
        "flat": [3] * 200,
    }
    found = hd(table).impute("mean").normalize("auto").dimensions().collect()
    assert found["kind"].to_list() == ["binary", "discrete", "continuous", "continuous", "binary"]
    assert found["scaling"].to_list() == ["unit", "unit", "robust", "zscore", "unit"]
    assert found["missing"].to_list() == [1, 0, 0, 0, 0]


def test_a_filtered_table_names_features_and_takes_every_verb():
    dimensions = hd(datasets.wine()).dimensions()
    widest = dimensions.filter(pl.col("sd").rank(descending=True) <= 2)
    assert hd(datasets.wine(), widest).fit().features == ("magnesium", "proline")
    assert hd(datasets.wine(), exclude=widest).to_numpy().shape[1] == 11
    assert (
        Drawn(
            dimensions.normalize().cluster(k=2).color("cluster").size("skew").label("dimension")
        ).count()
        == 13
    )


def test_planted_groups_are_recovered():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 3)).repeat([6, 4, 2], axis=1) * rng.choice([-1, 1], 12) + rng.normal(
        0, 0.5, (200, 12)
    )
    members = hd(x).factors(3).dimensions().collect()["members"].to_list()
    assert members == [
        [f"x{j}" for j in span] for span in (range(1, 7), range(7, 11), range(11, 13))
    ]


def test_each_way_to_build_a_factor():
    x = np.abs(spread_out(40, 4))
    x[:, 1] = x[:, 0] + x[:, 2]

    def factor(method, **options):
        return hd(x).factors({"f": ["x1", "x2", "x3"]}, method, **options).collect()

    assert factor("pca", dims=2).columns == ["f_1", "f_2", "x4"]
    assert factor("pca", keep=True).width == 5
    np.testing.assert_allclose(factor("pca")["f"], hd(x[:, :3]).reduce(dims=1).to_numpy()[:, 0])
    np.testing.assert_array_equal(factor("medoid")["f"], x[:, 1])
    assert stats.pearsonr(factor("mds")["f"], x[:, 1])[0] > 0.9
    levels = (stats.rankdata(x[:, :3], axis=0).mean(axis=1) - 1) / 39
    np.testing.assert_allclose(
        factor("model")["f"], np.quantile(x[:, :3], levels, axis=0).mean(axis=1)
    )


@pytest.mark.parametrize("method", ["pca", "medoid", "model"])
def test_factors_nest_and_apply_to_new_rows(method):
    spec = BRAINS.factors("region", method).factors({"front": ["region1", "region2"]}, method)
    row = spec.dimensions().collect().row(0, named=True)
    assert (row["dimension"], row["members"]) == ("front", ["region1", "region2"])
    assert spec.dimensions().collect().row(1, named=True)["region"] == "region3"
    np.testing.assert_allclose(
        spec.fit().transform(datasets.brain_regions()[:5]).to_numpy(), spec.to_numpy()[:5]
    )


def test_factors_need_their_groups():
    with pytest.raises(HdgramError, match="feature_info"):
        WINE.factors("channel").collect()
    with pytest.raises(HdgramError, match="Did you mean 'alcohol'"):
        WINE.factors({"f": ["alcohl"]}).collect()


def test_the_heat_map_holds_the_correlations_in_blocks():
    x = np.random.default_rng(0).normal(size=(99, 2))[:, [0, 1, 0, 1]] + np.random.default_rng(
        1
    ).normal(0, 0.3, (99, 4))
    drawn = Drawn(hd(x).correlations())
    order = [int(name[1]) - 1 for name in drawn.texts("axis-label")[:4]]
    assert order[0] % 2 == order[1] % 2
    assert sorted(drawn.texts("mark")) == sorted(f"{r:.2f}" for r in np.corrcoef(x.T).ravel())
    assert Drawn(BRAINS.correlations()).count("image") == 1


@pytest.mark.parametrize("gaps", [np.s_[:0], np.s_[7], np.s_[:9, 1], (np.arange(5), np.arange(5))])
@pytest.mark.parametrize("change", [lambda x: x + 1e7, lambda x: x.astype("f4") * 1e-9])
def test_a_tall_tables_correlations_are_those_of_pandas(change, gaps):
    rng = np.random.default_rng(0)
    x = change(np.c_[rng.normal(size=(3_000, 4)) @ rng.normal(size=(4, 4)), np.full(3_000, 0.1)])
    x[gaps] = np.nan
    np.testing.assert_allclose(correlations(x, x), pd.DataFrame(x).corr(), atol=1e-8)


def test_a_correlation_that_rounds_to_zero_has_no_sign():
    x = np.array([[1, 1], [-1, 1.001], [1, -1], [-1, -1]])
    assert sorted(Drawn(hd(x).correlations()).texts("mark")) == ["0.00", "0.00", "1.00", "1.00"]


def test_a_profile_has_a_mark_per_statistic_and_member():
    assert Drawn(WINE.factors({"f": ["alcohol", "proline", "hue"]}).profile()).count() == 8 * 4


def test_clicking_a_factor_shows_its_members(either):
    chart = (
        WINE.factors({"f": ["flavanoids", "total_phenols", "malic_acid"], "g": ["ash", "hue"]})
        .dimensions()
        .xy("skew", "sd")
    )
    before = Drawn(chart).count()
    page = either(chart)
    page.page.mouse.click(*page.positions()[-2])
    *members, chosen = page.items()[before:]
    assert (chosen["x"], chosen["y"]) == pytest.approx(page.positions()[before - 2])
    assert [item["tooltip"]["dimension"] for item in members] == [
        "flavanoids",
        "total_phenols",
        "malic_acid",
    ]
    assert [item["tooltip"]["member's r with its factor"] > 0 for item in members] == [
        True,
        True,
        False,
    ]


def test_brushing_items_moves_the_features(either):
    assert Drawn(WINE.dual()).count() == 178 + 13
    page = either(WINE.dual())
    covered = brush_left(page, 0)
    x = hd(datasets.wine()).normalize("unit").to_numpy()[covered]
    found = page.page.evaluate(
        "view.scenegraph().root.items[0].items.find(m => m.name == "
        "'plot1_group').items[0].items.find(m => m.marktype == 'rule').items.map(i => "
        "[i.datum.x2, i.datum.y2])"
    )
    np.testing.assert_allclose(
        found, np.column_stack([x.mean(axis=0), x.std(axis=0, ddof=1)]), atol=1e-3
    )
