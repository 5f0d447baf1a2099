"""A method whose memory is quadratic refuses a long table before any work is spent on it."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from hdgram import HdgramError, hd
from hdgram.engine.validate import ValidateFeatures

X = np.random.default_rng(0).normal(size=(3_000, 4))
GAPPY = np.where(X > 2, np.nan, X)
CHAINS = [
    *(
        lambda s, method=method: s.reduce(method)
        for method in ("mds", "isomap", "lle", "kernel_pca")
    ),
    lambda s: s.reduce("classical_mds", metric="cosine"),
    lambda s: s.cluster("agglomerative", k=2),
]


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.005")


@pytest.mark.parametrize("chain", CHAINS)
@pytest.mark.parametrize("data", [GAPPY, sparse.csr_array(X), pl.LazyFrame(GAPPY)])
def test_not_even_the_first_pass_is_made(chain, data, monkeypatch):
    monkeypatch.setattr(ValidateFeatures, "run", lambda *_: pytest.fail("the table was read"))
    with pytest.raises(HdgramError, match="of 3,000 rows needs about"):
        chain(hd(data)).collect()


def test_repeated_and_blank_rows_do_not_count():
    assert hd(np.tile(X[:100], (30, 1))).reduce("isomap").to_numpy().shape == (3_000, 2)
    mostly_blank = np.where(np.arange(3_000)[:, None] < 100, X, np.nan)
    assert np.isfinite(hd(mostly_blank).reduce("mds").to_numpy()).all(axis=1).sum() == 100


def test_small_groups_are_not_refused():
    assert (
        len(hd(list(X.reshape(10, 300, 4))).reduce("kernel_pca", by="dataset").collect()) == 3_000
    )
