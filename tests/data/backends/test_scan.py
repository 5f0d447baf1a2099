"""Lazy scans, which are never held whole, and the limits on memory."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from hdgram import HdgramError, hd
from hdgram.data import table
from hdgram.data.backends import local
from hdgram.engine import load
from hdgram.engine.results import first_run
from tests.drawn import Drawn
from tests.large import CHAINS, FRAME, raster_of


@pytest.fixture
def scan(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "KEEP_BYTES", 10_000)
    monkeypatch.setattr(local, "KEEP_BYTES", 10_000)
    monkeypatch.setattr(local, "_BATCH_CELLS", 40_000)
    monkeypatch.setattr(load, "DRAWN_ROWS", 25_000)
    FRAME.write_parquet(tmp_path / "t.parquet")
    return tmp_path / "t.parquet"


@pytest.mark.parametrize("name", CHAINS)
def test_a_scan_gives_what_memory_does(scan, tmp_path, name):
    sunk = pl.read_parquet(CHAINS[name](hd(scan)).sink(tmp_path / "out.parquet"))
    assert_frame_equal(sunk, CHAINS[name](hd(FRAME)).collect(), abs_tol=1e-8)


def test_groups_are_fitted_without_holding_the_scan(scan, tmp_path, monkeypatch):
    expected = CHAINS["each group"](hd(FRAME)).collect()
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.001")
    sunk = pl.read_parquet(CHAINS["each group"](hd(scan)).sink(tmp_path / "out.parquet"))
    assert_frame_equal(sunk, expected, abs_tol=1e-8)


def test_a_wide_scan_needs_no_covariance(scan, monkeypatch):
    wide = pl.DataFrame(np.random.default_rng(0).normal(size=(30, 2_000)), orient="row")
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.01")
    for chain in (lambda s: s.reduce(), lambda s: s.factors({"all": wide.columns})):
        np.testing.assert_allclose(chain(hd(wide.lazy())).to_numpy(), chain(hd(wide)).to_numpy())


@pytest.mark.parametrize(("limit", "is_kept"), [("8", True), ("0.01", False)])
def test_a_csv_is_parsed_once_if_memory_allows(scan, tmp_path, monkeypatch, limit, is_kept):
    FRAME.write_csv(path := tmp_path / "t.csv")
    expected = hd(FRAME).reduce().to_numpy()
    monkeypatch.setenv("HDGRAM_MEMORY_GB", limit)
    spec = hd(path).reduce()
    assert first_run(spec._plan).table.rows.in_memory == is_kept
    np.testing.assert_allclose(spec.to_numpy(), expected, atol=1e-8)


def test_filters_and_columns_push_down(scan):
    plan = hd(scan).filter("column_0 > 0 AND kind = 'a'").normalize().reduce().explain()
    assert "SELECTION" in plan.split("Parquet SCAN")[1]
    pruned = hd(scan).filter("column_0 > 0").xy("column_0", "column_1")._plan
    run = pruned.run(pruned.variants()[0], pruned.claims())
    assert (
        "PROJECT 2/10 COLUMNS"
        in run.table.rows.plan.select(run.table.picker(["column_0", "column_1"])[1]).explain()
    )


def test_a_streamed_raster_counts_every_row_without_holding_them(scan, monkeypatch):
    expected = raster_of(hd(FRAME).xy("column_0", "column_1").color("kind"))
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.001")
    assert raster_of(hd(scan).xy("column_0", "column_1").color("kind")) == expected
    assert "30,000 rows" in Drawn(hd(scan).normalize().color("kind")).subtitle
    with pytest.raises(HdgramError, match="sink"):
        hd(scan).collect()


REFUSED = """
import resource, numpy as np
from hdgram import hd, HdgramError
x = np.random.default_rng(0).normal(size=(100_000, 3))
names = {"name": [f"n{i}" for i in range(len(x))], "x": x[:, 0]}
calls = [
    *(hd(x).reduce(m).collect for m in ("mds", "isomap", "kernel_pca", "lle")),
    hd(x).reduce("classical_mds", metric="cosine").collect,
    hd(x).cluster("agglomerative", 3).collect,
    hd(x).reduce("tsne", perplexity=50_000).collect,
    hd(np.where(np.eye(3, 20_000), np.nan, 1)).impute("gaussian").collect,
    hd(np.full((3, 20_000), 1 / 20_000)).simplex().collect,
    hd(np.tile(x, 7)).edges().to_dict,
    hd(x).delay(9_000).collect,
    hd(x).resample(10**10).collect,
    hd(x.reshape(-1, 25_000)).factors({"f": [f"x{j + 1}" for j in range(25_000)]}, "medoid").fit,
    hd(names).onehot("name").collect,
    hd(names).facet("name").to_dict,
    hd(np.arange(300_000.0)).animate().to_dict,
]
hd(x[:50]).reduce("tsne").collect()
used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (used + 2**30,) * 2)
for call in calls:
    try:
        call()
    except HdgramError as error:
        print(error)
print(len(calls))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is set through Linux's /proc")
def test_jobs_past_the_limits_are_refused_under_a_memory_cap():
    done = subprocess.run(
        [sys.executable, "-c", REFUSED], capture_output=True, text=True, timeout=120, check=True
    )
    *messages, count = done.stdout.splitlines()
    assert len(messages) == int(count)
    assert "MDS of 100,000 rows needs about 20.0 GB" in messages[0]
    assert "reduce('tsne')" in messages[0]


def test_separating_classes_estimates_its_memory(monkeypatch):
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.01")
    x, classes = np.random.default_rng(0).normal(size=(400, 400)), np.arange(400) % 3
    with pytest.raises(HdgramError, match=r"Separating classes in 400 × 400.*reduce\(dims=50\)"):
        hd(x).reduce("pursuit", index="pda", target=classes).fit()
