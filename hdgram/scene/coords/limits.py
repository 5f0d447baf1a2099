"""Rows beyond the axis limits leave the chart, and are not merely clipped from view."""

import numpy as np
import polars as pl

from hdgram.scene.context import MarkContext
from hdgram.scene.coords.systems import Flat
from hdgram.scene.model import Layer


def within_limits(layer: Layer, ctx: MarkContext) -> Layer:
    """A path keeps, without their details, the outer vertices that a visible stretch needs."""
    rows, coordinates = layer.rows, ctx.frame.coordinates
    if layer.labels is not None:
        layer = layer.replaced(labels=within_limits(Layer("text", layer.labels), ctx).rows)
    is_of_rows = rows.ids is not None or (layer.shape == "text" and not layer.guide)
    if type(coordinates) is not Flat or not is_of_rows or not len(rows):
        return layer
    shares = coordinates.pixels(rows.at, 1, 1)
    sides = (shares > 1 + 1e-9).astype(int) - (shares < -1e-9)
    inside = ~sides.any(axis=1)
    if inside.all():
        return layer
    if rows.path is None:
        return layer.replaced(rows=rows.take(np.flatnonzero(inside)))
    # A stretch with both ends beyond the same edge cannot show.
    shows = (np.diff(rows.path) == 0) & ~(sides[1:] * sides[:-1] > 0).any(axis=1)
    kept = inside | np.r_[shows, False] | np.r_[False, shows]
    begins = np.r_[True, (np.diff(rows.path) != 0) | ~shows]
    places = pl.Series(np.arange(len(rows)))
    # An outer vertex speaks for the last inner one, or else for the first.
    inner = places.scatter(np.flatnonzero(~inside), None).to_frame("row")
    path = np.cumsum(begins[kept]) - 1
    nearest = pl.col("row").forward_fill().backward_fill().over(pl.Series(path))
    spokes = inner.filter(kept).select(nearest).to_series()
    details = {name: values.gather(spokes) for name, values in rows.hover.items()}
    link, text = (None if own is None else own.gather(spokes) for own in (rows.link, rows.text))
    text = None if text is None else text.fill_null("")
    rows = rows.take(np.flatnonzero(kept)).replaced(path=path, hover=details, link=link, text=text)
    return layer.replaced(rows=rows)
