"""`label`: words beside points, or one name at the centre of each group."""

from typing import Any

import numpy as np
import polars as pl

from hdgram.engine.markers import top_markers, top_words
from hdgram.errors import HdgramError, counted
from hdgram.methods.arrays import Array
from hdgram.records.columns import Column, ColumnOrVector
from hdgram.records.kinds import Flag, Number, Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext, Panel
from hdgram.scene.coords.systems import Flat
from hdgram.scene.guides.spacing import around, spaced, text_boxes
from hdgram.scene.marks.mark import Mark
from hdgram.scene.model import Layer, Rows
from hdgram.scene.scales.scale import Categories
from hdgram.scene.text import as_text

MAX_TRIED = 3_000
_LONGEST = 40
_WORDS = 3


@register
class Label(Mark):
    verb = "label"
    overrides = is_channel = True
    column: Any = option(ColumnOrVector(key=True), compares=True)
    centers: bool | None = option(Flag(), default=None)
    size: float | None = option(Number(4, 72), default=None)
    markers: int | None = option(Whole(1, 10), default=None)
    words: str | None = option(Column(), default=None)

    def check(self) -> None:
        if self.markers and self.words:
            raise HdgramError("label() names groups by markers= or by words=, not both.")

    @property
    def reads_features(self) -> bool | None:
        return True if self.markers else None

    def texts(self, ctx: MarkContext) -> pl.Series:
        """A label, or null, for every row of the table."""
        labels = ctx.panel.table.column(self.column, original=True)
        text = as_text(labels)
        if self.markers or self.words:
            found = self._explaining(ctx.panel, labels)
            names = found.group_by("group", maintain_order=True).agg(
                pl.col("dimension").str.join(", ")
            )
            said = as_text(labels.replace_strict(names["group"], names["dimension"], default=None))
            text = pl.select(
                pl.concat_str(text, said, separator=": ", ignore_nulls=True)
            ).to_series()
        short = pl.when(pl.first().str.len_chars() > _LONGEST).then(
            pl.first().str.head(_LONGEST - 1) + "…"
        )
        return text.to_frame().select(short.otherwise(pl.first()).replace("", None)).to_series()

    def _explaining(self, panel: Panel, labels: pl.Series) -> pl.DataFrame:
        if self.words:
            return top_words(panel.table.column(self.words), labels, _WORDS)
        if panel.table.whole:
            raise HdgramError("label(markers=…) needs all the features in memory. Add sample().")
        found = top_markers(panel.table, panel.run.normalized(), labels, self.markers or 1)
        return found.filter(pl.col("auc") > 0.5)

    def layers(self, ctx: MarkContext) -> list[Layer]:
        texts, at = self.texts(ctx)[ctx.members], ctx.at
        named = np.flatnonzero(texts.is_not_null().to_numpy())
        texts, at = texts[named], at[named]
        if not len(named):
            return []
        is_grouped = bool(self.markers or self.words) or 4 * texts.n_unique() <= len(texts)
        centers = is_grouped if self.centers is None else self.centers
        if centers:
            texts, at, sizes = _centres(texts, at)
        total, size = len(texts), self.size or (13 if centers else 10)
        # Rows at the rim come first: they are the ones that readers ask about.
        pixels = ctx.pixels(at)
        order = np.argsort(
            -np.linalg.norm(pixels - np.median(pixels, axis=0), axis=1), kind="stable"
        )
        if centers and (self.markers or self.words):  # of groups that are explained, the largest
            order = np.argsort(-sizes, kind="stable")
        every, order = order, order[:: len(order) // MAX_TRIED + 1]
        gap = np.sqrt(ctx.point_size()) / 2 + 1.5
        boxes = text_boxes(texts[order].to_list(), size)
        choices = around(pixels[order], boxes, 0 if centers else gap)
        if centers:
            choices = np.concatenate([pixels[order, None], choices], axis=1)
            # A long name of a group at the edge slides inwards.
            half = boxes[:, None] / 2 + 1
            choices = np.clip(choices, half, [ctx.frame.width, ctx.frame.height] - half)
        layer = Layer("text", Rows(at), ctx.panel.theme.ink, size=size, halo=True)
        is_flat = type(ctx.frame.coordinates) is Flat
        chosen = spaced(
            choices if is_flat else choices[:, :1], boxes, ctx.frame.width, ctx.frame.height
        )
        shown = np.flatnonzero(chosen >= 0)
        if len(shown) < total:
            why = (
                "to be seen by zooming in"
                if ctx.panel.live and is_flat
                else "left out for want of room"
            )
            ctx.notes.append(f"{counted(total - len(shown), 'label')} {why}")
        if is_flat:
            nudge = (choices[shown, chosen[shown]] - pixels[order[shown]]) * [1, -1]
            rows = Rows(at[order[shown]], text=texts[order[shown]], nudge=nudge.round(1))
            if ctx.panel.live and len(shown) < total:
                every = np.r_[order[shown], every[~np.isin(every, order[shown])]]
                layer = layer.replaced(labels=Rows(at[every], text=texts[every]))
            return [layer.replaced(rows=rows)]
        layer = layer if centers else layer.replaced(align="left", nudge=(round(gap, 1), 0))
        return [layer.replaced(rows=Rows(at[order[shown]], text=texts[order[shown]]))]


def _centres(texts: pl.Series, at: Array) -> tuple[pl.Series, Array, Array]:
    """Each group's median, which stray rows do not drag into empty space."""
    categories = Categories.of(texts)
    codes = pl.Series("code", categories.encode(texts))
    medians = pl.DataFrame(at, orient="row").group_by(codes).median().sort("code").drop("code")
    return categories.known, medians.to_numpy(), np.bincount(codes)
