"""UMAP beside umap-learn and manifolds-rs: seconds, recall of 10 neighbours, and Spearman's ρ."""

import os
import tempfile
import time
from unittest import mock

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from hdgram import datasets, hd
from hdgram.methods.workers import Workers
from tests.benchmarks.cells import simulated
from tests.benchmarks.tools import SCRATCH, compare, fashion, in_new_process, recall, row, timed


def ours(x):
    """Each call has its own seed, or it would find the last one's neighbours ready."""
    return hd(x, seed=np.random.default_rng().integers(99)).reduce("umap").to_numpy()


def rust(x):
    from manifolds_rs import UMAP

    return UMAP(min_dist=0.1).fit_transform(x)


def reference(x):
    from umap import UMAP

    return UMAP().fit_transform(x)


def race(name, x):
    cells, some = [], slice(None, None, len(x) // 1_000)
    for embed in (ours, rust, reference):
        embed(x[:7_000])
        seconds, y = timed(lambda embed=embed: embed(x))
        agreement = spearmanr(pdist(x[some]), pdist(y[some]))[0]
        cells.append(f"{seconds:.2f} / {recall(x, y):.3f} / {agreement:.2f}")
    row(f"{name}, {len(x):,} × {x.shape[1]}", *cells)


def bench_fashion():
    race("Fashion", fashion()[:10_000])
    race("Fashion", fashion())


def bench_untuned():
    """Tables that had no part in choosing the layout's settings."""
    race("Banking77", hd(datasets.banking()).vectorize("text", "embed").to_numpy())
    cells = hd(simulated(70_000)).normalize("counts").select(top=2000, rank="dispersion")
    race("Simulated cells", cells.reduce(dims=50).to_numpy().astype(np.float32))


def bench_first_run():
    """With no compiled kernel on disk, for either."""
    png = str(SCRATCH / "chart.png")
    mine = "from hdgram import hd, datasets\nhd(datasets.digits()).reduce('umap').color('digit')"
    theirs = (
        "import matplotlib.pyplot as p, umap\nfrom sklearn.datasets import load_digits\n"
        "x, y = load_digits(return_X_y=True)\np.scatter(*umap.UMAP().fit_transform(x).T, c=y)"
    )

    def fresh(code):
        return lambda: in_new_process(code, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=SCRATCH))

    job = "UMAP of digits to PNG, first run"
    compare(
        job, fresh(f"{mine}.save({png!r})"), "umap-learn", fresh(f"{theirs}\np.savefig({png!r})")
    )


def bench_serial_share():
    """On one thread, the share of the time that is spent outside the tasks that threads share."""
    shared, spread = [], Workers.map

    def clocked(self, task, items):
        start, results = time.perf_counter(), spread(self, task, items)
        shared.append((start, time.perf_counter()))
        return results

    for method in ("tsne", "umap"):
        hd(fashion()[:45_000]).reduce(method).to_numpy()
        shared.clear()
        with (
            mock.patch.dict(os.environ, OMP_NUM_THREADS="1"),
            mock.patch.object(Workers, "map", clocked),
        ):
            seconds, _ = timed(hd(fashion()).reduce(method).to_numpy, 1e-9)
        inside = reached = 0
        for start, end in sorted(shared):  # a task may share out tasks of its own
            inside, reached = inside + max(0, end - max(start, reached)), max(reached, end)
        row(f"{method} of 70,000 × 50, one thread", seconds, f"{1 - inside / seconds:.1%} serial")
