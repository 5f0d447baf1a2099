"""PERMANOVA from counts to a p-value, MCA, and parallel analysis.

vegan is timed if `Rscript`, or the program named in RSCRIPT, is there.
"""

import os
import shutil
import subprocess

import numpy as np
import polars as pl
from scipy.spatial.distance import pdist

from hdgram import hd
from hdgram.engine.results import first_run
from tests.benchmarks.tools import SCRATCH, compare, row, timed

#: vegan takes minutes for 999 permutations, so it is given few, and its time is a lower bound.
VEGAN = """
x <- read.csv(commandArgs(TRUE), header = FALSE); g <- factor(x[[1]]); x <- x[-1]
invisible(loadNamespace("vegan"))
seconds <- system.time(found <- vegan::adonis2(vegan::vegdist(x) ~ g, permutations = 99))
cat(seconds[["elapsed"]], found$F[1])
"""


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
            patience=6,
        )


def bench_vegan():
    name = "PERMANOVA, 2,000 × 50, braycurtis, 4 groups, 999 permutations"
    if not (rscript := shutil.which(os.environ.get("RSCRIPT", "Rscript"))):
        return row(name, "vegan was not timed: there is no Rscript")
    x, labels = counts(2_000, 50, 4)
    np.savetxt(path := SCRATCH / "counts.csv", np.column_stack([labels, x]), "%d", ",")
    theirs, their_f = map(float, subprocess.check_output([rscript, "-e", VEGAN, path]).split())
    seconds, f = timed(lambda: ours(x, labels, "braycurtis"), 4)
    ratio, both = f"over {theirs / seconds:.1f}×", f"F = {f:.6f} and {their_f:.6f}"
    return row(name, seconds, "vegan, with only 99", theirs, ratio, both)


def bench_mca():
    import prince

    rng, shape = np.random.default_rng(0), (100_000, 50)
    leanings = rng.normal(size=(shape[0], 2)) @ rng.normal(size=(2, shape[1]))
    answers = np.digitize(leanings + rng.normal(size=shape), [-1.5, -0.5, 0.5, 1.5])
    frame = pl.DataFrame(np.array(list("abcde"))[answers])
    same = frame.to_pandas()
    compare(
        "MCA, 100,000 × 50, five answers each",
        lambda: hd(frame).reduce("mca").to_numpy(),
        "prince",
        lambda: prince.MCA(2, random_state=0).fit_transform(same).to_numpy(),
        lambda a, b: f"first eigenvalue {a[:, 0].var():.6f} and {b[:, 0].var():.6f}",
        patience=15,
    )


def bench_parallel_analysis():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2_000, 5)) @ rng.normal(size=(5, 100)) + 3 * rng.normal(size=(2_000, 100))
    seconds, scene = timed(lambda: hd(x).normalize().scree(measures="eigenvalue")._scene())
    row("Parallel analysis, 2,000 × 100", seconds, scene.figure.notes[-1])
