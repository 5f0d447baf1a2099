"""The labelled outline of a simplex."""

import itertools

import numpy as np
import polars as pl

from hdgram.methods.arrays import helmert
from hdgram.scene.context import MarkContext
from hdgram.scene.model import Layer, Rows
from hdgram.scene.text import clean


def simplex_layers(ctx: MarkContext) -> list[Layer]:
    """Edges and the corners' names, and in a triangle a line at each fifth of each part."""
    names, theme = ctx.panel.table.space.corners, ctx.panel.theme
    if not names or not ctx.shows_features:
        return []
    corners = ctx.frame.inside(helmert(len(names)))
    a, b = np.triu_indices(len(names), 1)
    words = Rows(
        corners + 0.1 * (corners - corners.mean(axis=0)),
        text=pl.Series([clean(name) for name in names]),
    )
    layers = [
        Layer(
            "segment",
            Rows(corners[a], corners[b]),
            theme.quiet if len(names) < 6 else theme.rule,
            guide=True,
        ),
        Layer("text", words, theme.ink, size=12, halo=True, guide=True),
    ]
    if len(names) > 3:
        return layers
    grid = np.array(
        [
            [
                share * corners[own] + (1 - share) * corners[other]
                for other in range(3)
                if other != own
            ]
            for own, share in itertools.product(range(3), (0.2, 0.4, 0.6, 0.8))
        ]
    )
    return [Layer("segment", Rows(grid[:, 0], grid[:, 1]), theme.rule, 0.6, guide=True), *layers]
