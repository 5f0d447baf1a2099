"""Whatever parts a sheet is written with, and however it is cut in blocks, its table comes back."""

import csv
import gzip
import io
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from hdgram import HdgramError, hd
from hdgram.data.io import blocks, load, number_rows
from hdgram.data.io.file import File
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet import rows

NOTES = [
    [],
    ["# made by a tool, version 2"],
    ['!Series_title\t"A, b"', "^SAMPLE = 1"],
    ["% 1", "Title", ""],
]
CLOSING = [[], ["!table_end"], ["", "Source: our own survey"], ["# 3 rows skipped"]]


def names(kind, count, rng):
    return {
        "words": [f"s{j}" for j in range(count)],
        "wavelengths": (400 + np.cumsum(rng.uniform(1, 9, count))).round(2).tolist(),
        "numbers": (rng.permutation(count) + 101).tolist(),
    }[kind]


@settings(max_examples=250)
@given(st.data())
def test_random_sheets(tmp_path_factory, data):
    def one(*choices):
        return data.draw(st.sampled_from(choices))

    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    height, width = one(9, 40, 150), one(4, 9, 25)
    x = one(rng.normal(size=(height, width)).round(4), rng.poisson(4, (height, width)) * 1.0)
    x[rng.random(x.shape) < one(0, 0.03)] = np.nan
    x[0], x[-1, -1] = np.nan_to_num(x[0]), one(1, 0.25)
    separator, decimal = one((",", "."), ("\t", "."), (";", ","), ("\t", ","), ("|", "."))
    gap, transposes = one("", "NA", "?", "n.d."), one(False, True)
    header = names(one("words", "wavelengths", "numbers"), width, rng)
    labels = [f"{stem}{i}" for stem in [one("g", 'a "b", ', "two\nlines ")] for i in range(height)]
    annotations = {
        f"note {'ab'[n]}": rng.choice(["hay", "oats"], width).tolist() for n in range(one(0, 1, 2))
    }

    def spelt(value):
        return (
            value
            if isinstance(value, str)
            else gap
            if np.isnan(value)
            else f"{value:g}".replace(".", decimal)
        )

    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=separator,
        lineterminator="\n",
        quoting=one(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    )
    text.writelines(f"{line}\n" for line in one(*NOTES))
    writer.writerows(
        [["id", *map(spelt, header)], *([name, *cells] for name, cells in annotations.items())]
    )
    for i, (label, row) in enumerate(zip(labels, x, strict=True)):
        text.write(one("", "\n", "# a comment\n") if i == height - 3 else "")
        writer.writerow([label, *map(spelt, row)])
    text.writelines(f"{line}\n" for line in one(*CLOSING))
    content = text.getvalue().replace("\n", one("\n", "\r\n")).encode(one("utf-8", "utf-16"))
    path = tmp_path_factory.mktemp("sheet") / "t.txt"
    path.write_bytes(one(bytes, gzip.compress)(content))

    small = {"SMALLEST": one(1, 300), "LARGEST": 200}
    small["MIN_COLUMNS"] = one(1, blocks.MIN_COLUMNS)
    with patch.multiple(blocks, **small), patch.object(rows, "_MAX_HEAD_ROWS", 30):
        spec = hd(path, transpose=transposes)
        table = spec.collect()
        about = table if transposes else spec.dimensions().collect()
    np.testing.assert_array_equal(spec.to_numpy(), x.T if transposes else x)
    assert (list(spec.fit().features) if transposes else table["id"].to_list()) == labels
    assert about["sample" if transposes else "dimension"].to_list() == list(map(spelt, header))
    assert {name: about[name].to_list() for name in annotations} == annotations


COLUMNS = {
    "whole": ["1", "20", "-3"],
    "pointed": ["1.5", "2.25", "3"],
    "commas": ["1,5", "2,25", "3"],
    "empty": [""],
    "words": ["hay", " oats", "NA"],
    "regions": ["EU", "NA"],
    "dates": ["2024-01-31", "2024-02-01", "?"],
    "flags": ["true", "FALSE"],
}
SURPRISES = ["", "NA", "nan", "n.d.", "2.0", "007", "x", "45%", "1e3", "inf", "9007199254740993"]


@settings(max_examples=150)
@given(st.data())
def test_blocks_give_the_types_that_the_whole_sheet_does(tmp_path_factory, data):
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    kinds = data.draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=5))
    columns = [rng.choice(COLUMNS[kind], 70).tolist() for kind in ("whole", "whole", *kinds)]
    for cell in data.draw(st.lists(st.sampled_from([*SURPRISES, "1" * 20]), max_size=3)):
        columns[rng.integers(1, len(columns))][rng.integers(5, 70)] = cell
    lines = [list("abcdefg"[: len(columns)]), *zip(*columns, strict=True)]
    path = tmp_path_factory.mktemp("types") / "t.txt"
    path.write_text("\n".join(map(data.draw(st.sampled_from("\t;")).join, lines)))
    whole = load(path, ReadOptions())

    small = {"SMALLEST": 40, "LARGEST": 200, "MIN_COLUMNS": data.draw(st.sampled_from([1, 99]))}
    with patch.multiple(blocks, **small), patch.object(rows, "_MAX_HEAD_ROWS", 30):
        pieced = load(path, ReadOptions())
    assert_frame_equal(pieced.frame, whole.frame, check_exact=True)
    assert pieced.notes == whole.notes


CELLS = st.sampled_from(
    ["", "NA", "null", "0", "-0.0", "7.", "1e-05", "-2.5E+3", "9007199254740992"]
)
ODD_CELLS = st.sampled_from(
    [".5", "+1", "1e", "1e99", "n.d.", "-", '"3"', " 4", "0.1234567890123456789"]
)


@settings(max_examples=100)
@given(st.data())
def test_the_kernel_reads_what_the_general_reader_does(tmp_path_factory, data):
    def one(*choices):
        return data.draw(st.sampled_from(choices))

    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    x = (rng.normal(size=(80, 4)) * 10.0 ** rng.integers(-6, 9, (80, 4))).round(one(0, 3, 6))
    cells = [[f"g{i}", str(100 + i), *map(repr, row.tolist())] for i, row in enumerate(x)]
    for cell in data.draw(st.lists(CELLS, max_size=4)) + data.draw(st.lists(ODD_CELLS, max_size=1)):
        cells[rng.integers(40, 80)][rng.integers(2, 6)] = cell
    cells[50][0] = one("é", '"a, b"', '"say ""hi"""', "", "#g")
    separator, ending = one(",", "\t"), one("\n", "\r\n")
    lines = [separator.join(row) for row in (["gene", "Length", *"abcd"], *cells)]
    lines += one(*CLOSING, [separator.join(["diet", "", "hay", "hay", "oats", "oats"])])
    path = tmp_path_factory.mktemp("kernel") / "t.txt"
    path.write_bytes(one(bytes, gzip.compress)((ending.join(lines) + one("", ending)).encode()))

    def outcome(least):
        small = {"MIN_CELLS": least, "_BLOCK_BYTES": 500}
        with patch.multiple(number_rows, **small), patch.object(rows, "_MAX_HEAD_ROWS", 30):
            try:
                table = load(path, ReadOptions(transpose=True))
            except HdgramError as error:
                return str(error)
        return table.as_frame().rows(named=True), table.feature_info.rows(), table.notes

    assert outcome(0) == outcome(10**9)


def test_a_clean_table_goes_to_the_kernel(saved, monkeypatch):
    monkeypatch.setattr(number_rows, "MIN_CELLS", 0)
    x = np.random.default_rng(0).normal(size=(5_000, 3)).round(5)
    lines = [f'"g{i}"\t' + "\t".join(map(repr, row.tolist())) for i, row in enumerate(x)]
    path = saved(["!Series_title\tA", "id\ta\tb\tc", *lines, "!series_matrix_table_end"])
    table = number_rows.read_if_plain(File(path), ReadOptions(transpose=True), None)
    np.testing.assert_array_equal(table.matrix, x)
