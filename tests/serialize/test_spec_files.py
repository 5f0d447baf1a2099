import datetime as dt
import json
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import hdgram
from hdgram import HdgramError, HdgramWarning, datasets, hd, shapes
from hdgram.serialize.schema import schema
from tests.planted import spread_out, with_gaps

pytestmark = pytest.mark.filterwarnings("ignore:.*of the variance:hdgram.HdgramWarning")
VALIDATOR = jsonschema.Draft202012Validator(schema())
X = with_gaps(spread_out(24, 5), 0.05)
KINDS = list("bac") * 8
DAYS = [dt.date(2024, 1, 1 + i // 3) for i in range(24)]
COLUMNS = {**dict(zip("vwxyz", X.T, strict=True)), "species": KINDS, "date": DAYS}
STARTS = [
    lambda: hd(datasets.iris(), exclude=pl.selectors.ends_with("h_none"), seed=3),
    lambda: hd(COLUMNS),
    lambda: hd(pl.LazyFrame(COLUMNS).cast({"species": pl.Enum(["c", "b", "a"]), "v": pl.Float32})),
    lambda: hd(pd.DataFrame(COLUMNS).set_index("species"), ["v", "w", "x", "y"]),
    lambda: hd([pl.DataFrame(COLUMNS)[:12], pl.DataFrame(COLUMNS)[12:]]),
]
VERBS = [
    lambda s: s.impute(["mean", "gaussian"]),
    lambda s: s.normalize("robust"),
    lambda s: s.sample(20),
    lambda s: s.reduce("mds", 3, metric="manhattan"),
    lambda s: s.reduce("tsne", perplexity=[2, 4]),
    lambda s: s.cluster(k=2).shape("cluster"),
    lambda s: s.with_columns(**{"$one": "1"}),
    lambda s: s.onehot(),
    lambda s: s.filter("species IS NOT NULL"),
    lambda s: s.color("species", palette="Set2"),
    lambda s: s.size(30),
    lambda s: s.facet("species", columns=2),
    lambda s: s.tooltip("species"),
    lambda s: s.hull().ellipse(0.5),
    lambda s: s.tour(frames=20).model(s.reduce()),
    lambda s: s.lines(by="species"),
    lambda s: s.points(color="red"),
    lambda s: s.style("A title", theme="dark", x_limits=(-3, None)),
    lambda s: s.brush(),
    lambda s: s.parallel(),
    lambda s: s.factors({1: s.dimensions().filter("mean > -99")}, keep=True),
    lambda s: s.predict("lda", "species", folds=2),
]


@st.composite
def chains(draw):
    base = draw(st.sampled_from(STARTS))()

    def branch():
        spec = base
        for verb in draw(st.lists(st.sampled_from(VERBS), max_size=4)):
            spec = verb(spec)
        return spec

    return draw(
        st.sampled_from(
            [branch, lambda: branch() | branch(), lambda: ((branch() | base) & branch()).brush()]
        )
    )()


def drawing(chart):
    try:
        return chart.to_dict()
    except (HdgramError, HdgramWarning) as error:  # what does nothing in a file is warned of
        return str(error)


@settings(max_examples=80)
@given(chains())
def test_random_chains_come_back_the_same(tmp_path_factory, chart):
    path = chart.save(tmp_path_factory.mktemp("spec") / "chart.hd.json")
    VALIDATOR.validate(json.loads(path.read_text()))
    loaded = hdgram.load(path)
    assert drawing(loaded) == drawing(chart)
    assert loaded.save(path.with_name("again.hd.json")).read_text() == path.read_text()


@pytest.mark.parametrize(
    "chart",
    [
        lambda: (
            hd(X.astype(np.float32))
            .color(KINDS)
            .size(np.arange(24.0))
            .opacity(pl.Series("day", DAYS))
        ),
        lambda: hd({"a": X, "b": spread_out(24, 3)}).align(method="procrustes", to="b"),
        lambda: (
            hd(X)
            .color(np.arange(24) % 2, palette={0: "red", 1: "blue"})
            .tour("anomaly", reference=spread_out(30) / 3)
        ),
        lambda: (
            hd(COLUMNS)
            .xy("date", "v")
            .style(x_limits=(dt.date(2023, 12, 1), dt.datetime(2024, 2, 1, 12)))
        ),
        lambda: hd(shapes.cube(4)).edges([(0, 1)]),
    ],
)
def test_arrays_vectors_and_dates_come_back(tmp_path, chart):
    path = chart().save(tmp_path / "chart.hd.json")
    VALIDATOR.validate(json.loads(path.read_text()))
    assert hdgram.load(path).to_dict() == chart().to_dict()


def test_a_file_is_short_and_holds_no_results(tmp_path):
    text = (
        hd(datasets.digits()).reduce("tsne").color("digit").save(tmp_path / "d.hd.json").read_text()
    )
    assert json.loads(text) == {
        "hdgram": 1, "data": {"dataset": "digits"}, "seed": 0,
        "verbs": [{"verb": "reduce", "method": "tsne"}, {"verb": "color", "column": "digit"}],
    }  # fmt: skip
    assert len(text.splitlines()) == 9


def test_a_changed_example_is_saved_as_a_table(tmp_path):
    frame = datasets.iris()
    frame[0, "petal_width"] = 9.0
    assert hdgram.load(hd(frame).save(tmp_path / "c.hd.json")).to_numpy()[0, 3] == 9


def test_paths_are_relative_and_changes_are_noticed(tmp_path):
    (tmp_path / "old" / "figures").mkdir(parents=True)
    (tmp_path / "old" / "t.csv").write_text("a;b\n1;-9\n2;5\n")
    hd(tmp_path / "old" / "t.csv", missing=-9).save(tmp_path / "old" / "figures" / "f.hd.json")
    path = (tmp_path / "old").rename(tmp_path / "new") / "figures" / "f.hd.json"
    assert hdgram.load(path).collect().rows() == [(1, None), (2, 5)]
    (tmp_path / "new" / "t.csv").write_text("a;b\n7;8\n")
    with pytest.raises(HdgramError, match="outside the spec's folder.*data="):
        hdgram.load(path)
    beside = hd(tmp_path / "new" / "t.csv").save(tmp_path / "new" / "f.hd.json")
    (tmp_path / "new" / "t.csv").write_text("a;b\n9;8\n")
    with pytest.warns(HdgramWarning, match="t.csv has changed"):
        assert hdgram.load(beside).collect().rows() == [(9, 8)]
    assert hdgram.load(path, data={"c": [1]}).collect().columns == ["c"]


@pytest.mark.parametrize(
    ("verb", "message"),
    [
        (lambda s: s.filter(pl.col("petal_width") > 1), r"filter\(expr.*SQL string"),
        (
            lambda s: s.boundary(DecisionTreeClassifier(), "species"),
            r"boundary\(classifier.*'tree'",
        ),
        (lambda s: s.reduce("mds", metric=lambda a, b: 1), r"reduce\(metric.*'cosine'"),
        (lambda s: s.fit().transform(datasets.iris()), "fitted steps"),
    ],
)
def test_python_objects_are_refused(tmp_path, verb, message):
    with pytest.raises(HdgramError, match=message):
        verb(hd(datasets.iris())).save(tmp_path / "c.hd.json")
    assert not list(tmp_path.iterdir())


GOOD = {"hdgram": 1, "data": {"dataset": "iris"}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps({**GOOD, "hdgram": 2}), "format 2"),
        (json.dumps({**GOOD, "verbs": [{"verb": "save", "path": "x"}]}), "Unknown verb 'save'"),
        (
            json.dumps(
                {
                    **GOOD,
                    "verbs": [
                        {"verb": "filter", "expr": "a IN (SELECT a FROM read_csv('own.csv'))"}
                    ],
                }
            ),
            "no subquery",
        ),
        (
            json.dumps({**GOOD, "verbs": [{"verb": "filter", "expr": "a" + "+a" * 3_000}]}),
            "200 operators",
        ),
        (json.dumps({**GOOD, "data": {"dataset": "os.system"}}), "Unknown dataset"),
        (
            json.dumps({**GOOD, "data": {"dataset": "shapes.sphere", "options": {"n": 10**12}}}),
            "whole number",
        ),
        ('{"hdgram": 1, ' + '"beside": [{' * 30 + "}]" * 30 + "}", "nest up to 20"),
        ("[" * 100_000, "nested too deeply"),
        ('{"mark": "point"}', "no spec file"),
        ('{\n"hdgram": ', "line 2"),
    ],
    ids=range(10),
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "bad.hd.json").write_text(text)
    with pytest.raises(HdgramError, match=f"bad.hd.json.*{message}"):
        hdgram.load(tmp_path / "bad.hd.json")


def places(value):
    for key, each in (
        value.items()
        if isinstance(value, dict)
        else enumerate(value[:4])
        if isinstance(value, list)
        else ()
    ):
        yield value, key
        yield from places(each)


@settings(max_examples=300)
@given(chains(), st.data())
def test_mutated_files_load_or_say_why(tmp_path_factory, chart, data):
    path = chart.save(tmp_path_factory.mktemp("spec") / "chart.hd.json")
    saved = json.loads(path.read_text())
    parent, key = data.draw(st.sampled_from(list(places(saved))))
    parent[key] = data.draw(
        st.sampled_from(
            [
                None,
                True,
                -1,
                1e308,
                10**30,
                "",
                "x",
                [],
                [[]],
                ["a", 1],
                {},
                {"$spec": 1},
                {"$column": {}},
                {"same_as": 0},
            ]
        )
    )
    if data.draw(st.booleans()):
        del parent[key]
    path.write_text(json.dumps(saved))
    try:
        assert isinstance(hdgram.load(path).to_code(), str)
    except HdgramError as error:
        assert "chart.hd.json" in str(error)


def test_code_rebuilds_the_chart():
    iris = (
        hd(datasets.iris(), seed=2)
        .with_columns(big="petal_width > 1")
        .color("species", palette={"setosa": "red", "versicolor": "blue", "virginica": "tan"})
    )
    chart = (
        iris.tour(frames=9).model(iris.reduce()).points(size=9)
        | iris.size(np.arange(150)).tooltip("big") & hd(shapes.cube(3))
    ).style("T")
    assert (
        eval(
            chart.to_code(), {"hd": hd, "datasets": datasets, "shapes": shapes, "pl": pl}
        ).to_dict()
        == chart.to_dict()
    )


def test_the_schema_file_is_current():
    assert (
        json.loads((Path(__file__).parents[2] / "specs" / "hdgram.schema.json").read_text())
        == schema()
    )
