import gzip
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np

FASHION = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
SCRATCH = Path(tempfile.mkdtemp(prefix="hdgram-bench-"))


def timed(work, budget=2.0):
    """The best time of up to nine calls, fewer if they are slow, and the last result."""
    times = []
    while len(times) < 9 and sum(times) < budget:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def wake_memory(size):
    """A virtual machine can take 2 s a GB to hand any program memory that has lain idle."""
    np.ones(int(size), np.uint8)


def row(*cells):
    print(
        "| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def compare(job, ours, peer, theirs, detail=lambda a, b: "", patience=4):
    """A row with both times and their ratio. Fast calls are repeated, so they are warm."""
    rounds = [(timed(ours, 0.7), timed(theirs, 0.7))]
    # In turns, so that load hits both.
    while len(rounds) < patience and sum(a[0] + b[0] for a, b in rounds) < patience:
        rounds.append((timed(ours, 0.7), timed(theirs, 0.7)))
    (a, mine), (b, other) = (
        min(side, key=lambda run: run[0]) for side in zip(*rounds, strict=True)
    )
    row(job, a, peer, b, f"{b / a:.1f}×", detail(mine, other))


def in_new_process(code, **environment):
    """Runs a script, and returns its peak memory in GB."""
    peak = "\nprint([line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line][0])"
    done = subprocess.run(
        [sys.executable, "-c", code + peak],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout.split()[-1]) / 1e6


@cache
def fashion_pixels():
    """From Debian's dataset-fashion-mnist, or the folder in FASHION_MNIST."""
    files = (FASHION / f"{part}-images-idx3-ubyte.gz" for part in ("train", "t10k"))
    return np.vstack(
        [
            np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=16).reshape(-1, 784)
            for f in files
        ]
    )


@cache
def fashion():
    from sklearn.decomposition import PCA

    return PCA(50, random_state=0).fit_transform(fashion_pixels().astype(np.float32))


def recall(x, y, queries=5_000):
    """Of 10 neighbours, over a sample of rows."""
    from sklearn.neighbors import NearestNeighbors

    rows = np.random.default_rng(0).permutation(len(x))[:queries]
    a, b = (NearestNeighbors(n_neighbors=11).fit(v).kneighbors(v[rows])[1][:, 1:] for v in (x, y))
    return float((a[:, :, None] == b[:, None]).any(axis=2).mean())
