"""JSON and JSON Lines, in the shapes that tables are usually saved in."""

import json
import re
from dataclasses import replace
from typing import Any

import polars as pl

from hdgram.data.inputs import Input, from_frame
from hdgram.data.io.cells import typed
from hdgram.data.io.file import File
from hdgram.data.io.missing import gap_notes
from hdgram.data.io.options import ReadOptions
from hdgram.data.io.text import decode
from hdgram.data.names import distinct_names
from hdgram.data.snapshot import snapshot
from hdgram.errors import HdgramError, listing, unknown
from hdgram.limits import require_memory

_VALUE = re.compile(r"\S")


def read_json(file: File, options: ReadOptions) -> Input:
    data = file.read()
    require_memory(80 * data.count(b","), "Parsing it", "Convert it to Parquet")
    try:
        table = snapshot(_as_table(_parsed(decode(data, options.encoding)), options.variable))
    except json.JSONDecodeError as error:
        rest = error.doc[error.pos :]
        is_cut = not rest.strip() or error.msg.startswith("Unterminated")
        fix = "It may be cut short." if is_cut else f"Mend it at {rest[:20].splitlines()[0]!r}."
        raise HdgramError(f"line {error.lineno:,} is not valid JSON ({error.msg}). {fix}") from None
    except RecursionError:
        raise HdgramError("its values are nested too deeply for a table.") from None
    if table.matrix is not None or table.members is not None:
        return table
    frame = table.as_frame()
    text = typed(frame.select(pl.selectors.string()), options)
    notes = gap_notes(text.gaps, options.missing)
    whole = from_frame(frame.with_columns(text.frame))
    return replace(whole, spread={**table.spread, **whole.spread}, notes=notes)


def _parsed(text: str) -> Any:
    """One JSON value, or a list of several that follow each other, as in JSON Lines."""
    decoder, values, place = json.JSONDecoder(), [], 0
    while (start := _VALUE.search(text, place)) is not None:
        value, place = decoder.raw_decode(text, start.start())
        values.append(value)
    if not values:
        raise HdgramError("the file is empty.")
    return values[0] if len(values) == 1 else values


def _as_table(value: Any, variable: str | None) -> Any:
    if variable is not None:
        if not isinstance(value, dict) or variable not in value:
            raise unknown("variable", variable, list(value) if isinstance(value, dict) else [])
        value = value[variable]
    if isinstance(value, list) and value:
        if not all(isinstance(row, dict) for row in value):
            return _headed(value[0], value[1:]) if _is_heading(value) else value
        return list(map(_flattened, value))
    if not isinstance(value, dict) or not value:
        raise HdgramError("it holds no table. Save a list of records, or an object of columns.")
    names, rows = value.get("columns"), value.get("data")
    if isinstance(rows, list) and _is_heading([names, *rows]):
        return _headed(names, rows)
    nested = [
        name
        for name, part in value.items()
        if isinstance(part, list) and part and isinstance(part[0], dict)
    ]
    if len(nested) > 1:
        raise HdgramError(
            f"{listing(nested)} are all tables. Choose, as in variable={nested[0]!r}."
        )
    if nested:
        return _as_table(value[nested[0]], None)
    if all(isinstance(part, dict) for part in value.values()):
        return _from_keyed(value)
    return value if any(isinstance(part, list) for part in value.values()) else [_flattened(value)]


def _from_keyed(value: dict[str, dict[str, Any]]) -> Any:
    """An object of objects: columns by row label, as pandas writes, or records by their key."""
    inner = dict.fromkeys(key for part in value.values() for key in part)
    numbered_inside = all(key.isdigit() for key in inner)
    kinds = (
        {isinstance(c, str) for c in part.values() if c is not None} for part in value.values()
    )
    if not numbered_inside and (all(map(str.isdigit, value)) or any(len(own) > 1 for own in kinds)):
        return [{"index": key, **_flattened(record)} for key, record in value.items()]
    labels = {} if numbered_inside else {"index": list(inner)}
    return {**labels, **{name: [part.get(key) for key in inner] for name, part in value.items()}}


def _is_heading(rows: list[Any]) -> bool:
    if len(rows) < 2 or not all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
        return False
    return all(isinstance(cell, str) for cell in rows[0])


def _headed(names: Any, rows: list[list[Any]]) -> dict[str, Any]:
    return dict(zip(distinct_names(names), map(list, zip(*rows, strict=True)), strict=True))


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        flat |= (
            _flattened(value, f"{prefix}{name}.")
            if isinstance(value, dict)
            else {prefix + name: value}
        )
    return flat
