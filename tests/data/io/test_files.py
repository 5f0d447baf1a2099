import csv
import datetime as dt
import gzip
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from hdgram import HdgramError, hd, read
from hdgram.data.io import scan
from tests.drawn import Drawn

CLEAN = (
    "name,größe,count,when\nJosé,1.5,1200,2024-01-31\nZoë,-0.25,,2024-02-01\n"
    "Al,12.125,7,2024-03-15\n"
)
TABLE = pl.DataFrame(
    {
        "name": ["José", "Zoë", "Al"],
        "größe": [1.5, -0.25, 12.125],
        "count": [1200, None, 7],
        "when": [dt.date(2024, 1, 31), dt.date(2024, 2, 1), dt.date(2024, 3, 15)],
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def dated(form):
    text = CLEAN
    for day in TABLE["when"]:
        text = text.replace(day.isoformat(), '"' + day.strftime(form) + '"')
    return text


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "european thousands": EUROPEAN.replace("1200", "1.200"),
    "spaced thousands": EUROPEAN.replace("1200", "1\u00a0200"),
    "percent": CLEAN.replace("1.5,", "1.5%,").replace("-0.25", "-0.25 %"),
    "currency": CLEAN.replace("1.5,", "$1.50,").replace("-0.25", "($0.25)"),
    "minus sign": CLEAN.replace("-0.25", "−0.25"),
    "padded": CLEAN.replace(",", " ,  "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "title": "Results, spring\n\n" + CLEAN,
    "padded title": "Results,,,\nExported:,2024-05-01,,\n,,,\n" + CLEAN,
    "comments": "# one, two, three, four\n# five\n" + CLEAN,
    "footnote": CLEAN + "\nSource: our own survey\n",
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "excel hint": "sep=;\n" + EUROPEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    **{
        f"gap {gap}": CLEAN.replace(",,", f",{gap},")
        for gap in ("NA", "NaN", "null", "?", "-", "#N/A", "n/a")
    },
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    **{
        form: dated(form)
        for form in (
            "%d/%m/%Y",
            "%m/%d/%y",
            "%d.%m.%Y",
            "%Y/%m/%d",
            "%d %b %Y",
            "%B %d, %Y",
            "%d-%b-%y",
            "%Y-%m-%dT00:00:00Z",
        )
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them(reading, form):
    assert_frame_equal(reading(FORMS[form], "any.dat"), TABLE)


@pytest.mark.parametrize(
    ("text", "columns", "first"),
    [
        ("1.5,2\n3.5,4\n", ["x1", "x2"], (1.5, 2)),
        ("1,2,3\n4,5,6\n7,8,9\n", ["x1", "x2", "x3"], (1, 2, 3)),
        ("a,1\nb,2\nc,4\n", ["x1", "x2"], ("a", 1)),
        ("p,x\ne,x\np,y\ne,y\n", ["x1", "x2"], ("p", "x")),
        ("country,2001,2002\nPeru,5,3\nChad,2,4\n", ["country", "2001", "2002"], ("Peru", 5, 3)),
        ("1990,2000,2010\n5,3,9\n2,4,1\n", ["1990", "2000", "2010"], (5, 3, 9)),
        ("0,1,2\n0.5,0.1,0.7\n0.2,0.4,0.3\n", ["0", "1", "2"], (0.5, 0.1, 0.7)),
        (",a\n0,5\n1,6\n", ["unnamed", "a"], (0, 5)),
        ('"a" "b"\n"r1" 1.5 2\n"r2" 3 4\n', ["unnamed", "a", "b"], ("r1", 1.5, 2)),
        ("# u v\n1.0e+00   2.5e+00\n3.0e+00  -4.0e+00\n", ["u", "v"], (1.0, 2.5)),
        ("zip,n\n00501,1\n10001,2\n", ["zip", "n"], ("00501", 1)),
        ("iso,n\nNA,1\nDE,2\n", ["iso", "n"], ("NA", 1)),
        ("sex,n\nNA,1\nmale,2\n", ["sex", "n"], (None, 1)),
        ("key,n\n12345678901234567890123,1\n5,2\n", ["key", "n"], ("12345678901234567890123", 1)),
        ("ok,n\nTRUE,1\nfalse,2\n", ["ok", "n"], (True, 1)),
        ("a,a,A\n1,2,3\n", ["a", "a_2", "A"], (1, 2, 3)),
        ("value\n1.5\n2.5\n", ["value"], (1.5,)),
        ("city\nNew York\nSan Jose\nLos Angeles\n", ["city"], ("New York",)),
        ('size,n\n5" pipe,1\n"two\nlines",2\n', ["size", "n"], ('5" pipe', 1)),
    ],
)
def test_headers_and_types(reading, text, columns, first):
    frame = reading(text)
    assert (frame.columns, frame.row(0)) == (columns, first)


def test_options_override_each_guess(reading):
    assert reading("a;b\n1.234;2\n", decimal=",")["a"][0] == 1234
    assert reading("a;b\n1.234;2\n", decimal=".")["a"][0] == 1.234
    assert reading("a:b\n1:2\n", separator=":").columns == ["a", "b"]
    assert reading("a,b\n1,2\n", header=False).height == 2
    assert reading("a,b\nmm,g\n1,2\n3,4\n", header=[0, 1]).columns == ["a mm", "b g"]
    assert reading("a,b\n-999,x\n-999.0,2\n1,3\n", missing=[-999, "x"]).null_count().row(0) == (
        2,
        1,
    )
    assert reading("имя,b\nя,2\n".encode("koi8-r"), encoding="koi8-r").columns[0] == "имя"
    genes = reading("gene,s1,s2\nTP53,1,2\nMYC,3,4\n", transpose=True)
    assert genes.to_dicts()[1] == {"sample": "s2", "TP53": 2, "MYC": 4}


def test_ambiguous_dates_stay_text_until_the_format_is_given(reading, tmp_path):
    text = "date,x\n01/02/2024,1\n02/01/2024,2\n03/01/2024,4\n"
    assert reading(text)["date"].dtype == pl.String
    with pytest.raises(HdgramError, match="date_format"):
        hd(tmp_path / "t.csv").lines().to_dict()
    assert reading(text, date_format="%d/%m/%Y")["date"][0] == dt.date(2024, 2, 1)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"", "t.csv", "empty"),
        ("\n ,\n", "t.csv", "empty"),
        (bytes(range(256)) * 9, "t.csv", "binary"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "t.csv", "line 4 has 2 cells"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "t.csv", "line 3 has 3 cells"),
        ('a,b\n1,2\n3,"four\n', "t.csv", "line 3 opens a quote"),
        ("a;b\n1.234;2\n", "t.csv", "'1.234' in column 'a'.*decimal="),
        (gzip.compress(CLEAN.encode())[:-12], "t.csv.gz", "cut short"),
        ('{"a": 1}\n{"a": ', "t.jsonl", "line 2"),
        ("[" * 100_000, "t.json", "nested"),
        ("3", "t.json", "no table"),
        (b"PK\x03\x04 and no more", "t.xlsx", "not a whole workbook"),
        (b"PAR1 and no more", "t.parquet", "damaged"),
        (b"\x93NUMPY\x01", "t.npy", "cut short"),
        (b"MATLAB 5.0", "t.mat", "cut short"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_bad_files_are_named_with_their_line(reading, content, name, message):
    with pytest.raises(HdgramError, match=f"{name}.*{message}"):
        reading(content, name)


@pytest.mark.parametrize(
    "orient", ["records", "columns", "split", "table", "lines", "lists", "wrapped"]
)
def test_json_shapes(reading, orient):
    frame = pd.DataFrame(
        TABLE.with_columns(pl.col("when").cast(str)).to_dict(as_series=False)
    ).astype({"count": "Int64"})
    text = {
        "lines": lambda: frame.to_json(orient="records", lines=True),
        "lists": lambda: json.dumps(TABLE.to_dict(as_series=False), default=str),
        "wrapped": lambda: '{"version": 2, "rows": ' + frame.to_json(orient="records") + "}",
    }.get(orient, lambda: frame.to_json(orient=orient, index=orient == "columns"))()
    assert_frame_equal(reading(text.encode("utf-16"), "t.json"), TABLE)


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return file.getvalue()


def test_workbooks(reading):
    rows = [["Results"], [], TABLE.columns, *TABLE.rows()]
    assert_frame_equal(reading(workbook(notes=[["Read me"]], data=rows), "t.xlsx"), TABLE)
    two = workbook(first=rows, second=[["a", "b"], [0.1 + 0.2, "45%"], [1.234, "NA"]])
    with pytest.raises(HdgramError, match="'first', 'second'.*sheet="):
        reading(two, "t.xlsx")
    assert reading(two, "t.xlsx", sheet="second").rows() == [
        (pytest.approx(0.3, 1e-15), 45),
        (1.234, None),
    ]


def test_array_files(tmp_path):
    x, y = np.arange(12.0).reshape(4, 3), np.array([0, 1, 0, 1])
    np.save(tmp_path / "a.npy", x)
    np.savez(tmp_path / "b.npz", x=x, label=y)
    scipy.io.savemat(tmp_path / "c.mat", {"x": x, "label": y, "rate": 2})
    scipy.sparse.save_npz(tmp_path / "d.npz", scipy.sparse.csr_array(x))
    for name in ("a.npy", "b.npz", "c.mat", "d.npz"):
        np.testing.assert_array_equal(hd(tmp_path / name).to_numpy(), x)
    assert read(tmp_path / "c.mat")["label"].to_list() == [0, 1, 0, 1]
    np.savez(tmp_path / "e.npz", train=x, test=x[:2])
    with pytest.raises(HdgramError, match="variable="):
        read(tmp_path / "e.npz")
    assert read(tmp_path / "e.npz", variable="test").height == 2


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "t.npy", np.array([Trap(tmp_path / "sprung")]), allow_pickle=True)
    with pytest.raises(HdgramError, match="Python objects"):
        read(tmp_path / "t.npy")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    ("line", "row"),
    [
        ("1,2.5,x", (1, 2.5, "x")),
        ("1,?,x", (1, None, "x")),
        ("1,45%,x", (1, 45, "x")),
        ("1,2,é", (1, 2, "é")),
        ("\n1,2,x", (1, 2, "x")),
    ],
)
def test_a_surprise_after_thousands_of_rows(tmp_path, monkeypatch, large, line, row):
    monkeypatch.setattr(scan, "LARGE_BYTES", 0 if large else 10**9)
    usual = "".join(f"{i % 7},{i % 5},word\n" for i in range(20_000))
    (tmp_path / "t.csv").write_bytes(f"a,b,c\n{usual}{line}\n{usual}".encode("cp1252"))
    frame = read(tmp_path / "t.csv")
    assert (frame.height, frame.row(20_000)) == (40_001, row)
    assert_frame_equal(hd(tmp_path / "t.csv").collect(), frame, check_column_order=False)


def test_a_large_clean_csv_is_a_scan_and_still_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "LARGE_BYTES", 0)
    usual = "".join(f"{i % 7},{i % 5}.5,{i % 3}\n" for i in range(20_000))
    (tmp_path / "t.csv").write_text(f"a,b,c\n{usual}{usual}")
    assert "Csv SCAN" in hd(tmp_path / "t.csv").filter("a > 3").normalize().explain()
    (tmp_path / "t.csv").write_text(f"a,b,c\n{usual}1,2\n{usual}")
    with pytest.raises(HdgramError, match="line 20,002 has 2 cells"):
        hd(tmp_path / "t.csv").collect()


@pytest.mark.parametrize(
    ("name", "shape", "numeric"),
    [
        ("NFL_fandom_data-google_trends.csv", (207, 9), 8),
        ("arrhythmia.data", (452, 280), 280),
        ("penguins.csv", (344, 8), 5),
        ("penguins_raw.csv", (344, 17), 7),
        ("education.csv", (480, 17), 4),
        ("mushrooms.csv", (8124, 23), 0),
        ("temperatures.csv", (1965, 43), 43),
        ("temperature_locs.csv", (20, 4), 3),
        ("BarackObama.csv", (3207, 7), 3),
        ("realDonaldTrump.csv", (3232, 7), 3),
        ("weights.mat", (10_800, 102), 102),
    ],
)
def test_real_files_need_no_options(data, name, shape, numeric):
    frame = read(data / name)
    assert (frame.shape, frame.select(pl.selectors.numeric()).width) == (shape, numeric)


def test_real_values(data):
    assert hd(data / "arrhythmia.data").missing().height == 408
    assert read(data / "NFL_fandom_data-google_trends.csv").row(0)[:2] == (
        "Abilene-Sweetwater TX",
        45,
    )
    assert read(data / "BarackObama.csv")["created_at"][0] == dt.datetime(2017, 10, 16, 22, 59)
    assert hd(read(data / "weights.mat")).to_numpy().shape == (10_800, 100)


WORDS = st.sampled_from(["ab", "São Paulo", "Smith, J", "x;y", 'say "hi"', "it's", "p|q", "Zoë"])
CELLS = [
    st.integers(-99_999, 99_999),
    st.integers(-(10**6), 10**6).map(lambda n: n / 100 + 0.0025),
    WORDS,
    st.dates(dt.date(1900, 1, 1), dt.date(2100, 1, 1)),
]


@settings(max_examples=150)
@given(st.data())
def test_random_tables_in_random_dialects(tmp_path_factory, data):
    kinds = [CELLS[1], *data.draw(st.lists(st.sampled_from(CELLS), min_size=1, max_size=5))]
    whole = data.draw(st.lists(st.tuples(*kinds), min_size=3, max_size=12))
    rows = [*whole, (whole[0][0], *[None] * (len(kinds) - 1)), whole[1]]
    separator = data.draw(st.sampled_from(",;\t|"))
    decimal, gap = (
        data.draw(st.sampled_from(".,")),
        data.draw(st.sampled_from(["", "NA", "#N/A", "null"])),
    )
    names = [f"col {j}" for j in range(len(kinds))]

    def typed(cell):
        return (
            gap
            if cell is None
            else f"{cell:.4f}".replace(".", decimal)
            if isinstance(cell, float)
            else cell
        )

    text = io.StringIO()
    text.write(data.draw(st.sampled_from(["", "My survey\n", "Title\nA second note\n\n"])))
    quoting = data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    ending = data.draw(st.sampled_from(["\n", "\r\n", "\r"]))
    csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(
        [names, *(map(typed, row) for row in rows)]
    )
    path = tmp_path_factory.mktemp("dialect") / "t.txt"
    path.write_bytes(
        text.getvalue().encode(
            data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        )
    )
    assert_frame_equal(read(path), pl.DataFrame(rows, names, orient="row"))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("k,v\na,0.5-\nb,2\n", [("a", -0.5), ("b", 2)]),
        ("k,v\na,１２．５\nb,－２\n", [("a", 12.5), ("b", -2)]),
        ("k,v\na,18-24\nb,65-\n", [("a", "18-24"), ("b", "65-")]),
        ("k,v\na,1\nb,2\nTotal,3\n", [("a", 1), ("b", 2)]),
        ("year,v\n2001,1\n2002,2\nGrand total:,3\n", [(2001, 1), (2002, 2)]),
        ("k,v\nShell,1\nBP,2\nTotal,7\n", [("Shell", 1), ("BP", 2), ("Total", 7)]),
        ("k,v\na,x\nb,y\nTotal,z\n", [("a", "x"), ("b", "y"), ("Total", "z")]),
        ("k,v\n" + "a\0b,1\n" + "c,2\n" * 40, [("a\0b", 1), *[("c", 2)] * 40]),
    ],
)
def test_ledger_habits(tmp_path, text, rows):
    (tmp_path / "ledger.csv").write_text(text, encoding="utf-8")
    assert read(tmp_path / "ledger.csv").rows() == rows


def test_the_chart_says_that_totals_were_left_out(tmp_path):
    (tmp_path / "t.csv").write_text("k,v,w\na,1,5\nb,2,7\nTotal,3,12\n")
    assert "row of totals" in Drawn(hd(tmp_path / "t.csv")).subtitle


@pytest.mark.parametrize("line", ["{0},{1}\n", "{1};{0}\n", '{1}\t"{0}"\n', "{1}|{0}\n"])
@pytest.mark.parametrize("first", [3, 90_000])
def test_a_leading_zero_in_the_middle_of_a_large_file_is_kept(tmp_path, monkeypatch, line, first):
    monkeypatch.setattr(scan, "LARGE_BYTES", 0)
    header, path = line.format("zip", "v"), tmp_path / "t.csv"
    usual = "".join(line.format(first + i % 700, i % 5) for i in range(20_000))
    path.write_text(header + usual + usual)
    assert read(path)["zip"][1] == first + 1
    path.write_text(header + usual + line.format("02134", 1) + usual)
    assert read(path)["zip"][20_000] == "02134"
    assert "zip" not in hd(path).fit().features


def test_a_json_record_may_have_the_keys_of_a_split_table(reading):
    assert reading('{"columns": 3, "data": 5}', "t.json").rows() == [(3, 5)]


def test_a_slip_in_json_is_not_blamed_on_its_length(tmp_path):
    (tmp_path / "t.json").write_text('[{"a": 1}, // note\n{"a": 2}]')
    with pytest.raises(HdgramError, match="line 1 .* Mend it at '// note'"):
        read(tmp_path / "t.json")


def test_totals_leave_a_large_file_too(tmp_path):
    count = scan.LARGE_BYTES // 100
    line = "a" * 100 + ",2\n"
    (tmp_path / "large.csv").write_text(f"k,v\n{line * count}Total,{2 * count}\n")
    assert hd(tmp_path / "large.csv").collect()["v"].to_list() == [2] * count


def test_a_large_file_of_only_a_header_has_no_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "LARGE_BYTES", 0)
    (tmp_path / "t.csv").write_text("name,count\n")
    assert read(tmp_path / "t.csv").shape == (0, 2)


def test_options_and_doubts_hold_past_the_first_rows(reading):
    usual = "".join(f"2024013{i % 2};{i % 7}\n" for i in range(9_000))
    assert reading(f"day;n\n{usual}", date_format="%Y%m%d")["day"][1] == dt.date(2024, 1, 31)
    for cell in ("1.234", "1,234"):
        with pytest.raises(HdgramError, match="decimals or thousands"):
            reading(f"day;n\n{usual}1;{cell}\n{usual}")
    late = "a;b\n" + "0,5;\n" * 9_000 + "0,5;1.234\n"
    assert reading(late)["b"][-1] == 1_234


def test_a_short_row_in_a_large_file_with_gaps_there(tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "LARGE_BYTES", 0)
    usual = "".join(f"{i % 7},{i % 5}.5,{i % 3 or ''}\n" for i in range(20_000))
    (tmp_path / "t.csv").write_text(f"a,b,c\n{usual}1,2\n# a note,,\n{usual}")
    table = read(tmp_path / "t.csv")
    assert (table.height, table.row(20_000)) == (40_001, (1, 2, None))
