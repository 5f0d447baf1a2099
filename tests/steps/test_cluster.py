"""Clusterers, against SciPy, scikit-learn and planted groups."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, ward
from sklearn import cluster, metrics, mixture
from sklearn.datasets import make_moons

from hdgram import datasets, hd
from hdgram.records.registry import registered
from tests.drawn import GREY, Drawn
from tests.planted import blobs, spread_out


@pytest.mark.parametrize("method", registered("cluster"))
def test_clusters_are_found_counted_and_numbered_by_size(method):
    x, labels = blobs(300, 3, apart=12)
    kept = np.arange(300) < np.array([120, 300, 200])[labels]
    # At its usual resolution, Leiden also cuts a large blob.
    spec = hd(x[kept]).cluster(method, resolution=0.05 if method == "leiden" else None)
    found = spec.collect()["cluster"]
    assert found.to_list() == np.array(["3", "1", "2"])[labels[kept]].tolist()
    assert spec.fit().transform(x[~kept][:3]).collect()["cluster"].to_list() == ["3"] * 3
    assert (
        method in ("hdbscan", "leiden")
        or ("BIC" if method == "gmm" else "silhouette") in spec.explain()
    )


@pytest.mark.parametrize("x", [spread_out(700), blobs(1_200, 40)[0] + 1e6])
@pytest.mark.parametrize("k", [2, 7, 60])
def test_wards_clusters_are_scipys(x, k):
    found = hd(x).cluster("agglomerative", k).collect()["cluster"]
    assert metrics.adjusted_rand_score(found, fcluster(ward(x), k, "maxclust")) == 1


@pytest.mark.parametrize(
    "x",
    [
        blobs(1_500, 5, apart=5)[0],
        make_moons(600, noise=0.08, random_state=0)[0] * 1e-9,
        np.vstack([blobs(300, 3, apart=9)[0], np.full((1, 3), 1e12)]),
        np.repeat(blobs(60, 3, apart=9)[0], 25, axis=0),
        np.vstack([blobs(700, 250, apart=2)[0], np.full((1, 250), 1e4)]),
    ],
    ids=["blobs", "tiny moons", "a far row", "copies", "wide"],
)
def test_hdbscan_finds_scikit_learns_clusters(x):
    found = hd(x).cluster("hdbscan", min_size=20).collect()["cluster"]
    expected = cluster.HDBSCAN(20, copy=True).fit_predict(x)
    # Edges of one length may be cut in either order, which moves a row or two at a rim.
    assert metrics.adjusted_rand_score(found, expected) > 0.98
    assert found.n_unique() == len(set(expected))


def test_wards_method_ends_among_ties_and_copies():
    grid = np.tile(np.indices((12, 12)).reshape(2, -1).T, (3, 1))
    found = hd(grid).cluster("agglomerative", 144).collect()["cluster"].to_numpy().reshape(3, -1)
    assert (found == found[0]).all() and len(set(found[0])) == 144


@pytest.mark.parametrize(("rows", "k"), [(1_797, 10), (1_797, 40), (9_000, 10)])
def test_k_means_fits_as_closely_as_scikit_learns(rows, k):
    x = np.resize(hd(datasets.digits(), exclude="digit").to_numpy(), (rows, 64))
    starts = 5 if rows <= 5_000 else 1

    def misfit(seed):
        found = hd(x, seed=seed).cluster(k=k).collect()["cluster"].to_numpy()
        return sum(x[found == c].var(axis=0).sum() * (found == c).sum() for c in set(found))

    peers = [cluster.KMeans(k, n_init=starts, random_state=s).fit(x).inertia_ for s in range(8)]
    assert np.mean([misfit(seed) for seed in range(8)]) < 1.01 * np.mean(peers)


@pytest.mark.parametrize("far", [1e6, 1e30])
def test_k_means_tells_clusters_apart_beside_a_far_one(far):
    x, labels = blobs(300, 3, apart=12)
    x[-1], labels[-1] = far, 3
    found = hd(x).cluster(k=4).collect()["cluster"]
    assert metrics.adjusted_rand_score(found, labels) == 1


@pytest.mark.parametrize("kind", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize("rows", [300, 25_000])
def test_a_mixture_is_scikit_learns(kind, rows):
    x = blobs(rows)[0] * 7
    peer = mixture.GaussianMixture(3, covariance_type=kind, random_state=0).fit(x)
    spec = hd(x).cluster("gmm", 3, covariance=kind)
    assert spec.quality()["bic"].item() == pytest.approx(peer.bic(x), rel=1e-5)
    assert metrics.adjusted_rand_score(spec.collect()["cluster"], peer.predict(x)) > 0.999


def test_noise_is_grey():
    drawn = Drawn(
        hd(np.vstack([blobs(90)[0], np.full(6, -40)])).cluster("hdbscan").color("cluster")
    )
    assert (drawn.legend, drawn.fills()[0]) == (["1", "2", "3", "noise"], GREY)
