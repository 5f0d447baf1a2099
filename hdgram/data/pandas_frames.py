"""A pandas frame as an input."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.inputs import Input, from_frame
from hdgram.data.key_names import is_row_key
from hdgram.data.names import distinct_names
from hdgram.records.vectors import as_series

#: Past this many float columns, a pandas frame's floats are kept as one matrix.
_WIDE = 500
#: A matrix's columns come last, so fewer floats become one only if they are last already.
_BROAD = 64


def from_pandas(frame: Any) -> Input:
    index = frame.index
    levels = [
        (f"level_{n}" if name is None and index.nlevels > 1 else name, index.get_level_values(n))
        for n, name in enumerate(index.names)
    ]
    levels = [
        ("index" if name is None else name, level)
        for name, level in levels
        if name is not None or level.dtype.kind not in "iu"
    ]
    levels = [
        (n, v) for n, v in levels if not (n in frame and v.to_series().equals(frame[n].set_axis(v)))
    ]
    names = distinct_names(frame.columns.tolist())
    labels = distinct_names([name for name, _ in levels], names)
    floats = np.array([isinstance(t, np.dtype) and t.kind == "f" for t in frame.dtypes], bool)
    floats[floats] = [not is_row_key(name) for name in compress(names, floats)]
    count = int(floats.sum())
    floats &= count > _WIDE or (count > _BROAD and floats[-count:].all())
    columns = [as_series(name, level) for name, (_, level) in zip(labels, levels, strict=True)]
    own = frame.iloc[:, ~floats] if floats.any() else frame
    columns += map(
        as_series, compress(names, ~floats), (column for _, column in own.items()), strict=False
    )
    table = replace(from_frame(pl.DataFrame(columns), labels), index=index)
    if not floats.any():
        return table
    matrix = frame.iloc[:, floats].to_numpy(copy=True)
    return replace(table, matrix=matrix, matrix_names=tuple(compress(names, floats)))
