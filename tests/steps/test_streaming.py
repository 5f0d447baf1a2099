"""Tables that are never held whole: lazy scans, and Dask frames on a cluster."""

import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from hdgram import HdgramError, hd
from hdgram.data import table
from hdgram.steps import featurewise, load
from tests.drawn import Drawn
from tests.planted import blobs, purity, with_gaps

X, LABELS = blobs(30_000, 8)
FRAME = pl.DataFrame(
    with_gaps(X * np.linspace(1, 2, 8), 0.01), orient="row", nan_to_null=True
).with_columns(kind=pl.Series(["a", "b", "c"]).gather(LABELS), serial=pl.int_range(30_000))
CHAINS = {
    "scaled": lambda s: (
        s.filter("column_0 > 0").with_columns(twice="2 * column_1").normalize("unit").impute("mean")
    ),
    "pca": lambda s: s.onehot("kind").normalize().impute().reduce(dims=3).filter("dim1 > 0"),
    "sample": lambda s: s.sample(500).impute("ppca").normalize("sphere"),
    "groups": lambda s: s.normalize().aggregate("kind"),
    "sums": lambda s: (
        s.filter("serial > 12000")
        .with_columns(late="serial > 20000", steady="UPPER(kind)", drifting="serial > 25000")
        .aggregate(["late", "kind"], "sum")
    ),
}


@pytest.fixture
def scan(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "KEEP_BYTES", 10_000)
    monkeypatch.setattr(table, "_BATCH_CELLS", 40_000)
    monkeypatch.setattr(load, "DRAWN_ROWS", 25_000)
    FRAME.write_parquet(tmp_path / "t.parquet")
    return tmp_path / "t.parquet"


def raster_of(spec):
    return next(spec._scene().figure.plots()).layers[0].rows.text[0]


@pytest.mark.parametrize("name", CHAINS)
def test_a_scan_gives_what_memory_does(scan, tmp_path, name):
    sunk = pl.read_parquet(CHAINS[name](hd(scan)).sink(tmp_path / "out.parquet"))
    assert_frame_equal(sunk, CHAINS[name](hd(FRAME)).collect(), abs_tol=1e-8)


def test_a_wide_scan_needs_no_covariance(scan, monkeypatch):
    wide = pl.DataFrame(np.random.default_rng(0).normal(size=(30, 2_000)), orient="row")
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.01")
    np.testing.assert_allclose(hd(wide.lazy()).reduce().to_numpy(), hd(wide).reduce().to_numpy())


def test_filters_and_columns_push_down(scan):
    plan = hd(scan).filter("column_0 > 0 AND kind = 'a'").normalize().reduce().explain()
    assert "SELECTION" in plan.split("Parquet SCAN")[1]
    pruned = hd(scan).filter("column_0 > 0").xy("column_0", "column_1")._plan
    run = pruned.run(pruned.variants()[0], pruned.claims())
    assert (
        "PROJECT 2/10 COLUMNS"
        in run.table.plan.select(run.table.picker(["column_0", "column_1"])[1]).explain()
    )


def test_a_streamed_raster_counts_every_row_without_holding_them(scan, monkeypatch):
    expected = raster_of(hd(FRAME).xy("column_0", "column_1").color("kind"))
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.001")
    assert raster_of(hd(scan).xy("column_0", "column_1").color("kind")) == expected
    assert "30,000 rows" in Drawn(hd(scan).normalize().color("kind")).subtitle
    with pytest.raises(HdgramError, match="sink"):
        hd(scan).collect()


@pytest.fixture(scope="module")
def cluster():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        Client(local) as client,
    ):
        yield client


@pytest.fixture
def partitioned(cluster):
    import dask.dataframe as dd

    return dd.from_pandas(FRAME.to_pandas(), npartitions=6)


@pytest.mark.xdist_group("dask")
class TestOnACluster:
    @pytest.mark.parametrize("name", CHAINS)
    def test_it_gives_what_memory_does(self, partitioned, tmp_path, name):
        sunk = pl.read_parquet(CHAINS[name](hd(partitioned)).sink(tmp_path / "out.parquet"))
        assert_frame_equal(sunk, CHAINS[name](hd(FRAME)).collect(), abs_tol=1e-8)

    def test_only_samples_and_rasters_reach_the_client(self, partitioned, monkeypatch):
        expected = raster_of(hd(FRAME).xy("column_0", "column_1").color("kind"))
        monkeypatch.setattr(load, "DRAWN_ROWS", 25_000)
        monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.001")
        assert raster_of(hd(partitioned).xy("column_0", "column_1").color("kind")) == expected
        assert Drawn(hd(partitioned).normalize().color("kind")).count("image") == 1

    def test_nonlinear_methods_fit_a_sample_and_place_the_rest(self, partitioned, monkeypatch):
        monkeypatch.setattr(featurewise, "FITTED_ROWS", 1_500)
        spec = hd(partitioned).impute("mean").reduce("tsne")
        assert purity(spec.to_numpy(), LABELS) > 0.97
        assert "fitted on a random 1,500 rows" in spec.explain()

    def test_groups_and_labels_are_made_on_the_workers(self, partitioned, monkeypatch):
        monkeypatch.setattr(featurewise, "FITTED_ROWS", 1_500)
        monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.001")
        spec = hd(partitioned).impute("mean").outliers().cluster(k=3).filter("outlier < 50")
        groups = spec.aggregate(["kind", "cluster"]).collect().sort("n").tail(3)
        assert groups["n"].sum() > 0.97 * len(FRAME)
        assert groups["kind"].n_unique() == groups["cluster"].n_unique() == 3
        assert "cluster() fitted on a random 1,500 rows" in spec.explain()

    def test_expressions_must_work_row_by_row(self, partitioned):
        with pytest.raises(HdgramError, match="row by row"):
            hd(partitioned).filter("column_0 > AVG(column_0)").collect()

    def test_a_worker_lost_midway(self, partitioned, tmp_path):
        marker = str(tmp_path / "lost")

        def fatal_once(part, partition_info=None):
            if partition_info and partition_info["number"] == 4 and not os.path.exists(marker):  # noqa: PTH110
                os.mkdir(marker)  # noqa: PTH102
                os._exit(1)
            return part

        spec = (
            hd(partitioned.map_partitions(fatal_once, meta=partitioned._meta)).normalize().reduce()
        )
        np.testing.assert_allclose(
            spec.to_numpy(), hd(FRAME).normalize().reduce().to_numpy(), atol=1e-8
        )
        assert (tmp_path / "lost").exists()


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
