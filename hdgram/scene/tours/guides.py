"""What helps to read a tour: its loadings, and the trace of its index."""

import numpy as np
import polars as pl

from hdgram.methods.arrays import Array
from hdgram.scene.context import Panel
from hdgram.scene.coords.systems import Axis, Flat, Touring
from hdgram.scene.model import Layer, Motion, Plot, Rows
from hdgram.scene.scales.scale import span
from hdgram.scene.text import clean

_NAMED = 10
_WIDTH, _RADIUS, _LINE = 210, 62, 14
#: The layer of axis tips, which a widget lets the user drag.
HANDLES = "handles"


def with_passengers(bases: Array, count: int) -> Array:
    """Frames with `count` more dimensions, which pass through to the view unchanged."""
    frames, p, d = bases.shape
    extended = np.zeros((frames, p + count, d + count))
    extended[:, :p, :d], extended[:, p:, d:] = bases, np.eye(count)
    return extended


def loadings_plot(panel: Panel, tour: Touring, seconds: float) -> Plot:
    """Each feature's axis in the unit circle, above a table of the current frame's loadings."""
    theme, (_, p, d) = panel.theme, tour.bases.shape
    names = pl.Series([clean(name) for name in panel.table.features.names])
    short = pl.Series([name if len(name) < 19 else name[:17] + "…" for name in names])
    is_brief = max(map(len, names)) <= 4
    strength = np.square(tour.bases[tour.still]).sum(axis=1) + np.square(tour.bases).sum(
        axis=2
    ).mean(axis=0)
    named = np.sort(np.argsort(-strength, kind="stable")[:_NAMED])
    unit, half = 1 / _RADIUS, (_WIDTH + 34 * max(d - 2, 0)) / 2 / _RADIUS
    top = 1.36 if d > 1 else -1.2
    lines = -1.45 - np.arange(len(named)) * _LINE * unit

    # Long names would pile up in the circle, so it shows their numbers in the table.
    marks = short[named] if is_brief or d == 1 else pl.Series([str(j + 1) for j in named])
    listed = short[named] if is_brief or d == 1 else marks + "  " + short[named]

    def column(x: float) -> Array:
        return np.column_stack([np.full(len(named), x), lines])

    text = Layer(
        "text",
        Rows(column(-half), text=listed),
        theme.quiet,
        size=10,
        align="left",
        flat=True,
        guide=True,
    )
    slots = half - (d - 1 - np.arange(d)) * 34 * unit
    layers = [
        text,
        *(
            text.replaced(rows=Rows(column(x), feature=named), align="right", direction=j)
            for j, x in enumerate(slots)
        ),
    ]
    if d == 1:
        tour = tour.replaced(bases=with_passengers(tour.bases, 1))
        feet = np.column_stack([np.zeros((len(named), p)), lines])
        bars = Rows(feet, np.column_stack([0.55 * np.eye(p)[named], lines]))
        layers.append(Layer("segment", bars, theme.mark, 0.8, 7, guide=True))
    else:
        angles = np.linspace(0, 2 * np.pi, 73)
        circle = Rows(np.column_stack([np.cos(angles), np.sin(angles)]), path=np.zeros(73, int))
        tips = Rows(np.eye(p), hover={"feature": names}, feature=np.arange(p))
        layers += [
            Layer("path", circle, theme.rule, flat=True, guide=True),
            Layer(
                "segment",
                Rows(np.zeros((p, p)), tips.at),
                theme.quiet,
                0.9 if p <= _NAMED else 0.4,
                guide=True,
            ),
            Layer("point", tips, theme.quiet, size=20, guide=True, tag=HANDLES),
            Layer(
                "text",
                Rows(1.1 * np.eye(p)[named], text=marks),
                theme.ink,
                size=10,
                nudge=(0, -8),
                clearing=0.1,
                guide=True,
            ),
        ]
    bottom = lines[-1] - _LINE * unit
    axes = {"x": Axis("", (-half, half), ticks=False), "y": Axis("", (bottom, top), ticks=False)}
    return Plot(
        tour.replaced(**axes),
        tuple(layers),
        round(2 * half * _RADIUS),
        round((top - bottom) * _RADIUS),
        duration=seconds,
    )


def trace_plot(panel: Panel, values: Array, order: Array, still: int, seconds: float) -> Plot:
    """The index along the route, with a dot where the tour is."""
    values = np.where(np.isfinite(values), values, np.nan)
    at, (low, high) = np.column_stack([np.arange(len(values)), values]), span(values, "index")
    room = 0.08 * (high - low)
    axes = (
        Axis("route", (-0.03 * len(at), 1.03 * len(at)), ticks=False),
        Axis("index", (low - room, high + room)),
    )
    line = Layer("path", Rows(at, path=np.zeros(len(at), int)), panel.theme.quiet, size=1.5)
    dot = Layer(
        "point",
        Rows(at[order], path=np.zeros(len(order), int), tick=np.arange(len(order))),
        panel.theme.ink,
        size=45,
        role="head",
    )
    return Plot(
        Flat(*axes),
        (line, dot),
        _WIDTH - 45,
        80,
        motion=Motion(len(order), still=still),
        seek=order,
        duration=seconds,
    )
