"""Every example builds, matches its spec file, and finds what it says that it finds."""

import json
import re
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
from hdgram.gallery import CONTENT, GROUPS
from hdgram.methods.sentences import MODEL
from scripts.refresh import gallery_page
from tests.drawn import PRIVATE_WORDS, captions
from tests.gallery.built import EXAMPLES, drawn, needs_data, ran
from tests.lettering import faults, words
from tests.planted import purity

pytestmark = pytest.mark.xdist_group("gallery")  # so that each example runs once

SPECS = Path(__file__).parents[2] / "specs"


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_renders_and_is_what_its_spec_file_holds(name, tmp_path, request, monkeypatch):
    monkeypatch.setenv("HDGRAM_MODELS", MODEL)
    if needs_data(name):
        request.getfixturevalue("data")
    chart, path = ran(name)["chart"], SPECS / f"{name}.hd.json"
    loaded = hdgram.load(path)
    # The same verbs on the same data draw the same, so the file's chart need not be computed.
    assert loaded.to_code() == chart.to_code()
    for spec in (chart, loaded):
        saved = spec.save(tmp_path / "chart.hd.json")
        assert json.loads(saved.read_bytes()) == json.loads(path.read_bytes())
    assert sum(map(drawn(name).count, ("symbol", "line", "rect"))) > 1
    assert "null" not in drawn(name).texts()
    assert any(word.role == "title-text" and word.size > 11 for word in words(drawn(name).svg))
    assert not faults(drawn(name).svg)


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_script_is_filed_under_a_question_and_shows_its_chart(name):
    example = EXAMPLES[name]
    assert example.group in GROUPS.values()
    assert example.story
    assert example.code.endswith('if __name__ == "__main__":\n    chart.show()')


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_caption_is_two_lines_of_plain_words(name, request, monkeypatch):
    monkeypatch.setenv("HDGRAM_MODELS", MODEL)
    if needs_data(name):
        request.getfixturevalue("data")
    for lines in captions(drawn(name).spec):
        assert len(lines) <= 2, lines
        assert lines[-1].endswith(".")
    titles = (drawn(name).texts(role) for role in ("title-text", "axis-title", "legend-title"))
    assert not PRIVATE_WORDS.findall(" ".join(text for own in titles for text in own))


def test_no_generated_file_is_missing_or_left_over():
    assert {path.name.removesuffix(".hd.json") for path in SPECS.glob("*.hd.json")} == set(EXAMPLES)
    assert {path.stem for path in (CONTENT / "gallery" / "thumbnails").iterdir()} == set(EXAMPLES)
    assert (CONTENT / "gallery" / "README.md").read_text(encoding="utf-8") == gallery_page()


def test_subjects():
    found = ran("time_1_subjects")
    spreads = []
    for name in ("recorded", "aligned"):
        rows = found[name].collect()
        apart = pl.sum_horizontal(pl.col("dim1", "dim2").var().over("group", "time")).mean()
        spreads.append(rows.select(apart / (pl.var("dim1") + pl.var("dim2"))).item())
    assert spreads[0] > 0.5 > 0.01 > spreads[1]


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
    assert len(drawn("differ_4_nfl").items("rect", "legend-gradient")) == 1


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
    default, classical = ran("time_4_fmri")["aligned"].quality().to_dicts()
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
    assert judged["mixing_before"][0] < 0.1
    # By chance half of the neighbours are of the other condition. harmonypy 2.1 gives 0.385.
    assert judged["mixing"][0] / 2 == pytest.approx(0.385, abs=0.03)


def test_questions(data):
    found = ran("cluster_2_questions")
    rows = found["questions"].cluster("leiden", metric="cosine", resolution=2).collect()
    assert adjusted_rand_score(rows["cluster"], rows["category"]) > 0.45
    assert "Someone stole my cards!" in found["doubtful"]["text"]  # filed under a stolen phone
    names = re.split(r"\d+: ", " ".join(drawn("cluster_2_questions").texts("mark")))  # they wrap
    assert any("virtual" in name and "disposable" in name for name in names)
