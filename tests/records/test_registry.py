"""Methods, steps and marks that a user registers."""

import numpy as np
import polars as pl
import pytest

import hdgram
from hdgram import HdgramError, datasets, hd, register
from hdgram.extend import (
    Clusterer,
    Column,
    Imputer,
    Layer,
    Mark,
    Number,
    Outcome,
    PageMark,
    Projection,
    Reducer,
    Rerun,
    Rows,
    Scaler,
    Step,
    StreamingMethod,
    Text,
    Whole,
    check_step,
    option,
)
from hdgram.records import registry
from tests.drawn import caption
from tests.planted import with_gaps

X = np.random.default_rng(0).normal(size=(40, 4))

FITS = {"name": "mine", "fit": print, "transform": print}


@pytest.fixture(autouse=True)
def forgetful(monkeypatch):
    monkeypatch.setattr(registry, "_added", {})


def registered(base, transform, **more):
    members = {"name": "mine", "fit": lambda self, x: self, "transform": transform}
    return register(type("Mine", (base,), members | more))


def multiplying(by):
    @register
    class Times(Step):
        verb = "times"
        factor: float = option(Number(), default=1, compares=True)

        def run(self, table, seed):
            scaled = table.mapped(lambda x: x * self.factor * by, table.features.names)
            return Outcome(scaled, Rerun(self), (f"times {self.factor}",))


def test_a_step_chains_compares_explains_and_saves(tmp_path):
    multiplying(1)
    spec = hd(X).times(3)
    np.testing.assert_allclose(spec.to_numpy(), 3 * X)
    assert "times(3)" in spec.explain() and "times" in dir(spec)
    assert "The step “times” was applied, with factor = 1." in hd(X).times().methods()
    assert "Times 2" in caption(hd(X).times([2, 5]))
    np.testing.assert_allclose(hdgram.load(spec.save(tmp_path / "s.hd.json")).to_numpy(), 3 * X)
    with pytest.raises(HdgramError, match="factor"):
        hd(X).times(facter=2)


def test_a_new_definition_gets_no_old_result():
    base = hd(X)
    for by in (1, 2):
        multiplying(by)
        registered(Scaler, lambda self, x, by=by: x * by)
        np.testing.assert_allclose(base.times().to_numpy(), by * X)
        np.testing.assert_allclose(base.normalize("mine").to_numpy(), by * X)


def test_a_spec_keeps_the_class_that_it_was_made_with():
    registered(Scaler, lambda self, x: x + 1)
    spec = hd(X).normalize("mine")
    registered(Scaler, lambda self, x: x + 2)
    np.testing.assert_allclose(spec.to_numpy(), X + 1)


def test_a_method_brings_its_options_and_stands_beside_built_in_ones():
    first = option(Whole(0), default=0, compares=True)
    registered(Reducer, lambda self, x: x[:, self.first :][:, : self.dims], first=first)
    np.testing.assert_allclose(hd(X).reduce("mine", first=1).to_numpy(), X[:, 1:3])
    assert len(hd(X).reduce(["pca", "mine"], first=[0, 1]).quality()) == 4
    with pytest.raises(HdgramError, match="no option 'first', which is for 'mine'"):
        hd(X).reduce("pca", first=1)
    with pytest.raises(HdgramError, match="whole number"):
        hd(X).reduce("mine", first=0.5)


def test_a_projection_has_loadings():
    @register
    class Firsts(Projection):
        name = "firsts"

        def fit(self, x):
            self.mean_, self.components_ = x.mean(axis=0), np.eye(self.dims, x.shape[1])
            return self

    assert hd(X).reduce("firsts").fit().loadings["dim2"].to_list() == [0, 1, 0, 0]


def test_a_clusterer_is_numbered_by_size_and_places_new_rows():
    register(
        type(
            "Sign", (Clusterer,), {"name": "sign", "fit_predict": lambda self, x: 7 * (x[:, 0] > 1)}
        )
    )
    spec = hd(X).cluster("sign")
    assert spec.collect()["cluster"].to_list() == np.where(X[:, 0] > 1, "2", "1").tolist()
    assert spec.fit().transform(X + 1e-6).collect()["cluster"].equals(spec.collect()["cluster"])


@pytest.mark.parametrize(
    ("base", "transform", "message"),
    [
        (Reducer, lambda self, x: x[1:], "a row for each"),
        (Reducer, lambda self, x: x[:, 0], "a row for each"),
        (Reducer, lambda self, x: x[:, :2] * np.inf, "not finite"),
        (Reducer, lambda self, x: x, "not dims=2"),
        (Scaler, lambda self, x: x[:, :2], "number of features"),
        (Scaler, lambda self, x: x * np.nan, "gaps"),
        (Imputer, lambda self, x: x, "left gaps"),
    ],
)
def test_a_wrong_result_is_refused(base, transform, message):
    registered(base, transform)
    with pytest.raises(HdgramError, match=f"mine .*{message}"):
        getattr(hd(with_gaps(X, 0.05)), base.verb)("mine").collect()


def test_a_method_cannot_spoil_observed_or_cached_values():
    def zeroed(self, x):
        x[:] = 0
        return x

    registered(Imputer, zeroed)
    base = hd(x := with_gaps(X, 0.05))
    np.testing.assert_array_equal(base.impute("mine").to_numpy(), np.nan_to_num(x))
    np.testing.assert_array_equal(base.to_numpy(), x)


@pytest.mark.parametrize(
    ("base", "members", "message"),
    [
        (Reducer, {**FITS, "name": "pca"}, "its own"),
        (Reducer, {"name": "lacking", "fit": print}, "needs transform"),
        (Reducer, {**FITS, "seed": option(Whole())}, "own use for 'seed'"),
        (Reducer, {**FITS, "method": option(Whole())}, "own use for 'method'"),
        (Reducer, {**FITS, "a": option(float)}, "needs a kind"),
        (Reducer, {**FITS, "a": option(Number(0, 1), default=3)}, "default .* from 0 to 1"),
        (Reducer, {**FITS, "tags": {}}, "Tags"),
        (Reducer, {**FITS, "__init__": print}, "drop __init__"),
        (Step, {"verb": "color", "run": print}, "its own"),
        (Step, {"verb": "save", "run": print}, "its own"),
        (Step, {"verb": "two words", "run": print}, "cannot be one"),
        (Step, {"verb": "mine", "run": print, "values": option(Whole())}, "own use for 'values'"),
        (Step, {"verb": "mine"}, "needs run"),
        (Step, {"run": print}, "`verb`"),
        (PageMark, {"verb": "mine", "layers": print}, "needs page_layers"),
        (object, {}, "hdgram.extend"),
    ],
)
def test_what_cannot_be_registered(base, members, message):
    with pytest.raises(HdgramError, match=message):
        register(type("Mine", (base,), members))
    assert hd(datasets.iris()).reduce("pca").to_numpy().shape == (150, 2)


def test_the_contract_catches_a_step_that_depends_on_its_batch():
    @register
    class Centre(Step):
        verb = "centre"

        def run(self, table, seed):
            centred = table.mapped(lambda x: x - np.nanmean(x), table.features.names)
            return Outcome(centred, Rerun(self))

    with pytest.raises(AssertionError) as caught:
        check_step(lambda spec: spec.centre(), skip=["new_rows"])
    assert "'scan'" in caught.value.__notes__[0]
    check_step(lambda spec: spec.centre(), skip=["new_rows", "scan", "dask"])


class Relative(Step):
    verb = "relative"
    per: str = option(Column())
    into: str = option(Text(), default="ratio")

    def run(self, table, seed):
        ratio = table.with_column(
            self.into, lambda x, per: x[:, 0] / (1 + per.to_numpy()), self.per
        )
        return Outcome(ratio, Rerun(self, reversible=True))


def test_a_methods_column_must_exist():
    @register
    class Halved(Scaler):
        name = "halved"
        per: str = option(Column(), default="species")
        fit, transform = (lambda self, x: self), (lambda self, x: x / 2)

    iris = hd(datasets.iris())
    assert iris.normalize("halved", per="species").to_numpy()[0, 0] == 2.55
    with pytest.raises(HdgramError, match="'specis'.*'species'"):
        iris.normalize("halved", per="specis").to_numpy()


def test_a_new_column_streams_and_overwrites_none():
    register(Relative)
    check_step(lambda spec: spec.relative("time"))
    spec = hd(table := pl.DataFrame({"a": [2.0, 9.0], "b": [1.0, 2.0]}))
    assert (
        spec.relative("b")
        .collect()["ratio"]
        .equals(table["a"] / (1 + table["b"]), check_names=False)
    )
    with pytest.raises(HdgramError, match="overwrite the column 'a'"):
        spec.relative("b", into="a").collect()


class Centred(Scaler, StreamingMethod):
    name = "centred"

    def passes(self):
        sums, count = yield lambda x: (x.sum(axis=0), len(x))
        self.mean_ = sums / count

    def transform(self, x):
        return x - self.mean_


def test_a_tuple_of_sums_adds_item_by_item():
    register(Centred)
    check_step(lambda spec: spec.normalize("centred"))
    check_step(lambda spec: spec.normalize("centred", by="subject"))


def test_a_careless_projection_still_gives_right_answers():
    @register
    class Skewed(Projection):
        name = "skewed"
        target: float = option(Number(), default=3)

        def fit(self, x):
            self.mean_, self.components_ = x.mean(axis=0), np.tri(4) * self.target
            x -= self.mean_

        def measures(self):
            return {"size": self.components_.max(), "stress": 99}

    spec = hd(X).reduce("skewed", 4, target=2)
    np.testing.assert_allclose(spec.to_numpy(), (X - X.mean(axis=0)) @ np.tri(4).T * 2)
    np.testing.assert_allclose(spec.fit().inverse_transform(spec).to_numpy(), X)
    assert spec.quality()["size"][0] == 2 and spec.quality()["stress"][0] < 99
    assert "size" not in hd([X, X]).reduce("skewed", 4, by="dataset").quality()


@pytest.mark.parametrize(
    ("shape", "message"), [("line", "Unknown shape"), ("polygon", "needs path=")]
)
def test_a_layer_that_cannot_be_drawn_is_refused(shape, message):
    register(
        type(
            "Mine", (Mark,), {"verb": "mine", "layers": lambda _, ctx: [Layer(shape, Rows(ctx.at))]}
        )
    )
    with pytest.raises(HdgramError, match=message):
        check_step(lambda spec: spec.mine())
