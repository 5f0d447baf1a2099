"""`test`: against R, against the textbook sums, and on noise."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.spatial.distance import pdist, squareform

import hdgram
from hdgram import HdgramError, datasets, hd
from hdgram.engine.account import run_notes
from hdgram.engine.results import first_run
from hdgram.methods.stats.permanova import geometry_of, permanova
from hdgram.methods.stats.permutation import Exchange
from tests.r_answers import from_r, table

IRIS = hd(datasets.iris())


def measures(spec):
    """Those of the test alone, which spares judging the map."""
    stages = first_run(spec._plan).stages
    return next(s for s in reversed(stages) if s.step.verb == "test").outcome.measure(10)


def said(spec):
    return " · ".join(run_notes(first_run(spec._plan)))


def textbook_f(distances, labels):
    squares, n, k = squareform(distances) ** 2, len(labels), len(set(labels))
    within = sum(squares[own][:, own].sum() / 2 / own.sum() for own in labels == np.c_[:k])
    return (squares.sum() / 2 / n - within) / (k - 1) / (within / (n - k))


def frame(x, **columns):
    return pl.DataFrame(x).with_columns(**{n: pl.Series(v) for n, v in columns.items()})


def test_the_meadows_match_vegan():
    meadows = table("counts").with_columns(table("sites")["Management"])
    mapped = hd(meadows).reduce("classical_mds", metric="braycurtis")
    found = mapped.test("Management", permutations=9999).quality().row(0, named=True)
    wanted = from_r("permanova")
    assert (found["pseudo_f"], found["r2"]) == pytest.approx((wanted["F"], wanted["R2"]), abs=1e-6)
    assert found["p_value"] == pytest.approx(wanted["p"], abs=0.003)
    assert found["dispersion_f"] == pytest.approx(from_r("dispersion_F"), abs=1e-6)
    by_table = stats.f.sf(found["dispersion_f"], 3, 16)
    assert found["dispersion_p_value"] == pytest.approx(by_table, abs=0.01)
    assert "Management groups differ (PERMANOVA R² = 0.34, p = 0.00" in said(
        mapped.test("Management")
    )


@given(
    st.integers(2, 6),
    st.integers(8, 30),
    st.sampled_from([1, 4, 120]),
    st.sampled_from(["euclidean", "braycurtis", "sparse"]),
)
def test_f_is_the_textbook_s(groups, rows, width, metric):
    rng = np.random.default_rng(rows)
    x, labels = rng.gamma(2, size=(rows + 3, width)), rng.permutation(rows) % groups
    given_as = sparse.csr_array(x) if metric == "sparse" else x
    metric = metric.replace("sparse", "euclidean")
    geometry = geometry_of(given_as, np.arange(3, rows + 3), metric)
    found, _ = permanova(geometry, labels, Exchange.free(rows), 19, 0)
    assert found.pseudo_f == pytest.approx(textbook_f(pdist(x[3:], metric), labels), abs=1e-5)


def test_distances_that_no_space_holds_can_give_a_negative_f():
    x, labels = np.random.default_rng(0).normal(size=(12, 2)), np.arange(24) // 12
    apart = pdist(np.vstack([x, x + 0.01])) ** 3
    apart[pdist(labels[:, None]) == 0] *= 1.2
    spec = hd(squareform(apart)).test(labels)
    assert measures(spec)["pseudo_f"] == pytest.approx(textbook_f(apart, labels), abs=1e-5)
    assert measures(spec)["pseudo_f"] < 0 and "no sign" in said(spec)


def test_one_feature_gives_anova_and_levene():
    iris = datasets.iris()
    found = measures(hd(iris, "sepal_width").test("species", permutations=4999))
    parts = [part["sepal_width"].to_numpy() for part in iris.partition_by("species")]
    levene = stats.levene(*parts, center="mean")
    assert found["pseudo_f"] == pytest.approx(stats.f_oneway(*parts).statistic)
    assert found["dispersion_f"] == pytest.approx(levene.statistic)
    assert found["dispersion_p_value"] == pytest.approx(levene.pvalue, abs=0.03)


def test_it_tests_what_the_last_map_was_given_and_changes_nothing():
    x, labels = IRIS.to_numpy(), np.arange(150) // 50
    mapped = IRIS.reduce("classical_mds", metric="cosine")
    wanted = textbook_f(pdist(x, "cosine"), labels)
    for spec in (mapped.test("species"), IRIS.test("species").reduce("mds", metric="cosine")):
        assert measures(spec)["pseudo_f"] == pytest.approx(wanted, rel=1e-5)
    assert mapped.test("species").collect().equals(mapped.collect())
    some = mapped.filter("species != 'setosa'").test("species")
    wanted = textbook_f(pdist(x[50:], "cosine"), labels[:100])
    assert measures(some)["pseudo_f"] == pytest.approx(wanted, rel=1e-5)
    square = hd(squareform(pdist(x))).test(labels)
    assert measures(square)["pseudo_f"] == pytest.approx(textbook_f(pdist(x), labels), rel=1e-5)


def test_without_a_map_it_tests_what_would_be_drawn():
    wine = hd(datasets.wine())
    assert measures(wine.test("cultivar")) == pytest.approx(
        measures(wine.normalize().test("cultivar"))
    )
    assert wine.test("cultivar").collect().equals(wine.color("cultivar").collect())


def test_noise_is_rejected_at_the_stated_rate_though_groups_are_uneven():
    labels, p_values = np.repeat([0, 1, 2], [3, 6, 15]), []
    for seed in range(200):
        x = np.random.default_rng(seed).normal(size=(24, 30))
        geometry = geometry_of(x, np.arange(24), "euclidean")
        found, _ = permanova(geometry, labels, Exchange.free(24), 99, seed)
        p_values.append([found.p_value, found.adjusted_dispersion_p_value])
    for alarms in (np.array(p_values) <= 0.05).sum(axis=0):
        assert 3 <= alarms <= 18  # the middle 99% of Binomial(200, 0.05)


def test_a_difference_in_spread_is_named():
    labels = np.arange(80) % 2
    x = np.random.default_rng(0).normal(size=(80, 5))
    assert "differ in spread" in said(hd(x * (1 + labels[:, None])).test(labels))
    assert "spread" not in said(hd(x + labels[:, None]).test(labels))
    assert "no sign that the groups lie apart" in said(hd(x).test(labels))


def repeated(seed, subjects=10, times=8):
    rng, subject = np.random.default_rng(seed), np.arange(subjects).repeat(times)
    x = 3 * rng.normal(size=(subjects, 4))[subject] + rng.normal(size=(len(subject), 4))
    return x, subject


def test_subjects_are_shuffled_whole():
    whole, naive = [], []
    for seed in range(20):
        x, subject = repeated(seed)
        rows = frame(x, subject=subject, arm=subject % 2)
        whole.append(measures(hd(rows).test("arm", permutations=99))["p_value"])
        naive.append(measures(hd(rows.drop("subject")).test("arm", permutations=99))["p_value"])
    assert sum(p <= 0.05 for p in whole) <= 3 and sum(p <= 0.05 for p in naive) >= 15
    named = hd(rows.rename({"subject": "cage"})).test("arm", subject="cage", permutations=99)
    assert measures(named)["p_value"] == whole[-1]
    assert "each cage was shuffled whole" in said(named)
    unnamed = hd(rows.with_columns(pl.col("subject").cast(pl.String).alias("cage")).drop("subject"))
    assert "takes rows of one cage as independent" in said(unnamed.test("arm", permutations=19))


def test_a_patient_is_a_subject_also_in_a_spec_file(tmp_path):
    x, subject = repeated(0)
    spec = hd(frame(x, Patient=subject.astype(str), arm=subject % 2)).test("arm", permutations=99)
    wanted = measures(hd(frame(x, subject=subject, arm=subject % 2)).test("arm", permutations=99))
    assert measures(hdgram.load(spec.save(tmp_path / "spec.hd.json"))) == measures(spec) == wanted


def test_a_label_that_varies_is_shuffled_within_subjects(tmp_path):
    x, subject = repeated(0)
    after = np.arange(80) % 2
    rows = frame(
        x + 0.6 * after[:, None], subject=subject, trial=np.arange(80) % 4 // 2, after=after
    )
    spec = hd(rows).test("after")
    assert measures(spec)["p_value"] < 0.01
    assert measures(hd(rows.drop("subject", "trial")).test("after"))["p_value"] > 0.1
    assert "rows were shuffled within each subject" in said(spec)
    assert measures(hdgram.load(spec.save(tmp_path / "spec.hd.json"))) == measures(spec)


@given(st.integers(0, 99))
def test_a_shuffle_keeps_units_whole_and_in_their_strata(seed):
    units = np.random.default_rng(seed).integers(0, 12, 40)
    (cages,) = Exchange(units, units % 3).shuffles(5, 5, seed)
    for taken in units[cages].T:
        assert (taken % 3 == units % 3).all()
        assert len({*zip(units, taken, strict=True)}) == len({*units}) == len({*taken})


def test_a_design_that_cannot_reach_the_level_says_so():
    x, subject = repeated(0, subjects=4)
    rows = frame(x + 50 * (subject[:, None] % 2), subject=subject, arm=subject % 2)
    assert "too few replicates to compare the arm groups" in said(hd(rows).test("arm"))
    assert "each group is one subject" in said(hd(rows.filter(pl.col("subject") < 2)).test("arm"))


def test_both_p_values_are_kept_beside_an_alignment():
    aligned = hd(datasets.subjects()).align(by="subject").test("group", permutations=19)
    assert {"align_p_value", "p_value"} <= set(aligned.quality().columns)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (IRIS.cluster(k=3).test("cluster"), r"comes from cluster\(\)"),
        (IRIS.reduce().cluster(k=3, into="c").reduce(dims=1).test("c"), r"from cluster\(\)"),
        (IRIS.cluster(k=3).with_columns(g=pl.col("cluster") == "1").test("g"), r"from cluster\(\)"),
        (IRIS.predict("lda", "species").test("predicted"), r"from predict\(\)"),
        (IRIS.with_columns(g="petal_width > 1").test("g"), r"from with_columns\(\)"),
        (IRIS.reduce("pursuit", index="lda", target="species").reduce().test("species"), "shown"),
        (IRIS.test(np.linspace(0, 1, 150)), "continuous"),
        (IRIS.filter("species = 'setosa'").test("species"), "two groups"),
        (hd(np.ones((6, 2))).test(np.arange(6) % 2), "all the same"),
    ],
)
def test_what_cannot_be_tested_is_refused(spec, message):
    with pytest.raises(HdgramError, match=message):
        spec.collect()


def test_only_euclidean_distances_need_no_square_matrix(monkeypatch):
    x, labels = np.random.default_rng(0).random((3_000, 3)), np.arange(3_000) % 2
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.02")
    assert measures(hd(x).test(labels, permutations=19))["r2"] < 0.01
    with pytest.raises(HdgramError, match="among 3,000 rows needs"):
        geometry_of(x, np.arange(3_000), "manhattan")
