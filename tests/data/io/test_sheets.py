"""The parts of a sheet: notes, headers, annotation rows, the body and closing lines."""

import datetime as dt
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from PIL import Image
from scipy.spatial.distance import pdist, squareform

import hdgram
from hdgram import HdgramError, HdgramWarning, hd, read
from hdgram.data.io import number_rows, scan
from tests.data.io.sheets import COUNTS, X, about, rows
from tests.drawn import caption


@pytest.mark.parametrize(
    "axis",
    [
        (1e7 / np.linspace(9000, 4000, 40)).round(2),
        np.linspace(901.85, 1700, 40).round(2),
        np.linspace(3999.6, 650, 40).round(1),
        np.r_[400:800:10, 790:1400:20],
        np.geomspace(0.01, 0.9, 12).round(4),
        np.array([482, 655, 865, 1609]),
    ],
    ids=["uneven", "rounded", "falling", "two detectors", "as the values", "few"],
)
@pytest.mark.parametrize("corner", ["sample", "", None])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_an_axis_is_a_header(tmp_path, axis, corner, separator):
    x = np.random.default_rng(0).random((20, len(axis))).round(4)
    table = pd.DataFrame(x, pd.Index([f"s{i}" for i in range(20)], name=corner), axis)
    decimal = "," if separator == ";" else "."
    table.to_csv(tmp_path / "t.csv", sep=separator, decimal=decimal, index=corner is not None)
    np.testing.assert_array_equal(hd(tmp_path / "t.csv").to_numpy(), x)


def test_rising_spectra_have_a_header_only_if_it_is_unlike_them(reading):
    x = np.sort(np.random.default_rng(0).random((20, 30)), axis=1).round(4)
    axis = ",".join(map(str, (1e7 / np.linspace(9000, 4000, 30)).round(2)))
    assert reading(rows(x, "")).height == reading([axis, *rows(x, "")]).height == 20


def test_sample_numbers_between_text_columns(saved):
    calls = np.random.default_rng(0).choice(list("APM"), (40, 4))
    lines = ["Gene Description,Accession,1,call,2,call,27,call,11,call"]
    for i, (values, own) in enumerate(zip(COUNTS, calls, strict=True)):
        lines.append(f"a gene,A{i}_at," + ",".join(map("{},{}".format, values, own, strict=True)))
    spec = hd(saved(lines), transpose=True)
    assert spec.collect()["sample"].to_list() == ["1", "2", "27", "11"]
    np.testing.assert_array_equal(spec.to_numpy(), COUNTS.T)


@pytest.mark.parametrize("corner", ["gene", "ID", "", "Probe ID"])
def test_a_heading_over_ids(reading, corner):
    assert reading([f"{corner},57,43,51,49", *rows(COUNTS)]).columns[1:] == ["57", "43", "51", "49"]


@pytest.mark.parametrize("first", ["g99,57,43,51,49", "blank,0,0,0,0", "control,50.5,43.1,51,49"])
def test_a_first_record_is_kept(reading, first):
    assert reading([first, *rows(COUNTS)]).height == 41


def test_a_stray_word_makes_no_record_a_header(reading):
    assert reading(["x,y", "abc,3", "1,2", "4,5", "6,7"]).shape == (4, 2)
    assert reading(["name,age", "Bob,forty", "Al,30", "Cy,31", "Di,32"]).height == 4


def test_spanning_headers(saved):
    lines = [f"d{i // 2},a{i % 2}," + ",".join(map(str, row)) for i, row in enumerate(COUNTS)]
    names = ("Female low", "Female high", "Male low", "Male high")
    for top in (",,Female,,Male,", ",,Female,Female,Male,Male", "region,area,Female,,Male,"):
        path = saved(["A title", "", top, ",,low,high,low,high", *lines])
        assert hd(path).fit().features == hd(path, header=[2, 3]).fit().features == names
    assert about(hd(path), "header") == ["Female", "Female", "Male", "Male"]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ([",ctrl,,drug,", "gene,s1,s2,s3,s4"], ["s1", "s2", "s3", "s4"]),
        ([",ctrl,,drug,", ",1,2,1,2"], ["ctrl 1", "ctrl 2", "drug 1", "drug 2"]),
        (["gene,ctrl,ctrl,drug,drug", ",1,2,1,2"], ["ctrl 1", "ctrl 2", "drug 1", "drug 2"]),
        ([",2019,,2020,", "gene,a,b,a,b"], ["2019 a", "2019 b", "2020 a", "2020 b"]),
        ([",2019,2019,2020,2020", "gene,a,b,a,b"], ["2019 a", "2019 b", "2020 a", "2020 b"]),
        ([",F,,M,", "gene,2019,2020,2019,2020"], ["F 2019", "F 2020", "M 2019", "M 2020"]),
        ([",A,,,B", ",x,,y,x", "id,p,q,p,p"], ["A x p", "A x q", "A y p", "B x p"]),
        (
            ["id,Age,Rate these,,", ",Response,Tea,Milk,Jam"],
            ["Age Response", "Rate these Tea", "Rate these Milk", "Rate these Jam"],
        ),
        ([",ctrl,,drug,"], ["ctrl", "ctrl_2", "drug", "drug_2"]),
        ([",Percent of all,,,", "gene,a,b,c,d"], ["a", "b", "c", "d"]),
    ],
)
def test_kinds_of_spanning(reading, header, names):
    table = reading([*header, *rows(COUNTS)])
    assert (table.height, table.columns[1:]) == (40, names)


@pytest.mark.parametrize("top", [",ctrl,,drug,", "group,ctrl,ctrl,drug,drug"])
def test_groups_over_distinct_names_describe_them(saved, top):
    path = saved([top, "gene,s1,s2,s3,s4", *rows(COUNTS)])
    assert read(path, transpose=True).row(1)[:2] == ("s2", "ctrl")
    assert read(path, header=[0, 1]).columns[2] == "ctrl s2"


def test_a_marked_header_over_units(reading):
    table = reading(["#OTU ID,a,b,c,d", "unit,mm,mm,g,g", *rows(COUNTS)])
    assert (table.height, table.columns[1:]) == (40, list("abcd"))


def test_a_columns_unit_beside_its_numbers(reading):
    table = reading("size (mm),dose,note (a)\n39.1 mm,1 mg,1a\n40mm,2 mg,x\n")
    assert table.row(0) == (39.1, "1 mg", "1a")


def test_the_two_levels_that_pandas_writes(tmp_path):
    columns = pd.MultiIndex.from_product([["F", "M"], ["low", "high"]])
    table = pd.DataFrame(X, pd.Index([f"s{i}" for i in range(30)], name="site"), columns)
    table.to_csv(tmp_path / "t.csv")
    found = read(tmp_path / "t.csv")
    assert (found.height, found.columns) == (30, ["site", "F low", "F high", "M low", "M high"])


@pytest.mark.parametrize(
    "line", [",mm,g,%,1", "unit,(mm),(g),-,[s]", "---,---,---,---,---", ",-,-,-,-"]
)
def test_units_and_dashes_are_no_record(saved, line):
    spec = hd(saved(["name,a,b,c,d", line, *rows(X)]))
    np.testing.assert_array_equal(spec.to_numpy(), X)
    assert "Not read as data: line 2" in caption(spec)


def test_annotation_rows_describe_the_features_or_the_samples(saved):
    path = saved(
        ["id,a,b,c,d", "tissue,gut,gut,lung,lung", "age,31,45,28,60", "sex,F,M,F,M", *rows(X)]
    )
    table = hd(path, transpose=True).collect()
    assert table[:, :4].row(1) == ("b", "gut", 45, "M")
    np.testing.assert_array_equal(hd(path, transpose=True).to_numpy(), X.T)
    path = saved(["id,a,b,c,d", "unit,mm,mm,g,s", *rows(X)])
    assert about(hd(path), "unit") == ["mm", "mm", "g", "s"]


@pytest.mark.parametrize("place", [0, 15, 30])
@pytest.mark.parametrize("line", ["class,1,1,2,2", "diet,hay,hay,oats,oats"])
def test_a_row_of_labels_anywhere_in_a_transposed_table(saved, place, line):
    if (place, line[0]) == (15, "c"):  # among genes, a row of numbers is one of them
        place = 3
    lines = rows(X)
    lines.insert(place, line)
    spec = hd(saved(["id,a,b,c,d", *lines]), transpose=True)
    np.testing.assert_array_equal(spec.to_numpy(), X.T)
    assert spec.collect()[line.split(",")[0]].n_unique() == 2


def test_qualtrics(saved):
    answers = np.random.default_rng(0).integers(1, 6, (40, 3))
    keys = ("startDate", "progress", "duration", "_recordId", "QID1", "QID2", "QID3")
    lines = [
        "StartDate,Progress,Duration (in seconds),ResponseId,calm,rested,busy",
        'Start Date,Progress,Duration (in seconds),Response ID,"Calm,\nmostly?",Rested?,Busy?',
        ",".join(f'"{{""ImportId"":""{key}""}}"' for key in keys),
        *rows(answers, "2024-03-01 10:00:00,100,{0}7,R_{0}x"),
    ]
    spec = hd(saved(("\n".join(lines) + "\n").replace(",07,", ",7,").encode("utf-16")))
    np.testing.assert_array_equal(spec.to_numpy(), answers)
    assert about(spec, "question") == ["Calm,\nmostly?", "Rested?", "Busy?"]


def test_qiime(saved):
    table = ["# Constructed from biom file", "#OTU ID\ta\tb\tc\td\ttaxonomy"]
    table += [f"{line}\tk__Bacteria; p__X" for line in rows(COUNTS, "4{}7", "\t")]
    spec = hd(saved(table, "t.tsv"), transpose=True)
    assert spec.fit().features[:2] == ("407", "417")
    np.testing.assert_array_equal(spec.to_numpy(), COUNTS.T)
    lines = [
        "sample-id\tcage\tph\tdepth\tmass",
        "#q2:types\tcategorical\tnumeric\tnumeric\tnumeric",
    ]
    spec = hd(saved([*lines, "# a comment", *rows(COUNTS, "s{}", "\t")], "t.tsv"))
    assert spec.fit().features == ("ph", "depth", "mass")
    assert about(spec, "q2:types") == ["numeric"] * 3
    text = [
        "#SampleID\tsite\tprimer",
        "#q2:types\tcategorical\tcategorical",
        "a\tgut\tAC",
        "b\tskin\tGT",
    ]
    assert read(saved(text, "t.tsv")).rows() == [("a", "gut", "AC"), ("b", "skin", "GT")]


def test_gct(saved):
    lines = ["#1.2", "30\t4", "Name\tDescription\ts1\ts2\ts3\ts4", *rows(X, "p{}\tna", "\t")]
    np.testing.assert_array_equal(hd(saved(lines, "t.gct"), transpose=True).to_numpy(), X.T)
    lines = ["#1.3", "30\t4\t2\t2", "id\tsymbol\tlandmark\ts1\ts2\ts3\ts4"]
    lines += [
        "cell\tna\tna\tA\tA\tB\tB",
        "dose\tna\tna\t0.1\t10\t0.1\t10",
        *rows(X, "p{0}\tG{0}\t1", "\t"),
    ]
    spec = hd(saved(lines, "t.gct"), transpose=True)
    np.testing.assert_array_equal(spec.to_numpy(), X.T)
    assert spec.collect()[:, :3].row(1) == ("s2", "A", 10)
    assert about(spec, "symbol")[:2] == ["G0", "G1"]


def test_a_series_matrix(saved):
    lines = [f'!Series_summary\t"Part {n}, of 5" study"' for n in range(1_500)]
    lines += ["", '!Sample_title\t"a"\t"b"\t"c"\t"d"', '!Sample_contact\t"X"\t"X"\t"X"\t"X"']
    lines += ['!Sample_characteristics_ch1\t"age: 3"\t"age: 4"\t"sex: F"\t"age: 6"']
    lines += ['!Sample_characteristics_ch1\t"sex: F"\t"sex: M"\t""\t"sex: M"']
    lines += ["!series_matrix_table_begin", '"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"']
    path = saved([*lines, *rows(X, "78{}1", "\t"), "!series_matrix_table_end"], "t.txt")
    spec = hd(path, transpose=True)
    np.testing.assert_array_equal(spec.to_numpy(), X.T)
    assert spec.collect()[:, :5].row(2, named=True) == {
        "sample": "GSM3", "Sample_title": "c", "age": None, "sex": "F", "7801": X[0, 2],
    }  # fmt: skip
    with pytest.raises(HdgramError, match="a header and no rows"):
        read(saved([*lines, "!series_matrix_table_end"], "t.txt"), transpose=True)


@pytest.mark.parametrize(
    "place", ["chr1\t{0}1\t{0}90\t+", "chr1;chr1\t{0}1;7\t{0}5;9\t+;+", "1\t{0}1\t{0}90\t-"]
)
def test_featurecounts(saved, place):
    lines = ['# Program:featureCounts v2; Command:"featureCounts" "-a" "genes.gtf"']
    lines += ["Geneid\tChr\tStart\tEnd\tStrand\tLength\ta\tb\tc\td"]
    lines += rows(COUNTS, f"g{{0}}\t{place.replace('{0}', '5{0}')}\t6{{0}}", "\t")
    path = saved(lines, "counts.txt")
    assert read(path, transpose=True)["sample"].to_list() == list("abcd")
    assert hd(path).fit().features == tuple("abcd")
    assert about(hd(path, transpose=True), "Length")[:2] == [60, 61]


@pytest.mark.parametrize("heading", ["Wavelength (nm)", "x", "", "m/z", None])
def test_an_axis_names_the_features(saved, heading):
    axis = np.linspace(901.85, 1700, 40).round(2)
    lines = [f"{own},{line}" for own, line in zip(axis, rows(COUNTS * 20, ""), strict=True)]
    spec = hd(saved(lines if heading is None else [f"{heading},a,b,c,d", *lines]), transpose=True)
    np.testing.assert_array_equal(spec.to_numpy(), COUNTS.T * 20)
    assert spec.fit().features[::39] == ("901.85", "1700")


def test_exclude_names_the_columns_of_a_transposed_file(saved):
    path = saved(["gene,score,a,b,c", *rows(COUNTS)])
    spec = hd(path, transpose=True, exclude=["score", "g0"])
    np.testing.assert_array_equal(spec.to_numpy(), COUNTS[1:, 1:].T)
    assert about(spec, "score") == COUNTS[1:, 0].tolist()
    assert read(path, transpose=True, exclude="score")["sample"].to_list() == list("abc")
    with pytest.raises(HdgramError, match="Unknown column in exclude="):
        hd(path, transpose=True, exclude="scare").collect()


def test_a_column_on_another_scale_is_named_and_can_be_kept(saved):
    path = saved(["gene,bp,a,b,c", *rows(COUNTS * [100, 1, 1, 1])])
    assert "Not read as samples: bp" in caption(hd(path, transpose=True))
    assert read(path, transpose=True, exclude=[]).height == 4


@pytest.mark.parametrize(
    "names", ["start,middle,end,after", "day,night,dawn,dusk", "ctrl,t1,t2,t3", "RT_1,RT_2,c_1,c_2"]
)
def test_samples_that_only_sound_like_annotation(reading, names):
    assert reading([f"gene,{names}", *rows(COUNTS)], transpose=True).height == 4


def test_a_slip_in_a_sample_does_not_drop_it(reading):
    lines = ["gene,liver,lung,gut,skin", *rows(COUNTS), "g40,1,2x,3,4"]
    with pytest.raises(HdgramError, match="'lung'.*'2x'.*missing="):
        reading(lines, transpose=True)
    assert reading(lines, transpose=True, missing="2x").height == 4


@pytest.mark.parametrize("sizes", [True, False])
@pytest.mark.parametrize("repeats", [1, 400])
def test_word_vectors(reading, sizes, repeats):
    words = [
        "the",
        ",",
        '"We',
        "#",
        "said,",
        '"',
        "null",
        "NA",
        "1990",
        "%",
        '"so"',
        "\u00a0",
        "a",
        "!",
    ]
    words = [*words * repeats, ". . ."]
    x = np.random.default_rng(0).normal(size=(len(words), 5)).round(4)
    lines = [f"{word} {line} " for word, line in zip(words, rows(x, "", " "), strict=True)]
    table = reading([f"{len(words)} 5"] * sizes + lines, "words.vec")
    assert table[:, 0].to_list() == words
    np.testing.assert_array_equal(table[:, 1:].to_numpy(), x)


def test_a_lone_quote_in_tabbed_text_is_a_character(reading):
    texts = ["fine", '"We said', "and so on", 'end"', '"Yes" she said', "last"]
    assert (
        reading(["text\tn", *(f"{t}\t{n}" for n, t in enumerate(texts))])["text"].to_list() == texts
    )
    assert reading(["a\tb\tc", '1\t"two\nlines"\t2', "3\tx\t4"])["b"][0] == "two\nlines"


@pytest.mark.parametrize("first", ["#ff00{:02}", "#tag{}", "%a{}", "!x{}"])
def test_records_may_begin_as_markers_do(reading, first):
    assert reading(["name,a,b,c,d", *rows(X, first)]).height == 30
    assert reading(["name,a,b,c,d", *rows(X[:2], first), *rows(X)]).height == 32


@pytest.mark.parametrize(
    ("top", "bottom"),
    [
        (["TITLE,run 4", "DATE,2024-01-31", "NPOINTS,30", "XYDATA"], ["", "[Comments]", "User,Al"]),
        (["Data from a.txt", "", "Pixels: 30", ">>>>>Begin Spectral Data<<<<<"], [">>>>>End<<<<<"]),
        (["Operator,Al", "Points,30", "nm,abs"], ["", *(f"Setting {n},on" for n in range(90))]),
        ([f"% setting {n}: 1, 2" for n in range(300)], ["% end"]),
        ([*(f"Setting {n}: on" for n in range(300)), "nm,abs"], ["Source: our lab"]),
    ],
)
def test_an_instruments_settings_and_log(reading, top, bottom):
    np.testing.assert_array_equal(
        reading([*top, *rows(X[:, :2], ""), *bottom]).to_numpy(), X[:, :2]
    )


def test_what_else_stands_in_or_after_the_body(reading):
    header = "gene,a,b,c,d"
    assert reading([header, *rows(X), header, "# second run", *rows(X)]).height == 60
    assert (
        reading([header, *rows(COUNTS), "__no_feature,9,9,9,9", "__ambiguous,1,1,1,1"]).height == 40
    )
    with pytest.raises(HdgramError, match="a second table begins on line 33"):
        reading([header, *rows(X), "", "gene,e,f,g,h", *rows(X)])


def test_rows_may_lack_cells_that_are_empty_elsewhere(reading):
    assert reading("a,b,c\n1,2,\n3,4\n5,6,7\n")["c"].to_list() == [None, None, 7]
    assert reading("a,b,c,d\n1,2\n3,4,5\n6,7,8,9\n1\n2,3,4\n").null_count().row(0) == (0, 1, 2, 4)
    for text in ("a,b,c\n1,2,3\n3,4\n5,6,7\n", "a,b,c\n1,2,\n5,6,7\n3,4", "a b c\n1 2\n3 4\n5 6\n"):
        with pytest.raises(HdgramError, match="has 2 cells where 3"):
            reading(text)


@pytest.mark.parametrize("count", [6, 300])
@pytest.mark.parametrize("diagonal", [0, 1])
def test_a_ragged_triangle_of_distances(saved, count, diagonal):
    apart = pdist(np.random.default_rng(0).random((count, 2))).round(6)
    cells = [row[: i + diagonal] for i, row in enumerate(squareform(apart))]
    spec = hd(saved([str(count), *rows(cells, "s{}", "\t")], "t.dist"))
    np.testing.assert_allclose(pdist(spec.reduce().to_numpy()), apart, atol=1e-4)


@pytest.mark.parametrize("mark", ["***", "n.d.", ".", "ND", "<LOD", "(D)", ":", "not detected"])
def test_marks_among_numbers_are_gaps_and_are_named(saved, mark):
    spec = hd(saved(["id,a,b,c,d", *rows(X), f"g30,{mark},1,{mark},2"]))
    assert spec.missing().rows() == [(30, "a"), (30, "c")]
    assert f"Read as missing values: {mark!r}" in caption(spec)


def test_marks_alone_and_other_words_stay_text(reading):
    table = reading("p,chr,n\n***,1,1\n*,X,2\n**,2,3\n")
    assert table.rows() == [("***", "1", 1), ("*", "X", 2), ("**", "2", 3)]


def test_many_columns_with_one_problem_make_one_short_message(saved):
    x = np.random.default_rng(0).random((30, 200)).round(3).astype(str)
    x[7, 4:] = "<0.1"
    path = saved([",".join(f"m{j}" for j in range(200)), *rows(x, "")])
    with pytest.warns(HdgramWarning) as caught:
        hd(path).collect()
    assert len(caught) == 1 and len(str(caught[0].message)) < 300
    assert hd(path, missing="<0.1").to_numpy().shape == (30, 200)


def test_dates_as_a_spreadsheet_counts_them(saved):
    path = saved("Visit date,a,b\n45322,1,5\n45323,4,2\n45330,2,2\n")
    assert read(path)["Visit date"][0] == dt.date(2024, 1, 31)
    assert hd({"date": [20240131, 20240201], "a": [1, 2]}).fit().features == ("a",)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Москва", "Казань", "Омск"]),
        ("cp1250", ["Łódź", "Kraków", "Gdańsk"]),
        ("gbk", ["北京", "上海", "广州"]),
        ("shift_jis", ["東京", "大阪", "さいたま"]),
        ("cp1252", ["città", "Forlì", "caffè"]),
        ("cp1252", ["São Paulo", "Málaga", "Tromsø"]),
        ("cp1252", ["20 °C", "5 µg", "3 m²"]),
    ],
)
@pytest.mark.parametrize("plain", [0, 5_000])
def test_legacy_encodings(reading, encoding, words, plain):
    names = ["Oslo"] * plain + words
    text = "city,n\n" + "".join(f"{name},{n}\n" for n, name in enumerate(names))
    assert reading(text.encode(encoding))["city"].to_list() == names


def workbook(fill):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        fill(book)
    return file.getvalue()


def test_merged_cells_and_durations(saved):
    def fill(book):
        sheet, long, short = (
            book.add_worksheet(),
            *(book.add_format({"num_format": f}) for f in ("[h]:mm", "mm:ss")),
        )
        sheet.merge_range(0, 0, 0, 4, "Lap times")
        sheet.merge_range(1, 0, 2, 0, "team")
        sheet.merge_range(1, 1, 1, 2, "Wet")
        sheet.merge_range(1, 3, 1, 4, "Dry")
        sheet.write_row(2, 1, ["all", "lap", "all", "lap"])
        sheet.merge_range(3, 0, 4, 0, "red")
        sheet.write(5, 0, "blue")
        for row in range(3, 6):
            for column, form in enumerate([long, short] * 2, 1):
                sheet.write(row, column, row * (0.5 if form is long else 1 / 1440), form)

    table = read(saved(workbook(fill), "t.xlsx"))
    assert table.columns == ["team", "Wet all", "Wet lap", "Dry all", "Dry lap"]
    assert table[:, :3].rows() == [
        ("red", 129_600, 180),
        ("red", 172_800, 240),
        ("blue", 216_000, 300),
    ]


@pytest.mark.parametrize("name", ["t.xlsx", "t.csv"])
def test_the_sheet_of_numbers_is_taken_and_named(saved, name):
    def fill(book):
        sheets = {title: book.add_worksheet(title) for title in ("Notes", "Data", "Old")}
        for i, row in enumerate([("column", "meaning"), ("a", "width"), ("b", "height")]):
            sheets["Notes"].write_row(i, 0, row)
        for i, row in enumerate([list("abcd"), *X]):
            sheets["Data"].write_row(i, 0, row)
            sheets["Old"].write_row(i, 0, row[::-1])
        sheets["Old"].hide()

    spec = hd(saved(workbook(fill), name))
    np.testing.assert_array_equal(spec.to_numpy(), X)
    assert "from the sheet 'Data'" in caption(spec)


def test_text_that_is_named_as_a_workbook(reading):
    assert reading("a\tb\n1\t2\n", "t.xls").equals(pl.DataFrame({"a": [1], "b": [2]}))


def test_numbers_lined_up_by_tabs_and_spaces(reading):
    lines = [f"s{i}    {a}\t{b}  \t {c}    {d}" for i, (a, b, c, d) in enumerate(COUNTS)]
    table = reading(["  \t  a b  c\td", *lines])
    assert (table.columns[1:], table.row(0)[1:]) == (list("abcd"), tuple(COUNTS[0]))


def test_no_full_row_is_skipped_in_silence(saved):
    path = saved(["Exported,by,the,old,tool", "", "gene,a,b,c,d", *rows(X)])
    assert "Not read as data: line 1" in caption(hd(path))
    path = saved(["region,area,", *rows(X[:, :1], "north,a{}")])
    assert read(path).columns == ["region", "area", "unnamed"]


@pytest.mark.parametrize("exclude", ["c", pl.selectors.starts_with("c")], ids=["name", "selector"])
def test_leaving_out_one_sample_keeps_the_others(saved, tmp_path, exclude):
    path = saved(["gene,a,b,c,d,e,f", *rows(np.c_[COUNTS, COUNTS[::-1, :2]], "c{}")])
    table = read(path, transpose=True, exclude=exclude)
    assert (table["sample"].to_list(), table.width) == (list("abdef"), 41)
    spec = hd(path, transpose=True, exclude=exclude)
    assert hdgram.load(spec.save(tmp_path / "t.hd.json")).collect().equals(table)


@pytest.mark.parametrize(
    ("header", "before", "after"),
    [
        ("Protein IDs,Peptides,Score,Intensity,{},id", "8,101.5,900", "{0}"),
        (",mzmed,rtmed,npeaks,{}", "334.5,2811.6,6", ""),
        ("gene,{},baseMean,log2FoldChange,padj", "", "48.5,-0.5,0.01"),
        ("gene,share,{}", "0.45", ""),
    ],
)
def test_other_fields_annotation_columns(reading, header, before, after):
    names = [f"LFQ intensity {name}" for name in "ABCD"]
    lines = [
        ",".join(filter(None, [f"g{i}", before, own, after.format(i)]))
        for i, own in enumerate(rows(COUNTS, ""))
    ]
    table = reading([header.format(",".join(names)), *lines], transpose=True)
    assert (table["sample"].to_list(), table.columns[1]) == (names, "g0")


def test_wavelengths_beside_each_spectrum(reading):
    lines = [f"{500 - i},{a},{500 - i},{b}," for i, (a, b) in enumerate(X[:, :2])]
    table = reading(
        ["s1,,s2,,", "Wavelength (nm),Abs,Wavelength (nm),Abs,", *lines], transpose=True
    )
    assert (table["sample"].to_list(), table["499"].to_list()) == (
        ["s1 Abs", "s2 Abs"],
        list(X[1, :2]),
    )


def test_labelled_rows_above_a_header_of_groups(reading):
    top = ["Sample Number:,1,2,3,4", "Group Code:,1,1,2,2", "Wavenumbers,Ara,Ara,Rob,Rob"]
    for options in ({}, {"header": 0}):
        table = reading([*top, *rows(X, "8{:02}.5")], transpose=True, **options)
        assert table.shape == (4, 33 + (not options))
        assert table["Group Code"].to_list() == [1, 1, 2, 2]
        assert table["Wavenumbers" if options else "header"][1] == "Ara"


def test_markers_name_the_features_and_not_their_chromosomes(reading):
    table = reading(["CHR,SNP,POS,a,b,c,d", *rows(COUNTS % 3, "1,rs{0},7{0}")], transpose=True)
    assert (table.height, table.columns[1]) == (4, "rs0")


def test_rows_of_means_and_deviations(reading):
    ends = rows([X.mean(0).round(2)], "Mean") + rows([X.std(0, ddof=1).round(2)], "SD")
    assert reading(["id,a,b,c,d", *rows(X), "", *ends, "n,30,30,30,30"]).height == 30
    assert reading(["id,a,b,c,d", *rows(X), "SD,1,2,3,4", "Max,1,2,3,4"]).height == 32


def test_two_levels_on_both_axes(tmp_path):
    index = pd.MultiIndex.from_product([["a", "b"], range(15)], names=["g", "rep"])
    columns = pd.MultiIndex.from_product([["F", "M"], ["low", "high"]])
    pd.DataFrame(X, index, columns).to_csv(tmp_path / "t.csv")
    table = read(tmp_path / "t.csv")
    assert (table.height, table.columns[:3]) == (30, ["g", "rep", "F low"])


def test_headers_as_r_and_prism_write_them(reading):
    table = reading(['"101"\t"57"\t"43"\t"49"', *rows(COUNTS, '"g{}"', "\t")])
    assert (table.height, table.columns[1:]) == (40, ["101", "57", "43", "49"])
    table = reading(["Dose,Ctl,,Drug,", *rows(X, "{}")])
    assert (table.height, table.columns) == (30, ["Dose", "Ctl", "Ctl_2", "Drug", "Drug_2"])


@pytest.mark.parametrize("first", ["#", "!", "the"])
def test_the_first_word_is_a_word(reading, first):
    words = [first, ",", ".", "-", "1990", "of", "to", "in", "2"]
    lines = [f"{word} {line}" for word, line in zip(words, rows(X[:9] - 8, "", " "), strict=True)]
    assert reading(lines)["x1"].to_list() == words


@pytest.mark.parametrize("spell", [lambda row: str(row.tolist()), str])
def test_embeddings_as_text(tmp_path, spell):
    pd.DataFrame({"n": range(30), "embedding": list(map(spell, X))}).to_csv(tmp_path / "t.csv")
    np.testing.assert_array_equal(hd(tmp_path / "t.csv").to_numpy(), X)


def test_a_column_with_many_limits_is_not_left_out_in_silence(saved):
    with pytest.warns(HdgramWarning, match="'c'.*'<0.5'"):
        hd(saved("a,b,c\n1,2,<0.5\n3,1,0.7\n2,2,<0.5\n5,4,3.1 p\n")).collect()


def test_a_code_for_gaps_spares_the_ids(saved):
    columns = {"id": [8, 9], "a": [9, 1], "cluster": pd.Categorical(["9", "1"])}
    assert hd(pd.DataFrame(columns), missing=9).missing().rows() == [(0, "a")]
    assert read(saved("id,a\n8,9\n9,1\n"), missing=9).rows() == [(8, None), (9, 1)]


@pytest.mark.parametrize("header", ["well,400,410.5,420,430", "well,a,b,c,d", ",1,2,3,4"])
def test_a_header_that_comes_again(reading, header):
    assert (
        reading([header, *rows(X), header, *rows(X)]).to_numpy()[:, 1:].tolist()
        == [*X.tolist()] * 2
    )
    with pytest.raises(HdgramError, match="a second table begins"):
        reading(["OD,,,,", header, *rows(X), ",,,,", "Green,,,,", header, *rows(X)])


def test_a_record_may_read_as_the_header_does(reading):
    assert reading(["1,2,3", "3,1,1", "1,2,3", "2,2,1"], header=True).height == 3


@pytest.mark.parametrize("transpose", [False, True])
def test_joined_spectra_of_any_size(saved, monkeypatch, transpose):
    monkeypatch.setattr(scan, "LARGE_BYTES", 0)
    monkeypatch.setattr(number_rows, "MIN_CELLS", 0)
    x = np.tile(X, (150, 1))
    half = ["sample,400,410.5,420,430", *rows(x)]
    found = hd(saved(half * 2), transpose=transpose).to_numpy()
    np.testing.assert_array_equal(found.T if transpose else found, np.vstack([x, x]))


def test_a_quote_among_tokens(reading):
    tokens = ["the", ",", ".", '"', "#", "of", "and"]
    assert reading(tokens, "t.tsv", header=False)["x1"].to_list() == tokens


def test_stray_text_is_blamed_on_the_right_cells(saved):
    lines = rows(X)
    with pytest.raises(HdgramError, match="'>8' in row 1"):
        read(saved(["drug,a,b", "p,0.5,>8", "q,>8,1.5", "r,2.5,0.2"]), transpose=True)
    lines = [f'{line},"{"4,5" if i == 9 else "3.6"}"' for i, line in enumerate(lines)]
    with pytest.warns(HdgramWarning, match="rarer is in '4,5'"):
        hd(saved(["gene,a,b,c,d,e", *lines])).collect()


def test_endless_names_leave_a_picture_of_its_usual_size(saved, tmp_path):
    names = ["P12345;" * 3_000 + end for end in "abcd"]
    path = saved([",".join(["id", *names, "Q9;" * 3_000]), *(f"{line}," for line in rows(X))])
    for spec in (hd(path), hd(path).xy(*names[:2]).color(names[2])):
        spec.save(tmp_path / "t.png")
        assert max(Image.open(tmp_path / "t.png").size) < 2_000
