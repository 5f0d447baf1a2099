"""What must hold for every step and method."""

import pickle
import random

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.cluster import Birch
from sklearn.ensemble import IsolationForest
from sklearn.random_projection import GaussianRandomProjection

from hdgram import HdgramError, hd
from hdgram.steps import align, cluster, impute, normalize, outliers, reduce, vectorize
from tests.planted import blobs, with_gaps

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")  # users' estimators may speak

KEEPS_ROWS = [
    *(("impute", {"method": m}) for m in impute.METHODS if m != "linear"),
    ("impute", {"method": "linear", "by": "subject"}),
    ("impute", {"by": "subject"}),
    *(("normalize", {"method": m}) for m in normalize.METHODS),
    ("normalize", {"over": "rows"}),
    ("normalize", {"by": "subject"}),
    *(
        ("reduce", {"method": m})
        for m in [*reduce.METHODS, GaussianRandomProjection(2)]
        if m != "pursuit"
    ),
    ("reduce", {"method": "mds", "ordinal": True}),
    ("reduce", {"method": "tsne", "metric": "manhattan"}),
    ("reduce", {"by": "subject"}),
    *(("align", {"by": "subject", "method": m}) for m in align.METHODS),
    *(("cluster", {"method": m}) for m in [*cluster.METHODS, Birch()]),
    *(("outliers", {"method": m}) for m in [*outliers.METHODS, IsolationForest(n_estimators=10)]),
    *(("vectorize", {"column": "note", "method": m}) for m in vectorize.METHODS),
    ("predict", {"model": "tree", "target": "subject"}),
    ("predict", {"model": "logistic", "target": "subject", "probabilities": True}),
    ("onehot", {}),
    ("with_columns", {"late": "time > 3"}),
    ("smooth", {"window": 3, "by": "subject"}),
    ("shift", {"n": 1, "by": "subject"}),
    ("delay", {"lags": 1, "by": "subject"}),
]
EVERY = [
    *KEEPS_ROWS,
    ("filter", {"expr": "time > 0"}),
    ("sample", {"n": 20}),
    ("aggregate", {"by": "subject"}),
    ("resample", {"n": 7, "by": "subject"}),
    ("unpivot", {}),
]


def case_name(value):
    return value if isinstance(value, str) else "-".join(map(str, value.values()))


def table(rows=60, width=6, gaps=0.03):
    x = with_gaps(np.abs(blobs(rows, width)[0]), gaps)
    words = np.array(
        ["apple", "pear", "plum", "wine", "beer", "milk", "oak", "elm", "fir", "ash", "yew", "box"]
    )
    return pl.DataFrame(x, orient="row").with_columns(
        subject=pl.Series(["a", "b"] * rows)[:rows],
        time=pl.int_range(rows) // 2,
        note=pl.Series([" ".join(words[[i % 12, i * 5 % 12, i * i % 12]]) for i in range(rows)]),
    )


def stepped(frame, verb, options):
    return getattr(hd(frame), verb)(**options)


@pytest.mark.parametrize(("verb", "options"), EVERY, ids=case_name)
def test_it_repeats_and_touches_nothing(verb, options):
    frame = table()
    states = pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002
    first = stepped(frame, verb, options).collect()
    assert pickle.dumps((np.random.get_state(), random.getstate())) == states  # noqa: NPY002
    assert_frame_equal(stepped(frame, verb, options).collect(), first, check_exact=True)
    assert_frame_equal(stepped(frame.lazy(), verb, options).collect(), first)
    assert_frame_equal(frame, table(), check_exact=True)


@pytest.mark.parametrize(("verb", "options"), KEEPS_ROWS, ids=case_name)
def test_metadata_survives_even_beside_an_empty_row(verb, options):
    frame = table().with_columns(pl.when(pl.int_range(60) != 9).then(pl.selectors.float()))
    result = stepped(frame, verb, options).collect()
    assert_frame_equal(result["subject", "time", "note"], frame["subject", "time", "note"])


@pytest.mark.parametrize(("verb", "options"), EVERY, ids=case_name)
def test_its_fit_survives_pickling_and_takes_new_rows(verb, options):
    spec = stepped(table(), verb, options)
    fitted, new = spec.fit(), table().with_columns(pl.selectors.float() * 1.01)
    placed = fitted.transform(new).collect()
    assert placed.columns == spec.collect().columns
    assert_frame_equal(pickle.loads(pickle.dumps(fitted)).transform(new).collect(), placed)


@pytest.mark.parametrize("shape", [(0, 3), (1, 3), (2, 3), (4, 1), (6, 3), (12, 150)], ids=str)
@pytest.mark.parametrize(("verb", "options"), EVERY, ids=case_name)
def test_tiny_and_wide_data_give_numbers_or_a_clear_error(verb, options, shape):
    rows, width = shape
    try:
        x = stepped(table(max(rows, 1), width, 0)[:rows], verb, options).to_numpy()
    except HdgramError as error:
        assert rows < 12, error
    else:
        blank = np.isnan(x).all(axis=1) if verb in ("shift", "delay") else False
        assert (np.isfinite(x).all(axis=1) | blank).all()
