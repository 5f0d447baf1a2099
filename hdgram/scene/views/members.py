"""In a view of dimensions: factors that show their members when clicked."""

import itertools

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.scene.context import MarkContext
from hdgram.scene.coords.placement import placement_of
from hdgram.scene.guides.labels import Labels
from hdgram.scene.guides.spacing import spaced
from hdgram.scene.model import FACTORS, MEMBERS, Layer, Rows
from hdgram.scene.scales.scale import Encoded, correlation_scale
from hdgram.scene.text import as_text
from hdgram.steps.dimensions import Dimensions


def factor_layers(ctx: MarkContext) -> list[Layer]:
    panel, run = ctx.panel, ctx.panel.run
    members = run.extra("members")
    if (
        members is None
        or ctx.dims != 2
        or ctx.frame.coordinates.frames
        or "dimension" not in panel.table.metadata
    ):
        return []
    table = members()
    start = max(i for i, stage in enumerate(run.stages) if isinstance(stage.step, Dimensions))
    try:  # members are placed as new rows would be; a view that cannot place them shows none
        for stage in run.stages[start + 1 :]:
            table = table if stage.step.selects_rows else stage.outcome.fit.apply(table)
        placement = placement_of(table, panel.variant)
    except HdgramError:
        return []
    if any(axis.kind == "category" for axis in placement.axes):
        return []
    owners = {name: row for row, name in enumerate(panel.table.column("dimension"))}
    owner = np.array([owners.get(name, -1) for name in table.column("factor")])
    shown = np.flatnonzero(np.isin(owner, ctx.members) & np.isfinite(placement.at).all(axis=1))
    if not len(shown):
        return []
    strengths = Encoded(
        correlation_scale("fill", "member's r with its factor"),
        table.column("correlation").to_numpy(),
    )
    rows = Rows(
        placement.at,
        channels={"fill": strengths},
        hover={"dimension": table.column("dimension")},
        feature=owner,
    ).take(shown)
    own = np.unique(owner[shown])
    true = ctx.everything.at[own]
    factors = ctx.everything.take(own).replaced(at=_apart(ctx, true), feature=own)
    panel.note("click a factor (diamond) to see its members")
    ink = panel.theme.ink
    stalks = Layer("segment", Rows(true, factors.at), panel.theme.quiet, size=0.7)
    names = as_text(panel.table.column("dimension"))[own].to_list()
    outside = ctx.pixels(factors.at)
    outside[:, 0] += np.sign(outside[:, 0] - ctx.frame.width / 2 + 0.1)  # names go inwards
    labels = Labels(ctx, 10, [Layer("point", factors)])
    words = labels.beside(factors.at, names, away_from=ctx.from_pixels(outside), gap=9)
    return [
        stalks,
        Layer(
            "point",
            factors.replaced(channels={}, hover={}, ids=None, feature=None),
            ink,
            size=210,
            symbol="diamond",
        ),
        Layer("point", factors, panel.ink(), size=150, symbol="diamond", tag=FACTORS),
        *words.layers,
        Layer("point", rows, size=70, halo=True, tag=MEMBERS, reaches=True),
        Layer("point", Rows(factors.at, feature=own), ink, size=40, symbol="diamond", tag=MEMBERS),
    ]


def _apart(ctx: MarkContext, at: Array) -> Array:
    """Each diamond, with its name, at the nearest place where it covers no other."""
    steps = np.array(
        sorted(itertools.product(range(-6, 7), repeat=2), key=lambda s: np.hypot(2.6 * s[0], s[1]))
    )
    tries = ctx.pixels(at)[:, None] + steps * [44, 17]
    chosen = spaced(tries, np.full((len(at), 2), 15), ctx.frame.width, ctx.frame.height)
    return ctx.from_pixels(tries[np.arange(len(at)), np.maximum(chosen, 0)])
