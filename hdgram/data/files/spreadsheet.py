"""Excel and OpenDocument workbooks."""

import io
import re
from dataclasses import replace
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from hdgram.data.files.layout import find_table
from hdgram.data.files.options import ReadOptions
from hdgram.data.files.totals import typed_without_totals
from hdgram.data.inputs import Input, from_frame
from hdgram.errors import HdgramError, listing, unknown
from hdgram.limits import require_memory


def read_spreadsheet(data: bytes, options: ReadOptions) -> Input:
    try:
        sheet = _chosen_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), options.sheet)
        require_memory(sheet.total_height * sheet.total_width * 100, "This sheet", "Save it as CSV")
        rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise HdgramError(f"it is not a whole workbook ({error}). Save it again.") from None
    decimal = options.decimal or "."
    lines = ((line, [_as_text(cell, decimal) for cell in row]) for line, row in enumerate(rows, 1))
    grid = find_table(lines, options)
    frame, notes = typed_without_totals(grid.cells, options)
    return replace(from_frame(frame), notes=notes, headless=not grid.has_header)


def _chosen_sheet(book: CalamineWorkbook, given: str | int | None) -> Any:
    names = book.sheet_names
    if given is not None:
        name = names[given] if isinstance(given, int) and given < len(names) else str(given)
        if name not in names:
            raise unknown("sheet", given, names)
        return book.get_sheet_by_name(name, load_merged_cells=False)
    sheets = [
        sheet
        for name in names
        if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height
    ]
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1] or sheets
    if not tables:
        raise HdgramError("the workbook is empty.")
    if len(tables) > 1:
        found = [sheet.name for sheet in tables]
        raise HdgramError(
            f"sheets {listing(found)} all hold data. Choose, as in sheet={found[0]!r}."
        )
    return tables[0]


def _as_text(cell: Any, decimal: str) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    # A further zero keeps a stored 1.234 from looking like a thousand.
    return re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", repr(cell)).replace(".", decimal)
