"""Steps that keep a matrix sparse, under a memory limit that its dense form would break."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse, stats
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import SVC

from hdgram import HdgramError, hd
from hdgram.engine import featurewise
from tests.planted import purity

ROWS, WIDTH = 900, 600
TOPIC = np.arange(ROWS) % 3
_RNG = np.random.default_rng(0)
_RATES = np.where(np.arange(WIDTH) // 12 == TOPIC[:, None], 0.7, 0.01)
DENSE = (_RNG.random((ROWS, WIDTH)) < _RATES) * (1 + _RNG.random((ROWS, WIDTH)))
WORDS = sparse.csr_array(DENSE)
LABELS = np.array(["a", "b", "c"])[TOPIC]


@pytest.fixture
def tight(monkeypatch):
    return lambda: monkeypatch.setenv("HDGRAM_MEMORY_GB", str(DENSE.nbytes / 4e9))


@pytest.mark.parametrize(
    "chain",
    [
        lambda s: s.reduce("ppca"),
        lambda s: s.factors({"left": [f"x{j + 1}" for j in range(WIDTH)]}, dims=2),
        lambda s: s.dimensions(),
    ],
)
def test_it_gives_what_the_dense_matrix_does(chain, tight):
    expected = chain(hd(DENSE)).collect()
    tight()
    assert_frame_equal(chain(hd(WORDS)).collect(), expected, abs_tol=1e-7)


def test_quality_is_that_of_the_dense_matrix(tight):
    expected = hd(DENSE).reduce().quality()
    tight()
    assert_frame_equal(hd(WORDS).reduce().quality(), expected, abs_tol=1e-6)


def test_statistics_count_the_zeros_that_are_not_stored():
    rng = np.random.default_rng(1)
    shares = np.r_[0, 0.3, 0.6, 0.9, 1, 1, np.full(294, 0.02)]
    x = rng.normal(np.linspace(3, -3, 300), 2, (400, 300)) * (rng.random((400, 300)) < shares)
    x[:, 5], x[:2, 6:] = 7, [[1], [-1]]
    found = hd(sparse.csr_array(x)).dimensions().collect()
    varies = x.std(axis=0) > 0
    assert found["max_correlation"].is_null().to_list() == (~varies).tolist()
    x, found = x[:, varies], found.filter(varies)
    q1, q3 = np.quantile(x, [0.25, 0.75], axis=0)
    expected = {
        "mean": x.mean(axis=0), "sd": x.std(axis=0, ddof=1), "skew": stats.skew(x),
        "kurtosis": stats.kurtosis(x), "min": x.min(axis=0), "q1": q1, "q3": q3,
        "median": np.median(x, axis=0), "max": x.max(axis=0),
        "unique": [len(set(column)) for column in x.T],
        "outliers": 100 * ((x < q1 - 1.5 * (q3 - q1)) | (x > q3 + 1.5 * (q3 - q1))).mean(axis=0),
        "max_correlation": np.abs(np.corrcoef(x.T) - np.eye(x.shape[1])).max(axis=0),
    }  # fmt: skip
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("model", ["logistic", "ridge", "tree", "svm", MultinomialNB()])
def test_predictions(model, tight):
    tight()
    spec = hd(WORDS).predict(model, LABELS)
    assert spec.quality()["accuracy"].item() > 0.9
    placed = spec.fit().transform(WORDS[:60]).collect()["predicted"]
    assert (placed.cast(pl.String).to_numpy() == LABELS[:60]).mean() > 0.9


def test_a_model_that_needs_dense_rows_gets_them(tight):
    assert hd(WORDS).predict("naive_bayes", LABELS).quality()["accuracy"].item() > 0.5
    tight()
    with pytest.raises(HdgramError, match="dense needs"):
        hd(WORDS).predict("naive_bayes", LABELS).quality()


def test_kmeans(tight):
    spec = hd(WORDS).cluster(k=3)
    labels = spec.collect()["cluster"]
    assert adjusted_rand_score(TOPIC, labels.to_physical()) > 0.95
    for rows in (WORDS[:50], DENSE[:50]):
        assert spec.fit().transform(rows).collect()["cluster"].equals(labels[:50])
    assert hd(WORDS).cluster().quality()["clusters"].item() == 3
    tight()
    assert hd(WORDS).cluster(k=3).quality()["clusters"].item() == 3


def test_a_dense_method_gets_principal_components(monkeypatch):
    monkeypatch.setattr(featurewise, "DENSE_CELLS", 1_000)
    spec = hd(WORDS).reduce("tsne")
    assert purity(spec.to_numpy(), TOPIC) > 0.95
    assert "first reduced to 50 principal components" in spec.explain()


def test_scaling_within_groups_checks_the_room_for_its_dense_result(tight):
    tight()
    with pytest.raises(HdgramError, match="dense needs"):
        hd([WORDS, WORDS]).normalize("log1p", by="dataset").fit()


def gappy():
    """Columns from empty to full, of few values, so that zero is often but not always the fill."""
    rng = np.random.default_rng(2)
    shares = np.r_[0, np.linspace(0.3, 1, 15), np.full(WIDTH - 16, 0.02)]
    x = rng.choice([-2.0, 1, 3, 3, 5], DENSE.shape) * (rng.random(DENSE.shape) < shares)
    x[:20, 1:], x[20:30] = [[4], [-7]] * 10, np.where(rng.random((10, WIDTH)) < 0.5, np.nan, 1)
    x[:, 0] *= 0
    return x


@pytest.mark.parametrize("method", ["mean", "median", "mode"])
def test_stored_gaps_are_filled_as_scikit_learn_fills_them(method, tight, monkeypatch):
    x, peer = gappy(), SimpleImputer(strategy=method.replace("mode", "most_frequent"))
    expected, spec = peer.fit_transform(x), hd(sparse.csr_array(x)).impute(method)
    tight()
    fitted, scores = spec.fit(), spec.reduce().to_numpy()
    monkeypatch.delenv("HDGRAM_MEMORY_GB")
    np.testing.assert_allclose(spec.to_numpy(), expected, atol=1e-12)
    np.testing.assert_allclose(scores, hd(expected).reduce().to_numpy(), atol=1e-6)
    shares = spec.with_columns(share="imputed").collect()["share"]
    np.testing.assert_allclose(shares, np.isnan(x).mean(axis=1))
    for rows in (x[15:40], sparse.csr_array(x[15:40])):
        np.testing.assert_allclose(fitted.transform(rows).to_numpy(), expected[15:40], atol=1e-12)


@pytest.mark.filterwarnings("ignore::hdgram.HdgramWarning")
@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize(
    "chain",
    [
        lambda s: s.impute("mean"),
        lambda s: s.impute("median").normalize("sum", over="rows"),
        lambda s: s.impute("knn"),
        lambda s: s.normalize("log1p").impute("mode"),
        lambda s: s.filter("x2 > 0").impute("mode"),
        lambda s: s.reduce("ppca"),
        lambda s: s.reduce(),
        lambda s: s.dimensions(),
    ],
)
def test_stored_gaps_give_what_dense_ones_do(chain, blank):
    x = np.abs(gappy()[:80, :20])
    if blank:
        x[40], x[:, 7] = np.nan, np.nan
    found, expected = chain(hd(sparse.csr_array(x))), chain(hd(x))
    assert_frame_equal(found.collect(), expected.collect(), abs_tol=1e-7)


def test_stored_gaps_are_named_as_the_reason_for_a_dense_matrix(tight):
    tight()
    with pytest.raises(HdgramError, match=r"stores NaN: add impute\('mean'\)"):
        hd(sparse.csr_array(gappy())).reduce().collect()


@pytest.mark.parametrize("value", [np.inf, -1e200])
def test_a_stored_value_that_is_too_large_is_named(value, tight):
    x = DENSE.copy()
    x[5, 2] = value
    tight()
    with pytest.raises(HdgramError, match="'x3' holds .* in row 5"):
        hd(sparse.csr_array(x)).reduce().collect()


def test_a_model_fitted_on_dense_rows_takes_sparse_ones():
    fitted = hd(DENSE).predict(SVC(), LABELS).fit()
    placed, expected = (fitted.transform(x[:60]).collect()["predicted"] for x in (WORDS, DENSE))
    assert placed.equals(expected)
