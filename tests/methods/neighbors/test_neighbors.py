import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from hdgram.methods.neighbors import projected
from hdgram.methods.neighbors.knn import Neighbors
from hdgram.methods.neighbors.metrics import Distances
from hdgram.methods.neighbors.shortlist import Shortlists
from hdgram.methods.workers import Workers
from tests.planted import blobs, neighbors


def graph(x, k, metric="euclidean"):
    with Workers() as workers:
        return Neighbors(x, metric, workers, 0).graph(k, workers)


@given(st.integers(1, 60), st.integers(60, 900), st.integers(1, 1000))
def test_a_shortlist_is_the_head_of_a_stable_sort(k, count, levels):
    distances = np.random.default_rng(count).integers(levels, size=(3, count)).astype(np.float32)
    lists = Shortlists(3, k)
    for start in range(0, count, 100):
        lists.offer(distances[:, start : start + 100], np.arange(3), start)
    np.testing.assert_array_equal(lists.best()[0], np.argsort(distances, kind="stable")[:, :k])


@pytest.mark.parametrize("apart", [0, 8])
def test_the_search_widens_until_it_finds_the_neighbours(apart):
    x, _ = blobs(8_000, 25, 20, apart)
    found = graph(x, 30)[0]
    assert (neighbors(x, 30)[:, :, None] == found[:, None]).any(axis=2).mean() > 0.97


def test_wide_rows_are_searched_by_their_components_only_where_that_finds_the_same(monkeypatch):
    monkeypatch.setattr(projected, "MIN_ROWS", 1_000)
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(2_100, 320))
    x = rng.normal(size=(2_100, 20)) @ rng.normal(size=(20, 320)) + noise + 1e3
    known, new = x[:2_000], x[2_000:]
    with Workers() as workers:
        assert projected.ProjectedIndex.if_faithful(noise, workers, 0) is None
        index = projected.ProjectedIndex.if_faithful(known, workers, 0)
        (found, distances), placed = index.graph(15, workers), index.query(new, 15, workers)[0]
    apart = cdist(known[:200], known)
    np.testing.assert_allclose(distances[:200], np.take_along_axis(apart, found[:200], 1), 1e-9)
    assert (apart.argsort()[:, 1:16, None] == found[:200, None]).any(axis=2).mean() > 0.98
    assert (cdist(new, known).argsort()[:, :15, None] == placed[:, None]).any(axis=2).mean() > 0.98


@pytest.mark.parametrize("width", [12, 320])
def test_the_first_neighbours_do_not_depend_on_how_many_follow(width, monkeypatch):
    monkeypatch.setattr(projected, "MIN_ROWS", 1_000)
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(6_500, 8)) @ rng.normal(size=(8, width))).round()
    with Workers() as workers:
        near = Neighbors(x, "euclidean", workers, 0)
        few, many = (near._searched(k, workers) for k in (14, 90))
    for own, more in zip(few, many, strict=True):
        np.testing.assert_array_equal(own, more[:, :14])


def test_tight_far_clusters_are_resolved():
    x, _ = blobs(600, 5, 3, apart=1e5)
    true = np.argsort(cdist(x, x), axis=1)[:, 1:11]
    assert (graph(x, 10)[0] == true).mean() > 0.99


METRICS = {
    "euclidean": lambda x: cdist(x, x),
    "cosine": lambda x: cdist(x, x, "cosine"),
    "correlation": lambda x: cdist(x, x, "correlation"),
    "manhattan": lambda x: cdist(x, x, "cityblock"),
    "hamming": lambda x: cdist(x, x, "hamming"),
    "jaccard": lambda x: cdist(x != 0, x != 0, "jaccard"),
    "js_divergence": lambda x: np.array([[divergence(a, b) for b in x] for a in x]),
    "jensenshannon": lambda x: np.sqrt(METRICS["js_divergence"](x)),
}


def divergence(a, b):
    from scipy.stats import entropy

    a, b = a / a.sum(), b / b.sum()
    return max(0, entropy(a + b, base=2) - (entropy(a, base=2) + entropy(b, base=2)) / 2)


@pytest.mark.parametrize("levels", [2, 5])
@pytest.mark.parametrize("metric", METRICS)
def test_metrics(metric, levels):
    x = np.random.default_rng(0).integers(levels, size=(25, 14)).astype(float)
    expected = METRICS[metric](x)
    np.testing.assert_allclose(Distances(x, metric).among(slice(None)), expected, atol=1e-7)
    np.testing.assert_allclose(graph(x, 4, metric)[1], np.sort(expected, axis=1)[:, 1:5], atol=1e-5)
