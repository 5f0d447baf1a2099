"""The formats, and how a file shows which it has: by its first bytes, and else by its suffix."""

import re
import zipfile
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from hdgram.data.inputs import Input
from hdgram.data.io.file import File
from hdgram.data.io.options import ReadOptions
from hdgram.errors import HdgramError

TEXT = "text file"
_FOR_CELLS = "decimal date_format"


class Format(NamedTuple):
    #: The module and function that read it, which are imported when needed.
    reader: str
    suffixes: str = ""
    #: Those that it takes besides `missing` and `transpose`.
    options: str = ""


_FORMATS = {
    "text file": Format("delimited.read_delimited", "", f"separator header encoding {_FOR_CELLS}"),
    "workbook": Format(
        "spreadsheet.read_spreadsheet", "xlsx xlsm xlsb ods", f"sheet header {_FOR_CELLS}"
    ),
    "JSON file": Format(
        "json_tables.read_json", "json jsonl ndjson", f"variable encoding {_FOR_CELLS}"
    ),
    "Parquet file": Format("columnar.read_parquet", "parquet"),
    "Parquet folder": Format("columnar.read_parquet_folder"),
    "Arrow file": Format("columnar.read_arrow", "arrow feather"),
    "NumPy file": Format("arrays.read_numpy", "npy npz", "variable"),
    "MATLAB file": Format("arrays.read_matlab", "mat", "variable"),
    "Matrix Market file": Format("arrays.read_matrix_market", "mtx"),
    "ARFF file": Format("arff_tables.read_arff", "arff", "encoding"),
    "HDF5 file": Format("single_cell.read_hdf5", "h5ad h5", "layer"),
    "10x folder": Format("single_cell.read_ten_x_folder", "", "variable layer"),
    "SOFT file": Format("geo.read_soft", "", "variable encoding"),
    "R file": Format("r_data.read_r", "rds rda rdata", "variable"),
    "SPSS file": Format("stat_packages.read_spss", "sav zsav por", "encoding"),
    "Stata file": Format("stat_packages.read_stata", "dta", "encoding"),
    "SAS file": Format("stat_packages.read_sas", "sas7bdat xpt", "encoding"),
}
_SIGNATURES = {
    "workbook": rb"\xd0\xcf\x11\xe0",
    "JSON file": rb'\s*(\[\s*)?\{\s*"',
    "Parquet file": rb"PAR1[\x00-\x1f]",
    "Arrow file": rb"ARROW1|FEA1|\xff{4}.{5}\0{3}",
    "NumPy file": rb"\x93NUMPY",
    "MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "Matrix Market file": rb"(?i)%%MatrixMarket",
    "ARFF file": rb"(?i)(\s*%[^\n]*\n)*+\s*@relation\s",
    "HDF5 file": rb"\x89HDF\r\n",
    "SOFT file": rb"\^(DATABASE|DATASET|SERIES|PLATFORM|SAMPLE) ?=",
    "R file": rb"RD[XAB][23]\r?\n[XAB]\r?\n|[XB]\n[\x00-\x03]\0|A\r?\n[23]\r?\n\d{6}\r?\n",
    "SPSS file": rb"\$FL[23]",
    "Stata file": rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01\x00",
    "SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
}
#: These also name plain text.
_LOOSE_SUFFIXES = (".mat", ".dta", ".sav")
#: Files of these always begin with their signature.
_SIGNED_SUFFIXES = (".sav", ".zsav", ".dta", ".sas7bdat", ".xpt", ".parquet", ".feather", ".npy")
_LONGEST_SIGNATURE = 24
_UNREAD = {
    rb"%PDF": "a PDF",
    rb"\x80[\x02-\x05]": "a pickle, and loading one could run code",
    rb"SQLite format": "an SQLite database",
    rb"SR\0[\x04\x06]": "a save file of IDL",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "an image",
    rb"7z\xbc\xaf|Rar!|.{257}ustar": "an archive, to be unpacked first",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed twice",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "XML or HTML",
    rb"FCS\d\.\d ": "flow cytometry in FCS",
    rb"##TITLE ?=[^\n]*\n##JCAMP": "a spectrum in JCAMP-DX",
    rb">[^\n]*\n[A-Za-z*-]{10,}\r?\n|@[^\n]*\n[ACGTN]+\r?\n\+": "sequences in FASTA or FASTQ",
    rb"\s*\{.{,400}Biological Observation Matrix": "a BIOM table, which `biom convert` makes a TSV",
    rb"\(\(+[^\s,()]*:\d": "a tree in Newick",
    rb"[^\n]*\n[ \d]+\r?\n[RCP][SUHZR][AE] {11}": "a matrix in the Harwell-Boeing format",
    rb"Eigvals\t\d+\r?\n": "an ordination from QIIME or scikit-bio, which is several tables",
    rb"\{\\rtf": "rich text",
}


def identify(file: File) -> str:
    for signature, what in _UNREAD.items():
        if re.match(signature, file.head, re.DOTALL):
            raise unread(what)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, file.head, re.DOTALL):
            return name
    is_loose = (
        file.suffix in _LOOSE_SUFFIXES and b"\0" not in file.head and file.head[:6] != b"MATLAB"
    )
    named = (name for name, own in _FORMATS.items() if file.suffix[1:] in own.suffixes.split())
    name = TEXT if is_loose else next(named, TEXT)
    if name != TEXT and file.suffix in _SIGNED_SUFFIXES and len(file.head) > _LONGEST_SIGNATURE:
        raise unread(f"not a {name}, in spite of its name, but of an unknown kind")
    is_zipped = file.head.startswith(b"PK\3\4")
    return _of_archive(file) if is_zipped and name not in ("workbook", "NumPy file") else name


def _of_archive(file: File) -> str:
    if zipfile.is_zipfile(source := file.source()):
        with zipfile.ZipFile(source) as archive:
            names = archive.namelist()
        if any(name.startswith("xl/") or name == "content.xml" for name in names):
            return "workbook"
        if all(name.endswith(".npy") for name in names):
            return "NumPy file"
    raise unread("a zip archive")


def reader(name: str, options: ReadOptions) -> Callable[[Any, ReadOptions], Input]:
    format_ = _FORMATS[name]
    for option in options.chosen().keys() - {*format_.options.split(), "missing", "transpose"}:
        raise HdgramError(f"{option}= does not apply to this {name}. Leave it out.")
    module, function = format_.reader.split(".")
    return getattr(import_module(f"{__package__}.{module}"), function)


def unread(what: str) -> HdgramError:
    return HdgramError(
        f"it is {what}. hdgram does not read that format. Save the table as CSV or Parquet."
    )
