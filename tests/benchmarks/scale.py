"""Time and peak memory of large jobs, each in a process of its own."""

import shutil

import numpy as np
import polars as pl
from scipy import sparse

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
    for name, method in (("t-SNE", "tsne"), ("UMAP", "umap")):
        job = f"{name} of 1,000,000 × 50 (Fashion, resampled with noise)"
        measure(job, x, f"reduce({method!r}).to_numpy()")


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


_ON_DASK = """import dask.dataframe as dd, distributed
from hdgram import hd
options = dict(host="127.0.0.1", dashboard_address=None, worker_dashboard_address=None)
with distributed.Client(n_workers=2, threads_per_worker=1, **options):
    hd(dd.read_parquet({folder!r})).{chain}.color("subject").save({png!r})"""


def bench_dask():
    """The memory is the client's."""
    rng, folder = np.random.default_rng(0), SCRATCH / "parts"
    folder.mkdir()
    for part, rows in enumerate(np.arange(5_000_000).reshape(20, -1)):
        frame = pl.DataFrame(rng.standard_normal((len(rows), 20)) * np.linspace(3, 1, 20))
        frame = frame.with_columns(subject=rows % 20, time=rows // 20)
        frame.write_parquet(folder / f"{part:02}.parquet", compression="uncompressed")
    for chain in ("normalize(by='subject')", "smooth(9, by='subject')", "align(by='subject')"):
        code = _ON_DASK.format(folder=str(folder), chain=chain, png=str(SCRATCH / "chart.png"))
        seconds, peak = timed(lambda code=code: in_new_process(code), 1e-9)
        row(f"5,000,000 × 20 on Dask, `{chain}` to a PCA picture", seconds, f"{peak:.2f} GB")
    shutil.rmtree(folder)


def bench_sparse():
    x = sparse.random_array((100_000, 20_000), density=0.01, format="csr", rng=0)
    x.data *= 1 + 9 * (np.arange(100_000).repeat(np.diff(x.indptr)) % 8 == x.indices % 8)
    sparse.save_npz(path := SCRATCH / "sparse.npz", x, compressed=False)
    code = (
        "from scipy import sparse\nfrom hdgram import hd\n"
        f"hd(sparse.load_npz({str(path)!r})).normalize('log1p').save({str(SCRATCH / 'c.png')!r})"
    )
    seconds, peak = timed(lambda: in_new_process(code), 1e-9)
    row("Sparse 100,000 × 20,000, 1% full, by `log1p` to a PCA picture", seconds, f"{peak:.2f} GB")
