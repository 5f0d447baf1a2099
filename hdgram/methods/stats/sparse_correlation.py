"""Each sparse column's strongest correlation, from only the cells that are in use."""

import numpy as np

from hdgram.methods.arrays import Array, Matrix, narrowly_indexed, spans
from hdgram.methods.jit import kernel
from hdgram.methods.stats.summaries import Moments
from hdgram.methods.workers import Workers
from hdgram.progress import progress


def strongest_of_thin(x: Matrix) -> Array:
    (n, p), moments = x.shape, Moments.of(x)
    rows = narrowly_indexed(x.astype(float))
    rows.data /= moments.length[rows.indices]
    by_rows, by_columns = ((z.indptr, z.indices, z.data) for z in (rows, rows.tocsc()))
    offsets, top, cuts = moments.mean / moments.length * np.sqrt(n), np.zeros(p), spans(p, 64)

    def find(cut: slice) -> None:
        _strongest(by_rows, by_columns, offsets, cut.start, top[cut])

    with Workers(most=len(cuts)) as workers:
        for batch in progress(spans(len(cuts), 16), "correlations"):
            workers.map(find, cuts[batch])
    return np.where(top > 0, np.minimum(top, 1), np.nan)


@kernel
def _strongest(
    by_rows: tuple[Array, ...],
    by_columns: tuple[Array, ...],
    offsets: Array,
    first: int,
    top: Array,
) -> None:
    (row_starts, others, in_rows), (column_starts, rows, in_columns) = by_rows, by_columns
    sums = np.empty(len(offsets))
    for column in range(first, first + len(top)):
        for other in range(len(sums)):
            sums[other] = -offsets[column] * offsets[other]
        for cell in range(column_starts[column], column_starts[column + 1]):
            row, value = rows[cell], in_columns[cell]
            for place in range(np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])):
                sums[np.uint32(others[place])] += value * in_rows[place]
        sums[column] = best = 0.0
        for total in sums:
            best = max(best, abs(total))
        top[column - first] = best
