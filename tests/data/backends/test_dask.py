"""Dask frames on a cluster of two workers, against the same chain in memory."""

import os
import pickle

import dask
import dask.dataframe as dd
import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from polars.testing import assert_frame_equal
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import FunctionTransformer

from hdgram import HdgramError, hd
from hdgram.data import profile
from hdgram.data.backends.dask import Dask
from hdgram.engine import featurewise, load, standardize
from tests.drawn import Drawn
from tests.large import CHAINS, FRAME, LABELS, raster_of
from tests.planted import purity

pytestmark = pytest.mark.xdist_group("dask")

# Twelve subjects, whose rows are scattered over the partitions and out of order in time.
_TURNS = np.random.default_rng(0).permutation(len(FRAME))
TIMED = FRAME.with_columns(subject=_TURNS % 12, time=_TURNS // 12).with_columns(
    stamp=pl.format("t{}", pl.col("time") * (pl.col("subject") % 2 + 1))
)
REGROUPED = {
    "smooth": lambda s: s.smooth(5, by="subject").normalize(),
    "one series": lambda s: s.smooth(5, on="serial"),
    "row order": lambda s: s.delay(1, by="kind", on=()),
    "shift": lambda s: s.shift({3: 2, 7: -1}, by="subject"),
    "resample": lambda s: s.filter("time > subject").resample(900, by="subject", shared=True),
    "linear": lambda s: s.impute("linear", by="subject"),
    "linear by rank": lambda s: s.impute("linear", by="subject", on="stamp"),
    "robust": lambda s: s.with_columns(odd="NULLIF(subject, 1)").normalize("robust", by="odd"),
    "small groups": lambda s: s.filter("time < 400").normalize(by="time"),
    "median": lambda s: s.aggregate(["subject", "kind"], "median"),
    "unpivot": lambda s: s.unpivot().filter("value > 3"),
    "dimensions": lambda s: s.normalize().dimensions(),
    "factors' statistics": lambda s: s.factors(3).dimensions(),
    "selectors": lambda s: s.filter(pl.sum_horizontal(cs.starts_with("column")) > 0),
}


@pytest.fixture(scope="module")
def cluster():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        # Else, 15 s after a test kills a worker, it is closed if a later test is restarting it.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        Client(local) as client,
    ):
        yield client


@pytest.fixture
def partitioned(cluster):
    return spread(FRAME)


def spread(frame):
    return dd.from_pandas(frame.to_pandas(), npartitions=6)


@pytest.fixture
def only_summaries(cluster, monkeypatch):
    """Fails any computation that brings the client as much as a tenth of the table."""
    compute = dask.compute
    # Apart from `sink`, whose job is to pass each partition in turn to the client's file.
    monkeypatch.setattr(Dask, "batches", lambda rows: (compute(t)[0] for t in rows.partitions()))

    def measured(*tasks):
        results = compute(*tasks)
        assert len(pickle.dumps(results)) < 0.1 * TIMED.estimated_size()
        return results

    monkeypatch.setattr(dask, "compute", measured)
    # Samples and glimpses have fixed sizes, which must be small beside this small table.
    monkeypatch.setattr(featurewise, "FITTED_ROWS", 1_200)
    monkeypatch.setattr(profile, "_GLIMPSED_CELLS", 13_000)
    monkeypatch.setattr(standardize, "_JUDGED_CELLS", 10_000)


def sunk(spec, folder):
    return pl.read_parquet(spec.sink(folder / "out.parquet"))


@pytest.mark.parametrize("name", CHAINS)
def test_it_gives_what_memory_does(partitioned, tmp_path, name):
    sunk = pl.read_parquet(CHAINS[name](hd(partitioned)).sink(tmp_path / "out.parquet"))
    assert_frame_equal(sunk, CHAINS[name](hd(FRAME)).collect(), abs_tol=1e-8)


def test_only_samples_and_rasters_reach_the_client(partitioned, monkeypatch):
    expected = raster_of(hd(FRAME).xy("column_0", "column_1").color("kind"))
    monkeypatch.setattr(load, "DRAWN_ROWS", 25_000)
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.001")
    assert raster_of(hd(partitioned).xy("column_0", "column_1").color("kind")) == expected
    assert Drawn(hd(partitioned).normalize().color("kind")).count("image") == 1


def test_nonlinear_methods_fit_a_sample_and_place_the_rest(partitioned, monkeypatch):
    monkeypatch.setattr(featurewise, "FITTED_ROWS", 1_500)
    spec = hd(partitioned).impute("mean").reduce("tsne")
    assert purity(spec.to_numpy(), LABELS) > 0.97
    assert "fitted on a random 1,500 rows" in spec.explain()


def test_groups_and_labels_are_made_on_the_workers(partitioned, monkeypatch):
    monkeypatch.setattr(featurewise, "FITTED_ROWS", 1_500)
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.001")
    spec = hd(partitioned).impute("mean").outliers().cluster(k=3).filter("outlier < 50")
    groups = spec.aggregate(["kind", "cluster"]).collect().sort("n").tail(3)
    assert groups["n"].sum() > 0.97 * len(FRAME)
    assert groups["kind"].n_unique() == groups["cluster"].n_unique() == 3
    assert "fitted on a random 1,500 rows" in spec.explain()


def test_expressions_must_work_row_by_row(partitioned):
    with pytest.raises(HdgramError, match="row by row"):
        hd(partitioned).filter("column_0 > AVG(column_0)").collect()


def test_a_worker_lost_midway(partitioned, tmp_path):
    marker = str(tmp_path / "lost")

    def fatal_once(part, partition_info=None):
        if partition_info and partition_info["number"] == 4 and not os.path.exists(marker):  # noqa: PTH110
            os.mkdir(marker)  # noqa: PTH102
            os._exit(1)
        return part

    spec = hd(partitioned.map_partitions(fatal_once, meta=partitioned._meta)).normalize().reduce()
    np.testing.assert_allclose(
        spec.to_numpy(), hd(FRAME).normalize().reduce().to_numpy(), atol=1e-8
    )
    assert (tmp_path / "lost").exists()


def test_a_worker_lost_while_it_fits_regrouped_rows(cluster, tmp_path):
    marker = tmp_path / "lost"

    def fatal_once(x):
        try:
            marker.mkdir()
        except FileExistsError:
            return np.cumsum(x, axis=0)
        os._exit(1)

    def chain(data):
        return hd(data).impute("mean").reduce(FunctionTransformer(fatal_once), by="subject")

    survived = chain(spread(TIMED)).collect()
    assert marker.exists()
    assert_frame_equal(survived, chain(TIMED).collect(), abs_tol=1e-6)


def test_regrouped_rows_outlive_the_workers_that_held_them(cluster):
    spec = hd(spread(TIMED)).smooth(5, by="subject")
    spec.explain()
    holders = {worker for workers in cluster.who_has().values() for worker in workers}
    assert holders
    cluster.restart_workers(list(holders))
    assert_frame_equal(spec.collect(), hd(TIMED).smooth(5, by="subject").collect(), abs_tol=1e-8)


@pytest.mark.parametrize("name", REGROUPED)
def test_steps_that_need_whole_groups_stay_on_the_workers(only_summaries, tmp_path, name):
    expected = REGROUPED[name](hd(TIMED)).collect()
    assert_frame_equal(sunk(REGROUPED[name](hd(spread(TIMED))), tmp_path), expected, abs_tol=1e-8)


@pytest.mark.parametrize("name", ["smooth", "median", "unpivot", "dimensions", "robust"])
def test_empty_partitions_change_nothing(cluster, name):
    kept = (REGROUPED[name](hd(data).filter("serial > 12000")) for data in (spread(TIMED), TIMED))
    assert_frame_equal(*(spec.collect() for spec in kept), abs_tol=1e-8)


def test_categories_keep_their_declared_order(cluster):
    declared = spread(FRAME.cast({"kind": pl.Enum(["c", "a", "b"])}))
    assert hd(declared).aggregate("kind").collect()["kind"].to_list() == ["c", "a", "b"]
    unknown = spread(FRAME.sort("kind")).astype({"kind": "category"})
    assert hd(unknown).aggregate("kind").collect()["kind"].to_list() == ["a", "b", "c"]


def test_the_gaps_are_found_on_the_workers(only_summaries):
    assert_frame_equal(hd(spread(TIMED)).missing(), hd(TIMED).missing())


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        (lambda s: s.smooth(3, by="kind"), "one row per group and time"),
        (lambda s: s.shift({99: 1}, by="subject"), "Unknown group"),
        (lambda s: s.delay(3_000, by="subject"), "no group is that long"),
        (lambda s: s.normalize("sum", by="kind"), "where kind="),
    ],
)
def test_mistakes_are_named_as_they_are_in_memory(only_summaries, chain, message):
    with pytest.raises(HdgramError, match=message):
        chain(hd(spread(TIMED))).fit()


def test_a_group_too_large_for_a_worker_is_refused(cluster, monkeypatch):
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.001")
    with pytest.raises(HdgramError, match="group of 30,000 rows on one worker"):
        hd(spread(TIMED)).smooth(3, on="serial").fit()


def test_fits_made_on_the_workers_serve_new_rows(cluster):
    specs = (hd(data).normalize("robust", by="subject") for data in (spread(TIMED), TIMED))
    fits = [spec.impute("median", by="subject").fit() for spec in specs]
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("the cluster may be gone")):
        ours, expected = (pickle.loads(pickle.dumps(fit)).transform(TIMED[:999]) for fit in fits)
    assert_frame_equal(ours.collect(), expected.collect())


@pytest.mark.parametrize("on", ["time", ()])
@pytest.mark.parametrize("method", ["hyper", "procrustes"])
def test_alignment_from_a_sample_recovers_planted_rotations(only_summaries, tmp_path, method, on):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(1_000, 4)) * [4, 3, 2, 1]
    x = np.vstack([truth @ np.linalg.qr(rng.normal(size=(4, 4))).Q + n for n in range(30)])
    subject, time = np.indices((30, 1_000)).reshape(2, -1)
    frame = pl.DataFrame(x, orient="row").with_columns(subject=subject, time=time)
    spec = hd(spread(frame)).align("subject", on, method)
    copies = sunk(spec, tmp_path).drop("subject", "time").to_numpy().reshape(30, 1_000, 4)
    np.testing.assert_allclose(copies - copies[0], 0, atol=1e-6)
    np.testing.assert_allclose(copies[0].var(axis=0).sum(), truth.var(axis=0).sum())
    assert "of 15 groups and applied to the rest" in spec.explain()


@pytest.mark.parametrize("by", [None, "subject"])
def test_no_row_is_predicted_by_a_model_that_saw_it(only_summaries, tmp_path, by):
    frame = TIMED.drop_nulls().with_columns(secret=pl.col(by or "serial").cast(pl.Float64))
    spec = hd(spread(frame)).predict(KNeighborsRegressor(1), "secret", by=by)
    result = sunk(spec, tmp_path)
    assert result["predicted"].is_in(result["secret"].implode()).all()
    assert (result["predicted"] != result["secret"]).all()


def test_probabilities_factors_and_topics_come_from_a_stated_sample(only_summaries, tmp_path):
    spec = hd(spread(TIMED)).impute("mean")
    shares = sunk(spec.predict("lda", "kind", probabilities=True), tmp_path)
    assert (shares["predicted"] == shares["kind"]).mean() > 0.97
    np.testing.assert_allclose(shares["a"] + shares["b"] + shares["c"], 1)
    ours, expected = (s.factors(2, "model") for s in (spec, hd(TIMED).impute("mean")))
    assert np.corrcoef(sunk(ours, tmp_path)["factor1"], expected.collect()["factor1"])[0, 1] > 0.99
    assert "fitted on a random 1,200 rows" in ours.explain()
    texts = spec.with_columns(text="kind || 'x ' || kind || 'y'").vectorize("text", "nmf", dims=3)
    assert len(sunk(texts, tmp_path).select("kind", cs.starts_with("topic").round(2)).unique()) == 3
    assert spec.reduce().quality()["rows_judged"].item() == 1_200


def test_words_stay_sparse_on_their_way_to_a_chart(only_summaries, monkeypatch):
    monkeypatch.setattr(load, "DRAWN_ROWS", 1_000)
    spec = CHAINS["words"](hd(spread(FRAME))).reduce()
    assert spec.fit().explained_variance_ratio == pytest.approx(
        CHAINS["words"](hd(FRAME)).reduce().fit().explained_variance_ratio, abs=0.03
    )
    assert Drawn(spec.color("kind").style(raster=False)).count() > 500
