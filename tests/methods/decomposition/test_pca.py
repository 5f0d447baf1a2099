import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from hdgram import HdgramError, hd
from hdgram.methods.decomposition import pca
from hdgram.methods.stats.summaries import CrossProducts, Moments
from tests.planted import spread_out, with_gaps


def exact_scores(x, dims):
    centred = x - x.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False).Vh[:dims]
    return centred @ axes.T * np.sign(axes[np.arange(dims), np.abs(axes).argmax(axis=1)])


@pytest.mark.parametrize("shape", [(500, 20), (20, 500), (40_000, 60), (700, 400), (3, 3)])
def test_pca_matches_an_exact_svd(shape):
    x = np.random.default_rng(0).normal(5, 1, shape) * np.linspace(2, 1, shape[1])
    np.testing.assert_allclose(hd(x).reduce().to_numpy(), exact_scores(x, 2), atol=1e-8, rtol=0)


@pytest.mark.parametrize("wrap", [np.asarray, np.asfortranarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("shape", [(300, 120), (120, 300)])
def test_the_iterative_route_is_exact_too(monkeypatch, wrap, shape):
    monkeypatch.setattr(pca, "DIRECT_SIDE", 50)
    x = scipy.sparse.random_array(shape, density=0.2, rng=0).toarray()
    np.testing.assert_allclose(
        hd(wrap(x)).reduce(dims=3).to_numpy(), exact_scores(x, 3), atol=1e-8, rtol=0
    )


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "change", [lambda x: x + 1, lambda x: x + 1e6, lambda x: x * 1e-20, lambda x: x.astype("f4")]
)
def test_the_iterative_route_in_many_pieces(monkeypatch, change, order):
    monkeypatch.setattr(pca, "DIRECT_SIDE", 50)
    x = change(np.random.default_rng(0).normal(size=(1_500, 300)) * np.linspace(2, 1, 300))
    fitted, exact = pca.PCA().fit(np.array(x, order=order)), exact_scores(x.astype(float), 2)
    np.testing.assert_allclose(
        fitted.transform(x.astype(float)) / exact.std(), exact / exact.std(), atol=1e-7
    )
    shares = exact.var(axis=0) / x.astype(float).var(axis=0).sum()
    np.testing.assert_allclose(fitted.explained_variance_ratio_, shares, rtol=1e-8)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "change",
    [
        lambda x: x + 1,
        lambda x: x + 1e9,
        lambda x: x.astype("f4"),
        lambda x: x * 1e-30,
        lambda x: x * 1e60,
        lambda x: x * np.r_[100, np.ones(299)],
        lambda x: x + 1e4 * x[:, :1],
    ],
)
def test_the_iterative_route_at_any_scale(monkeypatch, change, order):
    monkeypatch.setattr(pca, "DIRECT_SIDE", 50)
    x = change(np.random.default_rng(0).normal(size=(1_500, 300)) * np.linspace(2, 1, 300))
    fitted, exact = pca.PCA(dims=3).fit(np.array(x, order=order)), exact_scores(x.astype(float), 3)
    errors = (fitted.transform(x.astype(float)) - exact) / exact.std(axis=0)
    assert np.sqrt(np.square(errors).mean(axis=0)).max() < 1e-6
    shares = exact.var(axis=0) / x.astype(float).var(axis=0).sum()
    np.testing.assert_allclose(fitted.explained_variance_ratio_, shares, rtol=1e-6)


def test_a_very_wide_sparse_matrix_is_exact():
    x = scipy.sparse.random_array((60, 30_000), density=0.002, rng=0)
    np.testing.assert_allclose(hd(x).reduce().to_numpy(), exact_scores(x.toarray(), 2), atol=1e-8)


@pytest.mark.parametrize("shape", [(1_500, 150), (150, 600)])
def test_many_axes_come_from_cross_products_and_are_exact(monkeypatch, shape):
    monkeypatch.setattr(pca, "DIRECT_SIDE", 50)
    monkeypatch.delattr(pca, "lanczos_axes")
    x = np.random.default_rng(0).normal(size=shape)
    np.testing.assert_allclose(pca.PCA(dims=30).fit_transform(x), exact_scores(x, 30), atol=1e-8)


def test_a_rough_fit_keeps_the_real_axes_and_every_share(monkeypatch):
    monkeypatch.setattr(pca, "DIRECT_SIDE", 50)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(900, 700)) + rng.normal(size=(900, 3)) @ rng.normal(size=(3, 700))
    rough, exact = pca.PCA(dims=10, rough=True).fit(x), exact_scores(x, 10)
    np.testing.assert_allclose(rough.transform(x)[:, :3], exact[:, :3], atol=1e-8)
    np.testing.assert_allclose(rough.explained_variance_, exact.var(axis=0, ddof=1), rtol=1e-2)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("rank", [0, 1])
def test_the_iterative_route_past_the_rank(monkeypatch, order, rank):
    monkeypatch.setattr(pca, "DIRECT_SIDE", 50)
    x = np.array(0.1 + rank * np.outer(np.arange(200), np.arange(100)), order=order)
    fitted = pca.PCA(dims=3).fit(x)
    np.testing.assert_allclose(fitted.components_ @ fitted.components_.T, np.eye(3), atol=1e-9)
    np.testing.assert_allclose(fitted.explained_variance_ratio_, [rank, 0, 0], atol=1e-9)
    np.testing.assert_allclose(fitted.inverse_transform(fitted.transform(x)), x, atol=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x,
        lambda x: x + 1e3,
        lambda x: x * 1e-30,
        lambda x: x * 1e30,
        lambda x: x * np.r_[1e5, np.ones(399)],
    ],
)
def test_tall_matrices_at_any_scale(change):
    x = change(np.random.default_rng(0).normal(size=(4_100, 400)) * np.linspace(2, 1, 400))
    fitted, exact = pca.PCA().fit(x), exact_scores(x, 2)
    np.testing.assert_allclose(
        *(y / exact.std(axis=0) for y in (fitted.transform(x), exact)), atol=1e-9
    )
    shares = exact.var(axis=0) / x.var(axis=0).sum()
    np.testing.assert_allclose(fitted.explained_variance_ratio_, shares, rtol=1e-10)


def test_small_components_survive_a_huge_one():
    x = spread_out(300, 5) * [1, 1, 1e9, 1, 1]
    np.testing.assert_allclose(
        pca.PCA(dims=3).fit_transform(x)[:, 1:], exact_scores(x, 3)[:, 1:], atol=1e-5
    )


def test_row_order_changes_nothing():
    x = spread_out()
    np.testing.assert_allclose(
        hd(x[::-1]).reduce().to_numpy()[::-1], hd(x).reduce().to_numpy(), atol=1e-10
    )


def test_too_many_components():
    with pytest.raises(HdgramError, match="at most 5"):
        hd(spread_out()).reduce(dims=6).collect()


@given(st.integers(0, 40), st.integers(0, 99))
def test_summaries_merge_to_those_of_the_whole(cut, seed):
    x = spread_out(40, 3, seed) + 1e6
    scatter = CrossProducts.of(x[:cut]) + CrossProducts.of(x[cut:])
    np.testing.assert_allclose(scatter.products / 39, np.cov(x.T), atol=1e-7)
    x = with_gaps(x, 0.2, seed)
    moments = Moments.of(x[:cut]) + Moments.of(x[cut:])
    np.testing.assert_allclose(moments.sd, np.nanstd(x, axis=0, ddof=1), atol=1e-7)
    np.testing.assert_array_equal(moments.low, np.nanmin(x, axis=0))


def test_all_the_components_of_a_wide_matrix():
    x = np.random.default_rng(0).normal(3, 1, (30, 200))
    fitted = pca.PCA(dims=None).fit(x)
    np.testing.assert_allclose(fitted.components_ @ fitted.components_.T, np.eye(30), atol=1e-10)
    np.testing.assert_allclose(fitted.transform(x), exact_scores(x, 30), atol=1e-9)
    assert fitted.explained_variance_[-1] == 0


def test_equal_components_are_all_found():
    x = scipy.sparse.csr_array(np.tile(np.diag(np.r_[np.full(20, 2.0), np.ones(180)]), (3, 1)))
    exact = np.linalg.eigvalsh(np.cov(x.toarray().T))[::-1]
    np.testing.assert_allclose(pca.PCA(dims=30).fit(x).explained_variance_, exact[:30])


def test_a_well_filled_sparse_matrix_is_unpacked_a_chunk_at_a_time(monkeypatch):
    monkeypatch.setattr("hdgram.methods.batches._CHUNK_CELLS", 1)
    x = scipy.sparse.random_array((900, 40), density=0.5, format="csr", rng=0)
    centred = x.toarray() - x.mean(axis=0)
    expected = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:3].T
    np.testing.assert_allclose(abs(hd(x).reduce(dims=3).to_numpy()), abs(expected), atol=1e-9)
