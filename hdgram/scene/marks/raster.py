"""Many points as one picture, in which every row counts and none hides another."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, spans
from hdgram.scene.context import MarkContext, Panel
from hdgram.scene.coords.placement import XY
from hdgram.scene.coords.systems import Flat
from hdgram.scene.model import Layer
from hdgram.scene.pictures import picture_layer, to_picture
from hdgram.scene.scales import palettes
from hdgram.scene.scales.scale import Encoded
from hdgram.scene.text import as_numbers
from hdgram.scene.views.facet import Facet


class Shading(NamedTuple):
    """The rules of a raster, which a page's script follows too."""

    #: Cells per screen pixel along each side, and the most along the side of a square plot.
    detail: float = 1.5
    most_cells: int = 640
    #: The opacity of a lone row, beneath and among those that stand out.
    faintest: tuple[float, float] = (0.35, 0.7)
    #: The share of the inked cells that are not yet opaque.
    quantile: float = 0.99
    #: If no more rows than this stand out, each is a solid dot.
    rare_rows: int = 2_000


SHADING = Shading()


def upper_weights(color: Encoded) -> Array:
    """Zero for rows that do not stand out. The highest all but decide a cell's colour."""
    heights = color.prominence() / max(map(abs, color.scale.domain))
    return np.where(heights > 0, np.clip(heights, 1e-3, 1) ** 4, 0)


def streams(ctx: MarkContext) -> bool:
    """Whether the raster can count the whole table that this plot's rows are a sample of."""
    panel, coordinates = ctx.panel, ctx.frame.coordinates
    xy = panel.variant.last(XY)
    named = [*(xy.columns() if xy else ()), *(panel.coloring or ())[:1]]
    is_plain = ctx.dims == 2 and "category" not in coordinates.kinds
    is_faceted = panel.variant.last(Facet)
    return (
        bool(panel.table.whole)
        and is_plain
        and not is_faceted
        and all(isinstance(n, str) for n in named)
    )


def _tally(coordinates: Flat, width: int, height: int, at: Array, color: Encoded | None) -> Array:
    """(layers, 5, cells): sums of the rows' weighted red, green and blue, weights, and count.

    Rows that stand out have an upper layer.
    """
    is_layered = color is not None and bool(color.scale.raised)
    sums = np.zeros((1 + is_layered, 5, height * width))
    for span in spans(len(at), 1_000_000):
        x, y = np.floor(coordinates.pixels(at[span], width, height).T)
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        cells = ((height - 1 - y) * width + x)[inside].astype(np.intp)
        if color is None:
            np.add.at(sums[0, 4], cells, 1.0)
            continue
        own = color.take(span).take(inside)
        if is_layered:
            up = (weights := upper_weights(own)) > 0
            _add(sums[0], cells[~up], own.visual()[~up])
            _add(sums[1], cells[up], own.visual()[up], weights[up])
        else:
            _add(sums[0], cells, own.visual())
    return sums


def _add(sums: Array, cells: Array, tints: Array, weights: Array | None = None) -> None:
    np.add.at(sums[4], cells, 1.0)
    if weights is not None:
        np.add.at(sums[3], cells, weights)
    for total, tint in zip(sums, tints.T, strict=False):
        np.add.at(total, cells, tint if weights is None else tint * weights)


def _tally_whole(
    panel: Panel, tally: Callable[[Array, Encoded | None], Array], *, colored: bool
) -> Array:
    whole, xy = panel.table.whole, panel.variant.last(XY)
    assert whole is not None
    column, encoder = panel.coloring if colored and panel.coloring else (None, None)
    places = xy.columns() if xy else list(whole.features.names)
    pick, needed = whole.picker(places)
    pick_color, also = whole.picker([column] if column else [], original=True)

    def summarise(batch: pl.DataFrame) -> Array:
        rows = pick(batch)
        at = np.column_stack([as_numbers(rows[name]) for name in places])
        return tally(at, encoder(pick_color(batch).to_series()) if encoder else None)

    return whole.map_reduce_batches(summarise, [*needed, *also])


def raster(ctx: MarkContext, points: Layer) -> Layer:
    """A cell's colour is the mean of its rows', and its opacity the log of their count."""
    frame, rows = ctx.frame, points.rows
    detail = min(SHADING.detail, SHADING.most_cells / np.sqrt(frame.width * frame.height))
    if ctx.panel.detail:  # for print, where no cap on the cells holds
        detail = ctx.panel.detail
        size = 150 * frame.width * frame.height * detail**2
        require_memory(size, "An image of the points", "Lower save(dpi=…)")
    width, height = round(frame.width * detail), round(frame.height * detail)
    side = max(1, round(2 * detail / SHADING.detail)) if ctx.panel.detail else 2
    color, tally = rows.channels.get("color"), partial(_tally, frame.coordinates, width, height)
    layers = (
        _tally_whole(ctx.panel, tally, colored=bool(color))
        if streams(ctx)
        else tally(rows.at, color)
    )
    ink = palettes.rgb([points.color or ""])[0] if color is None else None
    rgba = np.zeros((height * width, 4), np.float32)
    for is_upper, sums in enumerate(layers):
        is_rare = bool(is_upper) and sums[4].sum() <= SHADING.rare_rows
        spread = partial(_spread, width=width, side=side * (1 + is_rare))
        count = spread(sums[4])
        inked = np.flatnonzero(count)
        count, faintest = count[inked], 1 if is_rare else SHADING.faintest[is_upper]
        weights = spread(sums[3])[inked] if is_upper else count
        for part in range(3):
            own = spread(sums[part])[inked] / weights if ink is None else ink[part]
            rgba[inked, part] = own
        top = np.log(max(np.quantile(count, SHADING.quantile), 2)) if len(count) else 1
        opacity = np.minimum(faintest + (1 - faintest) * np.log(count) / top, 1)
        rgba[inked, 3] = np.maximum(opacity, rgba[inked, 3])
    corners = ctx.from_pixels(np.array([[0, 0], [frame.width, frame.height]]))
    return picture_layer(to_picture(rgba.reshape(height, width, 4)), corners).replaced(guide=True)


def _spread(cells: Array, width: int, side: int) -> Array:
    """Widen each cell to a square of this `side`, so that a lone row can be seen."""
    grid = cells.reshape(-1, width).astype(np.float32)
    for step in range(side - 1):
        view = grid[::-1, ::-1] if step % 2 else grid
        view[1:] += view[:-1]
        view[:, 1:] += view[:, :-1]
    return grid.ravel()
