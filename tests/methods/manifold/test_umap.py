"""UMAP, against its definition and planted structure."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness

from hdgram import datasets, hd
from hdgram.methods.manifold.umap import _curve
from hdgram.methods.manifold.umap.layout import _power, laid_out
from hdgram.methods.neighbors.fuzzy_graph import _memberships, fuzzy_graph
from hdgram.methods.neighbors.knn import Neighbors
from hdgram.methods.workers import Workers
from tests.planted import blobs, purity

DIGITS = hd(datasets.digits(), exclude="digit")


def test_its_parts_are_as_the_paper_has_them():
    distances = np.sort(np.random.default_rng(0).lognormal(size=(500, 14)), axis=1)
    weights = _memberships(distances)
    np.testing.assert_allclose(weights.sum(axis=1), np.log2(15), rtol=1e-3)
    assert (weights[:, 0] == 1).all()
    assert _curve(0.1) == pytest.approx((1.577, 0.895), abs=1e-3)
    values = np.geomspace(1e-12, 1e6, 200).astype(np.float32)
    np.testing.assert_allclose([_power(v, np.float32(0.9)) for v in values], values**0.9, rtol=2e-3)


@pytest.mark.parametrize(("dims", "least"), [(1, 0.95), (2, 0.985), (3, 0.988), (8, 0.99)])
def test_it_keeps_neighbours_in_any_number_of_dimensions(dims, least):
    assert (
        trustworthiness(DIGITS.to_numpy(), DIGITS.reduce("umap", dims).to_numpy(), n_neighbors=10)
        > least
    )


def test_min_dist_parts_the_points():
    maps = (DIGITS.sample(500).reduce("umap", min_dist=d).to_numpy() for d in (0, 0.1, 1))
    tight, usual, loose = (np.median(np.sort(cdist(y, y), axis=1)[:, 1]) for y in maps)
    assert tight < usual < loose / 2


def test_the_layout_is_the_same_on_any_number_of_threads(monkeypatch):
    x, maps = blobs(2_000, 8)[0], []
    with Workers() as workers:
        graph = fuzzy_graph(*Neighbors(x, "euclidean", workers, 0).graph(14, workers), workers)
    for count in (1, 3):
        monkeypatch.setattr("hdgram.methods.workers.thread_count", lambda count=count: count)
        with Workers() as workers:
            maps.append(laid_out(graph, x[:, :2], (1.5, 0.9), 30, 0, workers))
    np.testing.assert_array_equal(*maps)


def test_a_far_row_spoils_nothing():
    x, kinds = blobs(600, 6)
    x[0] = 1e9
    assert purity(hd(x).reduce("umap").to_numpy()[1:], kinds[1:]) > 0.97


@pytest.mark.parametrize("method", ["umap", "tsne"])
def test_one_search_serves_a_chain(method, monkeypatch):
    searches, search = [], Neighbors._searched
    monkeypatch.setattr(Neighbors, "_searched", lambda *a: searches.append(a) or search(*a))
    x = np.random.default_rng(list(method.encode())).normal(size=(6_100, 4))
    chain = hd(x).cluster("leiden").neighbors(5).reduce(method, max_iter=5)
    chain.collect()
    assert len(searches) == 1
    chain.quality()
    assert sum(len(own._x) == len(x) for own, *_ in searches) == 1  # resamples are other rows
