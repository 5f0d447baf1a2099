"""Cells of text in one long column, since each column of a frame costs Polars time and memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from hdgram.data.features import cut_into_columns
from hdgram.methods.arrays import Array, spans

BATCH_CELLS = 2**15


@dataclass(frozen=True)
class Grid:
    #: Row after row.
    cells: pl.Series
    height: int
    width: int

    @staticmethod
    def of(frame: pl.DataFrame) -> Grid:
        turned = Grid(pl.concat(frame.get_columns(), rechunk=True), frame.width, frame.height)
        return Grid(turned.stacked(), *frame.shape)

    def only(self, is_kept: Array) -> Grid:
        """Some of the columns."""
        kept = self.cells.filter(np.tile(is_kept, self.height))
        return Grid(kept, self.height, int(np.count_nonzero(is_kept)))

    def stacked(self, columns: slice = slice(None)) -> pl.Series:
        """Column after column."""
        firsts = np.arange(*columns.indices(self.width))[:, None]
        return self.cells.gather((firsts + self.width * np.arange(self.height)).ravel())

    def as_frame(self, names: Sequence[str]) -> pl.DataFrame:
        return cut_into_columns(self.stacked(), names)


def stacked_batches(cells: pl.DataFrame | Grid) -> Iterator[tuple[slice, pl.Series]]:
    """Some columns at a time, one below the other, so that the work does not go by their number."""
    for batch in spans(cells.width, BATCH_CELLS // max(cells.height, 1)):
        if isinstance(cells, Grid):
            yield batch, cells.stacked(batch)
        else:
            yield batch, pl.concat(map(cells.to_series, range(batch.start, batch.stop)))


def by_column(flags: pl.Series, height: int) -> Array:
    """Of stacked cells, with a row for each column."""
    return flags.to_numpy().reshape(-1, height)


def joined(grids: Sequence[Grid]) -> Grid:
    """One below the other."""
    height = sum(grid.height for grid in grids)
    return Grid(pl.concat([grid.cells for grid in grids]), height, grids[0].width)
