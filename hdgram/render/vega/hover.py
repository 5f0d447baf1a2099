"""Tooltips and spoken descriptions, written here because Vega-Lite's paste titles unquoted."""

import json
from typing import Any

import polars as pl

from hdgram.render.vega.brush import position_fields
from hdgram.render.vega.datasets import Fields
from hdgram.render.vega.projection import Projection
from hdgram.scene.coords.systems import Axis, Flat
from hdgram.scene.model import Layer
from hdgram.scene.text import MISSING, UNSEEN, as_text, clean

_SPOKEN_ROWS = 1_000


def hover(layer: Layer, fields: Fields, projection: Projection) -> dict[str, Any]:
    """The mark's `tooltip`, and for a small still chart its `description`."""
    rows, plot = layer.rows, projection.plot
    if not len(rows) or layer.shape == "ellipsoid" or (rows.ids is None and not rows.hover):
        return {}
    # A whole line answers with its first row, so it may say only what holds all along it.
    is_line = layer.shape in ("path", "polygon") and not layer.is_segmented
    entries: dict[str, str] = {}
    for title, values in rows.hover.items():
        if not is_line or rows.is_steady(values):
            text = as_text(values)
            entries[clean(title)] = _or_missing(f"datum.{fields.of(text)}", text)
    for name, encoded in rows.channels.items():
        scale = encoded.scale
        if not is_line or rows.is_steady(encoded.values):
            value = f"datum.{fields.encoded(encoded)}"
            if scale.labels is None:
                value = (
                    f"isValid({value}) ? {_formatted(value, scale.is_time, 7)} : "
                    f"{json.dumps(MISSING)}"
                )
            entries.setdefault(scale.title or name, value)
    if layer.shape == "point" and type(plot.coordinates) is Flat and not layer.flat:
        places = position_fields(fields, rows.at, plot)
        for axis, field in zip(plot.coordinates.axes, places, strict=False):
            if axis.name:
                entries.setdefault(axis.name, _on_axis(f"datum.{field}", axis))
    if rows.ids is not None and (not is_line or rows.is_steady(rows.ids)) and not rows.hover:
        entries.setdefault("row", f"datum.{fields.of(rows.ids)}")
    if rows.feature is not None and projection.frame:
        entries |= {
            name: projection.loading(fields.of(rows.feature), j) for j, name in enumerate("xy")
        }
    if not entries:
        return {}
    # The tooltip plugin gives these two keys a meaning of its own, and would fetch an `image`.
    keys = [json.dumps(key + UNSEEN if key in ("title", "image") else key) for key in entries]
    pairs = (f"{key}: {value}" for key, value in zip(keys, entries.values(), strict=True))
    mark: dict[str, Any] = {"tooltip": {"expr": "{" + ", ".join(pairs) + "}"}}
    if len(rows) <= _SPOKEN_ROWS and not plot.duration:
        phrases = (f"{json.dumps(key + ': ')} + ({value})" for key, value in entries.items())
        mark |= {"aria": True, "description": {"expr": ' + "; " + '.join(phrases)}}
    return mark


def _or_missing(value: str, column: pl.Series) -> str:
    return f"{value} || {json.dumps(MISSING)}" if column.has_nulls() else value


def _formatted(value: str, is_time: bool, digits: int) -> str:
    if is_time:
        return f"utcFormat({value}, {value} % 864e5 ? '%Y-%m-%d %H:%M:%S' : '%Y-%m-%d')"
    return f"format({value}, '.{digits}~g')" if digits < 7 else value


def _on_axis(value: str, axis: Axis) -> str:
    if axis.kind == "category":
        return f"{json.dumps(axis.categories)}[round({value})]"
    return _formatted(value, axis.kind == "time", axis.digits)
