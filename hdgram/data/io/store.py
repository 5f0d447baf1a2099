"""Where a body's blocks gather. Single digits take four times their text, so none is held twice."""

import itertools
from collections.abc import Sequence

import numpy as np
import polars as pl

from hdgram.data.features import side_by_side
from hdgram.data.io.file import require_room
from hdgram.data.io.grid import Grid, joined
from hdgram.data.io.number_columns import number_frame
from hdgram.methods.arrays import Array

#: Text waits for this many rows before it is cut into columns, which may be thousands.
_MIN_TEXT_ROWS = 100


class ColumnStore:
    def __init__(self, names: Sequence[str], is_number: Array, most: int) -> None:
        self._names = names
        self._numeric = list(itertools.compress(names, is_number))
        self.text = list(itertools.compress(names, ~is_number))
        require_room(most * (8 * len(self._numeric) + 16 * len(self.text)))
        self._numbers = np.empty((len(self._numeric), most))
        self._texts: list[pl.DataFrame] = []
        self._waiting: list[Grid] = []
        self._count = 0

    def add(self, numbers: Array, text: pl.DataFrame | Grid) -> None:
        """`numbers` has a row for each column of numbers."""
        waiting = sum(grid.height for grid in self._waiting)
        if isinstance(text, pl.DataFrame) or waiting >= _MIN_TEXT_ROWS:
            self._cut_text()
        if isinstance(text, Grid):
            self._waiting.append(text)
        else:
            self._texts.append(text)
        start, self._count = self._count, self._count + numbers.shape[1]
        self._numbers[:, start : self._count] = numbers

    def frame(self, is_whole: Array) -> pl.DataFrame:
        """It shares the store's memory."""
        self._cut_text()
        numbers = number_frame(self._numbers, is_whole, self._numeric, self._count)
        return side_by_side([pl.concat(self._texts), numbers], self._names)

    def _cut_text(self) -> None:
        if self._waiting:
            self._texts.append(joined(self._waiting).as_frame(self.text))
        self._waiting = []
