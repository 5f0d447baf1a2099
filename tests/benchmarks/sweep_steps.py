"""The sweep's steps. Ours takes a spec, and the peer the pandas frame that it was made from."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import interpolate, linalg, ndimage
from sklearn import (
    cluster,
    covariance,
    decomposition,
    manifold,
    mixture,
    neighbors,
    preprocessing,
)
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from hdgram import HdgramError, Spec
from hdgram.methods.supervised.models import MODELS, predictor
from tests.benchmarks.sweep_tables import features, keys
from tests.benchmarks.tools import SCRATCH


def unless_sparse(output):
    """A sparse result that is too large to make dense is computed, and left as it is."""

    def result(spec):
        try:
            return output(spec)
        except HdgramError:
            return spec.fit()

    return result


array, table = unless_sparse(Spec.to_numpy), unless_sparse(Spec.collect)


def by_subject(frame):
    return features(frame).groupby(frame["subject"])


def scores(frame, dims=2):
    return decomposition.PCA(dims).fit_transform(features(frame))


def fitted(make):
    return lambda frame: make().fit_transform(features(frame))


def each(verb, peers, **options):
    """A job for each method of a verb that makes new features."""
    return {
        f"{verb} {method}": (
            lambda spec, method=method: array(getattr(spec, verb)(method, **options)),
            make and fitted(make),
        )
        for method, make in peers.items()
    }


def clustering(method, make, **options):
    return (
        lambda spec: table(spec.cluster(method, **options)),
        lambda f: keys(f).assign(cluster=make(len(f)).fit_predict(features(f))),
    )


def umap():
    from umap import UMAP

    return UMAP(random_state=0)


def procrustes(frame):
    first, *others = (x - x.mean(axis=0) for x in (x.to_numpy() for _, x in by_subject(frame)))
    return [first, *(x @ linalg.orthogonal_procrustes(x, first)[0] for x in others)]


def resampled(frame):
    return [
        interpolate.PchipInterpolator(np.arange(len(x)), x)(np.linspace(0, len(x) - 1, 100))
        for _, x in by_subject(frame)
    ]


def mahalanobis(frame):
    x = features(frame)
    return frame.assign(outlier=covariance.EmpiricalCovariance().fit(x).mahalanobis(x))


def factors(frame):
    x = features(frame)
    return [decomposition.PCA(1).fit_transform(x.iloc[:, j::2]) for j in (0, 1)]


def pursued(index, spec):
    target = {"target": "kind"} if index in ("lda", "pda") else {}
    return spec.reduce("pursuit", index=index, **target).to_numpy()


def halves(spec, method="pca"):
    names = spec.fit().features
    return spec.factors({"even": names[::2], "odd": names[1::2]}, method).to_numpy()


def described(frame):
    x = features(frame)
    return x.describe(), x.skew(), x.kurt(), x.nunique(), np.abs(np.corrcoef(x.T)).max(axis=0)


def vectorizing(method, *stages):
    return (
        lambda s: (
            s.with_columns(text="kind || 'x t' || (time % 500)").vectorize("text", method).fit()
        ),
        lambda f: make_pipeline(*stages).fit_transform(
            f["kind"] + "x t" + (f["time"] % 500).astype(str)
        ),
    )


def aggregating(how):
    return (
        lambda s: s.aggregate("kind", how).to_numpy(),
        lambda f: f.groupby("kind").agg(how.replace("sd", "std")),
    )


def predicting(model):
    """The peer has the same estimator and options, under scikit-learn's cross-validation."""
    target = "time" if model == "linear" else "kind"
    peer = predictor(model, 0, classes=target == "kind")
    return (
        lambda s: table(s.predict(model, target)),
        lambda f: cross_val_predict(peer, features(f), keys(f)[target]),
    )


JOBS = {
    "collect": (lambda s: s.collect(), pd.DataFrame.copy),
    "sink": (
        lambda s: s.sink(SCRATCH / "t.parquet"),
        lambda f: f.to_parquet(SCRATCH / "t.parquet"),
    ),
    "missing": (lambda s: s.missing(), lambda f: np.nonzero(f.isna().to_numpy())),
    "filter": (lambda s: s.filter("f0 > 1").collect(), lambda f: f.query("f0 > 1")),
    "with_columns": (
        lambda s: table(s.with_columns(g="f0 * f1")),
        lambda f: f.eval("g = f0 * f1"),
    ),
    "sample": (lambda s: s.sample(100).collect(), lambda f: f.sample(100)),
    "onehot": (lambda s: array(s.onehot("kind")), lambda f: pd.get_dummies(f).to_numpy(float)),
    "vectorize": vectorizing("tfidf", TfidfVectorizer()),
    "vectorize count": vectorizing("count", CountVectorizer()),
    "vectorize lda": vectorizing(
        "lda", CountVectorizer(), decomposition.LatentDirichletAllocation()
    ),
    "vectorize nmf": vectorizing("nmf", TfidfVectorizer(), decomposition.NMF(10)),
    "aggregate": aggregating("mean"),
    **{f"aggregate {how}": aggregating(how) for how in ("median", "sum", "min", "max", "sd")},
    "unpivot": (lambda s: s.unpivot().collect(), lambda f: f.melt(["kind", "subject", "time"])),
    "smooth": (
        lambda s: s.smooth(9, by="subject").to_numpy(),
        lambda f: by_subject(f).rolling(9, 1, True).mean(),
    ),
    "smooth gaussian": (
        lambda s: s.smooth(9, by="subject", kernel="gaussian").to_numpy(),
        lambda f: [ndimage.gaussian_filter1d(x, 1.5, 0, radius=4) for _, x in by_subject(f)],
    ),
    "shift": (lambda s: s.shift(1, by="subject").to_numpy(), lambda f: by_subject(f).shift()),
    "delay": (
        lambda s: s.delay(2, by="subject").to_numpy(),
        lambda f: np.hstack([by_subject(f).shift(lag) for lag in range(3)]),
    ),
    "resample": (lambda s: s.resample(100, by="subject").to_numpy(), resampled),
    **each(
        "normalize",
        {
            "zscore": preprocessing.StandardScaler,
            "unit": preprocessing.MinMaxScaler,
            "robust": preprocessing.RobustScaler,
            "center": lambda: preprocessing.StandardScaler(with_std=False),
            "sphere": lambda: decomposition.PCA(whiten=True),
            "sum": lambda: preprocessing.FunctionTransformer(lambda x: x / x.sum(axis=0)),
            "log1p": lambda: preprocessing.FunctionTransformer(np.log1p),
            "auto": None,
        },
    ),
    **each(
        "impute",
        {
            "auto": KNNImputer,
            "gaussian": KNNImputer,
            "ppca": KNNImputer,
            "knn": KNNImputer,
            "iterative": lambda: IterativeImputer(n_nearest_features=50),
            "mean": SimpleImputer,
            "median": lambda: SimpleImputer(strategy="median"),
            "mode": lambda: SimpleImputer(strategy="most_frequent"),
        },
    ),
    "impute linear": (
        lambda s: s.impute("linear", by="subject").to_numpy(),
        lambda f: pd.concat(x.interpolate(limit_direction="both") for _, x in by_subject(f)),
    ),
    **each(
        "reduce",
        {
            "pca": lambda: decomposition.PCA(2),
            "ppca": lambda: decomposition.PCA(2),
            "ica": lambda: decomposition.FastICA(2),
            "fa": lambda: decomposition.FactorAnalysis(2),
            "nmf": lambda: decomposition.NMF(2, max_iter=500),
            "sparse_pca": lambda: decomposition.SparsePCA(2),
            "kernel_pca": lambda: decomposition.KernelPCA(2, kernel="rbf"),
            "isomap": lambda: manifold.Isomap(n_neighbors=10),
            "lle": lambda: manifold.LocallyLinearEmbedding(n_neighbors=12),
            "spectral": lambda: manifold.SpectralEmbedding(n_neighbors=15),
            "mds": lambda: manifold.MDS(init="classical_mds", n_init=1),
            "classical_mds": manifold.ClassicalMDS,
            "tsne": manifold.TSNE,
            "umap": umap,
            "pursuit": None,
        },
    ),
    **{
        f"reduce pursuit {index}": (partial(pursued, index), None)
        for index in ("cmass", "skewness", "lda", "pda", "dcor", "splines", "stringy")
    },
    "quality": (
        lambda s: s.reduce().quality(),
        lambda f: manifold.trustworthiness(features(f), scores(f), n_neighbors=10),
    ),
    "align hyper": (lambda s: s.align(by="subject").to_numpy(), None),
    "align srm": (lambda s: s.align(by="subject", method="srm").to_numpy(), None),
    "align procrustes": (lambda s: s.align("subject", method="procrustes").to_numpy(), procrustes),
    # The peers get as many starts as hdgram takes.
    "cluster kmeans": clustering(
        "kmeans", lambda n: cluster.KMeans(5, n_init=5 if n <= 5_000 else 1), k=5
    ),
    "cluster gmm": clustering(
        "gmm", lambda n: mixture.GaussianMixture(5, n_init=3 if n <= 1_000 else 1), k=5
    ),
    "cluster hdbscan": clustering("hdbscan", lambda n: cluster.HDBSCAN(20), min_size=20),
    "cluster agglomerative": clustering(
        "agglomerative", lambda n: cluster.AgglomerativeClustering(5), k=5
    ),
    "cluster spectral": clustering(
        "spectral",
        lambda n: cluster.SpectralClustering(5, affinity="nearest_neighbors", n_neighbors=15),
        k=5,
    ),
    "outliers mahalanobis": (lambda s: s.outliers().collect(), mahalanobis),
    "outliers lof": (
        lambda s: s.outliers("lof").collect(),
        lambda f: keys(f).assign(outlier=neighbors.LocalOutlierFactor().fit_predict(features(f))),
    ),
    "predict": (
        lambda s: table(s.predict("lda", "kind")),
        lambda f: cross_val_predict(LinearDiscriminantAnalysis(), features(f), keys(f)["kind"]),
    ),
    **{f"predict {model}": predicting(model) for model in MODELS if model != "lda"},
    "simplex": (lambda s: s.normalize("sum", over="rows").simplex().to_numpy(), None),
    "factors": (halves, factors),
    **{f"factors {m}": (partial(halves, method=m), None) for m in ("mds", "medoid", "model")},
    "explain": (lambda s: s.reduce().explain(), None),
    "to_code": (lambda s: s.reduce().to_code(), None),
    "dimensions": (lambda s: s.dimensions().collect(), described),
}
