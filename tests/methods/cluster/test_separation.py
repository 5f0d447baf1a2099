"""A chart says so when its clusters are only slices of one cloud."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles

from hdgram import hd
from hdgram.methods.cluster.separation import count_joined
from tests.planted import blobs

SLICED = "no clear gap parts any cluster"


@pytest.mark.parametrize("shape", [(40, 2), (60, 300), (300, 3), (300, 20)])
@pytest.mark.parametrize(("method", "options"), [("leiden", {}), ("kmeans", {"k": 4})])
def test_noise_has_no_gaps(shape, method, options):
    noise = np.random.default_rng(0).normal(size=shape)
    assert SLICED in hd(noise).cluster(method, **options).explain()


def test_planted_groups_earn_no_caveat_and_a_split_one_is_counted():
    x = blobs(400, 10, 4)[0]
    whole, split = (hd(x).cluster(k=k).explain() for k in (4, 5))
    assert SLICED not in whole
    assert "run into" not in whole
    assert "2 of the clusters run into another" in split


@pytest.mark.parametrize(("apart", "joined"), [(2, 2), (5, 0)])
def test_every_form_of_the_rows_gives_the_same_verdict(apart, joined):
    x = np.random.default_rng(1).normal(size=(300, 6))
    x[::2, 0] += apart
    labels = (x[:, 0] > apart / 2).astype(int)
    assert count_joined(x + 1e9, labels, "euclidean", 0) == joined
    assert count_joined(sparse.csr_array(x), labels, "euclidean", 0) == joined
    assert count_joined(cdist(x, x), labels, "precomputed", 0) == joined


def test_rings_are_apart_though_their_centres_coincide():
    x, labels = make_circles(400, noise=0.03, factor=0.4, random_state=0)
    assert count_joined(x, labels, "euclidean", 0) == 0
