"""Cells on two categorical axes, which the heat maps share."""

from typing import Any

import numpy as np
import polars as pl

from hdgram.methods.arrays import Array
from hdgram.scene.model import Layer, Rows
from hdgram.scene.scales.scale import Encoded, Scale

#: With more cells than this, a heat map is one picture.
VECTOR_CELLS = 5_000


def cell_layers(
    values: Array, scale: Scale, hover: dict[str, pl.Series], words: list[str] | None, **look: Any
) -> list[Layer]:
    """A cell for each of the (y, x) values, row by row, and their words in an ink that shows."""
    y, x = np.indices(values.shape).reshape(2, -1)
    at, color = np.column_stack([x, y]).astype(float), Encoded(scale, values.ravel())
    layers = [Layer("rect", Rows(at - 0.5, at + 0.5, {"color": color}, hover), **look)]
    if words is not None:
        is_dark = color.visual() @ [0.3, 0.59, 0.11] < 0.5
        for own, ink in ((is_dark, "#ffffff"), (~is_dark, "#222222")):
            layers.append(
                Layer(
                    "text",
                    Rows(at[own], text=pl.Series(words).filter(own)),
                    ink,
                    size=11,
                    guide=True,
                )
            )
    return layers
