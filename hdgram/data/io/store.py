"""Where a body's blocks gather. Single digits take four times their text, so none is held twice."""

import numpy as np
import polars as pl

from hdgram.data.io.file import require_room
from hdgram.methods.arrays import Array, spans


class ColumnStore:
    def __init__(self, schema: dict[str, pl.DataType], most: int) -> None:
        self.numeric = [name for name, dtype in schema.items() if dtype != pl.String]
        self.is_number = np.array([dtype != pl.String for dtype in schema.values()])
        self._text = [name for name, dtype in schema.items() if dtype == pl.String]
        require_room(most * (8 * len(self.numeric) + 16 * len(self._text)))
        self._numbers = np.empty((len(self.numeric), most))
        self._texts: list[pl.DataFrame] = []
        self._count = 0

    def add(self, frame: pl.DataFrame) -> set[str]:
        """Gives the columns of whole numbers that are too long to be kept as floats."""
        numbers = frame[self.numeric].to_numpy() if self.numeric else np.empty((len(frame), 0))
        long = self.add_parts([frame[name] for name in self._text], numbers)
        return {name for name in long if frame[name].dtype.is_integer()}

    def add_parts(self, text: list[pl.Series], numbers: Array) -> list[str]:
        """Gives the columns that hold a number past 2⁵³."""
        start, self._count = self._count, self._count + len(numbers)
        if text:
            self._texts.append(pl.DataFrame(dict(zip(self._text, text, strict=True))))
        own = self._numbers[:, start : self._count]
        own[:] = numbers.T
        sizes = np.fmax(np.fmax.reduce(own, 1, initial=0), -np.fmin.reduce(own, 1, initial=0))
        return [self.numeric[j] for j in np.flatnonzero(sizes >= 2**53)]

    def frame(self, schema: dict[str, pl.DataType]) -> pl.DataFrame:
        """It shares the store's memory."""
        columns = pl.concat(self._texts).to_dict() if self._text else {}
        for name, values in zip(self.numeric, self._numbers[:, : self._count], strict=True):
            gaps = np.isnan(values) if len(values) and np.isnan(values.min()) else None
            column = pl.Series(name, _as_whole(values) if schema[name].is_integer() else values)
            columns[name] = (
                column
                if gaps is None
                else pl.select(pl.when(pl.Series(~gaps)).then(column)).to_series()
            )
        return pl.DataFrame([columns[name] for name in schema])


def _as_whole(values: Array) -> Array:
    """In place."""
    whole = values.view(np.int64)
    with np.errstate(invalid="ignore"):
        for span in spans(len(values), 2**16):
            whole[span] = values[span].astype(np.int64)
    return whole
