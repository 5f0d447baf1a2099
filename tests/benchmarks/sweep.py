"""Every verb at several sizes, beside the same job in scikit-learn, pandas and matplotlib.

Each cell is our seconds, and the peer's time as a multiple of ours. SWEEP_SIZES limits the sizes,
as in SWEEP_SIZES=200x10,10000x500.
"""

import io
import os

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn import (
    cluster,
    covariance,
    decomposition,
    impute,
    manifold,
    mixture,
    neighbors,
    preprocessing,
)
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict

from hdgram import hd
from tests.benchmarks.tools import SCRATCH, in_new_process, row, timed

SIZES = [
    tuple(map(int, size.split("x")))
    for size in os.environ.get(
        "SWEEP_SIZES", "200x10,10000x10,100000x10,200x500,10000x500,100000x500,200x20000"
    ).split(",")
]
PCA = decomposition.PCA


def table(rows, width, gaps=0.0):
    """Heavy-tailed clusters in time, which nothing was tuned on."""
    rng = np.random.default_rng(7)
    kind = rng.integers(5, size=rows)
    x = np.abs(rng.standard_t(6, (rows, width)) + rng.normal(0, 2, (5, width))[kind])
    x[rng.random(x.shape) < gaps] = np.nan
    keys = {
        "kind": np.array(list("abcde"))[kind],
        "subject": np.arange(rows) % 4,
        "time": np.arange(rows) // 4,
    }
    return pd.concat([pd.DataFrame(keys), pd.DataFrame(x).add_prefix("f")], axis=1)


def features(frame):
    return frame.iloc[:, 3:]


def by_subject(frame):
    return features(frame).groupby(frame["subject"])


def fitted(make):
    return lambda frame: make().fit_transform(features(frame))


def picture(form):
    def draw(frame):
        plt.scatter(
            *PCA(2).fit_transform(features(frame)).T,
            c=frame["kind"].astype("category").cat.codes,
            s=4,
        )
        plt.savefig(io.BytesIO(), format=form, dpi=200)
        plt.close("all")

    return draw


def anything(rows, width):
    return True


def few_rows(rows, width):
    return rows <= 200


def narrow(rows, width):
    return rows * width <= 100_000


def reducing(method, make, fits=narrow):
    return lambda s: s.reduce(method).to_numpy(), fitted(make), fits


# For each job: ours, the peer, and the sizes at which both finish in reasonable time.
JOBS = {
    "filter": (lambda s: s.filter("f0 > 1").collect(), lambda f: f.query("f0 > 1"), anything),
    "normalize": (
        lambda s: s.normalize().to_numpy(),
        fitted(preprocessing.StandardScaler),
        anything,
    ),
    "normalize robust": (
        lambda s: s.normalize("robust").to_numpy(),
        fitted(preprocessing.RobustScaler),
        anything,
    ),
    "onehot": (
        lambda s: s.onehot("kind").to_numpy(),
        lambda f: pd.get_dummies(f).to_numpy(float),
        anything,
    ),
    "impute mean": (lambda s: s.impute("mean").to_numpy(), fitted(impute.SimpleImputer), anything),
    "impute": (
        lambda s: s.impute().to_numpy(),
        fitted(impute.KNNImputer),
        lambda n, p: n <= 10_000,
    ),
    "aggregate": (
        lambda s: s.aggregate("kind").to_numpy(),
        lambda f: f.groupby("kind").mean(),
        anything,
    ),
    "smooth": (
        lambda s: s.smooth(9, by="subject").to_numpy(),
        lambda f: by_subject(f).rolling(9, 1, True).mean(),
        anything,
    ),
    "shift": (
        lambda s: s.shift(1, by="subject").to_numpy(),
        lambda f: by_subject(f).shift(),
        anything,
    ),
    "pca": reducing("pca", lambda: PCA(2), anything),
    "ica": reducing("ica", lambda: decomposition.FastICA(2), lambda n, p: n * p <= 5e6),
    "fa": reducing("fa", lambda: decomposition.FactorAnalysis(2)),
    "nmf": reducing("nmf", lambda: decomposition.NMF(2, max_iter=500)),
    "tsne": reducing("tsne", manifold.TSNE, few_rows),
    "mds": reducing("mds", lambda: manifold.MDS(init="classical_mds", n_init=1), few_rows),
    "isomap": reducing("isomap", lambda: manifold.Isomap(n_neighbors=10), few_rows),
    "spectral": reducing("spectral", lambda: manifold.SpectralEmbedding(n_neighbors=15), few_rows),
    "kmeans": (
        lambda s: s.cluster(k=5).collect(),
        lambda f: cluster.KMeans(5).fit(features(f)),
        anything,
    ),
    "gmm": (
        lambda s: s.cluster("gmm", 5).collect(),
        lambda f: mixture.GaussianMixture(5).fit(features(f)),
        lambda n, p: p <= 10,
    ),
    "mahalanobis": (
        lambda s: s.outliers().collect(),
        lambda f: covariance.EmpiricalCovariance().fit(features(f)).mahalanobis(features(f)),
        lambda n, p: p <= 500,
    ),
    "lof": (
        lambda s: s.outliers("lof").collect(),
        lambda f: neighbors.LocalOutlierFactor().fit(features(f)),
        narrow,
    ),
    "predict": (
        lambda s: s.predict("lda", "kind").collect(),
        lambda f: cross_val_predict(LinearDiscriminantAnalysis(), features(f), f["kind"]),
        narrow,
    ),
    "PNG": (lambda s: s.color("kind").save(SCRATCH / "chart.png"), picture("png"), anything),
    "SVG": (
        lambda s: s.color("kind").save(SCRATCH / "chart.svg"),
        picture("svg"),
        lambda n, p: p <= 10,
    ),
    "PDF": (
        lambda s: s.color("kind").save(SCRATCH / "chart.pdf"),
        picture("pdf"),
        lambda n, p: p <= 10,
    ),
    "notebook": (
        lambda s: s.color("kind")._repr_mimebundle_(),
        picture("png"),
        lambda n, p: p <= 10,
    ),
}
_SCRIPT = """import pandas, matplotlib.pyplot as p, sklearn.decomposition as d
f = pandas.read_csv({csv!r})
p.scatter(*d.PCA(2).fit_transform(f.iloc[:, 3:]).T, c=f["kind"].astype("category").cat.codes, s=4)
p.savefig({png!r}, dpi=200)"""


def cell(ours, theirs):
    a, b = timed(ours, 0.4)[0], timed(theirs, 0.4)[0]
    return f"{a:.2g} / {b / a:.1f}×"


def bench_verbs():
    row("Job", *(f"{rows:,} × {width:,}" for rows, width in SIZES))
    frames = {(size, gaps): table(*size, gaps) for size in SIZES for gaps in (0, 0.05)}
    for job, (ours, theirs, fits) in JOBS.items():
        own = [
            frames[size, 0.05 if job.startswith("impute") else 0] if fits(*size) else None
            for size in SIZES
        ]
        ours(hd(table(100, 5, 0.05)))
        row(
            job,
            *(
                ""
                if f is None
                else cell(lambda f=f, ours=ours: ours(hd(f)), lambda f=f, theirs=theirs: theirs(f))
                for f in own
            ),
        )


def bench_command_line():
    csv, png, cells = str(SCRATCH / "table.csv"), str(SCRATCH / "chart.png"), []
    command = (
        f"from hdgram.cli import app\napp(['plot', {csv!r}, '--color', 'kind', '-o', "
        f"{png!r}], standalone_mode=False)"
    )
    for size in SIZES:
        hd(table(*size)).collect().select("kind", "subject", "time", "^f.*$").write_csv(
            csv, float_precision=4
        )
        cells.append(
            cell(
                lambda: in_new_process(command),
                lambda: in_new_process(_SCRIPT.format(csv=csv, png=png)),
            )
        )
    row("`hdgram plot`, CSV to PNG", *cells)
