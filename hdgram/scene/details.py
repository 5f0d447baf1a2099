"""`tooltip` and `search`: what the reader can ask of a row."""

from pathlib import Path
from typing import Any

import polars as pl

from hdgram.data.table import Table
from hdgram.errors import HdgramError
from hdgram.records.columns import Column, ColumnOrVector, Positional
from hdgram.records.record import Record, option
from hdgram.records.registry import register


@register
class Tooltip(Record):
    verb = "tooltip"
    columns: tuple[Any, ...] = option(Positional(ColumnOrVector(key=False)), default=())
    link: str | None = option(Column(), default=None)
    image: str | None = option(Column(), default=None)

    def pictures(self, table: Table) -> pl.Series:
        """Each row's picture, as bytes or as a path that may be opened."""
        values = table.column(str(self.image))
        if values.dtype == pl.Binary:
            return values
        if values.dtype not in (pl.String, pl.Categorical, pl.Enum, pl.Null):
            raise HdgramError(
                f"tooltip(image={self.image!r}) takes paths or bytes, and it holds {values.dtype}."
            )
        paths = values.cast(pl.String).replace("", None)
        known = paths.drop_nulls().unique()
        return paths.replace(known, pl.Series(map(self._allowed, known), dtype=pl.String))

    def _allowed(self, text: str) -> str:
        if self.folder is None:
            return str(Path(text).expanduser())
        if "\0" in text or not (path := (self.folder / text).resolve()).is_relative_to(self.folder):
            raise HdgramError(
                f"The picture {text!r} is outside the folder of the spec file that names it. "
                f"If you trust it, add tooltip(image={self.image!r}) to the loaded spec."
            )
        return str(path)


@register
class Search(Record):
    verb = "search"
    columns: tuple[str, ...] = option(Positional(Column()), default=())

    def check(self) -> None:
        if not self.columns:
            raise HdgramError("search() needs the columns to look in, as in search('text').")
