"""UMAP beside umap-learn and manifolds-rs: seconds, recall of 10 neighbours, and Spearman's ρ."""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from hdgram import hd
from tests.benchmarks.tools import fashion, recall, row, timed


def ours(x):
    """Each call has its own seed, or it would find the last one's neighbours ready."""
    return hd(x, seed=np.random.default_rng().integers(99)).reduce("umap").to_numpy()


def rust(x):
    from manifolds_rs import UMAP

    return UMAP(min_dist=0.1).fit_transform(x)


def reference(x):
    from umap import UMAP

    return UMAP().fit_transform(x)


def bench_fashion():
    for x in (fashion()[:10_000], fashion()):
        cells, some = [], slice(None, None, len(x) // 1_000)
        for embed in (ours, rust, reference):
            embed(x[:5_000])
            seconds, y = timed(lambda embed=embed, x=x: embed(x))
            agreement = spearmanr(pdist(x[some]), pdist(y[some]))[0]
            cells.append(f"{seconds:.2f} / {recall(x, y):.3f} / {agreement:.2f}")
        row(f"Fashion, {len(x):,} × 50", *cells)
