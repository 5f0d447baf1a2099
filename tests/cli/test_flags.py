"""Flags build the chain that Python would, and advice comes back as flags."""

import inspect
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from hdgram import HdgramError, datasets, hd
from hdgram.cli import app
from hdgram.cli.advice import Advice
from hdgram.cli.plotting import CALLS, plot


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    batch = np.array(["a", "b", "b"])[np.arange(150) % 3]
    datasets.iris().with_columns(batch=batch, note="species").write_csv("t.csv")


def run(line):
    app(shlex.split(line), standalone_mode=False)


@pytest.mark.parametrize(
    ("flags", "chain"),
    [
        (
            "--label cluster --markers 2 --reduce umap --cluster leiden --resolution 0.5 --align "
            "batch --align-method harmony --pca 2 --select 3 --rank dispersion --normalize counts",
            lambda t: (
                t.normalize("counts")
                .select(top=3, rank="dispersion")
                .reduce(dims=2)
                .align(by="batch", method="harmony")
                .cluster("leiden", resolution=0.5)
                .reduce("umap")
                .label("cluster", markers=2)
            ),
        ),
        (
            "--vectorize note --vectorize-method count --cluster 3 --neighbors 5 --label cluster "
            "--words note --search note --search batch",
            lambda t: (
                t.vectorize("note", "count")
                .cluster("kmeans", 3)
                .neighbors(5)
                .label("cluster", words="note")
                .search("note", "batch")
            ),
        ),
        (
            "--reduce mds --metric braycurtis --ordinal --test species --color species --ellipse "
            "--hull --axes sepal_width --axes petal_width --brush",
            lambda t: (
                t.reduce("mds", metric="braycurtis", ordinal=True)
                .test("species")
                .color("species")
                .ellipse()
                .hull()
                .axes(["sepal_width", "petal_width"])
                .brush()
            ),
        ),
        (
            "--xy sepal_width petal_width --tooltip note --lines --by batch --on petal_length",
            lambda t: (
                t.xy("sepal_width", "petal_width")
                .tooltip("note")
                .lines(by="batch", on="petal_length")
            ),
        ),
        ("--heatmap species --dots", lambda t: t.heatmap("species", dots=True)),
        ("--biplot --font-size 8", lambda t: t.style(font_size=8).axes()),
    ],
    ids=["cells", "texts", "communities", "paths", "markers", "biplot"],
)
def test_flags_make_the_chain(flags, chain, tmp_path):
    run(f"plot t.csv {flags} -o flags.hd.json")
    wanted = chain(hd("t.csv")).save("chain.hd.json")
    assert json.loads((tmp_path / "flags.hd.json").read_bytes()) == json.loads(wanted.read_bytes())


def test_a_figure_for_a_paper_and_its_methods(capsys):
    run("plot t.csv --color species --width 2in --dpi 200 --methods -o f.png")
    with Image.open("f.png") as picture:
        assert picture.width == 400
    assert hd("t.csv").color("species").methods() in capsys.readouterr().out


def test_a_saved_spec_is_printed_in_a_font():
    hd("t.csv").save("f.hd.json")
    run("render f.hd.json -o f.svg --width 8cm --font 'DejaVu Serif' --font-size 9")
    text = Path("f.svg").read_text("utf-8")
    assert all(part in text for part in ('width="80mm"', "DejaVu Serif", 'font-size="9px"'))


def test_every_flag_reaches_a_verb():
    reached = {name for call in CALLS for name in (*call.asked_by, *call.flags.values())}
    assert inspect.signature(plot).parameters.keys() - reached == {"no_header", "methods"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--markers 2", "--markers applies only with --label."),
        ("--on time", "--on applies only with --align or --lines or --animate."),
        ("--cluster 3 --k 4", "--cluster and --k both"),
        ("--align batch", "with --on.*use --align-method harmony"),
        ("--scale 2", "--scale counts pixels"),
    ],
)
def test_mistakes_are_explained_in_flags(flags, message):
    with pytest.raises(HdgramError, match=message):
        run(f"plot t.csv {flags} -o f.json")


@pytest.mark.parametrize(
    ("python", "flags"),
    [
        ("Add reduce('pca', dims=50), or reduce(dims=3).", "Add --pca 50, or --dims 3."),
        ("If not, set header=False.", "If not, set --no-header."),
        ("Use on=['trial', 'time of day'].", "Use --on trial --on 'time of day'."),
        ("Set decimal=','. Drop any normalize().", "Set --decimal ','. Drop any --normalize."),
        ("Add resample(n, shared=True).", "Add resample(n, shared=True) in Python."),
        ("hd() cannot read seed=1/a.csv as log(1 + x).", None),
    ],
)
def test_advice(python, flags):
    assert Advice(CALLS, {}).in_flags(python) == (flags or python)


@given(st.lists(st.sampled_from([*" '\"()=\\…", "on=", "sample()", "reduce(", "1"])).map("".join))
def test_the_users_own_text_stays_as_it_is(name):
    reworded = Advice(CALLS, {}).in_flags(f"Unknown column {name!r}. Add sample().")
    assert reworded == f"Unknown column {name!r}. Add --sample."
