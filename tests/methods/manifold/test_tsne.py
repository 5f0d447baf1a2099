import _thread
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl
from scipy.stats import entropy
from sklearn.manifold import TSNE

from hdgram import HdgramError, datasets, hd, progress
from hdgram.methods.manifold.affinity import conditional_affinities
from hdgram.methods.manifold.tsne import descent
from hdgram.methods.manifold.tsne.forces import repel
from hdgram.methods.manifold.tsne.tree import Tree
from tests.planted import blobs, neighbors, purity, recall


def tsne(x, **options):
    return hd(x).reduce("tsne", **options).to_numpy()


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize(("angle", "tolerance"), [(0.0, 1e-4), (descent.ANGLE, 0.05)])
def test_repulsion_matches_the_plain_sum(dims, angle, tolerance):
    y = (blobs(900, dims, 3, 9)[0] * 4).astype(np.float32)
    tree = Tree(len(y), dims)
    tree.rebuild(np.ascontiguousarray(y.T[:, ::-1] * 0.1 + y.T))  # a tree that has grown stale
    tree.refit(np.ascontiguousarray(y.T))
    push, totals = np.zeros((dims, len(y)), np.float32), np.zeros(len(y), np.float32)
    x1, x2, x3 = (*tree.points, None)[:3]
    repel(
        x1,
        x2,
        x3,
        tree.links,
        tree.cells,
        tree.groups,
        angle,
        np.zeros((4, 916), np.float32),
        push,
        totals,
    )
    apart = (y[:, None] - y)[tree.order].astype(float)
    w = 1 / (1 + np.square(apart).sum(axis=2))
    kernel = w ** (dims / 2)  # Student's t, with dims − 1 degrees of freedom
    expected = np.einsum("ij,ijd->di", kernel * w, apart)
    assert np.linalg.norm(push - expected) < tolerance * np.linalg.norm(expected)
    assert totals.sum() == pytest.approx(kernel.sum() - len(y), rel=tolerance)


@pytest.mark.parametrize("perplexity", [2, 10, 29])
def test_affinities_have_the_perplexity(perplexity):
    distances = np.sort(
        np.random.default_rng(0).lognormal(size=(200, 90)) ** np.linspace(0.01, 3, 200)[:, None]
    )
    weights = conditional_affinities(distances.astype(np.float32), perplexity)
    np.testing.assert_allclose(np.exp(entropy(weights, axis=1)), perplexity, rtol=1e-3)


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_it_keeps_neighbours_as_well_as_scikit_learn(dims):
    x = hd(datasets.digits()).to_numpy()[:500]
    assert (
        recall(x, tsne(x, dims=dims))
        > recall(x, TSNE(dims, random_state=0).fit_transform(x)) - 0.01
    )


def test_large_inputs_find_their_clusters():
    x, labels = blobs(11_000, 12, 12)
    assert purity(tsne(x), labels) > 0.99


def test_landmarks_keep_neighbours_and_clusters_too_small_for_a_sample(monkeypatch):
    rng = np.random.default_rng(0)
    labels = np.r_[np.arange(3_900) % 5, np.arange(5, 13).repeat(12)]
    x = rng.normal(size=(13, 12))[labels] * 6 + rng.normal(size=(len(labels), 12))
    whole = tsne(x)
    monkeypatch.setattr("hdgram.methods.manifold.tsne.MANY_ROWS", 1_000)
    staged = tsne(x + 1)  # other rows, so that the first map is not taken from the cache
    assert np.abs(staged - whole).max() > 1
    assert recall(x, staged) > recall(x, whole) - 0.02
    assert (labels[neighbors(staged, 5)] == labels[:, None])[labels >= 5].mean() > 0.99


def test_perplexity_adapts_unless_it_is_given():
    x, _ = blobs(10)
    assert np.isfinite(tsne(x)).all()
    assert np.ptp(tsne(x[:2])) > 0
    with pytest.raises(HdgramError, match="perplexity=30 is too large for 10"):
        tsne(x, perplexity=30)


def test_identical_rows_are_refused():
    with pytest.raises(HdgramError, match="all the same"):
        tsne(np.ones((40, 3)))


def test_python_threads_do_not_disturb_each_other():
    inputs = [blobs(900, seed=seed)[0] for seed in range(4)]
    alone, threads = list(map(tsne, inputs)), threadpoolctl.threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(tsne, inputs)), alone)
    assert threadpoolctl.threadpool_info() == threads


def test_ctrl_c_stops_it_at_the_next_step(monkeypatch):
    steps, step, threads = [], descent.Descent.step, threading.active_count()

    def interrupted(self, *arguments):
        steps.append(step(self, *arguments))
        if len(steps) == 5:
            _thread.interrupt_main()

    monkeypatch.setattr(descent.Descent, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        tsne(blobs(900)[0])
    assert len(steps) <= 6
    assert threading.active_count() <= threads


def test_progress_shows_only_to_a_watcher(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    tsne(blobs(60)[0])
    assert capsys.readouterr().err == ""
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    tsne(blobs(60)[0])
    assert "t-SNE" in capsys.readouterr().err


def test_a_tree_whose_points_have_scattered_is_rebuilt():
    before, after = np.random.default_rng(0).uniform(0, 100, (2, 2, 20_000)).astype(np.float32)
    tree = Tree(20_000, 2)
    tree.rebuild(before)
    order = tree.order.copy()
    tree.refit(before * np.float32(1.05))
    assert np.array_equal(tree.order, order)
    tree.refit(after)
    widths = [np.ptp(after[:, tree.order[a:b]], axis=1) for a, b, _ in tree.links[tree.groups]]
    assert np.max(widths) < 15
