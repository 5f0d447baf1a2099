"""Leiden, against planted groups and the definition of modularity."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_score

from hdgram import datasets, hd
from hdgram.methods.cluster.leiden import communities
from tests.planted import blobs


def modularity(graph, labels):
    inside = graph.toarray() - np.outer(graph.sum(axis=1), graph.sum(axis=1)) / graph.sum()
    return inside[labels[:, None] == labels].sum() / graph.sum()


def test_a_ring_of_cliques_is_cut_between_them():
    cliques = sparse.block_diag([sparse.coo_array(1 - np.eye(6))] * 8).tolil()
    for first in range(0, 48, 6):
        cliques[first, first - 1] = cliques[first - 1, first] = 1
    assert (
        adjusted_rand_score(communities(sparse.csr_array(cliques), 1, 0), np.arange(48) // 6) == 1
    )


@pytest.mark.parametrize("seed", range(3))
def test_communities_are_connected_and_as_good_as_the_planted_ones(seed):
    rng, planted = np.random.default_rng(seed), np.arange(400) % 8
    edges = np.triu(rng.random((400, 400)) < np.where(planted[:, None] == planted, 0.15, 0.015), 1)
    labels = communities(graph := sparse.csr_array((edges + edges.T) * 1.0), 1, seed)
    assert modularity(graph, labels) >= modularity(graph, planted) - 0.005
    for label in np.unique(labels):
        assert connected_components(graph[labels == label][:, labels == label])[0] == 1


def test_it_finds_the_digits_and_more_at_a_higher_resolution():
    digits = hd(datasets.digits(), exclude="digit")
    low, high = (digits.cluster("leiden", resolution=r).collect() for r in (0.3, 3))
    assert adjusted_rand_score(low["cluster"], low["digit"]) > 0.8
    assert high["cluster"].n_unique() > low["cluster"].n_unique() + 5


def test_a_table_of_distances_gives_what_its_rows_do():
    x = blobs(150, 5)[0]
    found = (hd(own).cluster("leiden").collect()["cluster"] for own in (x, cdist(x, x)))
    assert adjusted_rand_score(*found) == 1


@pytest.mark.parametrize("method", ["leiden", "kmeans"])
def test_real_clusters_are_stable_and_slices_of_noise_are_not(method):
    x, noise = blobs(300, 10)[0], np.random.default_rng(0).normal(size=(300, 10))
    options = {"k": 3} if method == "kmeans" else {}
    real, sliced = (hd(own).cluster(method, **options) for own in (x, noise))
    assert (
        real.quality()["stability"][0].min() > 0.9 > 0.75 > sliced.quality()["stability"][0].mean()
    )
    expected = silhouette_score(x, real.collect()["cluster"].to_numpy())
    assert real.quality()["silhouette"][0] == pytest.approx(expected, abs=1e-5)
