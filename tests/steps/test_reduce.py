import pickle

import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import pdist, squareform
from scipy.stats import pearsonr, spearmanr, zscore
from sklearn import decomposition, manifold
from sklearn.datasets import make_swiss_roll
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hdgram import HdgramError, datasets, hd
from hdgram.methods.manifold import quality
from hdgram.methods.manifold.geodesics import squared_geodesics
from hdgram.methods.workers import Workers
from hdgram.records.registry import registered
from tests.drawn import Drawn
from tests.planted import blobs, disparity, purity, recall, spread_out

pytestmark = pytest.mark.filterwarnings("ignore::hdgram.HdgramWarning")
NAMED = [method for method in registered("reduce") if method != "pursuit"]


def reduced(x, *arguments, **options):
    return hd(x).reduce(*arguments, **options).to_numpy()


def stress(wanted, y):
    return np.sqrt(1 - (wanted @ pdist(y)) ** 2 / (wanted @ wanted) / (pdist(y) @ pdist(y)))


@pytest.mark.parametrize("method", [name for name in NAMED if name != "mca"])  # for categories
def test_planted_clusters_stay_apart(method):
    x, labels = blobs(150)
    assert purity(reduced(x + 5, method, 3 if method == "nmf" else 2), labels) > 0.95


@pytest.mark.parametrize("change", [lambda x: x + 1e9, lambda x: x * 1e-9], ids=["offset", "tiny"])
@pytest.mark.parametrize(
    ("method", "most"), [("pca", 1e-10), ("mds", 1e-5), ("isomap", 1e-8), ("tsne", 1e-3)]
)
def test_units_and_offsets_change_nothing(method, most, change):
    # Nearly flat, so that one map is best. A solid cloud has many, and rounding picks among them.
    x = spread_out(500) * [1, 1, 0.05, 0.05, 0.05]
    assert disparity(reduced(x, method), reduced(change(x), method)) < most


@pytest.mark.parametrize("method", NAMED)
def test_copies_of_a_row_land_together(method):
    y = reduced(np.tile(np.abs(spread_out(3)), (30, 1)), method).reshape(30, 3, 2)
    assert np.isfinite(y).all()
    assert np.ptp(y, axis=0).max() <= 1e-5 * pdist(y[0]).max()


@pytest.mark.parametrize("method", NAMED)
def test_a_graph_that_falls_apart_gives_finite_coordinates(method):
    assert np.isfinite(reduced(blobs(120, apart=1e4)[0] + 5, method)).all()


@pytest.mark.parametrize(
    ("options", "peer"),
    [
        ({"method": "isomap"}, manifold.Isomap(n_neighbors=10)),
        ({"method": "lle"}, manifold.LocallyLinearEmbedding(n_neighbors=12, random_state=0)),
        (
            {"method": "classical_mds", "metric": "manhattan"},
            manifold.ClassicalMDS(metric="cityblock"),
        ),
        (
            {"method": "kernel_pca", "gamma": 0.01},
            decomposition.KernelPCA(2, kernel="rbf", gamma=0.01),
        ),
        (
            {"method": "fa", "rotation": "varimax"},
            make_pipeline(StandardScaler(), decomposition.FactorAnalysis(2, rotation="varimax")),
        ),
    ],
    ids=lambda value: value["method"] if isinstance(value, dict) else "",
)
def test_methods_agree_with_scikit_learn(options, peer):
    x = make_swiss_roll(400, random_state=0)[0]
    fitted = hd(x[:350]).reduce(**options).fit()
    assert disparity(reduced(x[:350], **options), peer.fit_transform(x[:350])) < 1e-6
    if hasattr(peer, "transform"):
        assert disparity(fitted.transform(x[350:]).to_numpy(), peer.transform(x[350:])) < 1e-6


@pytest.mark.parametrize("kernel", ["rbf", "poly", "cosine", "linear"])
@pytest.mark.parametrize(("rows", "gamma"), [(60, 0.05), (900, 0.05), (900, 0.005), (900, 1e-9)])
def test_each_kernel_agrees_with_scikit_learn(kernel, rows, gamma):
    x = spread_out(rows + 20) + 3
    peer = decomposition.KernelPCA(2, kernel=kernel, gamma=gamma)
    options = {"gamma": gamma} if kernel in ("rbf", "poly") else {}
    spec = hd(x[:rows]).reduce("kernel_pca", kernel=kernel, **options)
    ours = np.vstack([spec.to_numpy(), spec.fit().transform(x[rows:]).to_numpy()])
    expected = np.vstack([peer.fit_transform(x[:rows]), peer.transform(x[rows:])])
    np.testing.assert_allclose(np.abs(ours), np.abs(expected), atol=1e-4 * expected.std())


@pytest.mark.parametrize("shape", [(300, 12), (25, 60)])
@pytest.mark.parametrize("alpha", [0.5, 4])
def test_sparse_pca_agrees_with_scikit_learn(shape, alpha):
    x = blobs(*shape)[0]
    peer = decomposition.SparsePCA(2, alpha=alpha, random_state=0).fit(x)
    spec = hd(x).reduce("sparse_pca", alpha=alpha)
    loadings = spec.fit().loadings.drop("dimension").to_numpy().T
    alike = np.abs(loadings @ peer.components_.T).argmax(axis=1)  # its order means nothing
    np.testing.assert_allclose(np.abs(loadings), np.abs(peer.components_[alike]), atol=0.01)
    assert disparity(spec.to_numpy(), peer.transform(x)) < 1e-4


@pytest.mark.parametrize("dims", [2, 6, 12])
@pytest.mark.parametrize("as_matrix", [np.asarray, csr_array])
def test_nmf_fits_as_closely_as_scikit_learns(dims, as_matrix):
    x = hd(datasets.digits(), exclude="digit").to_numpy()[:600]
    peer = decomposition.NMF(dims, max_iter=2_000, random_state=0).fit(x)
    spec = hd(as_matrix(x)).reduce("nmf", dims)
    scores, parts = spec.to_numpy(), spec.fit().loadings.drop("dimension").to_numpy().T
    assert min(scores.min(), parts.min()) >= 0
    assert np.linalg.norm(scores @ parts - x) < 1.01 * peer.reconstruction_err_
    placed = spec.fit().transform(x[:5]).to_numpy()
    np.testing.assert_allclose(placed, [nnls(parts.T, row)[0] for row in x[:5]], atol=1e-6)
    np.testing.assert_allclose(placed, scores[:5], atol=1e-6)


@pytest.mark.parametrize("rotation", [None, "quartimax"])
@pytest.mark.parametrize("shape", [(900, 30), (900, 90), (70, 300)])
def test_factor_analysis_finds_scikit_learns_loadings_and_scores(shape, rotation):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(shape[0], 3)) @ rng.laplace(size=(3, shape[1]))
    x += rng.normal(5, np.linspace(0.5, 2, shape[1]), shape)
    # It divides by n, where R and hdgram divide by n − 1.
    tolerance = 1e-6 if shape[0] > shape[1] else 1e-2  # wide tables are not polished
    peer = decomposition.FactorAnalysis(3, tol=tolerance, svd_method="lapack", rotation=rotation)
    expected = peer.fit_transform(zscore(x)) * np.sqrt(1 - 1 / len(x))
    spec = hd(x).reduce("fa", 3, rotation=rotation)
    loadings = spec.fit().loadings.drop("dimension").to_numpy() / x.std(axis=0, ddof=1)[:, None]
    turn = np.rint(np.linalg.lstsq(loadings, peer.components_.T)[0])  # order and signs
    np.testing.assert_allclose(loadings @ turn, peer.components_.T, atol=2e-3)
    np.testing.assert_allclose(spec.to_numpy() @ turn, expected, atol=2e-3)


def test_factor_analysis_keeps_features_of_any_size_apart():
    x = blobs(2_000, 8)[0] * np.logspace(-4, 4, 8) + 1e5
    assert disparity(reduced(x, "fa"), reduced(zscore(x), "fa")) < 1e-6


@pytest.mark.parametrize("x", [make_swiss_roll(900, random_state=0)[0], spread_out(700, 12)])
def test_geodesics_are_dijkstras(x):
    graph = kneighbors_graph(x, 8, mode="distance")
    with Workers() as workers:
        squares = squared_geodesics(csr_array(graph), workers)
    np.testing.assert_allclose(np.sqrt(squares), dijkstra(graph, directed=False), rtol=1e-5)


def test_ica_unmixes():
    sources = np.random.default_rng(0).uniform(size=(2_000, 2))
    y = reduced(sources @ [[1, 2, 0.5], [2, -1, 1]], "ica")
    assert np.abs(np.corrcoef(sources.T, y.T)[:2, 2:]).max(axis=1).min() > 0.99


def test_mds_stress_is_no_higher_than_scikit_learns():
    x = hd(datasets.digits()).to_numpy()[:300]
    peer = manifold.MDS(init="classical_mds", n_init=1).fit_transform(x)
    assert stress(pdist(x), reduced(x, "mds")) <= stress(pdist(x), peer) * 1.001


def test_mds_reports_the_stress_of_its_coordinates():
    spec = hd(x := spread_out(5)).reduce("mds")
    wanted, actual = pdist(x), pdist(spec.to_numpy())
    assert spec.quality()["stress"].item() == pytest.approx(
        np.linalg.norm(actual - wanted) / np.linalg.norm(wanted), abs=1e-4
    )


def test_ordinal_mds_sees_through_a_monotone_warp():
    x = spread_out(60, 2)
    warped = squareform(np.expm1(pdist(x) / 3))
    ordinal, metric = (
        reduced(warped, "mds", metric="precomputed", ordinal=flag) for flag in (True, False)
    )
    assert disparity(x, ordinal) < 0.002 < disparity(x, metric)
    assert spearmanr(pdist(x), pdist(ordinal))[0] > 0.998


@pytest.mark.parametrize("method", ["mds", "classical_mds", "isomap"])
def test_precomputed_and_callable_metrics_match_the_named_one(method):
    x = spread_out(50)
    named = reduced(x, method, metric="manhattan")
    assert (
        disparity(named, reduced(squareform(pdist(x, "cityblock")), method, metric="precomputed"))
        < 1e-8
    )
    assert disparity(named, reduced(x, method, metric=lambda a, b: np.abs(a - b).sum())) < 1e-8


@pytest.mark.parametrize("method", ["mds", "tsne"])
@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.ones((4, 3)), "square"),
        ([[0, 1], [2, 0]], "not symmetric at row 0"),
        ([[0, -1], [-1, 0]], "negative"),
        ([[1, 0.5], [0.5, 1]], "diagonal"),
    ],
)
def test_precomputed_distances_are_checked(method, matrix, message):
    with pytest.raises(HdgramError, match=message):
        reduced(np.array(matrix), method, metric="precomputed")


def test_a_users_estimator_keeps_its_own_size_and_is_not_changed():
    x, own = spread_out(), decomposition.TruncatedSVD(3)
    assert reduced(x, own).shape == (200, 3)
    assert reduced(x, own, dims=4).shape == (200, 4)
    assert (own.n_components, own.random_state, hasattr(own, "components_")) == (3, None, False)


def test_groups_are_reduced_apart():
    frame = datasets.iris()
    np.testing.assert_allclose(
        hd(frame).reduce(by="species").to_numpy()[50:100], reduced(frame[50:100]), atol=1e-10
    )


def test_replaced_columns_keep_their_first_values():
    spec = hd(datasets.iris()).normalize().reduce().tooltip("petal_length")
    assert Drawn(spec).spoken()[0]["petal_length"] == "1.4"


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("method", ["tsne", "mds", "pca", "spectral"])
def test_a_new_row_lands_in_one_place_alone_or_in_a_batch(method, dims):
    x, labels = blobs(240)
    spec = hd(x[:200]).normalize().reduce(method, dims)
    fitted, old = spec.fit(), spec.to_numpy()
    batch = fitted.transform(x[200:]).to_numpy()
    np.testing.assert_allclose(
        fitted.transform(x[205:206]).to_numpy()[0], batch[5], atol=1e-6 * np.ptp(old)
    )
    assert purity(np.vstack([old, batch]), labels) > 0.98
    np.testing.assert_allclose(fitted.transform(x[:200]).to_numpy(), old, atol=0.02 * np.ptp(old))


def test_loadings_variance_and_inverse():
    x = hd(frame := datasets.wine()).to_numpy()
    spec = hd(frame).normalize().reduce(dims=13)
    fitted, peer = spec.fit(), decomposition.PCA().fit((x - x.mean(axis=0)) / x.std(axis=0, ddof=1))
    np.testing.assert_allclose(fitted.explained_variance_ratio, peer.explained_variance_ratio_)
    np.testing.assert_allclose(fitted.loadings.drop("dimension"), peer.components_.T, atol=1e-8)
    restored = fitted.inverse_transform(spec)
    assert restored.columns == frame.columns[:-1]
    np.testing.assert_allclose(restored, x)


def test_what_does_not_exist_is_refused():
    fitted = hd(spread_out(40)).reduce("tsne").fit()
    for ask, message in [
        (lambda: fitted.loadings, "no loadings"),
        (lambda: fitted.inverse_transform([[0, 0]]), "no inverse"),
        (lambda: fitted.transform(spread_out(4, 6)), "takes 5 columns"),
    ]:
        with pytest.raises(HdgramError, match=message):
            ask()


def test_a_fit_keeps_its_roles():
    frame = datasets.iris()
    spec = hd(frame).color("petal_width").reduce()
    new = (
        spec.fit()
        .transform(frame[frame.columns[::-1]].with_columns(extra=1.0))
        .size("sepal_length")
    )
    np.testing.assert_allclose(new.to_numpy(), spec.to_numpy())


def test_quality_matches_independent_measures():
    x = spread_out(300)
    spec = hd(x).reduce()
    y, upper = spec.to_numpy(), np.triu_indices(300, 1)
    assert spec.quality(k=7).row(0, named=True) == pytest.approx(
        {
            "trustworthiness": manifold.trustworthiness(x, y, n_neighbors=7),
            "continuity": manifold.trustworthiness(y, x, n_neighbors=7),
            "knn_recall": recall(x, y, 7),
            "distance_correlation": pearsonr(pdist(x), pdist(y))[0],
            "covariance_correlation": pearsonr(np.cov(x)[upper], np.cov(y)[upper])[0],
            "stress": stress(pdist(x), y),
            "rows_judged": 300,
        }
    )


def test_quality_of_many_rows_comes_from_a_stated_sample():
    x = spread_out(2_000)
    (whole,), (part,) = (
        quality.quality(x, [x[:, :3]], 10, "euclidean", 0, most_pairs=n) for n in (10**7, 10**6)
    )
    assert (whole.pop("rows_judged"), part.pop("rows_judged")) == (2_000, 500)
    assert part == pytest.approx(whole, abs=0.02)


def test_distortion_is_the_share_of_neighbours_lost():
    x = spread_out(200)
    frame = hd(x).reduce().with_columns(lost="distortion").collect()
    assert frame["lost"].mean() == pytest.approx(1 - recall(x, frame["dim1", "dim2"].to_numpy()))


def test_scree_rises_to_one():
    drawn = Drawn(hd(spread_out()).scree())
    assert drawn.legend == ["variance explained", "correlation of distances", "neighbours kept"]
    values = np.array([float(said["quality"]) for said in drawn.spoken()]).reshape(3, 5)
    np.testing.assert_allclose(
        values[0],
        decomposition.PCA().fit(spread_out()).explained_variance_ratio_.cumsum(),
        atol=1e-3,
    )
    np.testing.assert_allclose(values[:, -1], 1)
    assert Drawn(hd(spread_out(80)).reduce("mds").scree(3, measures="stress")).count() == 3


@pytest.mark.parametrize("shape", ["small", "cloud", "thread"])
def test_spectral_embedding_matches_scikit_learn_on_the_same_graph(shape):
    x = spread_out(100 if shape == "small" else 1_200, 6)
    x = x * [1, 1e-3, 1e-3, 1e-3, 1e-3, 1e-3] if shape == "thread" else x
    graph = kneighbors_graph(x, 15)
    theirs = manifold.spectral_embedding((graph + graph.T) / 2, n_components=2, random_state=0)
    assert disparity(hd(x).reduce("spectral").to_numpy(), theirs) < 1e-4


@pytest.mark.parametrize("method", ["spectral", "lle"])
@pytest.mark.parametrize("apart", [8, 1e3], ids=["barely touching", "separate"])
def test_parts_of_a_graph_are_apart_and_none_is_a_dot(method, apart):
    x, labels = blobs(900, apart=apart)
    y = hd(x).reduce(method).to_numpy()
    assert purity(y, labels) > 0.98
    assert min(pdist(y[labels == k]).mean() for k in range(3)) > 0.02 * pdist(y).max()


def test_a_pickled_ppca_fit_holds_no_rows():
    x = spread_out(5_000)
    assert len(pickle.dumps(hd(x).reduce("ppca").fit())) < x.nbytes / 10
