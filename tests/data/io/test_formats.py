"""Each field's own formats, written here by the library or the program that people use."""

import bz2
import datetime as dt
import gzip
import io
import lzma
import pickle
import struct
import sys
import zipfile
from compression import zstd
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pyreadstat
import pytest
import scipy.io
import scipy.sparse

import hdgram
from hdgram import HdgramError, hd, read
from tests.drawn import caption

FROM_R = Path(__file__).parent / "from_r"
COUNTS = np.array([[5, 0, 1], [0, 1, 0], [2, 0, 7], [0, 3, 0]])
TEXT = b"a,b\n1,2\n3,4\n"


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("t.csv.bz2", bz2.compress),
        ("t.csv.xz", lzma.compress),
        ("t.csv.zst", zstd.compress),
        ("t.zip", lambda text: zipped(t=text)),
    ],
)
def test_other_compressions(reading, name, pack):
    assert reading(pack(TEXT), name).rows() == [(1, 2), (3, 4)]


def test_an_opendocument_spreadsheet(reading):
    prefixes = ("office", "table", "text")
    spaces = " ".join(
        f'xmlns:{p}="urn:oasis:names:tc:opendocument:xmlns:{p}:1.0"' for p in prefixes
    )
    name = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    cells = [map(name.format, "abc"), *(map(number.format, row) for row in COUNTS)]
    lines = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in cells)
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="counts">{lines}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    members = {"content.xml": content, "META-INF/manifest.xml": "<manifest/>"}
    file = zipped(mimetype="application/vnd.oasis.opendocument.spreadsheet", **members)
    for options in ({}, {"sheet": "counts"}):
        np.testing.assert_array_equal(reading(file, "t.ods", **options).to_numpy(), COUNTS)


def matrix_market(x):
    scipy.io.mmwrite(file := io.BytesIO(), scipy.sparse.coo_array(x))
    return file.getvalue()


def ten_x(folder, prefix="", types=("Gene Expression",) * 3, suffix=".gz"):
    features = "".join(
        f"E{j}\t{name}\t{kind}\n" for j, (name, kind) in enumerate(zip("AAB", types, strict=True))
    )
    files = {
        "barcodes.tsv": b"w-1\nx-1\ny-1\nz-1\n",
        "features.tsv": features.encode(),
        "matrix.mtx": matrix_market(COUNTS.T),
    }
    for name, content in files.items():
        (folder / f"{prefix}{name}{suffix}").write_bytes(
            gzip.compress(content) if suffix else content
        )


@pytest.mark.parametrize("suffix", [".gz", ""])
def test_a_10x_folder(tmp_path, suffix):
    ten_x(tmp_path, suffix=suffix)
    assert read(tmp_path).row(2, named=True) == {"barcode": "y-1", "A": 2, "A_2": 0, "B": 7}
    assert hd(tmp_path).dimensions().collect()["gene_id"].to_list() == ["E0", "E1", "E2"]
    assert "name the folder" in caption(hd(tmp_path / f"matrix.mtx{suffix}"))
    np.testing.assert_array_equal(
        hd(tmp_path / f"matrix.mtx{suffix}", transpose=True).to_numpy(), COUNTS
    )


def test_10x_samples_and_feature_types(tmp_path):
    ten_x(tmp_path, "GSM1_", ["Gene Expression", "Gene Expression", "Antibody Capture"])
    assert "1 feature of Antibody Capture" in caption(hd(tmp_path))
    assert hd(tmp_path, layer="Antibody Capture").fit().features == ("B",)
    ten_x(tmp_path, "GSM2_")
    assert read(tmp_path, variable="GSM2").shape == (4, 4)
    (tmp_path / "GSM2_barcodes.tsv.gz").write_bytes(gzip.compress(b"w-1\n"))
    with pytest.raises(HdgramError, match="4 cells, but it names 3 features and 1 barcodes"):
        read(tmp_path, variable="GSM2")


def test_a_spec_file_follows_a_10x_folder(tmp_path):
    (folder := tmp_path / "counts").mkdir()
    ten_x(folder)
    path = hd(folder).save(tmp_path / "t.hd.json")
    np.testing.assert_array_equal(hdgram.load(path).to_numpy(), COUNTS)
    (folder / "barcodes.tsv.gz").rename(outside := tmp_path.parent / "private.gz")
    outside.write_bytes(gzip.compress(b"a\nb\nc\nd\n"))
    (folder / "barcodes.tsv.gz").symlink_to(outside)
    with pytest.raises(HdgramError, match="outside the spec's folder"):
        hdgram.load(path)


@pytest.mark.parametrize(
    ("group", "ids", "names"),
    [("matrix", "features/id", "features/name"), ("hg19", "genes", "gene_names")],
)
def test_a_10x_hdf5_file(tmp_path, group, ids, names):
    x = scipy.sparse.csc_array(COUNTS.T)
    parts = {"data": x.data, "indices": x.indices, "indptr": x.indptr, "shape": x.shape}
    parts |= {"barcodes": list("wxyz"), ids: ["E0", "E1", "E2"], names: list("ABC")}
    parts |= {"features/feature_type": ["Gene Expression"] * 3} if group == "matrix" else {}
    with h5py.File(tmp_path / "t.h5", "w") as file:
        for name, values in parts.items():
            file[f"{group}/{name}"] = np.array(values, "S") if isinstance(values, list) else values
    assert read(tmp_path / "t.h5").row(2, named=True) == {"barcode": "y", "A": 2, "B": 0, "C": 7}


def test_hdf5_may_not_point_to_other_files(tmp_path):
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file["obs"] = h5py.ExternalLink("other.h5", "/obs")
    with h5py.File(tmp_path / "u.h5", "w") as file:
        file.create_dataset("X", (4,), "u1", external=[("private.txt", 0, 4)])
    for name in ("t.h5", "u.h5"):
        with pytest.raises(HdgramError, match="takes data from other files"):
            read(tmp_path / name)


def test_arff(reading):
    head = (
        "% Made up, for a test\n@RELATION t\n@attribute a integer\n@attribute\t'b c'\tREAL [0, 9]\n"
    )
    head += "@attribute kind {jar, 'flat pane'} % two\n@attribute note string\n"
    body = "@attribute day date 'yyyy-MM-dd'\n@data\n1.5,?,'flat pane','a, b',2024-01-31\n"
    table = reading(head + body, "t.arff")
    assert table.rows() == [(1.5, None, "flat pane", "a, b", dt.date(2024, 1, 31))]
    assert table.schema["kind"] == pl.Enum(["jar", "flat pane"])
    assert reading(head + "@data\n{1 4, 3 x}\n", "t.txt").rows() == [(0, 4, "jar", "x")]
    with pytest.raises(HdgramError, match="not valid ARFF.*line 8"):
        reading(head + "@data\n1,2\n", "t.arff")


SCALE = {1: "never", 2: "seldom", 3: "often", 9: "refused"}
SURVEY = pd.DataFrame(
    {"sex": [2, 1, 2, 1.0], "age": [31, 45, 90, 28.0], **{name: [1, 3, 2, 3.0] for name in "pqrs"}}
)
LABELS = {
    "sex": {1: "male", 2: "female"},
    "age": {90: "90 or more"},
    **dict.fromkeys("pqrs", SCALE),
}


@pytest.mark.parametrize("name", ["t.sav", "t.zsav", "t.dta", "t.sav.gz"])
def test_value_labels_and_declared_gaps(tmp_path, name):
    settings = {"variable_value_labels": LABELS, "column_labels": {"p": "Calm?"}}
    survey, path = SURVEY.astype({"q": object}), tmp_path / name
    if name == "t.dta":
        survey.loc[1, "q"] = "a"
        pyreadstat.write_dta(survey, path, missing_user_values={"q": ["a"]}, **settings)
    else:
        survey.loc[1, "q"] = 9.0
        pyreadstat.write_sav(
            survey.astype(float),
            path,
            missing_ranges={"q": [9]},
            compress=name == "t.zsav",
            **settings,
        )
    path.write_bytes(
        gzip.compress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
    )
    assert read(path).row(1) == ("male", 45, 3, None, 3, 3)
    assert read(path).schema["sex"] == pl.Enum(["male", "female"])
    assert "Ratings taken as numbers" in caption(hd(path))
    about = hd(path).dimensions().collect().row(1, named=True)
    assert (about["label"], about["scale"][:21]) == ("Calm?", "1 = never, 2 = seldom")


def test_codes_off_a_scale_are_gaps_in_any_language(tmp_path):
    scale = {1: "nie", 2: "selten", 3: "oft", 8: "Weiß nicht", 9: "Keine Angabe"}
    ends = {1: "links", 2: "eher links", 9: "rechts"}
    survey = pd.DataFrame(dict.fromkeys("abcd", (1, 3, 8, 9)) | dict.fromkeys("efgh", (1, 2, 5, 9)))
    labels = dict.fromkeys("abcd", scale) | dict.fromkeys("efgh", ends)
    pyreadstat.write_sav(survey, tmp_path / "t.sav", variable_value_labels=labels)
    assert read(tmp_path / "t.sav")["a", "e"].rows() == [(1, 1), (3, 2), (None, 5), (None, 9)]


def test_stata_s_dates_are_those_that_pandas_reads(tmp_path):
    formats = ["%dD_m_Y", "%tdMon_YY", "%tcCCYY-NN-DD_HH:MM", "%tw", "%tm", "%tqCCYY", "%th"]
    counts = pd.DataFrame({f"v{j}": [1_987.0, 2_001, np.nan] for j in range(len(formats))})
    path = tmp_path / "t.dta"
    pyreadstat.write_dta(counts, path, variable_format=dict(zip(counts, formats, strict=True)))
    found = read(path).cast(pl.Datetime("ms")).to_numpy()
    np.testing.assert_array_equal(found, pd.read_stata(path).to_numpy("M8[ms]"))


def test_sas_dates_in_rarer_formats(tmp_path):
    days, formats = pd.DataFrame({"a": [366.0], "b": [366.0]}), {"a": "MONYY7.", "b": "WORDDATE18."}
    pyreadstat.write_xport(days, tmp_path / "t.xpt", variable_format=formats)
    assert read(tmp_path / "t.xpt").row(0) == (dt.date(1961, 1, 1),) * 2


def test_sas(tmp_path):
    assert read(FROM_R / "table.sas7bdat").rows() == [(1.5, "x"), (None, "y")]
    pyreadstat.write_xport(SURVEY, tmp_path / "t.xpt")
    np.testing.assert_array_equal(read(tmp_path / "t.xpt").to_numpy(), SURVEY)
    (tmp_path / "cut.xpt").write_bytes((tmp_path / "t.xpt").read_bytes()[:-30])
    with pytest.raises(HdgramError, match="cut short"):
        read(tmp_path / "cut.xpt")


@pytest.mark.parametrize("name", ["frame.rds", "tibble.rds"])
def test_an_r_data_frame(name):
    table = read(FROM_R / name)
    assert table.drop("index", "at", strict=False).to_dict(as_series=False) == {
        "size": [1.5, None, 3],
        "count": [1, 2, None],
        "ok": [True, None, False],
        "name": ["Zoë", None, "NA"],
        "dose": ["low", "high", None],
        "day": [dt.date(2024, 1, 31), dt.date(2024, 2, 1), None],
        "wait": [60, 120, 180],
    }
    assert table["at"][0].isoformat() == "2024-01-31T12:00:00+01:00"
    assert table.schema["dose"] == pl.Enum(["low", "high"])
    assert ("index" in table) == (name == "frame.rds")


@pytest.mark.parametrize("variable", ["counts", "sparse", "triplets", "nested$inner$counts"])
def test_an_r_matrix(variable):
    path = FROM_R / "many.RData"
    assert read(path, variable=variable).row(2, named=True) == {"index": "g3", "s1": 0, "s2": 5}
    turned = read(path, variable=variable, transpose=True)
    assert turned.row(1, named=True) == {"sample": "s2", "g1": 1, "g2": 0, "g3": 5}


def test_the_labels_that_haven_keeps():
    path = FROM_R / "labelled.rds"
    assert read(path)[:2].rows() == [("female", 1, None, 1, 3), ("male", None, 2, 2, 2)]
    assert "Read as missing values: 'Refused'" in caption(hd(path))


def test_r_s_sequences_row_numbers_and_lists():
    table = read(path := FROM_R / "awkward.rds")
    assert table["index", "rank"].rows() == [(1017, 4), (2044, 3), (3090, 2), (4001, 1)]
    assert table["at"][[0, 2]].to_list() == [dt.datetime(2024, 1, 31, 12, 0, 30), None]
    assert "lists or complex numbers: parts" in caption(hd(path))


def test_other_r_objects():
    path = FROM_R / "many.RData"
    assert hd(path, variable="symmetric").to_numpy().tolist() == [[1, 0, 2], [0, 0, 3], [2, 3, 4]]
    assert read(path, variable="apart").row(0) == ("p", 0, 5, 10, 8)
    assert "a table of distances" in caption(hd(path, variable="apart"))
    assert hd(path, variable="spectra").to_numpy()[1].tolist() == [0.2, 0.4, 0.6, 0.8]
    with pytest.raises(HdgramError, match="class 'model', and no data frame"):
        read(FROM_R / "model.rds")


def test_matlab_as_saved(tmp_path):
    scipy.io.savemat(tmp_path / "row.mat", {"x": [[1.0, 2, 3]]})
    assert hd(tmp_path / "row.mat").to_numpy().shape == (1, 3)
    scipy.io.savemat(tmp_path / "t.mat", {"x": COUNTS, "kind": np.array(["a", "bcd", "ef", "a"])})
    assert read(tmp_path / "t.mat")["kind"].to_list() == ["a", "bcd", "ef", "a"]
    scipy.io.savemat(tmp_path / "u.mat", {"x": COUNTS.T, "dose": [1, 2, 3, 4]})
    assert read(tmp_path / "u.mat", transpose=True).row(2) == (3, 2, 0, 7)


def test_a_matrix_beside_a_matlab_object(tmp_path):
    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    scipy.io.savemat(inner := io.BytesIO(), {"a": np.arange(6, dtype="u4")})
    texts = b"".join(element(1, text) for text in (b"title", b"MCOS", b"string"))
    opaque = element(14, element(6, struct.pack("<II", 17, 0)) + texts + inner.getvalue()[128:])
    scipy.io.savemat(path := tmp_path / "t.mat", {"x": COUNTS, "empty": np.zeros((0, 0))})
    path.write_bytes(path.read_bytes() + opaque)
    np.testing.assert_array_equal(read(path).to_numpy(), COUNTS)
    with pytest.raises(HdgramError, match=r"Choose from 'x'\."):
        read(path, variable="empty")


@pytest.mark.parametrize("version", [b"7.3", b"7.0"])
def test_matlab_7_3(tmp_path, version):
    letters = np.array([list(map(ord, word)) for word in ("a  ", "bcd", "ef ", "a  ")], "u2")
    with h5py.File(path := tmp_path / "t.mat", "w", userblock_size=512) as file:
        for name, values, kind in (("x", COUNTS * 1.0, "double"), ("kind", letters, "char")):
            file.create_dataset(name, data=values.T).attrs["MATLAB_class"] = np.bytes_(kind)
    with path.open("r+b") as file:
        file.write((b"MATLAB %s MAT-file" % version).ljust(124) + b"\0\2IM")
    assert read(path).row(2) == ("ef", 2, 0, 7)


@pytest.mark.parametrize("form", ["feather", "stream"])
def test_arrow(tmp_path, form):
    table, path = pa.table({"a": [1.5, None], "b": ["x", "y"]}), tmp_path / "t.arrow"
    if form == "feather":
        pyarrow.feather.write_feather(table, path)
    else:
        with pa.ipc.new_stream(path, table.schema) as writer:
            writer.write(table)
    assert read(path).rows() == [(1.5, "x"), (None, "y")]


def test_a_parquet_folder_as_spark_and_dask_leave_it(tmp_path):
    (tmp_path / "_temporary").mkdir()
    for n in range(12):
        pl.DataFrame({"n": [n]}).write_parquet(tmp_path / f"part.{n}{'.parquet' * (n != 5)}")
    pl.DataFrame({"n": [0]}).write_parquet(tmp_path / "_temporary" / "part.0.parquet")
    for name in ("._part.0.parquet", "_SUCCESS", ".part.0.parquet.crc", "README"):
        (tmp_path / name).write_bytes(b"\0\5")
    assert read(tmp_path)["n"].to_list() == list(range(12))


def test_hive_keys_and_absent_columns_as_pyarrow_reads_them(tmp_path):
    folder = tmp_path / "run=3" / "rows"
    for key, columns in (("x", {"a": [1], "b": [2]}), ("y", {"a": [3]})):
        (folder / f"kind={key}").mkdir(parents=True)
        pl.DataFrame(columns).write_parquet(folder / f"kind={key}" / "0.parquet")
    assert read(folder).to_dicts() == pyarrow.parquet.read_table(folder).to_pylist()


def test_the_index_in_a_feather_file_is_no_feature(tmp_path):
    pd.DataFrame({"a": [1, 2, 4]}, pd.Index([7, 3, 9], name="plot")).to_feather(
        tmp_path / "t.feather"
    )
    assert hd(tmp_path / "t.feather").fit().features == ("a",)


def test_parts_that_differ_as_spark_s_do(tmp_path):
    forever = dt.datetime(9999, 12, 31)
    for code, columns in ((7, {"until": [forever]}), (12, {"until": [forever], "b": [2]})):
        (folder := tmp_path / f"ward={code}" / "dose=5").mkdir(parents=True)
        table = pa.table(columns)
        with pyarrow.parquet.ParquetWriter(
            folder / "0.parquet",
            table.schema,
            use_deprecated_int96_timestamps=True,
            store_schema=False,
        ) as writer:
            writer.write(table)
            writer.add_key_value_metadata({"org.apache.spark.version": "4.0.0"})
    assert read(tmp_path).rows() == [(forever, None, 7, 5), (forever, 2, 12, 5)]
    assert hd(tmp_path).fit().features == ("b",)


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_a_file_from_pandas_is_taken_as_its_frame_is(tmp_path, form):
    dose = pd.Categorical(["mid", "low", "high"], ["low", "mid", "high", "toxic"], ordered=True)
    frame = pd.DataFrame(
        {"a": [1.5, 2, 4], "dose": dose, "ward": pd.Categorical([7, 3, 7])},
        pd.RangeIndex(1990, 2005, 5, name="wave"),
    )
    getattr(frame, f"to_{form}")(path := tmp_path / f"t.{form}")
    assert read(path)["wave"].to_list() == [1990, 1995, 2000]
    assert read(path).schema["dose"] == pl.Enum(["low", "mid", "high", "toxic"])
    assert hd(path).fit().features == hd(frame).fit().features == ("a",)
    assert "wave" not in hd(pa.Table.from_pandas(frame).slice(1)).collect()


@pytest.mark.filterwarnings("ignore:.*Feather V1")
def test_the_first_feather(tmp_path):
    pyarrow.feather.write_feather(pa.table({"a": [1, 2]}), tmp_path / "t.feather", version=1)
    assert read(tmp_path / "t.feather").rows() == [(1,), (2,)]


def test_an_arff_file_that_declares_its_gap(reading):
    lines = ["@relation r", "@attribute a real", "@attribute sex {?,F,M}", "@data", "1,F", "2,?"]
    assert reading(lines, "t.arff").rows() == [(1, "F"), (2, None)]


def soft_table(kind, lines):
    return [f"!{kind}_table_begin", *lines, f"!{kind}_table_end"]


def test_a_soft_dataset(saved):
    lines = ["^DATABASE = Geo", "^DATASET = GDS1", '!dataset_title = A 5" study']
    for state, samples in (("ill", "GSM1,GSM3"), ("well", "GSM2")):
        lines += [f"^SUBSET = {state}", f"!subset_description = {state}"]
        lines += [f"!subset_sample_id = {samples}", "!subset_type = disease state"]
    table = ["ID_REF\tIDENTIFIER\tGSM1\tGSM2\tGSM3\tGene title\tGI"]
    table += [f"p{i}\tG{i}\t{a}\t{b}\t{c}\ta gene\t{i + 7}" for i, (a, b, c) in enumerate(COUNTS)]
    lines += ["^DATASET = GDS1", "#ID_REF = Probe", *soft_table("dataset", table)]
    assert read(saved(lines, "t.soft"), transpose=True).row(2) == ("GSM3", "ill", 1, 0, 7, 0)
    with pytest.raises(HdgramError, match="cut short"):
        read(saved(lines[:-1], "t.soft"))


def test_a_soft_series(saved):
    lines = [
        "^SERIES = GSE1",
        "^PLATFORM = GPL1",
        *soft_table("platform", ["ID\tGI", "p\t7", "q\t8"]),
    ]
    for name, tissue, values in (
        ("GSM1", "gut", ["p\t1", "q\t2"]),
        ("GSM2", "lung", ["q\t4", "p\t3"]),
    ):
        lines += [f"^SAMPLE = {name}", f"!Sample_characteristics_ch1 = tissue: {tissue}"]
        lines += soft_table("sample", ["ID_REF\tVALUE", *values])
    table = read(saved(lines, "t.soft"), transpose=True)
    assert table.row(1, named=True) == {"sample": "GSM2", "tissue": "lung", "p": 3, "q": 4}


def other_hdf5():
    with h5py.File(file := io.BytesIO(), "w") as root:
        root["weights"] = COUNTS
    return file.getvalue()


@pytest.mark.parametrize("name", ["t.csv", "t.dat", "t.sav"])
@pytest.mark.parametrize(
    "content",
    [
        b"%PDF-1.7\n1 0 obj\n<< /A 1, 2 >>\n",
        pickle.dumps([1, 2]),
        b"<?xml version='1.0'?>\n<a>1, 2</a>\n<b/>",
        b">seq1, a gene\nACGTACGTACGT\n>seq2\nACGT\n",
        b"A MATRIX\n    3    1    1    1    0\nRSA           2    2    2    0\n(16I5)\n 1 2 3\n",
        b"Eigvals\t2\n0.4\t0.2\n\nProportion explained\t2\n0.6\t0.3\n\nSite\t1\t2\na\t0.1\t0.3\n",
        b"SQLite format 3\0" + bytes(200),
        np.random.default_rng(0).bytes(3_000),
        b"3 2\nthe " + np.arange(300, dtype="f4").tobytes(),
        b"a, b\nc\nd, e, f, g\nh, i, j\nk, l, m, n, o\np\n",
        zipped(a=TEXT, b=TEXT),
        other_hdf5(),
    ],
    ids=lambda content: repr(content[:6]),
)
def test_an_unknown_format_is_called_that(reading, content, name):
    with pytest.raises(HdgramError, match="does not read") as caught:
        reading(content, name)
    assert "cut short" not in str(caught.value)


@pytest.mark.parametrize("name", ["frame.rds", "many.RData", "table.sas7bdat"])
def test_half_a_file_is_refused(reading, name):
    content = (FROM_R / name).read_bytes()
    with pytest.raises(HdgramError, match=f"{name}.*cut short"):
        reading(content[: len(content) // 2], name)


def test_an_option_of_another_format_is_refused():
    with pytest.raises(HdgramError, match="separator= does not apply to this R file"):
        read(FROM_R / "frame.rds", separator=";")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(HdgramError, match=r"pip install .*formats"):
        read(FROM_R / "table.sas7bdat")
