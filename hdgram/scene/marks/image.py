"""`image`: rows as small pictures of their own features."""

import numpy as np
import polars as pl

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, dense
from hdgram.records.kinds import Many, Number, Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.guides.spacing import spaced
from hdgram.scene.marks.mark import Mark
from hdgram.scene.model import Layer
from hdgram.scene.pictures import data_url, to_picture
from hdgram.scene.scales import palettes


@register
class Image(Mark):
    verb = "image"
    reads_features = True
    shape: tuple[int, ...] | None = option(Many(Whole(1)), default=None)
    size: float = option(Number(4, 400), default=20)

    def layers(self, ctx: MarkContext) -> list[Layer]:
        panel, table = ctx.panel, ctx.panel.table.in_memory()
        # Datasets of different widths have the same pixels only once they are aligned.
        versions = [panel.input_features(), *table.history[1:]]
        features = next((f for f in versions if self._fits(len(f.names))), versions[0])
        shape = self._shape(len(features.names))
        order = panel.rng().permutation(ctx.members)[:5_000]
        boxes = np.full((len(order), 2), self.size + 1)
        centres = ctx.pixels(ctx.everything.at[order])
        free = spaced(centres[:, None], boxes, ctx.frame.width, ctx.frame.height)
        shown = order[free >= 0]
        if not len(shown):
            return []
        pixels = np.nan_to_num(dense(features.read(table.frame[shown]))).reshape(-1, *shape)
        pixels = (pixels - pixels.min()) / (np.ptp(pixels) or 1)
        color = panel.channels.get("color")
        inks = palettes.rgb([panel.theme.ink]).repeat(len(shown), 0)
        if color and color.scale.labels is None:
            inks = color.visual()[shown]
        elif color:  # thin strokes need the contrast of text
            strong = [palettes.readable(own, panel.theme.page) for own in color.scale.range]
            inks = palettes.rgb(strong)[color.values[shown]]
        urls = [
            data_url(to_picture(self._rgba(p, ink, panel.theme.page)))
            for p, ink in zip(pixels, inks, strict=True)
        ]
        if len(shown) < len(ctx.members):
            ctx.notes.append(f"pictures are shown for {len(shown):,} rows, so that none overlap")
        hover = {**panel.hover, "row": pl.Series(panel.ids)}
        if color and color.scale.labels is not None:
            hover = {color.scale.title: pl.Series(color.scale.labels).gather(color.values), **hover}
        rows = ctx.everything.replaced(hover=hover).take(shown)
        rows = rows.replaced(text=pl.Series(urls), channels={}, ids=None)
        return [Layer("image", rows, size=self.size)]

    def _fits(self, count: int) -> bool:
        return count > 1 and count == np.prod(self.shape or (round(count**0.5),) * 2)

    def _shape(self, count: int) -> tuple[int, ...]:
        shape = self.shape or (round(count**0.5),) * 2
        if np.prod(shape) != count or len(shape) < 2 or shape[2:] not in ((), (3,)):
            raise HdgramError(
                f"image() cannot lay {count:,} features out as {shape}. Give shape=(height, width) "
                "or (height, width, 3), whose product is the number of features."
            )
        return shape

    def _rgba(self, pixels: Array, ink: Array, page: str) -> Array:
        """Opaque, and enlarged so that browsers do not blur it."""
        paper = palettes.rgb([page])[0]
        rgb = pixels if pixels.ndim == 3 else paper + pixels[:, :, None] * (ink - paper)
        side = max(rgb.shape[:2])
        zoom, stride = max(1, int(2 * self.size) // side), max(1, side // int(3 * self.size))
        rgb = rgb[::stride, ::stride].repeat(zoom, axis=0).repeat(zoom, axis=1)
        return np.dstack([rgb, np.ones(rgb.shape[:2])])
