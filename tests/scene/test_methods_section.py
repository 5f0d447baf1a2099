"""`methods()` holds all that it takes to do the analysis again."""

import re

import numpy as np
import polars as pl
import pytest
import sklearn
from sklearn.decomposition import PCA, TruncatedSVD

import hdgram
from hdgram import datasets, hd
from hdgram.records.registry import registered
from hdgram.records.wording import option_words

ROWS = datasets.iris().gather_every(3)
IRIS = hd(ROWS, seed=7).color("species")
WITH_OPTIONS = [
    (verb, name)
    for verb in ("reduce", "cluster", "outliers", "impute")
    for name, kind in registered(verb).items()
    if kind.options and kind.__module__.startswith("hdgram.")
]


def test_it_names_the_algorithm_the_added_steps_the_seed_and_the_versions():
    rows = datasets.wine().drop("cultivar")
    said = hd(rows, seed=7).methods()
    z = (rows.to_numpy() - rows.to_numpy().mean(axis=0)) / rows.to_numpy().std(axis=0)
    for phrase in (
        "178 rows of 13 features",
        "z-scored",
        "2 dimensions by principal component analysis",
        f"{PCA(2).fit(z).explained_variance_ratio_.sum():.1%} of the variance",
        f"hdgram {hdgram.__version__}",
        f"scikit-learn {sklearn.__version__}",
        f"NumPy {np.__version__}",
        f"Polars {pl.__version__}",
        "seed 7.",
    ):
        assert phrase in said
    assert "\n" not in said


@pytest.mark.parametrize(("verb", "name"), WITH_OPTIONS)
def test_every_option_of_every_method_has_a_value(verb, name):
    said = getattr(IRIS, verb)(name).methods()
    only_if_given = {"target", "penalty", "rotation"}
    for option in registered(verb)[name].options.keys() - only_if_given:
        assert re.search(rf"{option_words(option)} = (?!None)\w", said), option


def test_a_default_that_the_data_settles_is_the_one_that_was_used():
    spec = IRIS.cluster()
    assert f"k = {spec.collect()['cluster'].n_unique()}" in spec.methods()
    total = np.median(ROWS.drop("species").to_numpy().sum(axis=1))
    assert f"total = {total:g}" in IRIS.normalize("counts").methods()
    small = hd(ROWS.head(31))
    perplexity = float(re.search(r"perplexity = ([\d.]+\d)", small.reduce("tsne").methods())[1])
    again = small.reduce("tsne", perplexity=perplexity)
    np.testing.assert_array_equal(again.to_numpy(), small.reduce("tsne").to_numpy())


def test_panels_say_once_what_they_share():
    compared = IRIS.filter("sepal_length > 5").reduce(["pca", "mds"]).cluster(k=2).methods()
    kept = ROWS.filter(pl.col("sepal_length") > 5).height
    assert compared.count(f"sepal_length > 5 left {kept} of 50") == 1
    assert compared.count("k-means") == compared.count("hdgram") == 1
    assert re.search("panel “PCA”, .*principal.* panel “MDS”, .*multidimensional", compared)
    assert "SMACOF" in IRIS.reduce(["pca", "mds"]).animate(on="method").methods()
    composed = (IRIS.normalize().style("Left") | hd(ROWS, seed=1).color("species")).methods()
    assert composed.count("50 rows") == 1
    assert "In the panel “Left”, the features were z-scored" in composed
    assert "seeds 7 and 1" in composed


def test_an_estimator_a_mark_and_a_hidden_caption():
    spec = IRIS.reduce(TruncatedSVD(2, n_iter=9)).ellipse(0.8).trend(pooled=True)
    said = spec.style(caption=False).methods()
    assert "TruncatedSVD(n_iter=9)" in said
    assert "level = 0.8" in said
    assert f"r = {np.corrcoef(spec.to_numpy().T)[0, 1]:.2f}" in said
