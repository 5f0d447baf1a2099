"""`animate(on="method")`: the same rows travel between compared embeddings."""

from functools import reduce

import numpy as np
import polars as pl

from hdgram.errors import Caveat, HdgramError
from hdgram.methods.arrays import Array, polar
from hdgram.scene.context import MarkContext, Panel
from hdgram.scene.coords.framing import Frame
from hdgram.scene.coords.placement import Placement
from hdgram.scene.coords.systems import Axis
from hdgram.scene.marks.points import Points
from hdgram.scene.model import Figure, Layer, Motion, Rows
from hdgram.scene.scales.scale import span
from hdgram.scene.text import clean
from hdgram.scene.views.animate import Animate, readout
from hdgram.scene.views.scatter import Scatter


def morph(panels: list[Panel], option: str, animate: Animate) -> Figure:
    first = panels[0]
    if unused := animate.chosen().keys() & {"by", "tail", "trail"}:
        raise HdgramError(f"animate({min(unused)}=…) is for paths through time, not for a morph.")
    first.applied.add("points")
    stops = _matched(panels)
    axes = tuple(
        Axis("", span(stops[:, :, j].ravel(), ""), ticks=False) for j in range(stops.shape[2])
    )
    times = pl.Series([clean(panel.variant.titles[option]) for panel in panels])
    first.note(
        Caveat("the maps were rotated and scaled to match; positions between them mean nothing")
    )

    class Morph(Scatter):
        def layers(self, ctx: MarkContext) -> tuple[list[Layer], Motion | None]:
            count, drawn = len(stops), ctx.drawn
            points = first.variant.last(Points) or Points()
            motion = Motion(count, eased=True, still=0)
            if ctx.live is not None:
                return [points.of_rows(ctx), readout(ctx, times)], motion
            rows = ctx.everything.take(drawn.repeat(count)).replaced(
                at=ctx.frame.inside(stops[:, drawn].swapaxes(0, 1).reshape(-1, len(axes))),
                path=np.arange(len(drawn)).repeat(count),
                tick=np.tile(np.arange(count), len(drawn)),
            )
            heads = points.layer(ctx, rows).replaced(role="head")
            return [heads, readout(ctx, times)], motion

        def samples(self, layers: list[Layer]) -> bool:
            return not any(layer.live for layer in layers)

        def rows(self, frame: Frame) -> Rows:
            every = frame.inside(stops.reshape(-1, len(axes))).reshape(stops.shape).swapaxes(0, 1)
            return super().rows(frame).replaced(stops=every if first.live else None)

    return Morph(first, Placement(stops[0], axes, True)).figure()


def _matched(panels: list[Panel]) -> Array:
    """(panels, rows of the first, dims): each centred, of unit size, and turned to the last."""
    placed = [panel.placement().at for panel in panels]
    if len({at.shape[1] for at in placed}) > 1 or placed[0].shape[1] < 2:
        raise HdgramError(
            "animate() can morph only between embeddings that are all 2-D or all 3-D."
        )
    drawn = [p.ids[np.isfinite(at).all(axis=1)] for p, at in zip(panels, placed, strict=True)]
    shared = reduce(np.intersect1d, drawn)
    stops = np.full((len(panels), *placed[0].shape), np.nan)
    rows, previous = np.searchsorted(panels[0].ids, shared), None
    for stop, panel, at in zip(stops, panels, placed, strict=True):
        x = at[np.searchsorted(panel.ids, shared)]
        x = x - x.mean(axis=0)
        x /= np.sqrt(np.square(x).mean()) or 1
        stop[rows] = previous = x if previous is None else x @ polar(x.T @ previous)
    return stops
