"""What pandas notes in an Arrow or Parquet schema, and Polars would pass over."""

import json
from contextlib import suppress
from typing import Any

import polars as pl

from hdgram.data.backends.base import schema_of
from hdgram.data.inputs import Input, from_frame
from hdgram.data.names import distinct_names


class PandasNote:
    def __init__(self, text: bytes) -> None:
        """Anything may follow the note in `text`."""
        self._index: list[Any] = []
        self._categories: dict[str, bool] = {}
        with suppress(ValueError, KeyError, TypeError):
            about = json.JSONDecoder().raw_decode(text.decode(errors="replace"))[0]
            self._index = list(about["index_columns"])
            self._categories = {
                own["field_name"]: own["metadata"]["ordered"]
                for own in about["columns"]
                if own["pandas_type"] == "categorical"
            }

    @property
    def ordered(self) -> list[str]:
        """The columns whose categories have an order."""
        return [name for name, is_ordered in self._categories.items() if is_ordered]

    def applied(self, frame: pl.DataFrame | pl.LazyFrame) -> Input:
        """An index, and numbers that are categories, are labels."""
        schema = schema_of(frame)
        labels = [own for own in self._index if isinstance(own, str)]
        labels += [n for n, dtype in schema.items() if n in self._categories and dtype.is_numeric()]
        # A range is stored as its bounds, which say nothing of other parts or of a slice.
        for own in self._index:
            if isinstance(own, dict) and own.get("name") is not None:
                index = range(own["start"], own["stop"], own["step"])
                if len(index) == frame.lazy().select(pl.len()).collect().item():
                    labels += distinct_names([own["name"]], schema)
                    values = pl.col(labels[-1]).cast(pl.Int64) * index.step + index.start
                    frame = frame.with_row_index(labels[-1]).with_columns(values)
        return from_frame(frame, labels)
