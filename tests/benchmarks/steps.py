"""Analysis steps, warm, beside the fastest peer."""

import json

import hypertools
import numpy as np
import pandas as pd
import polars as pl
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn import decomposition, manifold
from sklearn.datasets import load_digits

import hdgram
from hdgram import hd
from hdgram.methods.align.series import Series, isc
from tests.benchmarks.tools import (
    SCRATCH,
    compare,
    fashion,
    fashion_pixels,
    recall,
    row,
    timed,
    wake_memory,
)
from tests.conftest import SHARED

DIGITS = load_digits().data


def bench_mds():
    wanted = pdist(DIGITS)
    hd(DIGITS[:50]).reduce("mds").to_numpy()
    compare(
        "MDS of digits",
        lambda: hd(DIGITS).reduce("mds").to_numpy(),
        "scikit-learn",
        lambda: manifold.MDS(init="classical_mds", n_init=1).fit_transform(DIGITS),
        lambda *maps: "stress {:.4f} and {:.4f}".format(
            *(np.linalg.norm(pdist(y) - wanted) / np.linalg.norm(wanted) for y in maps)
        ),
    )


def bench_manifolds():
    x = fashion()[:5_000].astype(float)
    peers = {
        "isomap": manifold.Isomap(n_neighbors=10, n_jobs=-1),
        "lle": manifold.LocallyLinearEmbedding(n_neighbors=12, n_jobs=-1),
        "spectral": manifold.SpectralEmbedding(n_neighbors=15, n_jobs=-1),
        "kernel_pca": decomposition.KernelPCA(2, kernel="rbf", gamma=1 / x.var(axis=0).sum()),
    }
    for method, peer in peers.items():
        hd(x[:600]).reduce(method).to_numpy()
        compare(
            f"`{method}` of Fashion, 5,000 × 50",
            lambda method=method: hd(x).reduce(method).to_numpy(),
            "scikit-learn",
            lambda peer=peer: peer.fit_transform(x),
            lambda *maps: "recall {:.3f} and {:.3f}".format(*(recall(x, y) for y in maps)),
        )


def bench_alignment():
    listeners = list(
        hd(SHARED / "data" / "weights.mat").to_numpy().astype(float).reshape(36, 300, 100)
    )

    def agreement(*results):
        cubes = (np.asarray(result).reshape(36, 300, -1) for result in results)
        return "isc {:.3f} and {:.3f}".format(
            *(isc([Series(x, np.arange(300)) for x in cube]) for cube in cubes)
        )

    for job, options, model in [
        ("Hyperalignment of fMRI, `shrink=0`", {"shrink": 0}, "HyperAlign"),
        ('Hyperalignment of fMRI, `shrink="auto"`', {}, "HyperAlign"),
        ("SRM of fMRI", {"method": "srm"}, "SharedResponseModel"),
    ]:
        compare(
            job,
            lambda o=options: hd(listeners).align(**o).to_numpy(),
            "HyperTools",
            lambda m=model: hypertools.align(listeners, model=m),
            agreement,
        )


def bench_scree():
    compare(
        "`scree()` of digits",
        lambda: hd(DIGITS).scree().to_dict(),
        "HyperTools `describe`",
        lambda: hypertools.describe(DIGITS, show=False),
    )


def bench_imputation():
    gaps = np.random.default_rng(0).random(DIGITS.shape) < 0.1
    x = np.where(gaps, np.nan, DIGITS)
    compare(
        "Imputing 10% of digits",
        lambda: hd(x).impute().to_numpy(),
        "HyperTools",
        lambda: hypertools.impute(x.copy()),
        lambda *filled: "error {:.2f} and {:.2f}".format(
            *(np.sqrt(np.mean((np.asarray(y) - DIGITS)[gaps] ** 2)) for y in filled)
        ),
    )


def bench_pca():
    wide = np.random.default_rng(0).normal(size=(200, 50_000))
    for x, solvers in (
        (fashion_pixels().astype(np.float32), "covariance_eigh"),
        (fashion_pixels().astype(float), "covariance_eigh"),
        (wide, ""),
    ):
        times = {
            s: timed(lambda s=s, x=x: decomposition.PCA(2, svd_solver=s).fit_transform(x))[0]
            for s in ("randomized", "arpack", *solvers.split())
        }
        best = min(times, key=times.get)
        compare(
            f"PCA of {len(x):,} × {x.shape[1]:,}, {x.dtype}",
            lambda x=x: hd(x).reduce().to_numpy(),
            f"scikit-learn, `{best}`",
            lambda x=x, best=best: decomposition.PCA(2, svd_solver=best).fit_transform(x),
        )


def bench_dimensions():
    x = np.random.default_rng(0).gamma(2, size=(1_000, 10_000))

    def by_hand():
        frame = pd.DataFrame(x)
        q1, q3 = frame.quantile([0.25, 0.75]).to_numpy()
        r = np.abs(np.corrcoef(x.T))
        np.fill_diagonal(r, 0)
        beyond = ((x < q1 - 1.5 * (q3 - q1)) | (x > q3 + 1.5 * (q3 - q1))).mean(axis=0)
        simple = (
            frame.mean(),
            frame.std(),
            frame.min(),
            frame.median(),
            frame.max(),
            frame.nunique(),
            frame.isna().sum(),
        )
        return (
            simple,
            stats.skew(x),
            stats.kurtosis(x),
            beyond,
            stats.shapiro(x, axis=0),
            r.max(axis=0),
        )

    compare(
        "`dimensions()` of 1,000 × 10,000",
        lambda: hd(x).dimensions().collect(),
        "pandas with SciPy",
        by_hand,
    )


def bench_guided_tours():
    for name in ("flea", "olive"):
        saved = json.loads((SHARED / "oracles" / "tours" / f"guided_{name}.json").read_text())
        x, labels = np.array(saved["data"]), np.array(saved["labels"])
        for index, theirs in saved["results"].items():
            ours, _ = timed(
                lambda x=x, c=labels, i=index: (
                    hd(x).normalize().color(c).tour("guided", index=i).path()
                )
            )
            recorded = theirs["median_wall_seconds"]
            row(
                f"Guided tour, {name}, {index}",
                ours,
                "tourr, as recorded",
                recorded,
                f"{recorded / ours:.0f}×",
                "",
            )


def bench_csv():
    path = SCRATCH / "large.csv"
    pl.DataFrame(np.random.default_rng(0).normal(size=(2_000_000, 20)).round(5)).with_columns(
        kind=pl.lit("word")
    ).write_csv(path)
    compare(
        f"Reading a clean CSV of {path.stat().st_size // 10**6} MB",
        lambda: hdgram.read(path),
        "Polars",
        lambda: pl.read_csv(path),
    )
    compare(
        "The same, through `hd(path).collect()`",
        lambda: hd(path).collect(),
        "Polars",
        lambda: pl.read_csv(path),
    )
    path.unlink()


def bench_wide_csv():
    rng, path = np.random.default_rng(0), SCRATCH / "wide.csv.gz"
    samples = pl.Series("sample", [f"s{i}" for i in range(500)])
    table = pl.DataFrame(rng.poisson(4, (500, 20_000))).insert_column(0, samples)
    table.write_csv(path, compression="gzip")
    job = "Reading a gzipped CSV of 500 × 20,000 counts"
    compare(job, lambda: hdgram.read(path), "pandas", lambda: pd.read_csv(path))


def bench_gene_table():
    rng = np.random.default_rng(0)
    means = np.exp(rng.normal(2, 2.5, (60_000, 1))) * rng.gamma(5, 0.2, (60_000, 500))
    genes = pl.Series("gene", [f"ENSG{i:011}" for i in range(60_000)])
    for kind, x in (("counts", rng.poisson(means)), ("logs", np.log1p(means).round(3))):
        path = SCRATCH / f"genes_{kind}.csv"
        pl.DataFrame(x).insert_column(0, genes).write_csv(path)
        wake_memory(2e9)
        routes = {
            "to an array": lambda path=path: hd(path, transpose=True).to_numpy(),
            "by `read`": lambda path=path: hdgram.read(path, transpose=True),
        }
        for route, ours in routes.items():
            compare(
                f"60,000 genes × 500 samples of {kind}, transposed, {route}",
                ours,
                "pandas",
                lambda path=path: pd.read_csv(path, index_col=0).T,
            )
