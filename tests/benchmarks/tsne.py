"""Seconds and recall of 10 neighbours, with every tool on its defaults."""

import numpy as np
import openTSNE
import sklearn.manifold
import sklearnex.manifold
from sklearn.datasets import load_digits, make_blobs
from sklearn.neighbors import NearestNeighbors

from hdgram import hd
from tests.benchmarks.tools import compare, fashion, recall, row, timed

PEERS = {
    "intelex": lambda x, dims: sklearnex.manifold.TSNE(dims, random_state=0).fit_transform(x),
    "scikit-learn": lambda x, dims: sklearn.manifold.TSNE(dims, random_state=0).fit_transform(x),
    "openTSNE": lambda x, dims: np.asarray(openTSNE.TSNE(dims, n_jobs=-1, random_state=0).fit(x)),
}


def race(name, x, peers=("intelex", "scikit-learn"), dims=2):
    hd(x[:300]).reduce("tsne", dims).to_numpy()
    ours, y = timed(lambda: hd(x).reduce("tsne", dims).to_numpy(), 8)
    cells = [f"{ours:.2f} / {recall(x, y):.3f}"]
    for peer, embed in PEERS.items():
        if peer in peers:
            seconds, y = timed(lambda embed=embed: embed(x, dims))
        cells.append(
            f"{seconds:.2f} / {recall(x, y):.3f} / **{seconds / ours:.1f}×**"
            if peer in peers
            else ""
        )
    row(name, *cells)


def bench_small():
    race("Digits, 1,797 × 64", load_digits().data)
    race(
        "12 clusters, 3,000 × 40",
        make_blobs(3_000, 40, centers=12, cluster_std=4, random_state=1)[0],
    )
    race("Noise, 3,000 × 30", np.random.default_rng(1).normal(size=(3_000, 30)))
    race("Fashion, 5,000 × 50", fashion()[-5_000:])


def bench_medium():
    race("Fashion, 10,000 × 50", fashion()[-10_000:])
    race("Noise, 12,000 × 10", np.random.default_rng(1).normal(size=(12_000, 10)))
    race("Fashion, 20,000 × 50", fashion()[-20_000:])


def bench_large():
    race("Fashion, 70,000 × 50", fashion(), ("intelex", "openTSNE"))


def bench_depth():
    race("Fashion, 10,000 × 50, in 3-D", fashion()[-10_000:], ("scikit-learn",), 3)


def bench_placing():
    old, new = fashion()[:10_000], fashion()[-10_000:]
    spec, theirs = hd(old).reduce("tsne"), openTSNE.TSNE(n_jobs=-1, random_state=0).fit(old)
    fitted = spec.fit()

    def kept(map_, placed):
        a, b = (
            NearestNeighbors(n_neighbors=10).fit(u).kneighbors(v)[1]
            for u, v in ((old, new), (map_, placed))
        )
        return (a[:, :, None] == b[:, None]).any(axis=2).mean()

    compare(
        "Placing 10,000 rows in a t-SNE of 10,000",
        lambda: fitted.transform(new).to_numpy(),
        "openTSNE",
        lambda: theirs.transform(new),
        lambda a, b: (
            f"recall {kept(spec.to_numpy(), a):.3f} and "
            f"{kept(np.asarray(theirs), np.asarray(b)):.3f}"
        ),
    )
