"""A tour's loadings: each feature's named axis in the unit circle, and a table of its weights."""

import numpy as np
import polars as pl

from hdgram.engine.fitted import last_projection
from hdgram.methods.arrays import Array
from hdgram.methods.stats.scaling import Sphere
from hdgram.scene.context import Panel
from hdgram.scene.coords.systems import Axis, Touring
from hdgram.scene.guides.spacing import fanned, text_boxes
from hdgram.scene.model import Layer, Plot, Rows
from hdgram.scene.text import clean
from hdgram.scene.tours.options import MAX_FEATURES
from hdgram.scene.views.view import Brush

#: How many features the table lists, and how many of their axes are named at a time.
_LISTED, _NAMED = 10, 5
#: A shorter axis is not named, and the plot ends so far above the circle's centre.
_SHORTEST, _TOP = 0.12, 1.36
#: In pixels: the plot's width with two columns of weights, and each further column's.
_WIDTH, _COLUMN = 228, 38
_RADIUS, _LINE, _SIZE = 62, 14, 10
#: With more features, names are shipped where they stand, and do not follow a dragged axis.
_FOLLOWED = 32
#: The layer of axis tips, which a widget lets the user drag.
HANDLES = "handles"


def with_fixed_dims(bases: Array, count: int) -> Array:
    """Frames with `count` more dimensions, which pass through to the view unchanged."""
    frames, p, d = bases.shape
    extended = np.zeros((frames, p + count, d + count))
    extended[:, :p, :d], extended[:, p:, d:] = bases, np.eye(count)
    return extended


def loadings_plot(panel: Panel, tour: Touring, seconds: float, directions: list[str]) -> Plot:
    """`directions` head the columns of weights."""
    names, bases = _named_weights(panel, tour.bases)
    _, p, d = bases.shape
    strength = np.square(bases).sum(axis=2)
    listed = np.sort(np.argsort(-strength[tour.still] - strength.mean(0), kind="stable")[:_LISTED])
    short = pl.Series([name if len(name) < 21 else name[:19] + "…" for name in names])
    half = (_WIDTH + _COLUMN * max(d - 2, 0)) / 2 / _RADIUS
    # In one dimension, bars start at zero, which must lie between the names and the numbers.
    left, right = np.array([-half, half]) - (0.5 if d == 1 else 0)
    heights = -1.55 - np.arange(len(listed) + 1) * _LINE / _RADIUS
    layers = _table(panel, short, listed, directions, (left, right), heights)
    if d == 1:
        bases = with_fixed_dims(bases, 1)
        feet = np.column_stack([np.zeros((len(listed), p)), heights[1:]])
        bars = Rows(feet, np.column_stack([0.55 * np.eye(p)[listed], heights[1:]]))
        layers.append(Layer("segment", bars, panel.theme.mark, 0.8, 7, guide=True))
    else:
        layers += [*_circle(panel, names), _axis_names(panel, short, bases, half)]
    bottom, top = heights[-1] - _LINE / _RADIUS, _TOP if d > 1 else -1.35
    x, y = (Axis("", (float(a), float(b)), ticks=False) for a, b in ((left, right), (bottom, top)))
    size = round(2 * half * _RADIUS), round((top - bottom) * _RADIUS)
    return Plot(
        tour.replaced(x=x, y=y, bases=bases),
        tuple(layers),
        *size,
        duration=seconds,
        keeps_size=(True, True),
    )


def _named_weights(panel: Panel, bases: Array) -> tuple[list[str], Array]:
    """Sphered features mean nothing, so their weights are taken back to those before them."""
    table, fit = panel.table, last_projection(panel.run)
    is_steered = bases.shape[2] > 1 and any(own.is_optional for own in panel.variant.all(Brush))
    if (
        fit
        and isinstance(fit.method, Sphere)
        and len(fit.inputs) <= MAX_FEATURES
        and not is_steered
    ):
        spreads = fit.method.inverse_transform(np.eye(len(fit.names)))
        spreads = spreads - fit.method.inverse_transform(np.zeros(len(fit.names)))
        weights = (fit.method.components_ * np.linalg.norm(spreads, axis=0)).T @ bases
        return [*map(clean, fit.inputs)], weights / np.linalg.norm(weights, 2, (1, 2), True)
    titles = [title.partition(" (")[0] for title in table.space.titles]
    return [*map(clean, titles or table.features.names)], bases


def _table(
    panel: Panel,
    names: pl.Series,
    listed: Array,
    directions: list[str],
    ends: tuple[float, float],
    heights: Array,
) -> list[Layer]:
    def column(x: float) -> Array:
        return np.column_stack([np.full(len(listed), x), heights[1:]])

    theme, (left, right), top = panel.theme, ends, heights[0] + 3 / _RADIUS
    slots = right - np.arange(len(directions))[::-1] * _COLUMN / _RADIUS
    some = f" (top {len(listed)} of {len(names)})" if len(listed) < len(names) else ""
    title = Rows(np.array([[left, top]]), text=pl.Series([f"Weights{some}"]))
    text = Layer("text", title, theme.quiet, size=_SIZE, align="left", flat=True, guide=True)
    headings = Rows(np.column_stack([slots, np.full(len(slots), top)]), text=pl.Series(directions))
    start, end = (np.array([[x, top - 8 / _RADIUS]]) for x in ends)
    weights = text.replaced(color=theme.ink, align="right")
    return [
        text,
        text.replaced(rows=headings, align="right"),
        Layer("segment", Rows(start, end), theme.rule, flat=True, guide=True),
        text.replaced(rows=Rows(column(left), text=names[listed]), color=theme.ink),
        *(
            weights.replaced(rows=Rows(column(x), feature=listed), direction=j)
            for j, x in enumerate(slots)
        ),
    ]


def _circle(panel: Panel, names: list[str]) -> list[Layer]:
    theme, p, angles = panel.theme, len(names), np.linspace(0, 2 * np.pi, 73)
    circle = Rows(np.column_stack([np.cos(angles), np.sin(angles)]), path=np.zeros(73, int))
    tips = Rows(np.eye(p), hover={"feature": pl.Series(names)}, feature=np.arange(p))
    shafts = Rows(np.zeros((p, p)), tips.at)
    return [
        Layer("path", circle, theme.rule, flat=True, guide=True),
        Layer("segment", shafts, theme.quiet, 0.9 if p <= _LISTED else 0.4, guide=True),
        Layer("point", tips, theme.quiet, size=20, guide=True, tag=HANDLES),
    ]


def _axis_names(panel: Panel, names: pl.Series, bases: Array, half: float) -> Layer:
    """In each frame, the names of the longest axes."""
    lengths = np.linalg.norm(bases[:, :, :2], axis=2)
    longest = np.argsort(-lengths, axis=1, kind="stable")[:, :_NAMED]
    tips = np.take_along_axis(bases[:, :, :2], longest[:, :, None], axis=1)
    shown = np.take_along_axis(lengths, longest, axis=1) >= _SHORTEST
    boxes = text_boxes(names.to_list(), _SIZE)[longest] * shown[:, :, None]
    nudges = fanned(tips * _RADIUS, boxes, np.array([half, _TOP]) * _RADIUS) - tips * _RADIUS
    is_flat = len(names) > _FOLLOWED
    rows = Rows(
        tips[shown] if is_flat else np.eye(len(names))[longest[shown]],
        frame=np.nonzero(shown)[0],
        text=names[longest[shown]],
        nudge=(nudges[shown] * [1, -1]).round(1),
    )
    return Layer(
        "text",
        rows,
        panel.theme.ink,
        size=_SIZE,
        halo=True,
        flat=is_flat,
        guide=True,
        clearing=_SHORTEST,
    )
