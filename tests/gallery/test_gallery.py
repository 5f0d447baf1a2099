"""Every example builds, matches its spec file, and finds what it says that it finds."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import MDS
from sklearn.metrics import adjusted_rand_score

import hdgram
from hdgram import datasets, hd
from hdgram.datasets import studies
from hdgram.gallery import examples
from hdgram.gallery.site import build_site
from hdgram.methods.sentences import MODEL
from tests.browser import Page
from tests.drawn import Drawn
from tests.planted import purity

pytestmark = pytest.mark.xdist_group("gallery")  # so that each example runs once

SPECS = Path(__file__).parents[2] / "specs"
EXAMPLES = {example.name: example for example in examples()}


@cache
def ran(name):
    return EXAMPLES[name].run()


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_renders_from_its_current_spec_file(name, tmp_path, request, monkeypatch):
    monkeypatch.setenv("HDGRAM_MODELS", MODEL)
    if any(f"datasets.{study}(" in EXAMPLES[name].code for study in vars(studies)):
        request.getfixturevalue("data")
    saved = ran(name)["chart"].save(tmp_path / "chart.hd.json")
    assert json.loads(saved.read_text(encoding="utf-8")) == json.loads(
        (SPECS / f"{name}.hd.json").read_text(encoding="utf-8")
    )
    drawn = Drawn(hdgram.load(SPECS / f"{name}.hd.json"))
    assert sum(map(drawn.count, ("symbol", "line", "rect"))) > 1
    assert "null" not in drawn.texts()


def test_no_spec_file_is_left_over():
    assert {path.name.removesuffix(".hd.json") for path in SPECS.glob("*.hd.json")} == set(EXAMPLES)


def test_the_site_works_offline_and_leaves_out_what_it_cannot_get(
    browser, tmp_path, monkeypatch, capsys
):
    monkeypatch.delenv("HDGRAM_DATA")
    index = build_site(tmp_path, ["map_1_biplot", "differ_4_nfl"])
    assert "Left out differ_4_nfl" in capsys.readouterr().err
    assert "map_1_biplot.html" in index.read_text(encoding="utf-8")
    context = browser.new_context(offline=True)
    page = Page(context, tmp_path / "map_1_biplot.html")
    assert (len(page.items()), page.problems) == (178, [])
    context.close()


def test_nfl(data):
    chart = ran("differ_4_nfl")["chart"]
    shares = hd(datasets.nfl(), exclude="Trump 2016 Vote%").normalize("sum", over="rows").to_numpy()
    for ours, metric in zip(
        chart.to_numpy().reshape(2, 207, 2), ("jensenshannon", "euclidean"), strict=True
    ):
        wanted = pdist(shares, metric) / (np.sqrt(np.log(2)) if metric == "jensenshannon" else 1)
        theirs = MDS(metric="precomputed", init="classical_mds", n_init=1).fit_transform(
            squareform(wanted)
        )
        assert np.linalg.norm(pdist(ours) - wanted) <= np.linalg.norm(pdist(theirs) - wanted)
    vote = stats.zscore(datasets.nfl()["Trump 2016 Vote%"])
    explained = [1 - np.linalg.lstsq(y, vote)[1][0] / 207 for y in np.split(chart.to_numpy(), 2)]
    assert explained[0] > max(0.15, 2 * explained[1])
    assert len(Drawn(chart).items("rect", "legend-gradient")) == 1


def test_mushrooms(data):
    frame = ran("cluster_4_mushrooms")["chart"].collect()
    kept = {
        m: purity(part["dim1", "dim2"].to_numpy(), part["cluster"].to_numpy())
        for (m,), part in frame.group_by("method")
    }
    assert min(kept["tsne"], kept["mds"]) > max(kept["pca"], kept["ica"]) > 0.8


def test_tweets(data):
    found = ran("cluster_3_tweets")
    frame = found["chart"].collect().drop_nulls("dim1")
    assert purity(frame["dim1", "dim2"].to_numpy(), frame["author"].to_numpy()) > 0.85
    assert found["top_topics"].cast(pl.String).str.contains(r"^topic \d+: \w+, ").sum() == 3
    assert (
        found["typical_tweet"]
        in datasets.tweets().filter(pl.col("date") == pl.date(2016, 11, 9))["text"]
    )


def test_film():
    film = (
        datasets.film().filter(pl.col("time") >= 200, dataset="film").select("^pixel.*$").to_numpy()
    )
    rebuilt = ran("time_5_film")["rebuilt"]
    assert stats.pearsonr(rebuilt[:-6].ravel(), film[:-6].ravel())[0] > 0.98


def test_fmri(data):
    default, classical = (
        hd(datasets.fmri()).align(by="subject", shrink=["auto", 0]).quality().to_dicts()
    )
    assert default["isc_held_out"] > default["isc_before"] - 0.005
    assert classical["isc"] > 0.36
    assert classical["isc_held_out"] < default["isc_before"] / 2


def test_temperatures(data):
    frame = ran("time_3_temperatures")["path"].collect()
    assert stats.pearsonr(frame["dim1"], frame["warming"])[0] > 0.99
    assert stats.pearsonr(frame["dim1"], frame["year"])[0] > 0.85


def test_education(data):
    means = (
        ran("differ_3_education")["chart"]
        .collect()
        .group_by("Class")
        .agg(pl.mean("dim1"))
        .sort("Class")
    )
    assert means["dim1"].is_sorted()


def test_cells(data):
    found = ran("cluster_1_cells")
    markers = found["markers"].group_by("cluster").agg("dimension")["dimension"].to_list()
    owners = [[gene in own for own in markers].index(True) for gene in ("CD79A", "TYROBP", "GNLY")]
    assert len(set(owners)) == 3
    judged = found["cells"].quality()
    assert judged["mixing_before"][0] < 0.1 < 0.8 < judged["mixing"][0]


def test_questions(data):
    found = ran("cluster_2_questions")
    rows = found["questions"].cluster("leiden", metric="cosine", resolution=2).collect()
    assert adjusted_rand_score(rows["cluster"], rows["category"]) > 0.45
    assert "Someone stole my cards!" in found["doubtful"]["text"]  # filed under a stolen phone
    assert any(
        "virtual" in name and "disposable" in name for name in Drawn(found["chart"]).texts("mark")
    )
