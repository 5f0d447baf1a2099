"""In a view of dimensions: factors that show their members when clicked."""

import numpy as np

from hdgram.errors import HdgramError
from hdgram.scene.context import MarkContext
from hdgram.scene.coords.placement import XY, place_features
from hdgram.scene.model import FACTORS, MEMBERS, Layer, Rows
from hdgram.scene.scales import palettes
from hdgram.scene.scales.scale import Encoded, Scale
from hdgram.steps.dimensions import Dimensions


def correlation_scale(channel: str, title: str) -> Scale:
    return Scale(channel, title, palettes.ramp("RdBu_r", dark=False), None, (-1, 1))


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
    table, xy = members(), panel.variant.last(XY)
    start = max(i for i, stage in enumerate(run.stages) if isinstance(stage.step, Dimensions))
    try:  # members are placed as new rows would be; a view that cannot place them shows none
        for stage in run.stages[start + 1 :]:
            table = table if stage.step.selects_rows else stage.outcome.fit.apply(table)
        placement = xy.place(table) if xy else place_features(table)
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
    factors = ctx.everything.take(own).replaced(feature=own)
    panel.note("click a factor (diamond) to see its members")
    ink = panel.theme.ink
    return [
        Layer(
            "point",
            factors.replaced(channels={}, hover={}, ids=None, feature=None),
            ink,
            size=210,
            symbol="diamond",
        ),
        Layer("point", factors, panel.ink(), size=150, symbol="diamond", tag=FACTORS),
        Layer("point", rows, size=70, halo=True, tag=MEMBERS, reaches=True),
    ]
