"""Arrows from one origin, each with its name."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from hdgram.errors import Caveat
from hdgram.methods.arrays import Array
from hdgram.scene.context import MarkContext
from hdgram.scene.coords.systems import Flat
from hdgram.scene.guides.labels import Labels
from hdgram.scene.model import Layer, Rows
from hdgram.scene.text import clean

_BARB = 7


def arrow_layers(
    ctx: MarkContext,
    origin: Array,
    tips: Array,
    names: Sequence[str],
    beneath: Sequence[Layer],
    *,
    hover: Mapping[str, pl.Series] | None = None,
    is_doubtful: Array | None = None,
) -> list[Layer]:
    """Those that are doubtful are dashed. Names keep off the layers `beneath`."""
    rows = Rows(np.broadcast_to(origin, tips.shape).copy(), tips, hover=hover or {})
    shafts = Layer("segment", rows, ctx.panel.theme.ink, 0.85, 1.2, guide=True)
    dashed = np.zeros(len(tips), bool) if is_doubtful is None else is_doubtful
    layers = [
        shafts.replaced(rows=rows.take(np.flatnonzero(own)), dash=dash)
        for own, dash in ((~dashed, ()), (dashed, (4, 3)))
        if own.any()
    ]
    if type(ctx.frame.coordinates) is Flat:
        layers.append(shafts.replaced(rows=_heads(ctx, rows.at, tips)))
    labels = Labels(ctx, 11, [*beneath, *layers])
    words, shown = labels.beside(tips, [clean(name) for name in names], away_from=rows.at)
    if unnamed := len(tips) - len(shown):
        ctx.notes.append(Caveat(f"no room to name {unnamed:,} of the arrows"))
    # A solid leader would pass for more of the arrow.
    words = [own.replaced(dash=(1, 2)) if own.shape == "segment" else own for own in words]
    return [*layers, *(layer.replaced(guide=True) for layer in words)]


def _heads(ctx: MarkContext, origins: Array, tips: Array) -> Rows:
    ends = ctx.pixels(tips) @ [1, 1j]
    back = np.exp(1j * np.angle(ctx.pixels(origins) @ [1, 1j] - ends))
    barbs = np.concatenate([ends + _BARB * back * np.exp(turn) for turn in (0.4j, -0.4j)])
    return Rows(np.tile(tips, (2, 1)), ctx.from_pixels(np.column_stack([barbs.real, barbs.imag])))
