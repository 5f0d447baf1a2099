"""Time and peak memory of large jobs, each in a process of its own."""

import shutil

import numpy as np
import polars as pl

from tests.benchmarks.tools import SCRATCH, fashion, fashion_pixels, in_new_process, row, timed


def measure(job, x, chain):
    np.save(SCRATCH / "x.npy", x)
    code = (
        "import numpy as np\nfrom hdgram import hd\n"
        f"hd(np.load({str(SCRATCH / 'x.npy')!r})).{chain}"
    )
    seconds, peak = timed(lambda: in_new_process(code), 1e-9)
    row(job, seconds, f"{peak:.2f} GB")


def bench_memory():
    measure("t-SNE of Fashion, 70,000 × 50", fashion(), "reduce('tsne').to_numpy()")
    measure(
        "t-SNE of Fashion's pixels, 70,000 × 784", fashion_pixels(), "reduce('tsne').to_numpy()"
    )
    measure("MDS of Fashion, 20,000 × 50", fashion()[:20_000], "reduce('mds').to_numpy()")
    measure(
        "`dimensions()` of 200 × 50,000",
        np.random.default_rng(0).normal(size=(200, 50_000)),
        "dimensions().collect()",
    )


def bench_million():
    rng = np.random.default_rng(0)
    x = fashion()[rng.integers(70_000, size=1_000_000)]
    x += rng.normal(0, 30, x.shape).astype(np.float32)
    measure(
        "t-SNE of 1,000,000 × 50 (Fashion, resampled with noise)", x, "reduce('tsne').to_numpy()"
    )


def bench_parquet():
    rng, folder = np.random.default_rng(0), SCRATCH / "parts"
    folder.mkdir()
    x = rng.standard_normal((1_000_000, 50), np.float32) * np.linspace(3, 1, 50, dtype=np.float32)
    for part in range(20):
        pl.DataFrame(x + np.float32(part / 10)).write_parquet(
            folder / f"{part:02}.parquet", compression="uncompressed"
        )
    code = f"from hdgram import hd\nhd({str(folder)!r}).save({str(SCRATCH / 'chart.png')!r})"
    seconds, peak = timed(lambda: in_new_process(code), 1e-9)
    row("20,000,000 × 50 float32 Parquet to a PCA picture", seconds, f"{peak:.2f} GB")
    shutil.rmtree(folder)
