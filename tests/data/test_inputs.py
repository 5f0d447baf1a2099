import datetime as dt
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pytest
import scipy.sparse

import hdgram
from hdgram import HdgramError, HdgramWarning, datasets, hd
from tests.drawn import Drawn
from tests.planted import spread_out, with_gaps

X = spread_out(30, 4)
COLUMNS = dict(zip("abcd", X.T, strict=True))


def features(spec):
    return list(spec.fit().outputs)


@pytest.mark.parametrize(
    "given",
    [
        X, X.tolist(), np.asfortranarray(X), X.astype(">f8"), X.astype(object), COLUMNS,
        pl.DataFrame(COLUMNS), pl.LazyFrame(COLUMNS), pd.DataFrame(X), pa.table(COLUMNS),
        pl.DataFrame(COLUMNS).to_dicts(), [X[:10], X[10:]], X.reshape(3, 10, 4),
        {"one": pd.DataFrame(X[:5]), "two": pd.DataFrame(X[5:])}, scipy.sparse.coo_matrix(X),
        pl.DataFrame({"embedding": X}), pd.DataFrame({"embedding": list(X)}), np.ma.array(X),
        np.rec.fromarrays(X.T),
    ],
    ids=lambda given: type(given).__name__,
)  # fmt: skip
def test_every_container_gives_the_same_features(given):
    np.testing.assert_array_equal(hd(given).to_numpy(), X)


def test_a_repeated_pandas_index_keeps_rows_and_order():
    half = pd.DataFrame({"x": [1.0, 2.0], "y": [3.0, 5.0], "name": ["p", "q"]})
    assert hd(pd.concat([half, half])).reduce().collect()["name"].to_list() == list("pqpq")


def test_pandas_indexes_and_categories():
    index = pd.MultiIndex.from_product([[1, 2], ["u", "v"]], names=["site", "run"])
    columns = pd.MultiIndex.from_tuples([("eeg", "a"), ("eeg", "b")])
    frame = pd.DataFrame(X[:4, :2], index, columns)
    frame["level", ""] = pd.Categorical(["lo", "hi", "mid", None], ["lo", "mid", "hi"])
    assert hd(frame).collect().columns == ["site", "run", "level", "eeg_a", "eeg_b"]
    assert Drawn(hd(frame).color("level")).legend == ["lo", "mid", "hi", "missing"]


def test_a_wide_pandas_frame_keeps_the_rules():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 700))).assign(
        id=range(6), kind=list("aabbcc")
    )
    spec = hd(frame, exclude="3").color("5")
    assert spec.to_numpy().shape == (6, 699)
    np.testing.assert_array_equal(spec.collect()["5"], frame[5])


@pytest.mark.parametrize("library", ["polars", "pandas"])
def test_unusual_numeric_types_are_features(library):
    columns = {
        "count": [1, None, 3],
        "flag": [True, False, None],
        "price": [Decimal("1.50"), Decimal("2.25"), None],
        "wait": [dt.timedelta(minutes=1), dt.timedelta(milliseconds=500), None],
        "vector": [[1.0, 2.0], [3.0, 4.0], None],
    }
    frame = (
        pl.DataFrame(columns)
        if library == "polars"
        else pd.DataFrame(columns).astype({"count": "Int64", "flag": "boolean"})
    )
    expected = [[1, 1, 1.5, 60, 1, 2], [np.nan, 0, 2.25, 0.5, 3, 4], [3, *[np.nan] * 5]]
    np.testing.assert_array_equal(hd(frame, list(columns)).to_numpy(), expected)
    assert features(hd(frame, exclude="vector")) == list(columns)[:4]
    assert features(hd(frame)) == ["vector_1", "vector_2"]


def test_names_become_usable_and_distinct():
    assert features(hd(pd.DataFrame(X, columns=[0, "a", "a", "a_2"]))) == ["0", "a", "a_3", "a_2"]
    assert features(hd(X)) == ["x1", "x2", "x3", "x4"]
    assert Drawn(hd({"*": X[:, 0], "^a$": X[:, 1]}).filter('"* " > -9')).count() == 30


def test_row_keys_are_left_out_and_named():
    keys = dict.fromkeys(
        ["ID", "plot_id", "Unnamed: 0", "Subject", "Year", "trial"], np.arange(30) % 3
    )
    spec = hd({**keys, "serial": np.random.default_rng(0).permutation(30) + 7, **COLUMNS})
    assert features(spec) == list("abcd")
    assert (
        "Not used as features: ID, Subject, Unnamed: 0, Year, plot_id, serial, trial"
        in Drawn(spec).subtitle
    )


def test_a_bare_matrix_has_only_features():
    assert features(hd(np.column_stack([np.arange(30), X])).color("x2")) == [
        "x1",
        "x2",
        "x3",
        "x4",
        "x5",
    ]


def test_labels_and_keys_leave_the_features_but_xy_and_tooltip_do_not():
    assert features(hd(COLUMNS).color("a").size("b")) == ["c", "d"]
    assert features(hd(COLUMNS).xy("a", "b").tooltip("c")) == list("abcd")
    assert features(hd(COLUMNS, features=["b", "a"]).color("a")) == ["b", "a"]
    assert features(hd(COLUMNS, cs.matches("[abc]"), exclude=cs.by_name("b"))) == ["a", "c"]


def test_panels_that_share_steps_share_labels():
    base = hd({**COLUMNS, "e": X[:, 0] + X[:, 1]}).normalize().reduce()
    assert Drawn(base.color("a") | base.color("b")).subtitle.count("3 features: c, d and e") == 1


def test_penguins_have_four_features(data):
    assert hd(data / "penguins.csv").to_numpy().shape == (344, 4)


def test_categories_stand_in_when_nothing_is_numeric():
    members = [{"kind": ["a", "b"]}, {"kind": ["b", "c"]}]
    assert features(hd(members)) == ["kind=a", "kind=b", "kind=c"]
    named = {
        "name": [f"n{i}" for i in range(30)],
        "kind": ["a", "b"] * 15,
        "tone": ["u", "v", "w"] * 10,
    }
    assert features(hd(named).color("tone")) == ["kind=a", "kind=b"]


def test_features_may_name_categories():
    assert features(hd(datasets.iris(), ["petal_width", "species"]))[:2] == [
        "petal_width",
        "species=setosa",
    ]


@pytest.mark.parametrize("route", ["stream", "array column", "lazy dataset"])
def test_nan_comes_back_as_null_by_every_route(tmp_path, route):
    frame = pl.DataFrame({"a": [1.0, np.nan, 3], "b": [1.0, 2, 5]})
    frame.write_ipc_stream(tmp_path / "t.arrow")
    given = {
        "stream": tmp_path / "t.arrow",
        "array column": pl.DataFrame({"embedding": frame.to_numpy()}),
        "lazy dataset": [frame.lazy()],
    }[route]
    assert hd(given).collect()[:, -2].to_list() == [1, None, 3]


def test_infinity_is_named_with_its_row():
    spec = hd({"a": [1, 2, 3], "b": [1.0, 2.0, -np.inf]})
    with pytest.raises(HdgramError, match=r"'b' holds -inf in row 2"):
        spec.reduce().collect()
    assert spec.filter("a < 3").collect().height == 2


def test_empty_rows_stay_and_empty_columns_go():
    x = X.copy()
    x[3] = np.nan
    spec = hd({**dict(zip("abcd", x.T, strict=True)), "void": [None] * 30}).impute().reduce()
    assert spec.collect()["dim1"].is_null().arg_true().to_list() == [3]
    drawn = Drawn(spec)
    assert drawn.count() == 29
    assert "1 row not drawn" in drawn.subtitle
    assert "Left out as empty: void" in drawn.subtitle


@pytest.mark.parametrize(
    "x",
    [X[:1], X[:1, :2], X[:, :1], np.ones((40, 5)), X[:2], np.ones((40, 3))],
    ids=lambda x: str(x.shape),
)
def test_degenerate_tables_draw_at_finite_places(x):
    drawn = Drawn(hd(x))
    assert drawn.count() == len(x)
    assert np.isfinite(drawn.positions()).all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (X[:0], "no rows"),
        ({"a": []}, "no rows"),
        ({"when": [dt.date(2020, 1, 1)]}, "no features"),
        ({"a": [1], "b": [1, 2]}, "'b' has 2 values"),
        ([[1, 2], [3]], "differ in length"),
        ([[1, [2, 3]], [1, 2]], "lists for cells"),
        (np.zeros((2, 2, 2, 2)), "1 to 3 dimensions"),
        (object(), "cannot take"),
        ([], "empty list"),
        (X * 1j, "complex"),
        ({"a": [None, None]}, "Every value of 'a' is missing"),
    ],
)
def test_hopeless_input_names_its_cause(given, message):
    with pytest.raises(HdgramError, match=message):
        hd(given).to_dict()


def test_a_nearly_numeric_column_is_never_dropped_in_silence():
    spec = hd({**COLUMNS, "dose": [*map(str, X[:29, 0].round(2)), "n.d."]})
    with pytest.warns(HdgramWarning, match=r"'dose'.*'n.d.' in row 29"):
        assert "Left out for stray text: dose" in Drawn(spec).subtitle


def test_lists_get_dataset_and_position_and_a_colour():
    spec = hd({"late": X[:3], "early": X[3:5]})
    assert spec.collect()["position"].to_list() == [0, 1, 2, 0, 1]
    assert Drawn(spec).legend == ["late", "early"]


def test_members_of_different_widths_are_not_mixed():
    spec = hd([X, spread_out(30, 6)])
    with pytest.raises(HdgramError, match=r"4, 6 features.*align"):
        spec.to_dict()
    apart = spec.normalize().reduce(by="dataset").to_numpy()
    np.testing.assert_allclose(apart[:30], hd(X).normalize().reduce().to_numpy(), atol=1e-9)
    assert spec.missing().is_empty()


def test_anndata_needs_no_import():
    counts = scipy.sparse.random_array((40, 12), density=0.5, rng=0, format="csr")
    genes = pd.DataFrame({"chromosome": list("AB") * 6}, index=[f"g{j}" for j in range(12)])
    cells = pd.DataFrame(
        {"depth": np.arange(40.0), "kind": ["t", "b"] * 20}, index=[f"c{i}" for i in range(40)]
    )
    spec = hd(SimpleNamespace(X=counts, obs=cells, var=genes, var_names=genes.index))
    assert features(spec) == list(genes.index)
    assert Drawn(spec.color("kind").size("g3")).count() == 40


def test_sparse_stays_sparse_until_reduced(monkeypatch):
    x = scipy.sparse.random_array((2_000, 30_000), density=0.002, rng=0, format="csr")
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.1")
    assert hd(x).normalize("counts").reduce().to_numpy().shape == (
        2_000,
        2,
    )
    assert np.isfinite(hd(x).reduce("tsne", max_iter=10).to_numpy()).all()
    with pytest.raises(HdgramError, match="dense"):
        hd(x).normalize().collect()


def test_missing_lists_every_gap():
    x = with_gaps(X, 0.1)
    expected = [(row, f"x{column + 1}") for row, column in np.argwhere(np.isnan(x))]
    assert (
        hd(x).missing().rows() == hd(np.ma.masked_invalid(x)).impute().missing().rows() == expected
    )
    assert hd({"a": [np.nan, 1.0], "name": ["p", None]}).missing().rows() == [(0, "a"), (1, "name")]


def test_imputed_is_the_share_of_each_row_that_was_filled():
    x = with_gaps(X, 0.1)
    spec = hd(x).impute().reduce()
    np.testing.assert_allclose(
        spec.with_columns(share="imputed").collect()["share"], np.isnan(x).mean(axis=1)
    )
    assert Drawn(spec.color("imputed")).texts("legend-title") == ["imputed"]


@pytest.mark.parametrize("wrap", [np.array, list, pd.Series, pl.Series])
def test_vectors_follow_their_rows(wrap):
    spec = hd(X).color(wrap(np.where(X[:, 0] > 0, "up", "down").tolist()))
    assert Drawn(spec).legend == ["down", "up"]
    assert Drawn(spec.filter("x1 > 0")).legend == ["up"]
    with pytest.raises(HdgramError, match="29 values.*30 rows"):
        hd(X).color(wrap(list(range(29)))).to_dict()


@pytest.mark.parametrize("width", [3, 80])
def test_changing_a_result_or_the_input_leaves_the_spec_as_it_was(width):
    x = np.random.default_rng(0).normal(size=(900, width))
    frame = pd.DataFrame(x).add_prefix("f")
    spec = hd(frame)
    frame.iloc[0, 0] = 99
    collected = spec.collect()
    collected[0, "f0"] = 99
    spec.collect().to_numpy(writable=True)[0, 0] = 99
    spec.to_numpy()[0, 0] = 99
    np.testing.assert_array_equal(spec.to_numpy(), x)
    np.testing.assert_array_equal(spec.collect().to_numpy(), x)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, dict])
def test_missing_codes_in_memory(make):
    columns = {
        "a": [1, -999, 3],
        "b": ["1.5", "2", "n.d."],
        "c": [0.5, 1, -999.0],
        "kind": ["x", "n.d.", "y"],
    }
    spec = hd(
        make(columns) if make in (dict, pd.DataFrame) else make(columns, strict=False),
        missing=[-999, "n.d."],
    )
    assert spec.collect().rows() == [("x", 1, 1.5, 0.5), (None, None, 2, 1), ("y", 3, None, None)]


def test_missing_codes_in_matrices_and_in_new_rows(tmp_path):
    x = np.array([[1, 0], [-9, 2], [3, 0], [0, 5]])
    for given in (x, scipy.sparse.csr_array(x), [x, x[:1]]):
        assert hd(given, missing=-9).missing().rows() == [(1, "x1")]
    assert x[1, 0] == -9
    spec = hd(x, missing=-9).impute("mean")
    assert spec.fit().transform([[-9, 1]]).to_numpy().tolist() == [[4 / 3, 1]]
    path = spec.save(tmp_path / "t.hd.json")
    for data in (None, x):
        np.testing.assert_array_equal(hdgram.load(path, data).to_numpy(), spec.to_numpy())
    path = hd(datasets.iris(), missing=5.1).save(tmp_path / "t.hd.json")
    assert hdgram.load(path).missing().height == 17
