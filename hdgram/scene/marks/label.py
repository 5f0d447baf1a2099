"""`label`: words beside points, or one name for each group."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hdgram.engine.markers import top_markers, top_words
from hdgram.errors import Caveat, HdgramError, counted
from hdgram.methods.arrays import Array
from hdgram.records.columns import Column, ColumnOrVector
from hdgram.records.kinds import Flag, Number, Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext, Panel
from hdgram.scene.coords.systems import Flat
from hdgram.scene.guides.labels import Labels
from hdgram.scene.guides.spacing import text_boxes
from hdgram.scene.marks.mark import Mark
from hdgram.scene.model import Layer, Rows
from hdgram.scene.text import as_text

MAX_TRIED = 3_000
MAX_GROUPS = 150
_LONGEST = 54
_WORDS = 3
#: A feature whose AUC is nearer than this to a half does not name a group.
_MIN_CONTRAST = 0.1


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

    def column_of(self, panel: Panel) -> pl.Series:
        return panel.table.column(self.column, original=True)

    def names_groups(self, panel: Panel) -> bool:
        if self.centers is not None or self.markers or self.words:
            return self.centers is not False
        values = self.column_of(panel).drop_nulls()
        return 4 * values.n_unique() <= len(values)

    def area(self, panel: Panel) -> float:
        """About how many square pixels the names of groups will take."""
        if not self.names_groups(panel):
            return 0
        names = as_text(self.column_of(panel).drop_nulls().unique().head(MAX_GROUPS))
        more = "n" * 7 * (self.markers or _WORDS * bool(self.words))
        boxes = text_boxes([name[:_LONGEST] + more for name in names], self.size or 10)
        return float(boxes.prod(axis=1).sum())

    def texts(self, ctx: MarkContext) -> pl.Series:
        """A label, or null, for every row of the table."""
        labels = self.column_of(ctx.panel)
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
        features, auc, name = panel.run.normalized(), pl.col("auc"), pl.col("dimension")
        found = top_markers(panel.table, features, labels, self.markers or 1, or_low=True)
        named = pl.when(auc > 0.5).then(name).otherwise("low " + name).alias("dimension")
        return found.filter((auc - 0.5).abs() >= _MIN_CONTRAST).with_columns(named)

    def over(self, ctx: MarkContext, beneath: Sequence[Layer]) -> list[Layer]:
        texts = self.texts(ctx)[ctx.members]
        named = np.flatnonzero(texts.is_not_null().to_numpy())
        if not len(named):
            return []
        if self.names_groups(ctx.panel):
            return self._of_groups(ctx, beneath, texts)
        return self._of_rows(ctx, beneath, texts, named)

    def _of_groups(
        self, ctx: MarkContext, beneath: Sequence[Layer], texts: pl.Series
    ) -> list[Layer]:
        found = texts.to_frame("text").with_row_index().drop_nulls()
        found = found.group_by("text", maintain_order=True).agg("index")
        largest = found.sort(pl.col("index").list.len(), descending=True, maintain_order=True)
        largest = largest.head(MAX_GROUPS)
        groups, names = [own.to_numpy() for own in largest["index"]], largest["text"].to_list()
        labels = Labels(ctx, self.size or _fitting_size(ctx, names), beneath)
        placed = labels.of_groups(ctx.at, groups, names, _colors(ctx, groups))
        _note_left_out(ctx, len(found) - len(placed.shown))
        return placed.layers

    def _of_rows(
        self, ctx: MarkContext, beneath: Sequence[Layer], texts: pl.Series, named: Array
    ) -> list[Layer]:
        # Large rows and those at the rim come first: they are the ones that readers ask about.
        pixels = ctx.pixels(at := ctx.at)[named]
        outness = np.linalg.norm(pixels - np.median(pixels, axis=0), axis=1)
        radii = ctx.point_radii()
        every = named[np.lexsort([-outness, -radii[named]])]
        tried = every[:: len(every) // MAX_TRIED + 1]
        labels, words = Labels(ctx, self.size or 10, beneath), texts[tried].to_list()
        gap = radii[tried] + 1
        placed = labels.beside(at[tried], words, _colors(ctx, list(tried[:, None])), gap=gap)
        is_scripted = ctx.panel.live and type(ctx.frame.coordinates) is Flat
        if len(placed.shown) == len(every) or not (is_scripted and len(placed.shown)):
            _note_left_out(ctx, len(every) - len(placed.shown))
            return placed.layers
        # A page's script places them anew at each zoom, beginning with these.
        layers, shown = replace(labels, plain=True).beside(at[tried], words, gap=gap)
        _note_left_out(ctx, len(every) - len(shown), "to be seen by zooming in")
        every = np.r_[tried[shown], every[~np.isin(every, tried[shown])]]
        return [layer.replaced(labels=Rows(at[every], text=texts[every])) for layer in layers]


def _fitting_size(ctx: MarkContext, names: list[str]) -> float:
    """Smaller type for more words, so that they take about a tenth of the plot."""
    share = text_boxes(names, 10).prod(axis=1).sum() / (ctx.frame.width * ctx.frame.height)
    return float(np.clip(np.round(10 * np.sqrt(0.09 / share)), 9, 12))


def _colors(ctx: MarkContext, groups: Sequence[Array]) -> list[str | None] | None:
    """The colour of each group of members, if nearly all of them have the same."""
    color = ctx.panel.channels.get("color")
    if color is None or color.scale.labels is None:
        return None
    codes = color.values[ctx.members]
    counts = (np.bincount(codes[group]) for group in groups)
    return [color.scale.range[n.argmax()] if n.max() >= 0.9 * n.sum() else None for n in counts]


def _note_left_out(ctx: MarkContext, count: int, why: str = "left out for want of room") -> None:
    if count:
        ctx.notes.append(Caveat(f"{counted(count, 'label')} {why}"))
