"""CA, MCA and FAMD, against R and against what their definitions imply."""

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array, random_array
from scipy.spatial.distance import pdist
from scipy.stats import chi2_contingency

from hdgram import HdgramError, hd, load
from hdgram.engine.account import run_notes
from hdgram.engine.results import first_run
from hdgram.errors import Caveat
from hdgram.methods.stats.indicators import indicator_blocks
from hdgram.methods.stats.summaries import Moments
from tests.drawn import Drawn
from tests.r_answers import from_r, table
from tests.scene.test_reading_axes import arrows, drawn, said


def assert_same_axes(found, expected, within=1e-8):
    signs = np.sign(np.nansum(found * np.array(expected), axis=0))
    np.testing.assert_allclose(found * signs, expected, atol=within)


def notes(spec):
    return run_notes(first_run(spec._plan))


def coordinates(spec):
    return spec.fit().loadings.drop("dimension").to_numpy()


def survey(rows=90):
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=rows)
    noisy = (np.where(rng.random(rows) < 0.8, kind, rng.integers(3, size=rows)) for _ in range(3))
    answers = {name: np.array(list("xyz"))[own] for name, own in zip("abc", noisy, strict=True)}
    return pl.DataFrame({"size": kind + rng.normal(size=rows), **answers})


COUNTS = np.random.default_rng(0).poisson(np.geomspace(1, 9, 8), (12, 8)).astype(float)


@pytest.mark.parametrize(
    ("method", "name"), [("ca", "counts"), ("mca", "categories"), ("famd", "mixed")]
)
def test_rows_and_eigenvalues_are_factominers(method, name):
    frame, expected = table(name), from_r(method)
    spec = hd(frame, features=frame.columns).reduce(method)
    assert_same_axes(spec.to_numpy(), expected["rows"])
    found = spec.quality().select("eigenvalue_1", "eigenvalue_2").row(0)
    np.testing.assert_allclose(found, expected["eigenvalues"][:2], atol=1e-8)
    assert_same_axes(spec.fit().transform(frame[:3]).to_numpy(), expected["rows"][:3])


def test_columns_are_drawn_at_their_own_coordinates_on_the_rows_scale():
    spec, expected = hd(table("counts")).reduce("ca"), from_r("ca")
    both = np.vstack([spec.to_numpy(), coordinates(spec)])
    assert_same_axes(both, expected["rows"] + expected["columns"])
    chart = Drawn(spec.axes(30))
    ratios = np.sort(pdist(chart.positions())) / np.sort(pdist(both))
    np.testing.assert_allclose(ratios[100:], ratios[-1], rtol=0.01)
    share = expected["eigenvalues"][0] / sum(expected["eigenvalues"])
    assert {f"CA 1 ({share:.1%} of inertia)", "Empenigr"} <= set(chart.texts())


def test_on_a_mixed_map_categories_are_points_and_numbers_are_arrows():
    spec = hd(survey()).reduce("famd", 3)
    chart, at = spec.xy("dim3", "dim1").axes(), coordinates(spec)[:, [2, 0]]
    (points,) = (layer.rows for layer in drawn(chart, "point") if "column" in layer.rows.hover)
    np.testing.assert_allclose(np.sort(points.at, axis=0), np.sort(at[1:], axis=0))
    (arrow,) = arrows(chart)
    np.testing.assert_allclose(arrow / np.linalg.norm(arrow), at[0] / np.linalg.norm(at[0]))


@pytest.mark.parametrize("how", [{"method": "mca"}, {"method": "mds", "metric": "gower"}])
def test_a_spec_file_keeps_the_text_that_the_map_reads(how, tmp_path):
    spec = hd(survey()).reduce(**how)
    assert load(spec.save(tmp_path / "spec.hd.json")).collect().equals(spec.collect())


@given(arrays(int, (6, 4), elements=st.integers(1, 30), fill=st.nothing()))
def test_all_the_axes_hold_the_chi_squared_distances(x):
    assume(np.linalg.matrix_rank(x) == 4)
    spec = hd(x).reduce("ca", 3)
    profiles = x / x.sum(axis=1, keepdims=True) / np.sqrt(x.sum(axis=0) / x.sum())
    np.testing.assert_allclose(pdist(spec.to_numpy()), pdist(profiles), atol=1e-8)
    assert spec.quality()["inertia"].item() == pytest.approx(chi2_contingency(x)[0] / x.sum())


def test_empty_rows_and_columns_move_nothing():
    padded = np.pad(COUNTS, ((0, 1), (0, 1)))
    spec, expected = hd(padded).reduce("ca"), hd(COUNTS).reduce("ca").to_numpy()
    assert_same_axes(spec.to_numpy(), np.vstack([expected, [np.nan] * 2]))
    assert "left out: 1 column of zeros" in " ".join(notes(spec))
    padded[:, -1] = 50
    assert_same_axes(spec.fit().transform(padded[:2]).to_numpy(), expected[:2])


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (COUNTS - 3, "zero or more"),
        (COUNTS[:, :2], "dims=1"),
        (np.outer([1, 2, 3], [4, 5, 6]), "no difference"),
        (np.zeros((5, 4)), "no difference"),
    ],
)
def test_what_is_no_table_of_counts_is_refused(x, cause):
    with pytest.raises(HdgramError, match=cause):
        hd(x).reduce("ca").to_numpy()


@pytest.mark.parametrize("method", ["ca", "mca", "famd"])
def test_sparse_input_is_never_made_dense(method, monkeypatch):
    x = csr_array(random_array((60, 1_600), density=0.2, rng=0) > 0).astype(float)
    expected = hd(x.toarray()).reduce(method).to_numpy()
    monkeypatch.setattr(csr_array, "toarray", None)
    assert_same_axes(hd(x).reduce(method).to_numpy(), expected, 1e-6)


def test_mca_is_ca_of_the_indicators_whoever_made_them():
    answers = survey().drop("size")
    spec, dummies = hd(answers).reduce("mca"), answers.to_dummies().to_numpy()
    expected = hd(dummies).reduce("ca")
    assert_same_axes(spec.to_numpy(), expected.to_numpy())
    assert_same_axes(coordinates(spec), coordinates(expected))
    assert_same_axes(hd(csr_array(dummies)).reduce("mca").to_numpy(), expected.to_numpy())


def test_mca_takes_codes_and_flags_as_categories_and_cuts_measurements():
    frame = survey().with_columns(code=pl.int_range(90) % 4 * 7, flag=pl.col("a") != pl.col("b"))
    quartile = np.digitize(frame["size"], np.quantile(frame["size"], [0.25, 0.5, 0.75]))
    as_text = frame.with_columns(
        pl.col("code", "flag").cast(pl.String), size=np.array(list("abcd"))[quartile]
    )
    spec = hd(frame).reduce("mca")
    assert_same_axes(spec.to_numpy(), hd(as_text).reduce("mca").to_numpy())
    assert "cut into quartiles: size" in notes(spec)


def test_famd_takes_unclaimed_text_and_no_units():
    frame = survey()
    spec = hd(frame).reduce("famd").color("c")
    names = [name.split("=")[0] for name in spec.fit().loadings["dimension"]]
    assert names == ["size", *"aaabbb"]
    assert not any("text column" in note or "z-scored" in note for note in notes(spec))
    rescaled = hd(frame.with_columns(pl.col("size") * 1e6), exclude="c").reduce("famd")
    assert_same_axes(rescaled.to_numpy(), y := spec.to_numpy())
    correlations, first_category = coordinates(spec)[:2]
    np.testing.assert_allclose(correlations, np.corrcoef(frame["size"], y.T)[0, 1:])
    np.testing.assert_allclose(first_category, y[frame["a"] == "x"].mean(axis=0))


@pytest.mark.parametrize("method", ["mca", "famd"])
def test_a_new_category_or_a_gap_counts_as_the_average_one(method):
    frame = survey()
    fitted, first = hd(frame).reduce(method).fit(), frame[:1].drop("a")
    new = first.join(pl.DataFrame({"a": ["never seen", None]}), how="cross")
    average = fitted.transform(first.join(frame[["a"]], how="cross")).to_numpy().mean(axis=0)
    np.testing.assert_allclose(fitted.transform(new).to_numpy(), [average] * 2, atol=1e-10)


def test_a_missing_category_is_one_empty_cell():
    frame = survey().with_columns(pl.when(pl.int_range(90) > 1).then("a"))
    assert "2 missing values taken as average" in notes(hd(frame).reduce("famd"))


def test_rare_categories_that_take_an_axis_are_a_caveat():
    frame = survey().drop("size")
    assert not any(isinstance(note, Caveat) for note in notes(hd(frame).reduce("mca")))
    odd = pl.concat([frame, pl.DataFrame(dict.fromkeys("abc", "rare"))])
    (caveat,) = (note for note in notes(hd(odd).reduce("mca")) if isinstance(note, Caveat))
    assert caveat == "axis 1 is mostly due to 1 row with rare categories"


def test_a_table_that_falls_in_two_is_a_caveat():
    assert "share no column" in " ".join(notes(hd(np.kron(np.eye(2), COUNTS)).reduce("ca")))


@pytest.mark.parametrize(
    "how", [{"method": "famd"}, {"method": "classical_mds", "metric": "gower"}]
)
def test_a_scree_judges_a_mixed_map_as_quality_does(how):
    spec = hd(survey()).reduce(**how)
    chart = spec.scree(3, measures="distance_correlation")
    found = drawn(chart, "point")[0].rows.at[1, 1]
    assert found == pytest.approx(spec.quality()["distance_correlation"].item(), abs=1e-6)
    assert "not used" not in said(chart)


def test_a_flag_that_completes_a_category_does_not_split_its_block():
    block = np.eye(3)[np.arange(9) % 3]
    x = np.column_stack([np.linspace(0, 1, 9), 1 - block[:, 0], block])
    x[4, 2:] = np.nan
    assert indicator_blocks(x, Moments.of(x)) == [slice(2, 5)]
