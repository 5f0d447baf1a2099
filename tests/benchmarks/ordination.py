"""PERMANOVA beside scikit-bio, from counts to a p-value, and parallel analysis."""

import numpy as np
from scipy.spatial.distance import pdist

from hdgram import hd
from hdgram.engine.results import first_run
from tests.benchmarks.tools import compare, row, timed


def counts(rows, species, groups):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, groups, rows)
    means = rng.gamma(2, size=species) * rng.lognormal(0, 0.02, (groups, species))
    return rng.poisson(means[labels]).astype(float), labels


def ours(x, labels, metric):
    """With the map that names the metric, and both tests of dispersion."""
    spec = hd(x).reduce("classical_mds", metric=metric).test(labels)
    return first_run(spec._plan).stages[-1].outcome.measure(0)["pseudo_f"]


def scikit_bio(x, labels, metric):
    from skbio.stats.distance import DistanceMatrix, permanova

    return permanova(DistanceMatrix(pdist(x, metric)), labels, permutations=999)["test statistic"]


def bench_permanova():
    for metric, groups in (("braycurtis", 4), ("braycurtis", 40), ("euclidean", 4)):
        job = (*counts(2_000, 50, groups), metric)
        compare(
            f"PERMANOVA, 2,000 × 50, {metric}, {groups} groups, 999 permutations",
            lambda job=job: ours(*job),
            "scikit-bio",
            lambda job=job: scikit_bio(*job),
            lambda a, b: f"F = {a:.6f} and {b:.6f}",
            patience=12,
        )


def bench_parallel_analysis():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2_000, 5)) @ rng.normal(size=(5, 100)) + 3 * rng.normal(size=(2_000, 100))
    seconds, scene = timed(lambda: hd(x).normalize().scree(measures="eigenvalue")._scene())
    row("Parallel analysis, 2,000 × 100", seconds, scene.figure.notes[-1])
