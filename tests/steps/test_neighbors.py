"""Each row's nearest rows, against SciPy's distances."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from hdgram import HdgramError, hd

X = np.random.default_rng(0).normal(size=(200, 7))


def nearest(a, b, metric="euclidean"):
    return cdist(a, b, metric.replace("manhattan", "cityblock")).argsort(axis=1)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "correlation"])
def test_they_are_the_nearest_in_order(metric, form, monkeypatch):
    monkeypatch.setattr("hdgram.methods.neighbors.nearest.DENSE_CELLS", 0)
    spec = hd(form(X)).neighbors(5, metric=metric)
    assert spec.collect()["neighbors"].to_list() == nearest(X, X, metric)[:, 1:6].tolist()
    placed = spec.fit().transform(form(X[:9] + 0.5)).collect()
    assert placed["neighbors"].to_list() == nearest(X[:9] + 0.5, X, metric)[:, :5].tolist()


def test_they_are_numbers_of_input_rows_and_an_empty_row_has_none():
    x = X.copy()
    x[3] = np.nan
    found = hd(x).neighbors(2).collect()["neighbors"].to_list()
    kept = np.delete(np.arange(200), 3)
    assert found.pop(3) is None and found == kept[nearest(X[kept], X[kept])[:, 1:3]].tolist()


def test_a_table_of_distances_is_taken_as_that():
    found = hd(cdist(X, X)).neighbors(3).collect()["neighbors"]
    assert found.to_list() == nearest(X, X)[:, 1:4].tolist()


def test_a_column_of_that_name_is_not_overwritten():
    with pytest.raises(HdgramError, match="overwrite"):
        hd({"a": [1.0, 2.0], "neighbors": ["x", "y"]}).neighbors().collect()
