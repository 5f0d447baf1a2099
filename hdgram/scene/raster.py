"""Many points as one picture, in which every row counts and none hides another."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from hdgram.methods.arrays import Array, spans
from hdgram.scene import palettes
from hdgram.scene.coordinates import Flat
from hdgram.scene.model import Layer, Rows
from hdgram.scene.pictures import data_url
from hdgram.scene.placement import XY
from hdgram.scene.scales import Encoded
from hdgram.scene.sheet import Panel, Sheet
from hdgram.scene.text import as_numbers

#: Raster cells per screen pixel, along each side.
_DETAIL = 1.5
_FAINTEST = 0.35


def streams(sheet: Sheet) -> bool:
    """Whether the raster can count the whole table that this sheet's rows are a sample of."""
    panel, coordinates = sheet.panel, sheet.frame.coordinates
    xy = panel.variant.last(XY)
    named = [*(xy.columns() if xy else ()), *(panel.coloring or ())[:1]]
    is_plain = sheet.dims == 2 and "category" not in (coordinates.x.kind, coordinates.y.kind)
    is_faceted = any(record.verb == "facet" for record in panel.variant.records)
    return (
        bool(panel.table.whole)
        and is_plain
        and not is_faceted
        and all(isinstance(n, str) for n in named)
    )


def _tally(coordinates: Flat, width: int, height: int, at: Array, color: Encoded | None) -> Array:
    """For each cell, the sums of its rows' red, green and blue, and their count."""
    sums = np.zeros((4, height * width))
    for span in spans(len(at), 1_000_000):
        x, y = np.floor(coordinates.pixels(at[span], width, height).T)
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        cells = ((height - 1 - y) * width + x)[inside].astype(np.intp)
        np.add.at(sums[3], cells, 1.0)
        if color is not None:
            tints = Encoded(color.scale, color.values[span][inside]).visual()
            for total, tint in zip(sums, tints.T, strict=False):
                np.add.at(total, cells, tint)
    return sums


def _tally_whole(
    panel: Panel, tally: Callable[[Array, Encoded | None], Array], *, colored: bool
) -> Array:
    whole, xy = panel.table.whole, panel.variant.last(XY)
    assert whole is not None
    column, encoder = panel.coloring if colored and panel.coloring else (None, None)
    places = xy.columns() if xy else list(whole.features.names)
    pick, needed = whole.picker([*places, *([column] if column else [])])

    def summarise(batch: pl.DataFrame) -> Array:
        rows = pick(batch).fill_nan(None)
        at = np.column_stack([as_numbers(rows[name]) for name in places])
        return tally(at, encoder(rows[column]) if encoder and column else None)

    return whole.total_of(summarise, needed)


def raster(sheet: Sheet, points: Layer) -> Layer:
    """A cell's colour is the mean of its rows', and its opacity the log of their count."""
    frame, rows = sheet.frame, points.rows
    detail = min(_DETAIL, 640 / np.sqrt(frame.width * frame.height))
    width, height = int(frame.width * detail), int(frame.height * detail)
    color, tally = rows.channels.get("color"), partial(_tally, frame.coordinates, width, height)
    sums = (
        _tally_whole(sheet.panel, tally, colored=bool(color))
        if streams(sheet)
        else tally(rows.at, color)
    )
    count = _spread(sums[3], width)
    inked = np.flatnonzero(count)
    count, rgba = count[inked], np.zeros((height * width, 4), np.float32)
    for part, own in enumerate(
        palettes.rgb([points.color or ""])[0] if color is None else sums[:3]
    ):
        rgba[inked, part] = own if color is None else _spread(own, width)[inked] / count
    top = np.log(max(np.quantile(count, 0.99), 2)) if len(count) else 1
    rgba[inked, 3] = np.minimum(_FAINTEST + (1 - _FAINTEST) * np.log(count) / top, 1)
    url = data_url(rgba.reshape(height, width, 4))
    corners = sheet.from_pixels(np.array([[0, 0], [frame.width, frame.height]]))
    return Layer("image", Rows(corners[:1], corners[1:], text=pl.Series([url])), guide=True)


def _spread(cells: Array, width: int) -> Array:
    """Widen each cell to 2 × 2, so that a lone row can be seen."""
    grid = cells.reshape(-1, width).astype(np.float32)
    grid[1:] += grid[:-1]
    grid[:, 1:] += grid[:, :-1]
    return grid.ravel()
