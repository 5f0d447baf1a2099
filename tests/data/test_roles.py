"""Which columns become features."""

import datetime as dt

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdgram import HdgramError, hd
from tests.drawn import caption
from tests.planted import lab_table

ROWS = 60
MEASURES = ("length", "width", "mass", "depth")


def table(names=MEASURES, **more):
    values = np.random.default_rng(0).normal(size=(len(names), ROWS))
    return pl.DataFrame({**dict(zip(names, values, strict=True)), **more})


def features(spec):
    return spec.fit().features


def scattered(high=9000):
    return np.random.default_rng(1).choice(high, ROWS, replace=False)


def few(count=3):
    return np.random.default_rng(1).integers(1, count + 1, ROWS)


@pytest.mark.parametrize(
    "name",
    ["SampleID", "sample id", "Sample.ID", "PATIENT_ID", "cellId", "Sample Number", "Timestamp",
    "time (s)", "TimePoint", "label", "Labels", "target", "Unnamed: 0"],
)  # fmt: skip
def test_a_name_marks_a_key(name):
    spec = hd(table(**{name: scattered()}))
    assert features(spec) == MEASURES
    assert f"left out {name}: its name marks a key" in spec.explain()
    assert f"Not used as features: {name}" in caption(spec)


@pytest.mark.parametrize("name", ["acid", "Lipid", "HUMID", "valid", "lifetime", "T", "site"])
def test_a_measure_that_only_looks_like_a_key_is_a_feature(name):
    assert name in features(hd(table(**{name: scattered() / 7})))


@pytest.mark.parametrize("name", ["t", "TR", "Step", "epoch"])
def test_a_short_name_is_a_time_if_it_rises(name):
    assert features(hd(table(**{name: np.tile(np.arange(20) * 1.5, 3)}))) == MEASURES


@pytest.mark.parametrize("name", ["class", "Group", "batch", "site", "run", "fold", "condition"])
def test_a_few_whole_numbers_are_classes_only_under_such_a_name(name):
    assert features(hd(table(**{name: few()}, cylinders=few(4)))) == (*MEASURES, "cylinders")


@pytest.mark.parametrize("counter", [np.arange(ROWS) + 7, np.tile(np.arange(20), 3)])
def test_a_counter_is_a_key_even_if_it_restarts(counter):
    assert "left out volume: it counts the rows" in hd(table(volume=counter)).explain()


def test_quarters_restart_with_years_that_are_stored_as_floats():
    frame = table(year=np.repeat(np.arange(1990.0, 2005), 4), quarter=np.tile([1.0, 2, 3, 4], 15))
    assert features(hd(frame)) == features(hd(frame.to_pandas())) == MEASURES


def test_a_stored_index_is_a_key(tmp_path):
    frame = table().to_pandas().set_axis(scattered())
    frame.to_parquet(tmp_path / "unnamed.parquet")
    frame.rename_axis("person").to_parquet(tmp_path / "named.parquet")
    dd.from_pandas(frame, 2).to_parquet(tmp_path / "parts")
    sources = [*tmp_path.iterdir(), pa.Table.from_pandas(frame.rename_axis("person"))]
    assert [features(hd(source)) for source in sources] == [MEASURES] * 4


def test_a_recoding_of_the_target_does_not_predict_it():
    frame = table(treatment=few(), arm=np.array(["", "sham", "low", "high"])[few()])
    for target in ("arm", frame["arm"].to_numpy()):
        spec = hd(frame).predict("lda", target)
        assert features(spec) == MEASURES
        assert spec.quality()["accuracy"].item() < 0.55
    assert "left out treatment: it recodes arm" in hd(frame).color("arm").explain()
    assert "treatment" in features(hd(frame))


def test_a_trait_of_each_subject_is_a_feature_until_subjects_are_followed():
    frame = table(subject=np.repeat(list("abc"), 20), time=np.tile(np.arange(20), 3))
    frame = frame.with_columns(age=np.repeat([31, 64, 31], 20))
    assert "age" in features(hd(frame))
    for spec in (hd(frame).align(by="subject"), hd(frame).animate(by="subject")):
        assert "left out age: it is constant within each subject" in spec.explain()


def test_an_array_column_is_the_features():
    x = np.random.default_rng(0).normal(size=(ROWS, 384))
    frame = pl.DataFrame({"embedding": x, "train": few(2) == 1})
    np.testing.assert_array_equal(hd(frame).to_numpy(), x)
    assert "Not used as features: train" in caption(hd(frame))
    with pytest.raises(HdgramError, match="features='embedding'"):
        hd(frame.with_columns(other="embedding")).collect()


@pytest.mark.parametrize("pattern", ["roi{}", "Q{}", "90{}.85", "{} nm"])
def test_a_family_is_the_features_and_no_channel_takes_one_out(pattern):
    names = tuple(map(pattern.format, range(8)))
    spec = hd(table(names, age=scattered(70), score=scattered() / 3))
    assert features(spec) == features(spec.color(names[2]).size(names[3])) == names
    assert "Not used as features: age, score" in caption(spec)


@pytest.mark.parametrize(
    ("pattern", "kin"), [("SBS{}", "SBS7a"), ("{}-9", "95 and over"), ("Father {}", "Father +60")]
)
def test_a_family_takes_in_its_kin(pattern, kin):
    first, last = ([pattern.format(j) for j in own] for own in (range(8), range(8, 16)))
    frame = pl.DataFrame(
        np.random.default_rng(0).normal(size=(ROWS, 19)), [*first, "odd", *last, kin, "score"]
    )
    frame = frame.insert_column(3, pl.Series("sex", np.arange(ROWS) % 2))
    frame = frame.insert_column(3, (frame["odd"] + 70).alias("age"))
    assert features(hd(frame)) == (*first, "odd", *last, kin)


@pytest.mark.parametrize(("members", "others"), [(7, ()), (8, (*MEASURES, "height"))])
def test_a_family_that_is_small_or_outnumbered_is_no_block(members, others):
    names = (*(f"item{j}" for j in range(members)), *others, "speed")
    assert features(hd(table(names))) == names


@pytest.mark.parametrize("edge", [0, 10])
def test_class_codes_at_the_edge_of_a_file_with_no_header(tmp_path, edge):
    x = np.insert(np.random.default_rng(0).normal(size=(ROWS, 10)), edge, few(), axis=1)
    np.savetxt(path := tmp_path / "rows.csv", x, fmt="%g", delimiter=",")
    assert len(chosen := features(hd(path).color(f"x{edge + 1}"))) == 10
    assert f"x{edge + 1}" not in chosen


def test_a_lab_table_needs_no_options():
    spec = hd(lab_table(1)[0])
    assert features(spec) == tuple(f"roi{j}" for j in range(20))
    assert "Not used as features: TR, age, group, subject" in caption(spec)


def test_features_settles_it():
    frame = table(subject=few(), time=np.arange(ROWS))
    assert features(hd(frame, ["time", "subject"])) == ("time", "subject")


@given(st.permutations([*MEASURES, "SampleID", "batch", "note"]), st.booleans())
def test_roles_do_not_depend_on_the_order_of_columns_or_on_the_source(order, lazy):
    frame = table(SampleID=scattered(), batch=few(), note=["x"] * ROWS).select(order)
    spec = hd(frame.lazy() if lazy else pd.DataFrame(frame.to_dict(as_series=False)))
    assert set(features(spec)) == set(MEASURES)


def test_a_date_that_is_named_as_a_group_is_one_candidate_for_time():
    days = pl.date_range(dt.date(2024, 1, 1), dt.date(2024, 1, 3), eager=True).to_list() * 20
    for name in ("dataset", "session"):
        with pytest.raises(HdgramError, match="Choose with on="):
            hd(table(**{name: days}, time=np.arange(ROWS) // 3)).lines().to_json()


def test_the_labels_of_sentences_do_not_stand_in_for_them():
    texts = {
        "question": [f"why is my card number {n} not here yet" for n in range(60)],
        "topic": ["card", "fee", "cash"] * 20,
        "part": ["train", "test"] * 30,
    }
    for spec in (hd(texts), hd(texts).color("topic")):
        with pytest.raises(HdgramError, match=r"vectorize\('question'\)"):
            spec.reduce().collect()
    assert hd(texts).onehot("topic", "part").reduce().to_numpy().shape == (60, 2)
    names = texts | {"question": [f"person {n}" for n in range(60)]}
    assert hd(names).reduce().to_numpy().shape == (60, 2)
