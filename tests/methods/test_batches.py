"""Work that is cut into chunks gives what NumPy does whole, in either layout."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdgram import HdgramError, hd
from hdgram.methods.batches import by_rows, map_chunks
from hdgram.methods.impute.simple import Linear

SHAPES = [(300_000, 5), (2_000, 700), (6, 200_000)]


@pytest.fixture(params=[(shape, order) for shape in SHAPES for order in "CF"], ids=str)
def x(request):
    shape, order = request.param
    return np.array(np.random.default_rng(0).normal(size=shape), order=order)


def test_copies(x):
    np.testing.assert_array_equal(by_rows(x), x)
    np.testing.assert_array_equal(turned := map_chunks(np.negative, x, x.shape[1], order="F"), -x)
    assert by_rows(x).flags.c_contiguous and turned.flags.f_contiguous


def test_scaling_and_filling(x):
    x[-1, -1] = x[2, 1] = np.nan
    z = (x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0, ddof=1)
    spec = hd(x).normalize().impute("mean")
    np.testing.assert_allclose(spec.to_numpy(), np.nan_to_num(z), atol=1e-9)
    assert "2 missing values filled" in spec.explain()


def test_an_infinite_value_in_the_last_chunk_is_named(x):
    x[-1, -2] = np.inf
    with pytest.raises(HdgramError, match=f"'x{x.shape[1] - 1}' holds inf in row {len(x) - 1}"):
        hd(x).to_numpy()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 9), st.integers(1, 5), st.floats(0, 1), st.integers(0, 999))
def test_interpolation_agrees_with_pandas(rows, width, share, seed):
    rng = np.random.default_rng(seed)
    x = np.where(rng.random((rows, width)) < share, np.nan, rng.normal(size=(rows, width)))
    times = np.cumsum(rng.random(rows) + 0.1)
    expected = pd.DataFrame(x, times).interpolate("index", limit_direction="both")
    np.testing.assert_allclose(Linear(times=times).fit_transform(x), expected, atol=1e-12)
