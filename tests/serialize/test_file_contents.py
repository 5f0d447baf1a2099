"""What a spec file holds, and what opening someone else's may do."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import hdgram
from hdgram import HdgramError, HdgramWarning, datasets, hd
from hdgram.datasets import studies
from tests.drawn import Drawn

RNG = np.random.default_rng(0)
PATIENTS = pl.DataFrame(
    {
        "name": [f"person {i}" for i in range(40)],
        "patient_id": RNG.permutation(400)[:40],
        **dict(zip(["a", "b", "c", "d", "pay"], RNG.normal(size=(5, 40)), strict=True)),
        "arm": ["x", "y"] * 20,
    }
)
RELEASED = sorted(Path(__file__).with_name("format_1").glob("*.hd.json"))


def written(path, verbs=(), data=None):
    data = data or {"dataset": "iris"}
    path.write_text(json.dumps({"hdgram": 1, "data": data, "verbs": list(verbs)}))
    return path


@pytest.mark.parametrize(
    ("spec", "columns"),
    [
        (hd(PATIENTS).color("a"), "a b c d pay"),
        (hd(PATIENTS).xy("a", "b"), "a b"),
        (hd(PATIENTS, exclude="pay").filter("arm = 'x'"), "a b c d arm"),
        (hd(PATIENTS, ["a", "b"]).tooltip("name"), "name a b"),
        (hd(PATIENTS).crosstab("arm", "arm"), "arm"),
    ],
)
def test_a_file_holds_only_the_columns_that_its_chain_reads(tmp_path, spec, columns):
    saved = json.loads(spec.save(path := tmp_path / "s.hd.json").read_text())
    assert [column["name"] for column in saved["data"]["table"]] == columns.split()
    assert hdgram.load(path).to_json() == spec.to_json()


@pytest.mark.parametrize(
    "sql",
    [
        "/* ' */ species IN (SELECT a FROM '{}') /* ' */",
        "-- '\n species IN (SELECT a FROM read_csv('{}')) -- '",
        "EXISTS (SELECT * FROM '{}')",
        'species = ANY(SELECT a FROM "{}")',
        "species IN '{}'",
        "1 = 1; SELECT * FROM '{}'",
    ],
)
def test_sql_reads_no_file(tmp_path, sql):
    (private := tmp_path / "private.csv").write_text("a\nsetosa\n")
    verb = {"verb": "filter", "expr": sql.format(private)}
    with pytest.raises(HdgramError, match="no subquery|cannot read the SQL"):
        hdgram.load(written(tmp_path / "s.hd.json", [verb]))


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("species LIKE 'v%' /* isn't setosa */", 100),
        ("UPPER(species) IN ('SETOSA', 'it''s (SELECT)')", 50),
        ("CASE WHEN petal_length BETWEEN 0 AND 2.5 THEN TRUE ELSE FALSE END", 50),
    ],
)
def test_row_wise_sql_works(sql, rows):
    assert hd(datasets.iris().cast({"species": pl.String})).filter(sql).collect().height == rows


@pytest.mark.parametrize("sql", ["1 < a < 3", "a > 1 & b = 1", "a > 2 | b = 2", "a > 1 & b"])
def test_pythons_habits_are_refused_where_sql_would_misread_them(sql):
    spec = hd({"a": [1, 2, 3], "b": [1, 1, 2]})
    with pytest.raises(HdgramError, match="AND and OR"):
        spec.filter(sql)
    assert spec.filter("(a > 1) & (b = 1)").collect().height == 1


def test_sql_cannot_ask_for_more_text_than_memory_holds():
    with pytest.raises(HdgramError, match="GB"):
        hd(datasets.iris()).with_columns(z="LPAD('a', 1000000000, 'b')").collect()


def test_stacked_datasets_are_saved_in_an_order_that_no_hash_seed_changes(tmp_path):
    names = list("hgfedcba")
    frame = pl.DataFrame(dict.fromkeys(names, (1, 5, 2))).cast(pl.Duration("ms"))
    saved = json.loads(hd([frame, frame]).save(tmp_path / "t.hd.json").read_text())
    assert saved["data"]["seconds"] == names


def test_a_path_outside_the_folder_opens_only_if_its_hash_matches(tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    datasets.iris().write_csv(rows := tmp_path / "rows.csv")
    (inbox / "link.csv").symlink_to(rows)
    for path in (str(rows), "../rows.csv", "link.csv"):
        with pytest.raises(HdgramError, match="data="):
            hdgram.load(written(inbox / "s.hd.json", data={"path": path}))
    saved = hd(rows).save(inbox / "s.hd.json")
    assert hdgram.load(saved).collect().height == 150
    datasets.iris().head(9).write_csv(rows)
    with pytest.raises(HdgramError, match="data="):
        hdgram.load(saved)
    assert hdgram.load(saved, data=rows).collect().height == 9


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.name)
def test_files_of_format_1_open_whole(path, tmp_path, request):
    text = path.read_text(encoding="utf-8")
    if any(f'"dataset": "{study}"' in text for study in vars(studies)):
        request.getfixturevalue("data")
    spec = hdgram.load(path)
    assert json.loads(spec.save(tmp_path / path.name).read_text(encoding="utf-8")) == json.loads(
        text
    )
    assert spec.to_json()


@pytest.mark.parametrize(
    "verbs",
    [
        [{"verb": "trend", "span": 0.2}, {"verb": "points"}],
        [{"verb": "style", "zoom": 4}],
        [{"verb": "hull"}, {"verb": "parallel"}],
    ],
)
def test_what_did_nothing_in_a_saved_file_is_warned_of(tmp_path, verbs):
    with pytest.warns(HdgramWarning, match="span=|zoom=|hull"):
        drawn = Drawn(hdgram.load(written(tmp_path / "s.hd.json", verbs)))
    assert drawn.count() == 150 or drawn.count("line") == 150


def test_a_summary_in_sql_is_refused_in_a_call_and_opens_in_a_file(tmp_path):
    sql, widths = "petal_width > AVG(petal_width)", datasets.iris()["petal_width"]
    with pytest.raises(HdgramError, match="row by row"):
        hd(datasets.iris()).filter(sql)
    spec = hdgram.load(written(tmp_path / "s.hd.json", [{"verb": "filter", "expr": sql}]))
    assert spec.collect().height == (widths > widths.mean()).sum()
