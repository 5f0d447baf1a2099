"""Where an input has its gaps."""

import numpy as np
import polars as pl

from hdgram.data.inputs import Input
from hdgram.data.names import DATASET, ROW
from hdgram.methods.arrays import Array, is_sparse


def gaps_in(data: Input) -> pl.DataFrame:
    """The `row` and `column` of each."""
    columns = data.rows.schema.names()
    rows, places = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for own_rows, own_places in data.rows.numbered(ROW).map_reduce(_gaps) if columns else ():
        rows.append(own_rows)
        places.append(own_places)
    if data.matrix is not None:
        if is_sparse(data.matrix):
            cells = data.matrix.tocoo()
            row, column = (index[np.isnan(cells.data)] for index in (cells.row, cells.col))
        else:
            row, column = np.nonzero(np.isnan(data.matrix))
        rows, places = [*rows, row], [*places, column + len(columns)]
    names = pl.Series([*columns, *data.matrix_names], dtype=pl.String)
    row, place = np.concatenate(rows), np.concatenate(places)
    order = np.lexsort((place, row))
    gaps = pl.DataFrame({"row": row[order], "column": names.gather(place[order])})
    if data.members is None or gaps.is_empty():
        return gaps
    # A column that a dataset never had is no gap in it.
    members = data.rows.select([DATASET]).collect().to_series().gather(gaps["row"])
    return gaps.filter(
        [name in data.members[key] for key, name in zip(members, gaps["column"], strict=True)]
    )


def _gaps(numbered: pl.DataFrame) -> list[tuple[Array, Array]]:
    """The row and the column's place of each gap, in a frame that begins with its row numbers."""
    rows, found = numbered[ROW].to_numpy(), []
    for place, column in enumerate(numbered.get_columns()[1:]):
        is_gap = np.isnan(column.to_numpy()) if column.dtype.is_float() else column.is_null()
        own = rows[np.asarray(is_gap)]
        found.append((own, np.full(len(own), place)))
    return found
