"""The columns or categories of a correspondence analysis, among its rows."""

from collections.abc import Sequence

import polars as pl

from hdgram.methods.arrays import Array
from hdgram.scene.context import MarkContext
from hdgram.scene.guides.labels import Labels
from hdgram.scene.model import Layer, Rows
from hdgram.scene.text import clean


def column_layers(
    ctx: MarkContext, coordinates: Array, names: Sequence[str], beneath: Sequence[Layer]
) -> list[Layer]:
    """The first get the best places for their names."""
    at, texts = ctx.frame.inside(coordinates), [clean(name) for name in names]
    rows = Rows(at, hover={"column": pl.Series(texts)})
    ink = ctx.panel.theme.ink
    dots = Layer("point", rows, ink, size=40, symbol="diamond", halo=True, reaches=True)
    words, shown = Labels(ctx, 10, [*beneath, dots]).beside(at, texts, gap=4)
    if unnamed := len(at) - len(shown):
        ctx.notes.append(f"no room to name {unnamed:,} of the diamonds")
    return [dots, *words]
