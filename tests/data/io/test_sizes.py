"""Compressed input is judged by its unpacked size, and read in memory that goes by that size."""

import gzip
import subprocess
import sys
import tracemalloc
import zipfile

import anndata
import numpy as np
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from hdgram import HdgramError, read

ZEROS = np.zeros((4_000, 1_000))


def as_gzip(path):
    path.write_bytes(gzip.compress(b"0,0\n" * 2**20) * 8)  # the last trailer counts an eighth


def as_workbook(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_row(0, 0, [1, 2])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", ZEROS.tobytes())


WRITERS = {
    "t.csv.gz": as_gzip,
    "t.xlsx": as_workbook,
    "t.npz": lambda path: np.savez_compressed(path, x=ZEROS),
    "t.h5ad": lambda path: anndata.AnnData(ZEROS).write_h5ad(path, compression="gzip"),
    "t.rds": lambda path: path.write_bytes(gzip.compress(b"X\n\0\0" + ZEROS.tobytes())),
    "t.mtx": lambda path: path.write_text(
        "%%MatrixMarket matrix coordinate real general\n9 9 900000000\n1 1 1\n"
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_too_large_once_unpacked(tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name)
    monkeypatch.setenv("HDGRAM_MEMORY_GB", "0.04")
    tracemalloc.start()
    try:
        with pytest.raises(HdgramError, match="Unpacking it needs"):
            read(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < ZEROS.nbytes / 2
    finally:
        tracemalloc.stop()


PEAK = """
import re, sys, hdgram
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
hdgram.read(sys.argv[1])
before = peak()
print(len(hdgram.read(sys.argv[2])), peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(
    ("shape", "is_digits"),
    [((10**6, 20), True), ((250_000, 20), False), ((20_000, 500), True), ((2_000, 20_000), True)],
)
def test_a_gzipped_csv_peaks_under_five_times_its_text(tmp_path, shape, is_digits):
    x = np.random.default_rng(0).normal(size=shape).round(3)
    if is_digits:
        table, settings = pl.DataFrame(abs(x).astype(int)), {}
    else:
        table = (
            pl.DataFrame(np.where(x > 2, np.nan, x)).fill_nan(None).with_columns(k=pl.lit("a b"))
        )
        settings = {"separator": ";", "decimal_comma": True, "null_value": "NA"}
    paths = tmp_path / "small.csv.gz", tmp_path / "large.csv.gz"
    for path, part in zip(paths, (table[:3_000, :21], table), strict=True):
        text = b"A title\n\n" + part.write_csv(**settings).encode()
        path.write_bytes(gzip.compress(text, 1))
    done = subprocess.run([sys.executable, "-c", PEAK, *paths], capture_output=True, check=True)
    rows, growth = map(int, done.stdout.split())
    assert rows == len(table) and growth < 5 * len(text)


@pytest.mark.parametrize(
    ("cell", "value"),
    [("2.5", 2.5), ("", None), ("NA", None), ("nan", None), ('"7"', 7), ("007", "007"), ("x", "x")],
)
def test_a_surprise_deep_in_a_wide_table(tmp_path, cell, value):
    x = np.random.default_rng(0).integers(10, size=(300, 1_200))
    rows = [[f'"cell {i}"', *map(str, row)] for i, row in enumerate(x)]
    rows[200][6], rows[100][0] = cell, '"a, b"'
    header = ["name", *(f"gene{j}" for j in range(1_200))]
    (tmp_path / "wide.csv").write_text("\n".join(map(",".join, [header, *rows])))
    table = read(tmp_path / "wide.csv")
    assert table["gene5"][200] == value and type(table["gene5"][200]) is type(value)
    assert table["name"][[99, 100, 299]].to_list() == ["cell 99", "a, b", "cell 299"]
    np.testing.assert_array_equal(table[:, 7:].to_numpy(), x[:, 6:], strict=True)


@pytest.mark.parametrize(("height", "width"), [(3, 700), (250, 1_030)])
@pytest.mark.parametrize("decimal", ".,")
def test_each_of_many_columns_keeps_its_own_type(tmp_path, height, width, decimal):
    rng = np.random.default_rng(0)
    kinds = [[1, 20, None], [0.25, 1.5, None], ["AG", "GG"], ["hay", None], [True, False]]
    choices = [kinds[kind] for kind in rng.choice(5, width, p=[0.5, 0.35, 0.05, 0.05, 0.05])]
    table = pl.DataFrame(
        {
            f"c{j}": [own[i] for i in (0, *rng.integers(len(own), size=height - 1))]
            for j, own in enumerate(choices)
        }
    )
    table.write_csv(tmp_path / "t.csv", separator=";", decimal_comma=decimal == ",")
    assert_frame_equal(read(tmp_path / "t.csv"), table, check_exact=True)
