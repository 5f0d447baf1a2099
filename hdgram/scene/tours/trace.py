"""The trace of a guided tour's index."""

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.scene.context import Panel
from hdgram.scene.coords.systems import Axis, Flat
from hdgram.scene.model import Layer, Motion, Plot, Rows
from hdgram.scene.scales.scale import span

_WIDTH = 175


def trace_plot(panel: Panel, values: Array, order: Array, still: int, seconds: float) -> Plot:
    """The index along the route, with a dot where the tour is."""
    values = np.where(np.isfinite(values), values, np.nan)
    at, (low, high) = np.column_stack([np.arange(len(values)), values]), span(values, "index")
    room = 0.08 * (high - low)
    axes = (
        Axis("progress of the search", (-0.03 * len(at), 1.03 * len(at)), ticks=False),
        Axis("score of the view", (low - room, high + room)),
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
        _WIDTH,
        80,
        motion=Motion(len(order), still=still),
        seek=order,
        keeps_size=(True, True),
        duration=seconds,
    )
