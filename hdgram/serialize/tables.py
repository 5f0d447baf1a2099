"""Columns and whole inputs as JSON, with the types that JSON lacks."""

from typing import Any

import numpy as np
import polars as pl

from hdgram.data.features import InMemoryFeatures, as_floats, frame_of, without_nan
from hdgram.data.inputs import Input
from hdgram.data.lookups import Lookups
from hdgram.data.names import DATASET, ROW, distinct_names
from hdgram.errors import HdgramError
from hdgram.methods.arrays import dense

MAX_CELLS = 2_000_000
_TYPES: dict[str, Any] = {
    "integer": pl.Int64,
    "unsigned": pl.UInt64,
    "float": pl.Float64,
    "float32": pl.Float32,
    "boolean": pl.Boolean,
    "text": pl.String,
    "date": pl.Date,
    "datetime": pl.Datetime,
    "time": pl.Time,
    "duration": pl.Duration,
}


def column_to_json(values: pl.Series) -> dict[str, Any]:
    dtype = values.dtype
    if isinstance(dtype, pl.Enum):
        return {
            "name": values.name,
            "type": "text",
            "order": dtype.categories.to_list(),
            "values": values.to_list(),
        }
    like: Any = dtype
    if dtype.is_integer() and dtype != pl.UInt64:
        like = pl.Int64
    elif dtype.is_decimal() or dtype == pl.Null:
        like = pl.Float64
    elif dtype == pl.Categorical:
        like = pl.String
    kind = next((name for name, known in _TYPES.items() if like == known), None)
    if kind is None:
        raise HdgramError(
            f"A spec file cannot hold column {values.name!r} of type {dtype}. Drop it, or save "
            "the data as Parquet and begin with hd(path)."
        )
    values = values.cast(like)
    about: dict[str, Any] = {}
    if isinstance(dtype, pl.Datetime):
        about = {"unit": dtype.time_unit} if dtype.time_unit != "us" else {}
        if dtype.time_zone:
            about["zone"] = dtype.time_zone
            values = values.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if kind == "duration":
        values = values.dt.total_microseconds()
    cells = (values.dt.to_string() if values.dtype.is_temporal() else values).to_list()
    if kind.startswith("float") and not values.is_finite().all():
        cells = [
            c if c is None or np.isfinite(c) else None if np.isnan(c) else str(c) for c in cells
        ]
    return {"name": values.name, "type": kind, **about, "values": cells}


def column_from_json(column: dict[str, Any]) -> pl.Series:
    name, kind, cells = str(column["name"]), column["type"], list(column["values"])
    if kind == "datetime":
        times = pl.Series(name, cells, pl.String).str.strptime(
            pl.Datetime(column.get("unit", "us"))
        )
        zone = column.get("zone")
        return times.dt.replace_time_zone("UTC").dt.convert_time_zone(zone) if zone else times
    if kind in ("date", "time"):
        return pl.Series(name, cells, pl.String).str.strptime(_TYPES[kind])
    if kind.startswith("float"):
        cells = [cell if cell is None else float(cell) for cell in cells]
    values = pl.Series(name, cells, _TYPES[kind])
    return values.cast(pl.Enum(list(column["order"]))) if "order" in column else values


def frame_to_json(frame: pl.DataFrame) -> list[dict[str, Any]]:
    return [column_to_json(column) for column in frame]


def frame_from_json(columns: list[dict[str, Any]]) -> pl.DataFrame:
    series = list(map(column_from_json, columns))
    names = distinct_names(column.name for column in series)
    return pl.DataFrame(dict(zip(names, series, strict=True)))


def input_to_json(data: Input) -> dict[str, Any]:
    width = len(data.matrix_names) + len(data.frame.collect_schema())
    width += sum(len(block.names) for block in data.lookups.blocks())
    if (cells := data.count_rows() * width) > MAX_CELLS:
        raise HdgramError(
            f"A spec file holds a table of up to {MAX_CELLS:,} cells, and this one has {cells:,}. "
            "Write it to a file, as with sink('data.parquet'), and begin with hd(path)."
        )
    members = [[key, sorted(names)] for key, names in (data.members or {}).items()]
    lookups = data.lookups
    extras = {
        "matrix": len(data.matrix_names), "bare": data.bare, "labels": list(data.labels),
        "arrays": {name: list(parts) for name, parts in data.spread.items()}, "members": members,
        "seconds": list(data.seconds), "headless": data.headless, "omitted": dict(data.omitted),
        "omitted_text": data.omitted_text, "embedded": data.embedded,
        "raw": _block_to_json(lookups.raw), "displaced": _block_to_json(lookups.displaced),
        "embeddings": {name: _block_to_json(own) for name, own in lookups.embeddings.items()},
        "colors": dict(lookups.colors),
        "feature_info": data.feature_info is not None and frame_to_json(data.feature_info),
    }  # fmt: skip
    return {
        "table": frame_to_json(data.as_frame()),
        **{name: value for name, value in extras.items() if value},
    }


def input_from_json(saved: dict[str, Any]) -> Input:
    """The last `matrix` columns came as one matrix."""
    frame = frame_from_json(saved["table"])
    names = tuple(frame.columns[frame.width - int(saved.get("matrix", 0)) :])
    members = {key: frozenset(map(str, own)) for key, own in saved.get("members", ())}
    if members and not set(frame[DATASET]) <= members.keys():
        raise ValueError("members do not match the dataset column")
    if not all(dtype.is_numeric() or dtype == pl.Boolean for dtype in frame.select(names).dtypes):
        raise ValueError("a matrix holds only numbers")
    frame = without_nan(frame)
    return Input(
        frame.drop(names) if len(names) < frame.width else pl.DataFrame(),
        matrix=frame.select(names).to_numpy(order="c") if names else None,
        matrix_names=names,
        bare=bool(saved.get("bare") and names),
        labels=tuple(map(str, saved.get("labels", ()))),
        spread={name: tuple(map(str, parts)) for name, parts in saved.get("arrays", {}).items()},
        members=members or None,
        feature_info=frame_from_json(saved["feature_info"]) if "feature_info" in saved else None,
        seconds=tuple(map(str, saved.get("seconds", ()))),
        headless=bool(saved.get("headless")),
        omitted={str(name): str(why) for name, why in saved.get("omitted", {}).items()},
        omitted_text=int(saved.get("omitted_text", 0)),
        embedded=bool(saved.get("embedded")),
        lookups=_lookups_from_json(saved, len(frame)),
    )


def _block_to_json(block: InMemoryFeatures | None) -> Any:
    return block and frame_to_json(frame_of(dense(block.values), block.names))


def _lookups_from_json(saved: dict[str, Any], rows: int) -> Lookups:
    def block(columns: Any) -> InMemoryFeatures:
        if len(frame := frame_from_json(columns)) != rows:
            raise ValueError("a stored array differs from the table in length")
        return InMemoryFeatures(tuple(frame.columns), as_floats(frame), ROW)

    raw, displaced = (block(saved[key]) if key in saved else None for key in ("raw", "displaced"))
    embeddings = {name: block(own) for name, own in saved.get("embeddings", {}).items()}
    colors = {
        name: {k: str(c) for k, c in own.items()} for name, own in saved.get("colors", {}).items()
    }
    return Lookups(raw, displaced, embeddings, colors)
