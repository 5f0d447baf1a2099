"""hdgram beside the libraries and the process that it lives in."""

import gzip
import os
import re
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from graphlib import TopologicalSorter
from pathlib import Path

import av
import grimp
import numpy as np
import pandas as pd
import pytest
import vl_convert
from sklearn.decomposition import PCA

import hdgram
from hdgram import HdgramError, datasets, hd

IRIS = hd(datasets.iris()).color("species")


def in_a_child(code, **environment):
    code = f"import resource, signal\nfrom hdgram import *\n{code}"
    return subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        check=False,
    )


def test_altair_charts_compose_and_hold_records():
    both = IRIS.to_altair().interactive() | hd(datasets.wine()).color("cultivar").to_altair()
    svg = vl_convert.vegalite_to_svg(both.to_dict())
    assert svg.count('aria-roledescription="point"') == 150 + 178
    assert max(len(pd.DataFrame(rows)) for rows in IRIS.to_dict()["datasets"].values()) == 150


def test_a_video_is_tagged_with_the_colours_that_it_is_in(tmp_path):
    chart = hd(np.eye(3)).color("#009e73").size(9000).opacity(1).spin()
    with av.open(chart.save(tmp_path / "v.mp4", fps=2)) as video:
        frame = next(video.decode())
    still = np.asarray(frame.to_ndarray(format="rgb24", src_colorspace="ITU709"), int).reshape(
        -1, 3
    )
    assert frame.colorspace == 1  # BT.709
    green = np.median(still[still[:, 1] - still[:, 0] > 100], axis=0)
    assert np.abs(green - [0, 158, 115]).max() <= 2


def test_a_users_estimator_is_heard():
    class Doubtful(PCA):
        def fit_transform(self, x, y=None):
            warnings.warn("did not converge", RuntimeWarning, stacklevel=1)
            return super().fit_transform(x)

    with pytest.warns(RuntimeWarning, match="did not converge"):
        IRIS.reduce(Doubtful(2)).collect()


def test_drawing_changes_nothing_in_the_process(tmp_path):
    done = in_a_child(
        "import gc, logging, os, numpy\n"
        "names = ('', 'vl_convert', 'tiny_skia', 'swc_ecma_transforms_optimization')\n"
        "def state():\n"
        "    levels = [logging.getLogger(name).level for name in names]\n"
        "    return levels, gc.get_threshold(), numpy.geterr(), dict(os.environ)\n"
        "before = state()\n"
        "chart = hd(datasets.iris()).reduce('tsne').color('species')\n"
        f"for form in ('png', 'html', 'pdf'): chart.save({str(tmp_path / 'c.')!r} + form)\n"
        "assert state() == before, state()"
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_threads_leave_the_warning_filters_alone():
    def work(seed):
        return hd(datasets.iris(), seed=seed).reduce("ica").predict("logistic", "species").collect()

    work(0)
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(1, 13)))
    assert warnings.filters == before


@pytest.mark.parametrize("error", [KeyError, TypeError, ValueError])
def test_a_bug_of_ours_is_not_blamed_on_the_user(monkeypatch, tmp_path, error):
    def broken(*_, **__):
        raise error("a bug")

    saved = IRIS.save(tmp_path / "s.hd.json")
    monkeypatch.setattr("hdgram.methods.cluster.kmeans.KMeans.fit_predict", broken)
    with pytest.raises(error, match="a bug"):
        hd(datasets.iris()).cluster(k=3).collect()
    monkeypatch.setattr("hdgram.records.record.require_panels", broken)
    with pytest.raises(error, match="a bug"):
        hdgram.load(saved)


def test_limits_are_checked_before_the_work(monkeypatch, tmp_path):
    with pytest.raises(HdgramError, match="panels"):
        IRIS.reduce("tsne", perplexity=list(range(2, 200)), max_iter=list(range(100, 300)))
    with pytest.raises(HdgramError, match="GB"):
        hd(np.random.default_rng(0).normal(size=(60_000, 2))).outliers(
            "lof", n_neighbors=30_000
        ).collect()
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.05")
    (path := tmp_path / "zeros.csv.gz").write_bytes(
        gzip.compress((b"0," * 499 + b"0\n") * 20_000, 1)
    )
    with pytest.raises(HdgramError, match="GB"):
        hdgram.read(path)


@pytest.mark.skipif(sys.platform != "linux", reason="the limits are Linux's")
def test_a_small_address_space_or_a_full_disk_does_not_abort(tmp_path):
    cramped = in_a_child(
        "resource.setrlimit(resource.RLIMIT_AS, (16 * 2**30,) * 2)\n"
        f"hd(datasets.iris()).save({str(tmp_path / 'c.svg')!r})"
    )
    assert cramped.returncode == 1 and "ulimit" in cramped.stderr.splitlines()[-1]
    full = in_a_child(
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        "print(hd(datasets.iris()).reduce('mds').collect().height)",
        NUMBA_CACHE_DIR=str(tmp_path),
        PYTHONDONTWRITEBYTECODE="1",
    )
    assert full.stdout == "150\n"


def test_no_modules_import_each_other():
    graph = grimp.build_graph("hdgram", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_no_step_asks_where_its_rows_are():
    asking = re.compile(r"rows\.in_memory|is_remote|is_sparse|features\.sparse|backends\.dask")
    steps = (Path(hdgram.__file__).parent / "steps").rglob("*.py")
    assert [path.name for path in steps if asking.search(path.read_text("utf-8"))] == []
