import gc
import inspect
import os
import pickle
import subprocess
import sys
import typing

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.base import BaseEstimator, TransformerMixin

from hdgram import HdgramError, Spec, datasets, hd
from hdgram.engine import cache
from hdgram.records.record import REQUIRED
from hdgram.records.registry import lookup
from tests.drawn import Drawn
from tests.planted import spread_out


class Counting(TransformerMixin, BaseEstimator):
    fits = 0

    def fit(self, x, y=None):
        Counting.fits += 1
        return self

    def transform(self, x):
        return x[:, :2]


@pytest.fixture(autouse=True)
def fresh_count():
    Counting.fits = 0


def test_verbs_compute_nothing_and_leave_the_spec_alone():
    base = hd(datasets.iris())
    longer = base.reduce(Counting()).color("species")
    assert Counting.fits == 0
    assert base.collect().width == 5
    assert longer.collect().width == 3
    with pytest.raises(AttributeError):
        base.seed = 1


def test_a_missing_file_is_noticed_only_when_it_is_needed(tmp_path):
    (tmp_path / "iris.csv").write_text("a\n1\n")
    spec = hd(tmp_path / "iirs.csv").normalize()
    with pytest.raises(HdgramError, match=r"no file .*Did you mean 'iris.csv'"):
        spec.collect()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.reduce("tnse"), "Did you mean 'tsne'"),
        (lambda s: s.reduce("tsne", perplexty=5), "Did you mean 'perplexity'"),
        (lambda s: s.reduce("pca", perplexity=5), "no option 'perplexity', which is for 'tsne'"),
        (lambda s: s.reduce(dims=0), "at least 1"),
        (lambda s: s.reduce("tsne", dims=4), "1 to 3"),
        (lambda s: s.reduce("mds", metric=False), "metric"),
        (lambda s: s.reduce([]), "list of different values"),
        (lambda s: s.impute("gausian"), "Did you mean 'gaussian'"),
        (lambda s: s.normalize("sphere", over="rows"), "takes one of"),
        (lambda s: s.align(to="s1"), "only with method='procrustes'"),
        (lambda s: s.color("species", palette="virids"), "Did you mean 'viridis'"),
        (lambda s: s.color("species", palette=["rde"]), "takes a colour"),
        (lambda s: s.filter("a >"), "cannot read the SQL"),
        (lambda s: s.style(theme="drak"), "Did you mean 'dark'"),
        (lambda s: s.save("chart.pgn"), "Did you mean '.png'"),
    ],
)
def test_mistakes_fail_at_the_call(call, message):
    with pytest.raises(HdgramError, match=message):
        call(hd(datasets.iris()))


def test_an_unknown_column_is_named_with_the_nearest():
    with pytest.raises(HdgramError, match="Did you mean 'species'"):
        hd(datasets.iris()).color("Specie").to_dict()


@pytest.mark.parametrize(
    "wrap", [np.asarray, pd.DataFrame, lambda x: {"a": x[:, 0], "b": x[:, 1]}, lambda x: [x]]
)
def test_later_edits_do_not_reach_a_spec(wrap):
    x = spread_out(20, 2)
    before, data = x.copy(), wrap(x)
    spec = hd(data)
    x[:] = 0
    if isinstance(data, pd.DataFrame):
        data.iloc[:, :] = 0
    spec.to_numpy()[:] = 0
    np.testing.assert_array_equal(spec.to_numpy(), before)


def test_a_changed_file_is_read_again(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("a,b\n1,2\n3,5\n")
    spec = hd(path).normalize("center")
    assert spec.to_numpy()[0, 0] == -1
    path.write_text("a,b\n1,2\n9,5\n")
    os.utime(path, ns=(0, 1))
    assert spec.to_numpy()[0, 0] == -4


def test_restyling_and_branching_reuse_steps():
    base = hd(datasets.iris()).reduce(Counting())
    base.color("species").to_dict()
    base.shape("species").style(title="again").to_dict()
    base.normalize().collect()
    assert Counting.fits == 1
    base.color("petal_width").to_dict()  # takes a column out of the features
    assert Counting.fits == 2


def test_the_cache_ends_with_its_data():
    gc.collect()
    before = cache.cache.size()
    spec = hd(np.random.default_rng(0).normal(size=(5_000, 20))).normalize().reduce()
    spec.to_dict()
    assert cache.cache.size() > before + 1_000_000
    del spec
    gc.collect()
    assert cache.cache.size() <= before


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 3_000_000)
    spec = hd(np.random.default_rng(0).normal(size=(5_000, 20)))
    for window in range(2, 20):
        spec.smooth(window).to_numpy()
    assert cache.cache.size() < 5_500_000


def test_lists_compare_and_stack():
    spec = hd(datasets.iris()).normalize(["unit", "robust"]).reduce("tsne", perplexity=[5, 10, 20])
    frame = spec.collect()
    assert frame.columns == ["method", "perplexity", "species", "dim1", "dim2"]
    alone = hd(datasets.iris()).normalize("robust").reduce("tsne", perplexity=10).collect()
    assert_frame_equal(
        frame.filter(method="robust", perplexity=10).drop("method", "perplexity"), alone
    )
    drawn = Drawn(spec)
    assert (drawn.count(), drawn.spec["columns"]) == (900, 3)


def test_two_methods_get_distinct_columns():
    frame = hd(datasets.iris()).normalize(["unit", "zscore"]).reduce(["pca", "ica"]).collect()
    assert frame.columns[:2] == ["normalize_method", "reduce_method"]


def test_compared_colours_all_leave_the_features_and_do_not_stack():
    spec = hd(datasets.iris()).color(["petal_length", "petal_width"])
    assert spec.to_numpy().shape == (150, 2)
    assert Drawn(spec).count() == 300


def test_channels_may_stand_anywhere():
    iris = hd(datasets.iris())
    assert (
        iris.color("petal_width").normalize().to_dict()
        == iris.normalize().color("petal_width").to_dict()
    )


def test_drawing_completes_the_chain_and_collect_does_not():
    spec = hd(datasets.subjects())
    assert spec.collect().null_count().sum_horizontal().item() > 0
    text = spec.explain()
    assert "impute('gaussian') (added to draw)" in text
    assert "missing values filled in" in text
    assert Drawn(spec).texts("axis-title")[0].startswith("PC 1")


def test_the_seed_decides():
    def sampled(seed):
        return hd(datasets.iris(), seed=seed).sample(10).to_numpy()

    np.testing.assert_array_equal(sampled(1), sampled(1))
    assert not np.array_equal(sampled(1), sampled(2))


def test_a_spec_can_be_pickled():
    spec = hd(datasets.iris()).normalize().reduce(["pca", "ica"]).color("species")
    assert pickle.loads(pickle.dumps(spec)).to_dict() == spec.to_dict()


def test_verbs_have_the_options_and_defaults_of_their_records():
    verbs = [
        v
        for _, v in inspect.getmembers(Spec, inspect.isfunction)
        if '._then("' in inspect.getsource(v)
    ]
    assert len(verbs) > 30
    for verb in verbs:
        record = lookup(inspect.getsource(verb).split('._then("')[1].split('"')[0])
        parameters = list(inspect.signature(verb).parameters.values())[1:]
        assert record.verb == verb.__name__
        named = {p.name for p in parameters} - {"options"}
        assert set(record.options) <= named <= set(record.every_option())
        for p in parameters:
            if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
                declared = record.every_option()[p.name]
                assert declared.default == (REQUIRED if p.default is p.empty else p.default)
                literals = literals_in(p.annotation)
                assert literals == choices_in(declared.kind.schema()) or (
                    not literals and p.name != "method"
                ), p


def literals_in(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return set(typing.get_args(annotation))
    parts = annotation if isinstance(annotation, list) else typing.get_args(annotation)
    return set().union(*map(literals_in, parts))


def choices_in(schema):
    parts = (
        schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ()
    )
    return set(schema["enum"] if isinstance(schema, dict) and "enum" in schema else ()).union(
        *map(choices_in, parts)
    )


def test_importing_loads_nothing_heavy():
    code = "import sys; from hdgram import hd; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout
    assert not {"numba", "scipy", "sklearn", "altair", "pandas", "matplotlib", "PIL"} & set(
        loaded.split()
    )


def test_expressions_see_only_the_users_columns():
    total = pl.sum_horizontal(pl.selectors.numeric())
    spec = hd({"a": [1, 2, 3], "b": [10, 20, 30]}).with_columns(total=total).filter(total > 30)
    assert spec.collect()["total"].to_list() == [22, 33]


def test_with_columns_changes_a_feature_in_place():
    spec = hd({"a": [1.0, 4.0], "b": [1, 2]}).with_columns(a="sqrt(a)", c="a + b")
    assert spec.to_numpy().tolist() == [[1, 1], [2, 2]]
    assert spec.collect()["c"].to_list() == [2, 6]


def test_filter_sees_current_values_and_replaced_ones():
    iris = datasets.iris()
    assert hd(iris).normalize().filter("petal_length > 0").collect().height == 93
    assert hd(iris).reduce().filter("petal_length > 5").collect().height == 42


def test_a_failing_expression_names_its_step():
    with pytest.raises(HdgramError, match=r"filter\("):
        hd(datasets.iris()).filter(pl.col("petal_length").str.len_chars() > 1).collect()


def test_pipe_puts_a_function_in_the_chain():
    spec = hd(datasets.iris())
    piped = spec.pipe(lambda own, method, dims: own.reduce(method, dims), "pca", dims=3)
    assert piped.collect().equals(spec.reduce("pca", 3).collect())
