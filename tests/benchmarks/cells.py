"""Counts to named cell types, beside scanpy with harmonypy."""

import inspect
import itertools

import numpy as np
from scipy import sparse

from tests.benchmarks.tools import SCRATCH, in_new_process, row, timed


def simulated(cells, genes=15_000, kinds=20, donors=4):
    """Poisson counts, about 2,000 a cell, of unevenly common kinds from donors that differ."""
    import anndata

    rng = np.random.default_rng(1)

    def effects(count, share, mean, spread):
        return rng.normal(mean, spread, (count, genes)) * (rng.random((count, genes)) < share)

    profiles = rng.normal(-3, 1.8, genes) + effects(kinds, 0.01, 1.5, 0.5)
    shifts, programs = effects(donors, 0.1, 0, 0.6), effects(6, 0.03, 0, 0.4)
    kind = rng.choice(kinds, cells, p=rng.dirichlet([2] * kinds))
    donor, parts = rng.integers(donors, size=cells), []
    for rows in np.arange(cells).reshape(-1, 500):
        rates = np.exp(
            profiles[kind[rows]] + shifts[donor[rows]] + rng.normal(size=(500, 6)) @ programs
        )
        depths = rng.lognormal(7.6, 0.4, 500) / rates.sum(axis=1)
        parts.append(sparse.csr_matrix(rng.poisson(rates * depths[:, None]), dtype=np.float32))
    about = {"kind": kind.astype(str), "donor": donor.astype(str)}
    return anndata.AnnData(sparse.vstack(parts, "csr"), obs=about)


def ours(path, png):
    from hdgram import hd

    cells = hd(path).normalize("counts").select(top=2000, rank="dispersion").reduce(dims=50)
    cells = cells.align(by="donor", method="harmony").cluster("leiden").reduce("umap")
    cells.color("cluster").label("cluster", markers=2).save(png)
    return cells.collect()["cluster"].to_numpy()


def theirs(path, png):
    import harmonypy
    import scanpy as sc

    cells = sc.read_h5ad(path)
    sc.pp.normalize_total(cells)
    sc.pp.log1p(cells)
    sc.pp.highly_variable_genes(cells, n_top_genes=2000)
    sc.pp.pca(cells, 50)
    fit = harmonypy.run_harmony(cells.obsm["X_pca"], cells.obs, "donor", verbose=False)
    cells.obsm["mixed"] = fit.Z_corr
    sc.pp.neighbors(cells, use_rep="mixed")
    sc.tl.leiden(cells, flavor="igraph", n_iterations=2)
    sc.tl.umap(cells)
    sc.tl.rank_genes_groups(cells, "leiden", method="wilcoxon", n_genes=2)
    names = cells.uns["rank_genes_groups"]["names"]
    named = {own: f"{own}: {', '.join(names[own])}" for own in names.dtype.names}
    cells.obs["name"] = cells.obs["leiden"].cat.rename_categories(named)
    sc.pl.umap(cells, color="name", legend_loc="on data", show=False).figure.savefig(png)
    return cells.obs["leiden"].to_numpy()


_SCRIPT = """{source}
import time, numpy
if {warm}:
    {name}({small!r}, {png!r})
start = time.perf_counter()
labels = {name}({large!r}, {png!r})
numpy.savez({result!r}, seconds=time.perf_counter() - start, labels=labels.astype(str))"""


def bench_job():
    """Each in its own process: warm from the same job on 10,000 cells, and cold, for memory."""
    from sklearn.metrics import adjusted_rand_score

    cells = simulated(50_000)
    paths = {name: str(SCRATCH / f"{name}.h5ad") for name in ("small", "large")}
    cells.write_h5ad(paths["large"])
    cells[:10_000].copy().write_h5ad(paths["small"])
    for warm, job in itertools.product((True, False), (ours, theirs)):
        name, result = job.__name__, str(SCRATCH / "result.npz")
        files = {**paths, "png": str(SCRATCH / f"{name}.png"), "result": result}
        source = inspect.getsource(job)
        peak = in_new_process(_SCRIPT.format(source=source, name=name, warm=warm, **files))
        found = np.load(result)
        agreement = adjusted_rand_score(cells.obs["kind"], found["labels"])
        detail = "warm" if warm else f"{peak:.2f} GB"
        row(f"50,000 cells, {name}", float(found["seconds"]), detail, agreement)


def bench_markers():
    import scanpy as sc

    from hdgram import hd

    cells = simulated(20_000)
    sc.pp.normalize_total(cells)
    sc.pp.log1p(cells)
    mine, _ = timed(lambda: hd(cells).markers("kind").collect(), 5)
    sc.tl.rank_genes_groups(cells[:2_000].copy(), "donor", method="wilcoxon")
    other, _ = timed(lambda: sc.tl.rank_genes_groups(cells, "kind", method="wilcoxon"))
    row("`markers` of 20,000 × 15,000", mine, "scanpy", other, f"{other / mine:.1f}×")


def bench_mixing():
    """The share of a cell's 15 neighbours that come from the other condition."""
    import harmonypy
    from sklearn.neighbors import NearestNeighbors

    from hdgram import datasets, hd

    cells = datasets.pbmc()
    scores = hd(cells).normalize("counts").select(top=2000, rank="dispersion").reduce(dims=30)
    maps = {
        "before": scores.to_numpy(),
        "hdgram": scores.align(by="condition", method="harmony").to_numpy(),
    }
    fit = harmonypy.run_harmony(maps["before"], cells.obs, "condition", verbose=False)
    maps["harmonypy"] = fit.Z_corr
    condition = cells.obs["condition"].to_numpy()
    for name, x in maps.items():
        near = NearestNeighbors(n_neighbors=15).fit(x).kneighbors(return_distance=False)
        row(f"Mixing, {name}", float((condition[near] != condition[:, None]).mean()))
