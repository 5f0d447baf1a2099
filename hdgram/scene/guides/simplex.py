"""The labelled outline of a simplex."""

import numpy as np

from hdgram.methods.arrays import helmert
from hdgram.scene.context import MarkContext
from hdgram.scene.guides.labels import Labels
from hdgram.scene.model import Layer, Rows
from hdgram.scene.text import clean


def simplex_layers(ctx: MarkContext) -> list[Layer]:
    """Edges and the corners' names, and in a triangle a line at each fifth of each part."""
    names, theme = ctx.panel.table.space.corners, ctx.panel.theme
    if not names or not ctx.shows_features:
        return []
    corners = ctx.frame.inside(helmert(len(names)))
    a, b = np.triu_indices(len(names), 1)
    edges = Layer(
        "segment",
        Rows(corners[a], corners[b]),
        theme.quiet if len(names) < 6 else theme.rule,
        guide=True,
    )
    middle = corners.mean(axis=0, keepdims=True)
    words = Labels(ctx, 12).beside(corners, [*map(clean, names)], away_from=middle, gap=6)
    layers = [edges, *(layer.replaced(guide=True) for layer in words.layers)]
    if len(names) > 3:
        return layers
    # Each line joins the points at one share of the way to a corner from the two others.
    own, shares = np.arange(3).repeat(4), np.tile([0.2, 0.4, 0.6, 0.8], 3)[:, None]
    others = np.array([[1, 2], [0, 2], [0, 1]])[own].T
    start, end = shares * corners[own] + (1 - shares) * corners[others]
    return [Layer("segment", Rows(start, end), theme.rule, 0.6, guide=True), *layers]
