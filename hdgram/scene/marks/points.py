"""`points`, the default mark."""

import polars as pl

from hdgram.methods.arrays import Array
from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.marks.mark import Mark
from hdgram.scene.marks.raster import raster
from hdgram.scene.model import Layer, Live, Rows
from hdgram.scene.scales.channels import ColorText


@register
class Points(Mark):
    verb = "points"
    keywords_only = True
    draws_rows = True
    size: float | None = option(Number(0, 10_000), default=None)
    color: str | None = option(ColorText(), default=None)
    opacity: float | None = option(Number(0, 1), default=None)

    def layers(self, ctx: MarkContext) -> list[Layer]:
        if not ctx.rastered:
            return [self.of_rows(ctx)]
        # The sample stays, unseen, to answer the pointer and to carry the legend.
        hidden = self.layer(ctx, ctx.rows).replaced(opacity=0, size=30, halo=False)
        shown = {k: v for k, v in hidden.rows.channels.items() if k == "color"}
        everything = self.layer(ctx, ctx.everything.replaced(hover={}).take(ctx.members))
        return [
            raster(ctx, everything),
            hidden.replaced(rows=hidden.rows.replaced(channels=shown)),
        ]

    def displaced(self, ctx: MarkContext, at: Array, size: float | None) -> list[Layer]:
        """The members drawn at `at`. They still tell the pointer where they truly are."""
        rows, system = ctx.everything, ctx.frame.coordinates
        moved = rows.at.astype(float)
        moved[ctx.members] = at
        true = {
            axis.name: pl.Series(values, nan_to_null=True).cast(
                pl.Datetime("ms") if axis.kind == "time" else float
            )
            for axis, values in zip((system.x, system.y), rows.at.T, strict=True)
            if axis.name and axis.kind != "category"
        }
        hover = {**(rows.hover or {"row": pl.Series(rows.ids)}), **true}
        points = Points(size=size, color=self.color, opacity=self.opacity)
        layers = points.layers(ctx.replaced(everything=rows.replaced(at=moved, hover=hover)))
        return [layer.replaced(reaches=layer.shape == "point") for layer in layers]

    def of_rows(self, ctx: MarkContext) -> Layer:
        """Those that get a mark each, or in a page all that its script is to draw."""
        if ctx.live is None:
            return self.layer(ctx, ctx.rows)
        rows = ctx.everything.take(ctx.live)
        crowds = (2**power * ctx.crowd / max(len(rows), 1) for power in range(22))
        each = (self.layer(ctx.replaced(crowd=crowd), rows) for crowd in crowds)
        dots = tuple((layer.size, layer.opacity, layer.halo) for layer in each)
        return self.layer(ctx, rows).replaced(live=Live(ctx.most_dots, dots))

    def layer(self, ctx: MarkContext, rows: Rows) -> Layer:
        own = {name for name in self.options if getattr(self, name) is not None}
        if own & rows.channels.keys():
            rows = rows.replaced(channels={k: v for k, v in rows.channels.items() if k not in own})
        size = ctx.point_size() if self.size is None else self.size
        return Layer(
            "point",
            rows,
            ctx.panel.ink(self.color),
            ctx.point_opacity() if self.opacity is None else self.opacity,
            size,
            ctx.panel.constants.get("shape", "circle"),
            halo=ctx.crowd <= 600 and size > 20,
        )
