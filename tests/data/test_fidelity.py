"""Gaps, time zones and whole numbers mean the same from every source."""

import datetime as dt

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hdgram
from hdgram import HdgramError, hd


def parquet(frame, folder):
    frame.write_parquet(folder / "rows.parquet")
    return folder / "rows.parquet"


SOURCES = {
    "polars": lambda frame, _: frame,
    "lazy": lambda frame, _: frame.lazy(),
    "arrow": lambda frame, _: frame.to_arrow(),
    "pandas": lambda frame, _: frame.to_pandas(),
    "pandas on arrow": lambda frame, _: frame.to_pandas(use_pyarrow_extension_array=True),
    "dask": lambda frame, _: dd.from_pandas(frame.to_pandas(), 2),
    "parquet": parquet,
}


def and_reloaded(spec, source, folder):
    is_saved = source not in ("dask", "lazy")
    return [spec, hdgram.load(spec.save(folder / "s.hd.json"))] if is_saved else [spec]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("features", [None, ["a", "b"]])
def test_nan_is_a_gap(source, features, tmp_path):
    frame = pl.DataFrame(
        {"a": [1.0, 2, 3, 4], "b": [2.0, 1, 5, 3], "age": [70, np.nan, 30, np.nan]}, strict=False
    )
    spec = hd(SOURCES[source](frame, tmp_path), features).filter("age > 65")
    for each in and_reloaded(spec, source, tmp_path):
        assert each.collect()["a"].to_list() == [1]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("start", [dt.datetime(2021, 10, 30, 22), dt.datetime(2021, 3, 27, 22)])
def test_a_time_keeps_its_zone_when_the_clocks_change(source, start, tmp_path):
    hours = pl.datetime_range(
        start, start + dt.timedelta(hours=6), "1h", time_zone="UTC", eager=True
    )
    times = hours.dt.convert_time_zone("Europe/Berlin")
    frame = pl.DataFrame({"time": times, "a": [0.0, None, None, None, None, None, 6.0]})
    spec = hd(SOURCES[source](frame, tmp_path)).impute("linear")
    for each in and_reloaded(spec, source, tmp_path):
        result = each.collect()
        assert result["time"].dtype.time_zone == "Europe/Berlin"
        assert result["time"].dt.epoch().to_list() == times.dt.epoch().to_list()
        np.testing.assert_allclose(result["a"], range(7))


def test_arrow_backed_columns_keep_their_gaps_and_order():
    level = pa.DictionaryArray.from_arrays([1, 0, None], ["low", "high"], ordered=True)
    day = dt.date(2020, 1, 1)
    arrow = pa.table({"flag": [True, None, False], "seen": [day, None, day], "level": level})
    for source in (arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype)):
        frame = hd(source).collect()
        assert frame["flag"].to_list() == [True, None, False]
        assert frame["seen"].to_list() == [day, None, day]
        assert frame["level"].dtype == pl.Enum(["low", "high"])


def test_dask_lists_kept_indices_and_series():
    x = np.random.default_rng(0).normal(size=(40, 5))
    with dask.config.set({"dataframe.convert-string": False}):
        np.testing.assert_array_equal(
            hd(dd.from_pandas(pd.DataFrame({"e": list(x)}), 3)).to_numpy(), x
        )
    frame = dd.from_pandas(pd.DataFrame({"id": np.arange(40) * 3, "a": x[:, 0]}), 3)
    assert hd(frame.set_index("id", drop=False)).collect().columns == ["id", "a"]
    np.testing.assert_array_equal(hd(frame["a"]).to_numpy(), x[:, :1])


def test_a_frame_that_shares_memory_with_an_array_is_copied():
    values = np.array([1.0, 2, 3])
    spec = hd(pl.DataFrame({"a": values, "b": [4.0, 6, 5]}))
    values[:] = 99
    assert spec.collect()["a"].to_list() == [1, 2, 3]


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16, np.uint32])
def test_small_whole_numbers_do_not_wrap(dtype):
    top = int(np.iinfo(dtype).max)
    spec = hd(np.array([[top, 100]], dtype)).with_columns(sum="x1 + x2", gap="x2 - x1")
    assert spec.collect().select("sum", "gap").row(0) == (top + 100, 100 - top)


@pytest.mark.parametrize(
    "damage",
    [
        {"indices": [0, 1, 2, 2_000_000_000]},
        {"indices": [0, -1, 2, 3]},
        {"indptr": [0, 3, 1, 3, 4]},
    ],
)
def test_a_damaged_sparse_file_is_refused(tmp_path, damage):
    parts = {"data": [1.0, 2, 3, 4], "indices": [0, 1, 2, 3], "indptr": [0, 1, 2, 3, 4]}
    np.savez(tmp_path / "m.npz", format="csr", shape=[4, 5], **parts | damage)
    with pytest.raises(HdgramError, match="damaged|m.npz"):
        hd(tmp_path / "m.npz").reduce().collect()
