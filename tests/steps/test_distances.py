"""Tables of distances, and distances between rows that have gaps."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import hdgram
from hdgram import HdgramError, hd
from tests.drawn import caption

POINTS = np.random.default_rng(0).random((30, 2))
FULL = squareform(pdist(POINTS))
BELOW = np.tri(30, dtype=bool)
LOST = squareform(np.random.default_rng(1).random(435) < 0.3)
FORMS = {
    "full": FULL,
    "lower, with zeros": np.tril(FULL),
    "lower, with gaps": np.where(BELOW, FULL, np.nan),
    "upper, with no diagonal": np.where(BELOW, np.nan, FULL),
    "pairs missing": np.where(LOST, np.nan, FULL),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("method", [None, "mds"])
def test_the_points_are_found_again(form, method):
    spec = hd(FORMS[form]).reduce(method)
    np.testing.assert_allclose(pdist(spec.to_numpy()), pdist(POINTS), atol=1e-3)
    assert "a table of distances" in caption(spec)


def test_a_file_with_labels_is_drawn_by_classical_mds(tmp_path):
    names = ["time", "id", *(f"site {i}" for i in range(28))]
    pd.DataFrame(FULL, names, names).to_csv(path := tmp_path / "distances.tsv", sep="\t")
    assert "mapped by classical MDS" in hd(path).explain()
    np.testing.assert_allclose(pdist(hd(path).reduce().to_numpy()), pdist(POINTS), atol=1e-6)


@pytest.mark.parametrize("names", [[f"site {i}" for i in range(30)], range(100, 130)])
@pytest.mark.parametrize("count", [30, 20])
def test_labels_pair_rows_with_columns_in_any_order(tmp_path, names, count):
    rows = np.random.default_rng(0).permutation(30)[:count]
    frame = pd.DataFrame(FULL, pd.Index(names, name="plot"), names).iloc[rows]
    frame.to_csv(tmp_path / "sorted.csv")
    saved = hd(frame).reduce().save(tmp_path / "s.hd.json")
    for spec in (hd(frame).reduce(), hd(tmp_path / "sorted.csv").reduce(), hdgram.load(saved)):
        np.testing.assert_allclose(pdist(spec.to_numpy()), pdist(POINTS[rows]), atol=1e-6)


def test_a_filter_keeps_the_distances_among_the_rows_that_are_left():
    kept = np.arange(30) % 3 > 0
    at = (
        hd(pd.DataFrame(FULL).assign(site=list("abc") * 10))
        .filter("site <> 'a'")
        .reduce()
        .to_numpy()
    )
    np.testing.assert_allclose(pdist(at), pdist(POINTS[kept]), atol=1e-6)


@pytest.mark.parametrize(
    "options", [{"method": "pca"}, {"method": "classical_mds", "metric": "euclidean"}]
)
def test_pca_or_another_metric_takes_them_as_features(options):
    assert pdist(hd(FULL).reduce(**options).to_numpy()).mean() > 2 * pdist(POINTS).mean()


@pytest.mark.parametrize("square", [FULL + np.eye(30), FULL - 0.2 * (FULL > 0), (FULL > 0.8) * 1.0])
def test_other_square_tables_are_features(square):
    assert "distances" not in caption(hd(square))


def on_shared_cells(a, b, metric):
    both = ~np.isnan(a + b)
    return pdist([a[both] > 0, b[both] > 0], metric)[0]


@pytest.mark.parametrize("metric", ["jaccard", "hamming"])
def test_rows_are_compared_on_the_cells_that_both_have(metric):
    rng = np.random.default_rng(0)
    x = np.where(rng.random((12, 60)) < 0.3, np.nan, rng.random((12, 60)) < 0.4)
    ours = hd(x).reduce("classical_mds", metric=metric).to_numpy()
    wanted = hd(squareform(pdist(x, partial(on_shared_cells, metric=metric)))).reduce().to_numpy()
    np.testing.assert_allclose(pdist(ours), pdist(wanted), atol=1e-5)


def test_a_site_unlike_all_others_does_not_collapse_them():
    rng = np.random.default_rng(0)
    counts = np.zeros((25, 21))
    counts[:24, :20], counts[24, 20] = rng.poisson(rng.gamma(2, 8, (24, 20))), 9
    at = hd(squareform(pdist(counts, "braycurtis"))).reduce("mds", ordinal=True).to_numpy()
    assert pdist(at[:24]).mean() > 0.02 * pdist(at).max()


def test_a_column_of_one_category_per_row_is_no_map():
    with pytest.raises(HdgramError):
        hd({"kind": list("abcde") * 10}).to_json()


@pytest.mark.parametrize(
    "earlier", [lambda s: s.impute(), lambda s: s.cluster(k=2), lambda s: s.outliers()]
)
def test_a_filled_fraction_is_no_presence(earlier):
    rng = np.random.default_rng(0)
    spec = hd(np.where(rng.random((60, 30)) < 0.15, np.nan, rng.random((60, 30)) < 0.3))
    maps = (
        own.reduce("classical_mds", metric="jaccard").to_numpy() for own in (spec, earlier(spec))
    )
    np.testing.assert_allclose(*maps, atol=1e-9)


@pytest.mark.parametrize("metric", ["jaccard", "hamming"])
@pytest.mark.parametrize("earlier", [lambda s: s, lambda s: s.impute()])
def test_neighbours_and_clusters_take_no_filled_fraction_for_a_presence(metric, earlier):
    rng, kinds = np.random.default_rng(0), np.arange(150) % 3
    present = rng.random((150, 90)) < np.where(np.arange(90) % 3 == kinds[:, None], 0.3, 0.02)
    x = np.where(rng.random(present.shape) < 0.2, np.nan, present)
    apart = squareform(pdist(x, partial(on_shared_cells, metric=metric)))
    spec = earlier(hd(x))

    near = np.array(spec.neighbors(5, metric=metric).collect()["neighbors"].to_list())
    np.testing.assert_allclose(np.take_along_axis(apart, near, 1), np.sort(apart)[:, 1:6])

    clustered = spec.cluster("leiden", metric=metric)
    labels = clustered.collect()["cluster"]
    assert labels.equals(hd(apart).cluster("leiden").collect()["cluster"])
    assert labels.equals(clustered.fit().transform(x).collect()["cluster"])
    assert "missing values left out of the distances" in caption(clustered)
    assert clustered.quality()["silhouette"].item() > 0
    np.testing.assert_array_equal(clustered.to_numpy(), spec.to_numpy())


def test_scree_judges_on_the_cells_that_the_map_saw():
    rng = np.random.default_rng(0)
    spec = hd(np.where(rng.random((60, 30)) < 0.15, np.nan, rng.random((60, 30)) < 0.3))
    charts = (
        own.reduce("classical_mds", metric="jaccard").scree() for own in (spec, spec.impute())
    )
    bare, filled = (chart.to_dict()["datasets"] for chart in charts)
    assert bare == filled


def test_a_series_pairs_with_a_file_by_its_labels(tmp_path):
    names = [f"site {i}" for i in range(30)]
    pd.DataFrame(FULL, names, names).to_csv(path := tmp_path / "distances.csv")
    side = pd.Series(np.where(POINTS[:, 0] < 0.5, "west", "east"), names, name="side")
    assert hd(path).color(side.sort_index()).to_json() == hd(path).color(side).to_json()


@pytest.mark.parametrize("square", [FULL[1:, :-1], 1 - FULL])
def test_a_triangle_of_anything_else_is_not_filled_in(square):
    with pytest.raises(HdgramError, match="a triangle, but not of distances"):
        hd(np.where(np.tri(len(square)), square, np.nan)).to_json()
