"""Every verb, method and output at several sizes, beside the job as one would write it by hand.

Each cell is our seconds, and the peer's time as a multiple of ours. Our call is stopped after
SWEEP_SECONDS, and the peer's once it has clearly lost; neither is then tried on larger tables.
SWEEP_SIZES picks the sizes, as in 200x10,10000x500, and SWEEP_JOBS is a pattern for job names.
A second table profiles each job where the peer wins most, if that is by over 10 ms.

The whole sweep takes hours. Its largest table would take 16 GB, so is sparse. Its subjects share no
path, so `align` rotates none. Each side is warmed up on 200 rows, which leaves umap-learn's search
for large tables to compile within its time.
"""

import os
import re
import subprocess
import sys
from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from scipy import sparse
from scipy.linalg import LinAlgError

from hdgram import HdgramError, Spec, hd
from tests.benchmarks import sweep_charts, sweep_steps
from tests.benchmarks.stopwatch import Stopwatch
from tests.benchmarks.sweep_tables import DENSE_CELLS, table
from tests.benchmarks.tools import SCRATCH, row, timed, wake_memory

GRID = ",".join(f"{n}x{p}" for p in (10, 500, 20_000) for n in (200, 10_000, 100_000))
SIZES = [
    tuple(map(int, size.split("x"))) for size in os.environ.get("SWEEP_SIZES", GRID).split(",")
]
PATIENCE = float(os.environ.get("SWEEP_SECONDS", "120"))
JOBS = {**sweep_steps.JOBS, **sweep_charts.JOBS}
OURS, PEER, STAGES = range(3)


class Over(NamedTuple):
    seconds: float


def _call(job, part, size):
    data, (ours, peer) = table(*size, job.startswith("impute")), JOBS[job]
    calls = (lambda: ours(hd(data)), lambda: peer(data), lambda: _stages(ours, data))
    return calls[part]


def _stages(job, data):
    """Seconds to copy the table in, check it, compute, and hand back or draw the result."""

    def once():
        copying, spec = timed(lambda: hd(data), 1e-9)
        # A spec caches its steps, so a second call has only its output to make.
        return copying, *(timed(partial(f, spec), 1e-9)[0] for f in (Spec.fit, job, job))

    times = once()
    copying, checking, first, again = (
        times if sum(times) > 10 else map(min, times, once(), once(), strict=True)
    )
    return copying, checking, max(first - again, 0), again


@cache
def _warm_up(job, part):
    _call(job, part, (200, 10))()


def _ready(job, part, size):
    _warm_up(job, part)
    call = _call(job, part, size)
    wake_memory(32 * min(size[0] * size[1], 150_000_000))

    def seconds():
        try:
            return timed(call, 0.1)[0]
        except HdgramError:
            return "refused"
        except LinAlgError:
            if part != PEER:
                raise
            return None  # QDA with fewer rows than features, which hdgram refuses
        except Exception:
            if part != PEER or size[0] * size[1] <= DENSE_CELLS:
                raise
            return None  # it takes no sparse data

    return call if part == STAGES else lambda: (seconds(),)


def _cell(ours, theirs):
    if not isinstance(ours, float):
        text = f"over {ours.seconds:g}" if isinstance(ours, Over) else ours
        return f"{text} / peer {theirs:.2g}" if isinstance(theirs, float) else text
    if isinstance(theirs, float):
        ratio = theirs / ours
        return f"{ours:.2g} / {ratio:.{2 if ratio < 0.1 else 1 if ratio < 10 else 0}f}×"
    return f"{ours:.2g}" + (f" / over {int(theirs.seconds / ours)}×" if theirs else "")


def _timed(*results):
    return all(isinstance(result, float) for result in results)


def _enough(ours):
    """How long to wait for the peer: twice our time, or in a long job just over ours."""
    return max(3, min(2.01 * ours, 20), 1.01 * ours)


def _shape(size):
    return f"{size[0]:,} × {size[1]:,}"


class Race:
    def __init__(self):
        self.stopwatch, self._stopped = Stopwatch(_ready), defaultdict(list)

    def seconds(self, job, part, size, patience=PATIENCE):
        if size[0] * size[1] <= DENSE_CELLS:
            for (rows, width), waited in self._stopped[job, part]:
                if size[0] >= rows and size[1] >= width and waited >= patience:
                    return Over(waited)
        if answer := self.stopwatch.seconds(patience, job, part, size):
            return answer[0]
        self._stopped[job, part].append((size, patience))
        return Over(patience)

    def both(self, job, size):
        ours = self.seconds(job, OURS, size)
        if JOBS[job][PEER] is None:
            return ours, None
        enough = _enough(ours) if isinstance(ours, float) else PATIENCE
        theirs = self.seconds(job, PEER, size, 3 if ours == "refused" else enough)
        if _timed(ours, theirs) and ours + theirs < 10:  # in turns, so that load hits both
            ours = min(ours, self.seconds(job, OURS, size))
            theirs = min(theirs, self.seconds(job, PEER, size))
        return ours, theirs

    def stages(self, job, size):
        return self.stopwatch.seconds(4 * PATIENCE, job, STAGES, size)


def bench_verbs():
    jobs = list(filter(re.compile(os.environ.get("SWEEP_JOBS", "")).search, JOBS))
    race, cells, losses = Race(), defaultdict(list), {}
    for size in SIZES:
        for gaps in {job.startswith("impute") for job in jobs}:
            table(*size, gaps)
        for job in jobs:
            ours, theirs = race.both(job, size)
            cells[job].append(_cell(ours, theirs))
            print(job, _shape(size), cells[job][-1], sep="\t", file=sys.stderr)
            if _timed(ours, theirs) and ours - theirs > losses.get(job, (0.01,))[0]:
                losses[job] = ours - theirs, size, *race.stages(job, size), theirs
        race.stopwatch.stop()
    row("Job", *map(_shape, SIZES))
    for job in jobs:
        row(job, *cells[job])
    row("Largest loss, in ms", "Size", "Copy", "Check", "Computing", "Output", "Peer")
    for job, (_, size, *seconds) in losses.items():
        row(job, _shape(size), *(f"{1000 * part:,.0f}" for part in seconds))


_SCRIPT = """import matplotlib.pyplot as p, sklearn.decomposition as d
{reading}
p.scatter(*d.PCA(2).fit_transform(x).T, c=colors, s=4)
p.savefig({png!r}, dpi=200)"""
_READ_CSV = """import pandas
f = pandas.read_csv({!r})
x, colors = f.iloc[:, 3:], f["kind"].astype("category").cat.codes"""
_READ_SPARSE = "import scipy.sparse\nx, colors = scipy.sparse.load_npz({!r}), None"


def bench_command_line():
    png, cells = str(SCRATCH / "chart.png"), []
    for size in SIZES:
        if size[0] * size[1] <= DENSE_CELLS:
            file, reading, options = str(SCRATCH / "table.csv"), _READ_CSV, ["--color", "kind"]
            hd(table(*size)).collect().write_csv(file, float_precision=4)
        else:
            file, reading, options = str(SCRATCH / "table.npz"), _READ_SPARSE, []
            sparse.save_npz(file, table(*size).X, compressed=False)
        table.cache_clear()
        commands = (
            [Path(sys.executable).with_name("hdgram"), "plot", file, *options, "-o", png],
            [sys.executable, "-c", _SCRIPT.format(reading=reading.format(file), png=png)],
        )
        runs = (partial(subprocess.run, c, check=True, capture_output=True) for c in commands)
        cells.append(_cell(*(timed(run, 6)[0] for run in runs)))
        Path(file).unlink()
    row("`hdgram plot`, file to PNG", *cells)
