"""Weka's ARFF files."""

import re

import arff
import polars as pl

from hdgram.data.inputs import Input, from_frame
from hdgram.data.io.dates import as_dates
from hdgram.data.io.file import File, require_room
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.text import decode
from hdgram.data.names import distinct_names
from hdgram.errors import HdgramError

_DATE = re.compile(r"""(?im)^(\s*@attribute\s+('[^']*'|"[^"]*"|\S+)\s+)date\b.*$""")
_NUMERIC = re.compile(r"(?im)^( *@attribute .* )(integer|real|numeric) *(\[.*\])? *(%.*)?$")


def read_arff(file: File, options: ReadOptions) -> Input:
    text = decode(file.read(), options.encoding)
    head, body = re.split(r"(?im)^(?=\s*@data\b)|\Z", text, maxsplit=1)
    require_room(40 * body.count("\n") * head.lower().count("@attribute"))
    dated = {name.strip("'\"") for _, name in _DATE.findall(head)}
    # The library knows no dates or closing comments, and cuts fractions off declared integers.
    head = _NUMERIC.sub(r"\1real", _DATE.sub(r"\1string", head.replace("\t", " ")))
    head = re.sub(r"(?m)\} *%.*$", "}", head)
    try:
        table = arff.loads(head + body)
    except (arff.ArffException, ValueError) as error:
        raise HdgramError(f"it is not valid ARFF. {str(error)[:200]}") from None
    declared, kinds = zip(*table["attributes"], strict=True)
    cells = zip(*table["data"], strict=True) if table["data"] else [()] * len(kinds)
    columns = []
    for name, kind, own in zip(distinct_names(declared), kinds, cells, strict=True):
        dtype: pl.DataType = pl.Float64() if kind == "REAL" else pl.String()
        if isinstance(kind, list):  # a declared ? is the gap, and no category
            dtype = pl.Enum([own for own in dict.fromkeys(kind) if own is not None])
        column = pl.Series(name, own, dtype)
        dates = as_dates(column) if name in dated and column.count() else None
        columns.append(column if dates is None else dates)
    return from_frame(pl.DataFrame(columns))
