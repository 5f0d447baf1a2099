"""Excel and OpenDocument workbooks."""

import datetime as dt
import io
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from hdgram.data.inputs import Input
from hdgram.data.io.file import File
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.sheet.rows import CellKind, CellKinds
from hdgram.data.io.sheet.table import read_sheet
from hdgram.errors import Caveat, HdgramError, listing, unknown
from hdgram.limits import require_memory

_GLIMPSED_ROWS = 200
#: As `_as_text` spells one. Cells of minutes and seconds come as times just past midnight.
_DURATION = r"^(-?\d{3,}|00):(\d\d):(\d\d(?:\.\d+)?)$"


def read_spreadsheet(file: File, options: ReadOptions) -> Input:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
        sheet, notes = _chosen_sheet(book, options.sheet)
        require_memory(sheet.total_height * sheet.total_width * 100, "This sheet", "Save it as CSV")
        rows, merged = sheet.to_python(skip_empty_area=False), ()
        with suppress(MergedCellsNotSupported):
            merged = sheet.merged_cell_ranges or ()
    except CalamineError as error:
        raise HdgramError(f"it is not a whole workbook ({error}). Save it again.") from None
    _spread_merged(rows, merged)
    decimal = options.decimal or "."
    lines = ((line, [_as_text(cell, decimal) for cell in row]) for line, row in enumerate(rows, 1))
    table = _with_durations(read_sheet(lines, options))
    return replace(table, notes=(*notes, *table.notes))


def _chosen_sheet(book: CalamineWorkbook, given: str | int | None) -> tuple[Any, tuple[str, ...]]:
    """With a note for the caption, if others hold something too."""
    names = book.sheet_names
    if given is not None:
        name = names[given] if isinstance(given, int) and given < len(names) else str(given)
        if name not in names:
            raise unknown("sheet", given, names)
        return _sheet(book, name), ()
    about = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    shown = {sheet.name for sheet in about if sheet.visible == SheetVisibleEnum.Visible}
    sheets = (_sheet(book, own.name) for own in about)
    tables = filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise HdgramError("the workbook is empty.")
    for suits in (lambda s: s.name in shown, lambda s: s.height > 1 < s.width, _holds_numbers):
        tables = list(filter(suits, tables)) or tables
    if len(tables) > 1:
        found = [sheet.name for sheet in tables]
        raise HdgramError(
            f"sheets {listing(found)} all hold data. Choose, as in sheet={found[0]!r}."
        )
    note = Caveat(f"read from the sheet {tables[0].name!r}")
    return tables[0], (note,) if len(filled) > 1 else ()


def _sheet(book: CalamineWorkbook, name: str) -> Any:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _holds_numbers(sheet: Any) -> bool:
    """Whether a column is mostly numbers, as none is on a sheet of notes or in a codebook."""
    kind_of = CellKinds(())
    for column in zip(*sheet.to_python(nrows=_GLIMPSED_ROWS), strict=True):
        kinds = [kind_of(str(cell)) for cell in column]
        if kinds.count(CellKind.VALUE) > max(1, kinds.count(CellKind.WORD) - 1):
            return True
    return False


def _spread_merged(rows: list[list[Any]], ranges: Any) -> None:
    """Give a merged cell's value to all that it covers, unless it is a title, alone in its row."""
    for (top, left), (bottom, right) in ranges:
        if top < len(rows) and left < len(rows[top]):
            value, end = rows[top][left], min(right + 1, len(rows[top]))
            if left == right or sum(cell != "" for cell in rows[top]) > 1:
                for row in rows[top : bottom + 1]:
                    row[left:end] = [value] * (end - left)


def _as_text(cell: Any, decimal: str) -> str:
    if isinstance(cell, dt.timedelta):
        hours, rest = divmod(cell, dt.timedelta(hours=1))
        return f"{hours:04}:{rest.seconds // 60:02}:{rest.total_seconds() % 60:09.6f}"
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    # A further zero keeps a stored 1.234 from looking like a thousand.
    return re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", repr(cell)).replace(".", decimal)


def _with_durations(table: Input) -> Input:
    frame = table.as_frame()
    names = [c.name for c in frame if c.dtype == pl.String and c.str.contains(_DURATION).all()]
    for name in names:
        parts = frame[name].str.extract_groups(_DURATION).struct.unnest().cast(pl.Float64)
        hours, minutes, seconds = parts
        frame = frame.with_columns((3600 * hours + 60 * minutes + seconds).alias(name))
    return replace(table, frame=frame, seconds=tuple(names))
