"""Sheets as particular instruments and programs export them."""

import io

import numpy as np
import pytest
import xlsxwriter
from scipy.spatial.distance import pdist, squareform

from hdgram import HdgramError, hd
from tests.data.io.sheets import COUNTS, X, about, rows


def test_a_plate_reader_that_was_stopped_early(saved):
    """Its settings fill more rows than a sheet so wide would otherwise be judged by."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        settings = [[f"Setting {name}", "", "", "", 25, "nm"] for name in "abcdefghij" * 4]
        axes = [["Cycle Nr.", *range(1, 501)], ["Time [s]", 0, 837, 1677, 2514]]
        wells = [[f"A{i}", *own] for i, own in enumerate(X.tolist(), 1)]
        lines = [*settings, [], ["OD"], *axes, ["Temp. [°C]", 29.9, 30, 30.1, 30], *wells]
        for i, row in enumerate(lines):
            sheet.write_row(i, 0, row)
    spec = hd(saved(file.getvalue(), "t.xlsx"))
    np.testing.assert_array_equal(spec.to_numpy(), X)
    assert about(spec, "Time [s]") == [0, 837, 1677, 2514]


def test_a_temperature_is_no_well(saved):
    lines = [f"0:{i:02}:00,37.{i % 2},{line}" for i, line in enumerate(rows(X / 16, ""))]
    spec = hd(saved(["Time,Temperature,A1,A2,A3,A4", *lines]), transpose=True)
    assert spec.collect()["sample"].to_list() == ["A1", "A2", "A3", "A4"]


def test_a_survey_with_one_question_of_numbers(reading):
    header = ["Respondent ID,Rate these,,Age", ",Price,Speed,Open-Ended Response"]
    table = reading([*header, *(f"{1140 + 7 * i},Agree,Neutral,{20 + i}" for i in range(20))])
    assert table.columns[1:3] == ["Rate these Price", "Rate these Speed"]
    assert table[:, 3].to_list() == list(range(20, 40))


def test_a_survey_of_words_with_an_empty_column(saved):
    answers = np.random.default_rng(0).choice(["Agree", "Neutral", "Disagree"], (30, 3))
    lines = [f"192.0.2.{i},,{','.join(own)}" for i, own in enumerate(answers)]
    spec = hd(saved(["IP Address,Email,a,b,c", *lines]))
    assert spec.reduce().to_numpy().shape == (30, 2)
    assert "3 columns of categories" in spec.explain()


def test_older_qualtrics_files(saved):
    header = ["V1,V2,V3,Q1,Q2", "ResponseID,Status,Finished,How good?,How fast?"]
    spec = hd(saved([*header, *(f"R_{i},0,{i % 2},{i % 5},{i % 3}" for i in range(9))]))
    assert spec.fit().features == ("Q1", "Q2")
    assert about(spec, "question") == ["How good?", "How fast?"]


@pytest.mark.parametrize(
    ("header", "first"),
    [
        ("FID IID PAT MAT SEX PHENOTYPE TP53_A MYC_G EGFR_T RB1_C", "f{0} i{0} 0 0 2 -9"),
        ("record_id redcap_repeat_instance mood_complete a b c d", "{0} 1 2"),
        ("Name Length EffectiveLength a b c d", "ENST{0} 1{0}7 1{0}2"),
        ("", "{0}{0}71 {0}{0}71"),
    ],
    ids=["PLINK", "REDCap", "salmon", "eigenvec"],
)
def test_a_program_s_bookkeeping_is_no_feature(saved, header, first):
    x = np.hstack([X, X[::-1]]) if not header else X
    path = saved([header, *rows(x, f"1{first}", " ")])
    np.testing.assert_array_equal(hd(path).to_numpy(), x)


def test_reads_that_star_gave_to_no_gene(saved):
    unassigned = [f"N_{kind}\t9000\t8000\t7000\t6000" for kind in ("unmapped", "noFeature")]
    spec = hd(saved([*unassigned, *rows(COUNTS, separator="\t")]), transpose=True)
    np.testing.assert_array_equal(spec.to_numpy(), COUNTS.T)
    assert spec.collect()["N_unmapped"].to_list() == [9000, 8000, 7000, 6000]


def test_square_distances_under_their_count(saved):
    distances = squareform(pdist(np.arange(6.0)[:, None] / 8))
    spec = hd(saved(["6", *rows(distances, separator="\t")]))
    np.testing.assert_array_equal(spec.to_numpy(), distances)


def test_names_parted_by_two_tabs(reading):
    table = reading(["#X\t\t#Y\t\t#Wave\t\t#Intensity", *rows(X, "", "\t")])
    assert table.columns == ["X", "Y", "Wave", "Intensity"]


@pytest.mark.parametrize("roles", ["class", "class,,,,meta", ",,,,"])
def test_orange_s_types_and_roles(saved, roles):
    lines = ["kind,1801.2,1797.4,1793.5,edge", "d,c,c,c,continuous", roles, *rows(X, "bone")]
    np.testing.assert_array_equal(hd(saved(lines)).to_numpy(), X[:, :3] if "meta" in roles else X)


def test_chromosomes_and_positions_over_genotypes(reading):
    calls = np.random.default_rng(0).choice(list("AHB"), (20, 5))
    lines = [f"{i},{','.join(own)}" for i, own in enumerate(calls, 1)]
    table = reading(["id,m1,m2,m3,m4,m5", ",1,1,1,2,2", ",0,0.99,24.8,0,27.9", *lines])
    assert table[:, 1:].rows() == list(map(tuple, calls))


def test_columns_that_hold_their_own_name_or_nothing(reading):
    tags = np.where(COUNTS > 50, ["Positiv", "Negativ", "Strong", "Weak"], "")
    table = reading(["Entry,Positiv,Negativ,Strong,Weak", *rows(tags, "word")])
    assert (table.height, table.columns[1]) == (40, "Positiv")


def test_a_second_plate_under_its_settings(reading):
    plate = ["Position,25-A,,,", "Strain,Rm1021,,,", ",,,,", "Hour,A01,A02,A03,A04", *rows(X, "{}")]
    with pytest.raises(HdgramError, match="a second table begins on line 39"):
        reading([*plate, ",,,,", *plate])


@pytest.mark.parametrize(
    ("header", "first", "samples"),
    [
        ("gene,GWEIGHT,a,b,c,d", "g{},1", [*"abcd"]),
        (
            "gene,0,15min,1hour,6hours,15hours",
            "g{},0",
            ["0", "15min", "1hour", "6hours", "15hours"],
        ),
    ],
)
def test_a_weight_is_no_sample_and_a_baseline_is_one(reading, header, first, samples):
    assert reading([header, *rows(X, first)], transpose=True)["sample"].to_list() == samples


def test_two_columns_that_name_a_feature_together(reading):
    pairs = [f"{change},{place}" for change in ("C>A", "C>G") for place in ("ACA", "ACC", "ACG")]
    lines = [f"{pair},{line}" for pair, line in zip(pairs, rows(COUNTS, ""), strict=False)]
    table = reading(["Type,SubType,a,b,c,d", *lines], transpose=True)
    assert table.columns[1:] == [pair.replace(",", " ") for pair in pairs]


def test_letters_that_only_look_like_orange_s_rows(reading):
    assert reading(["p1,p2,p3,p4", "c,t,t,c", "c,c,c,c", "a,g,t,c"]).height == 3
