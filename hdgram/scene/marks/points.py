"""`points`, the default mark."""

from hdgram.records.kinds import Number
from hdgram.records.record import option
from hdgram.scene.channels import ColorText
from hdgram.scene.marks.mark import Mark
from hdgram.scene.model import Layer, Rows
from hdgram.scene.raster import raster
from hdgram.scene.sheet import MarkContext


class Points(Mark):
    verb = "points"
    draws_rows = True
    size: float | None = option(Number(0, 10_000), default=None)
    color: str | None = option(ColorText(), default=None)
    opacity: float | None = option(Number(0, 1), default=None)

    def layers(self, sheet: MarkContext) -> list[Layer]:
        if not sheet.rastered:
            return [self.layer(sheet, sheet.rows)]
        # The sample stays, unseen, to answer the pointer and to carry the legend.
        hidden = self.layer(sheet, sheet.rows).replaced(opacity=0, size=30, halo=False)
        shown = {k: v for k, v in hidden.rows.channels.items() if k == "color"}
        everything = self.layer(sheet, sheet.everything.replaced(hover={}).take(sheet.members))
        return [
            raster(sheet, everything),
            hidden.replaced(rows=hidden.rows.replaced(channels=shown)),
        ]

    def layer(self, sheet: MarkContext, rows: Rows) -> Layer:
        own = {name for name in self.options if getattr(self, name) is not None}
        if own & rows.channels.keys():
            rows = rows.replaced(channels={k: v for k, v in rows.channels.items() if k not in own})
        size = sheet.point_size() if self.size is None else self.size
        return Layer(
            "point",
            rows,
            sheet.panel.ink(self.color),
            sheet.point_opacity() if self.opacity is None else self.opacity,
            size,
            sheet.panel.constants.get("shape", "circle"),
            halo=sheet.crowd <= 600 and size > 20,
        )
