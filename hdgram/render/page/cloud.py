"""A plot's rows as a page holds them: where each is, how it looks, and what it says."""

from typing import Any

import numpy as np
import polars as pl

from hdgram.methods.arrays import Array
from hdgram.render.page.blobs import Blobs
from hdgram.render.vega.datasets import rounded
from hdgram.render.vega.formula import Formula, spelled
from hdgram.scene.coords.systems import Flat, Value
from hdgram.scene.marks.raster import upper_weights
from hdgram.scene.marks.sampling import precedence
from hdgram.scene.model import Layer, Plot, Rows
from hdgram.scene.pose import posed
from hdgram.scene.scales import palettes
from hdgram.scene.scales.scale import Encoded
from hdgram.scene.scales.themes import Theme
from hdgram.scene.text import as_text, clean

Part = dict[str, Any]
#: Bits of a position's fraction: a thousandfold zoom in a plane, and twentyfold in many dimensions.
FLAT_BITS, _TOURED_BITS = 19, 14
#: A column as its distinct texts, and each row's place among them.
Coded = tuple[list[str | None], Array]


def cloud(layer: Layer, plot: Plot, theme: Theme, blobs: Blobs) -> Part:
    rows, channels = layer.rows, {n: _coded_channel(own) for n, own in layer.rows.channels.items()}
    assert rows.ids is not None
    own = {"ids": blobs.codes(np.diff(rows.ids, prepend=0)), "kernel": _kernel(layer, plot)}
    own |= positions(rows, plot, blobs)
    own["fields"] = _fields(rows, plot, channels, blobs)
    if rows.tick is not None:
        own["tick"] = blobs.codes(rows.tick)
    if (color := rows.channels.get("color")) and color.scale.labels is not None:
        own["color"] = {**_column(channels["color"], blobs), "swatches": color.scale.range}
    if rows.link is not None:
        own["link"] = _column(_coded(rows.link), blobs)
    if rows.picture is not None:
        from hdgram.render.page.thumbnails import thumbnails

        sources, codes = _distinct(rows.picture)
        urls = blobs.texts(thumbnails(sources), is_packed=True)
        own["picture"] = {"levels": urls, "codes": blobs.codes(codes)}
    if rows.neighbors is not None and (k := rows.neighbors.list.len().max()):
        lists = rows.neighbors.list.to_array(int(k)).to_frame().select(pl.first().arr.to_struct())  # type: ignore[arg-type]
        own["neighbors"] = blobs.codes(
            lists.to_series().struct.unnest().select(pl.all() + 1).fill_null(0).to_numpy(order="c")
        )
    if layer.live or (color and color.scale.raised):
        own["looks"] = _looks(layer, channels, theme, blobs)
    if layer.live:
        own["live"] = layer.live._asdict()
    return own


def positions(rows: Rows, plot: Plot, blobs: Blobs) -> Part:
    """Evenly spaced, and from their median, so that a far outlier costs the rest no digits."""
    stops, system = rows.at[:, None] if rows.stops is None else rows.stops, plot.coordinates
    centre = np.zeros(2)
    if type(system) is Flat and len(rows):
        stops = np.stack([system.x.even(stops[:, :, 0]), system.y.even(stops[:, :, 1])], axis=2)
        centre = np.nan_to_num(np.median(stops[:: len(stops) // 1_000 + 1, 0], axis=0))
        stops = stops - centre
    bits = FLAT_BITS if stops.shape[2] <= 3 else _TOURED_BITS
    columns = [[blobs.floats(column, bits) for column in stop.T] for stop in stops.swapaxes(0, 1)]
    return {"stops": columns, "centre": centre.tolist(), "bits": bits}


def _kernel(layer: Layer, plot: Plot) -> Part:
    """The scene's own formulas for one row, which read the same in JavaScript as in Vega."""
    lines: list[str] = []

    def named(value: Value) -> Formula:
        lines.append(f"const v{len(lines)} = {spelled(value)};")
        return Formula(f"v{len(lines) - 1}")

    ends = ((Formula(f"a{j}[i]"), Formula(f"z{j}[i]")) for j in range(layer.rows.at.shape[1]))
    is_morph, shape = layer.rows.stops is not None, np.shape(plot.coordinates.basis(None))
    point = np.array([named(a + (z - a) * Formula("share") if is_morph else a) for a, z in ends])
    basis = (
        np.array([Formula(f"b{j}_{i}") for i, j in np.ndindex(shape)]).reshape(shape)
        if shape
        else None
    )
    pose = posed(layer, plot.coordinates, basis, point, None, named)
    cues = {"fade": pose.fade, "growth": pose.growth, "nearness": pose.nearness}
    return {
        "lines": lines,
        "place": [spelled(value) for value in pose.places[:2]],
        "cues": {name: spelled(cue) for name, cue in cues.items() if isinstance(cue, Formula)},
    }


def _fields(rows: Rows, plot: Plot, channels: dict[str, Coded], blobs: Blobs) -> list[Part]:
    """The lines of a tooltip. The script reads a numeric axis's values off the positions."""
    fields = {
        clean(title): {**_column(_coded(values), blobs), "searched": title in rows.searched}
        for title, values in rows.hover.items()
    }
    for name, coded in channels.items():
        fields.setdefault(rows.channels[name].scale.title or name, _column(coded, blobs))
    system = plot.coordinates
    for j, axis in enumerate((system.x, system.y) if type(system) is Flat else ()):
        if not axis.name or axis.name in fields:
            continue
        if axis.kind == "category":
            codes = np.clip(np.floor(rows.at[:, j] + 0.5), 0, len(axis.categories) - 1)
            fields[axis.name] = _column((list(axis.categories), codes), blobs)
        elif axis.kind == "time" or (np.abs(rows.at[:, j]) % 1 == 0).all():
            values = _as_times(rows.at[:, j]) if axis.kind == "time" else pl.Series(rows.at[:, j])
            fields[axis.name] = _column(_coded(values), blobs)
        else:
            fields[axis.name] = {"axis": j, "isLog": axis.kind == "log"}
    return [{"title": title, **field} for title, field in fields.items()]


def _looks(layer: Layer, channels: dict[str, Coded], theme: Theme, blobs: Blobs) -> Part:
    """A code for each row, and for each code its colour, size and so on."""
    codes = np.zeros(len(layer.rows), np.int64)
    for number, name in enumerate(layer.channels):
        codes = codes * len(channels[name][0]) + channels[name][1]
        codes = np.unique(codes, return_inverse=True)[1] if number else codes
    examples = np.zeros(codes.max(initial=0) + 1, int)
    examples[codes] = np.arange(len(codes))
    own = {
        name: Encoded(scale, values[examples])
        for name, (scale, values) in layer.channels.items()
        if len(values)
    }
    color, keys = own.get("color"), precedence(own, theme)
    rgb = (
        color.visual()
        if color
        else palettes.rgb([layer.color or theme.ink]).repeat(len(examples), 0)
    )
    shapes = own["shape"].visual() if "shape" in own else np.full(len(examples), layer.symbol)
    looks = {
        "code": blobs.codes(codes),
        "rgb": blobs.codes(np.rint(rgb * 255)),
        "shape": blobs.texts(shapes.tolist()),
    }
    looks |= {name: blobs.floats(own[name].visual()) for name in ("size", "opacity") if name in own}
    if keys:
        looks["rank"] = blobs.codes(
            np.unique(np.column_stack(keys[::-1]), axis=0, return_inverse=True)[1]
        )
    if color and color.scale.raised:
        looks["weight"] = blobs.floats(upper_weights(color))
    return looks


def _column(coded: Coded, blobs: Blobs) -> Part:
    return {"levels": blobs.texts(coded[0]), "codes": blobs.codes(coded[1])}


def _distinct(values: pl.Series) -> tuple[pl.Series, Array]:
    codes = values.rank("dense").fill_null(0).to_numpy().astype(np.int64) - (not values.has_nulls())
    examples = np.zeros(codes.max(initial=-1) + 1, int)
    examples[codes] = np.arange(len(codes))
    return values[examples], codes


def _coded(values: pl.Series) -> Coded:
    is_odd = values.dtype.is_nested() or values.dtype in (pl.Object, pl.Null)
    levels, codes = _distinct(as_text(values) if is_odd else values)
    return as_text(levels).to_list(), codes


def _coded_channel(encoded: Encoded) -> Coded:
    scale, values = encoded
    if scale.labels is not None:
        return list(scale.labels), values
    if scale.is_time:
        return _coded(_as_times(values))
    series = rounded(values, 7)
    return _coded(
        series if (series % 1 == 0).all() or len(series) <= 100_000 else rounded(values, 4)
    )


def _as_times(milliseconds: Array) -> pl.Series:
    return pl.Series(milliseconds, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("ms"))
