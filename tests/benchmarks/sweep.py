"""Every verb, method and output at several sizes, beside the job as one would write it by hand.

Each cell is our seconds, and the peer's time as a multiple of ours. A call is stopped after
SWEEP_SECONDS, and then not tried on larger tables. SWEEP_SIZES picks the sizes, as in
200x10,10000x500, and SWEEP_JOBS is a pattern for the jobs' names.
"""

import multiprocessing
import os
import re
import subprocess
import sys
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from hdgram import HdgramError, hd
from tests.benchmarks import sweep_charts, sweep_steps
from tests.benchmarks.tools import SCRATCH, row, timed

USUAL_SIZES = "200x10,10000x10,100000x10,2000x100,200x500,10000x500,100000x500,200x20000"
SIZES = [
    tuple(map(int, size.split("x")))
    for size in os.environ.get("SWEEP_SIZES", USUAL_SIZES).split(",")
]
PATIENCE = float(os.environ.get("SWEEP_SECONDS", "5"))
JOBS = {**sweep_steps.JOBS, **sweep_charts.JOBS}
REFUSED, STOPPED = "refused", f"over {PATIENCE:g}"


@cache
def table(rows, width, gaps=False):
    """Heavy-tailed clusters in time, which nothing was tuned on."""
    if gaps:
        whole = table(rows, width)
        lost = np.random.default_rng(8).random((rows, width), np.float32) < 0.05
        return pd.concat([whole.iloc[:, :3], whole.iloc[:, 3:].mask(lost)], axis=1)
    rng = np.random.default_rng(7)
    kind = rng.integers(5, size=rows)
    x = np.abs(rng.laplace(size=(rows, width)) + rng.normal(0, 2, (5, width))[kind])
    keys = {
        "kind": np.array(list("abcde"))[kind],
        "subject": np.arange(rows) % 4,
        "time": np.arange(rows) // 4,
    }
    return pd.concat([pd.DataFrame(keys), pd.DataFrame(x).add_prefix("f")], axis=1)


def _call(job, side, size):
    frame, work = table(*size, job.startswith("impute")), JOBS[job][side]
    return (lambda: work(frame)) if side else (lambda: work(hd(frame)))


def _ready(job, side, size):
    warnings.simplefilter("ignore")
    _call(job, side, (200, 10))()
    _call(job, side, size)


def _seconds(job, side, size):
    try:
        return timed(_call(job, side, size), 0.15)[0]
    except (HdgramError, MemoryError):
        return REFUSED


class Stopwatch:
    """Times calls in a process that can be stopped."""

    def __init__(self):
        self._context = multiprocessing.get_context("spawn")
        self._pool = self._context.Pool(1)

    def seconds(self, *call):
        self._pool.apply(_ready, call)
        try:
            return self._pool.apply_async(_seconds, call).get(PATIENCE)
        except multiprocessing.TimeoutError:
            self._pool.terminate()
            self._pool = self._context.Pool(1)
            return STOPPED


def _cell(ours, theirs):
    if isinstance(ours, str):
        return ours if isinstance(theirs, str | None) else f"{ours} / peer {theirs:.2g}"
    if isinstance(theirs, float):
        return f"{ours:.2g} / {theirs / ours:.{1 if theirs < 10 * ours else 0}f}×"
    return f"{ours:.2g}" + (f" / over {int(PATIENCE / ours)}×" if theirs == STOPPED else "")


def bench_verbs():
    row("Job", *(f"{rows:,} × {width:,}" for rows, width in SIZES))
    stopwatch = Stopwatch()

    def cells(job):
        too_large = ([], [])

        def seconds(side, size):
            if JOBS[job][side] is None:
                return None
            if any(size[0] >= rows and size[1] >= width for rows, width in too_large[side]):
                return STOPPED
            if (taken := stopwatch.seconds(job, side, size)) == STOPPED:
                too_large[side].append(size)
            return taken

        for size in SIZES:
            both = [seconds(side, size) for side in (0, 1)]
            if all(isinstance(taken, float) and taken < 0.7 for taken in both):
                # In turns, so that load hits both, and once each has met memory of this size.
                both = [min(taken, seconds(side, size)) for side, taken in enumerate(both)]
            yield _cell(*both)

    for job in filter(re.compile(os.environ.get("SWEEP_JOBS", "")).search, JOBS):
        row(job, *cells(job))


_SCRIPT = """import pandas, matplotlib.pyplot as p, sklearn.decomposition as d
f = pandas.read_csv({csv!r})
p.scatter(*d.PCA(2).fit_transform(f.iloc[:, 3:]).T, c=f["kind"].astype("category").cat.codes, s=4)
p.savefig({png!r}, dpi=200)"""


def bench_command_line():
    csv, png, cells = str(SCRATCH / "table.csv"), str(SCRATCH / "chart.png"), []
    commands = (
        [Path(sys.executable).with_name("hdgram"), "plot", csv, "--color", "kind", "-o", png],
        [sys.executable, "-c", _SCRIPT.format(csv=csv, png=png)],
    )
    for size in SIZES:
        hd(table(*size)).collect().write_csv(csv, float_precision=4)
        runs = (partial(subprocess.run, c, check=True, capture_output=True) for c in commands)
        cells.append(_cell(*(timed(run, 3)[0] for run in runs)))
    row("`hdgram plot`, CSV to PNG", *cells)
