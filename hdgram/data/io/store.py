"""Where a body's blocks gather. Single digits take four times their text, so none is held twice."""

import numpy as np
import polars as pl

from hdgram.data.io.file import require_room
from hdgram.methods.arrays import Array, spans


class ColumnStore:
    def __init__(self, schema: dict[str, pl.DataType], most: int) -> None:
        self._numeric = [name for name, dtype in schema.items() if dtype != pl.String]
        self._text = [name for name, dtype in schema.items() if dtype == pl.String]
        require_room(most * (8 * len(self._numeric) + 16 * len(self._text)))
        self._numbers = np.empty((len(self._numeric), most))
        self._texts: list[pl.DataFrame] = []
        self._count = 0

    def add(self, frame: pl.DataFrame) -> set[str]:
        """Gives the columns of whole numbers that are too long to be kept as floats."""
        start, self._count = self._count, self._count + len(frame)
        if self._text:
            self._texts.append(frame[self._text])
        if not self._numeric or frame.is_empty():
            return set()
        own = self._numbers[:, start : self._count]
        own[:] = frame[self._numeric].to_numpy().T
        sizes = np.fmax(np.fmax.reduce(own, axis=1), -np.fmin.reduce(own, axis=1))
        long = (self._numeric[j] for j in np.flatnonzero(sizes >= 2**53))
        return {name for name in long if frame[name].dtype.is_integer()}

    def frame(self, schema: dict[str, pl.DataType]) -> pl.DataFrame:
        """It shares the store's memory."""
        columns = pl.concat(self._texts).to_dict() if self._text else {}
        for name, values in zip(self._numeric, self._numbers[:, : self._count], strict=True):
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
