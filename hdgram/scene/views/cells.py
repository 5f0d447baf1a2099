"""Cells on two categorical axes, which the heat maps share."""

import numpy as np
import polars as pl
from PIL.Image import Resampling

from hdgram.methods.arrays import Array
from hdgram.scene.model import Layer, Rows
from hdgram.scene.pictures import picture_layer, to_picture
from hdgram.scene.scales.scale import Encoded, Scale
from hdgram.scene.text import distinct_labels

#: With more cells than this, a heat map is one picture.
VECTOR_CELLS = 5_000


def cell_rows(values: Array, scale: Scale, down: pl.Series, across: pl.Series) -> Rows:
    """The centre of each of the (y, x) values, row by row, named by the two series on hovering."""
    y, x = np.indices(values.shape).reshape(2, -1)
    titles = distinct_labels([down.name, across.name])
    hover = {titles[0]: down.gather(y), titles[1]: across.gather(x)}
    at = np.column_stack([x, y]).astype(float)
    return Rows(at, None, {"color": Encoded(scale, values.ravel())}, hover)


def cell_layers(cells: Rows, words: list[str] | None = None, tag: str = "") -> list[Layer]:
    """A rectangle for each cell, and their words in an ink that shows."""
    layers = [Layer("rect", cells.replaced(at=cells.at - 0.5, to=cells.at + 0.5), tag=tag)]
    if words is not None:
        is_dark = cells.channels["color"].visual() @ [0.3, 0.59, 0.11] < 0.5
        for own, ink in ((is_dark, "#ffffff"), (~is_dark, "#222222")):
            rows = Rows(cells.at[own], text=pl.Series(words).filter(own))
            layers.append(Layer("text", rows, ink, size=11, guide=True))
    return layers


def cell_picture(values: Array, scale: Scale, pixels: tuple[int, int]) -> Layer:
    """The (y, x) values as one picture, in which a cell is so many `pixels` wide and tall."""
    rgb = Encoded(scale, values.ravel()).visual().reshape(*values.shape, 3)
    picture = to_picture(np.dstack([rgb, np.ones(values.shape)]))
    size = picture.width * pixels[0], picture.height * pixels[1]
    corners = np.array([(0, 0), picture.size]) - 0.5
    return picture_layer(picture.resize(size, Resampling.NEAREST), corners)
