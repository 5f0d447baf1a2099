"""`heatmap`: rows or groups by features, with those that are alike side by side."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.categories import is_label
from hdgram.engine.featurewise import observed
from hdgram.engine.markers import top_markers
from hdgram.errors import Caveat, HdgramError
from hdgram.methods.arrays import Array, dense
from hdgram.methods.stats.summaries import Moments
from hdgram.records.columns import ColumnOrVector
from hdgram.records.kinds import Flag
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import Panel
from hdgram.scene.coords.placement import categorical
from hdgram.scene.coords.systems import Flat
from hdgram.scene.guides.dendrogram import Dendrogram
from hdgram.scene.layout.axes import MIN_BAND
from hdgram.scene.marks.sampling import fair_sample, note_sample
from hdgram.scene.model import Figure, Layer, Plot, Rows
from hdgram.scene.scales import palettes
from hdgram.scene.scales.scale import Categories, Encoded, Scale
from hdgram.scene.text import clean
from hdgram.scene.views.cells import VECTOR_CELLS, cell_layers, cell_picture, cell_rows
from hdgram.scene.views.view import View
from hdgram.steps.factors import FEATURES, named_features

MAX_GROUPS, MAX_FEATURES = 200, 500
#: Of more features than this, some are chosen, unless they are named.
_ALL_FEATURES = 60
_DRAWN_ROWS = 1_000
#: In pixels.
_CELL, _STRIP, _TREE, _LONGEST = 16, 16, 36, 760


@register
class Heatmap(View):
    verb = "heatmap"
    by: Any = option(ColumnOrVector(key=True), default=None)
    features: Any = option(FEATURES, default=None)
    dots: bool = option(Flag(), default=False)

    def check(self) -> None:
        if self.dots and self.by is None:
            raise HdgramError("heatmap(dots=True) shows shares of groups. Name them with by=.")

    def figure(self, panel: Panel) -> Figure:
        if panel.table.whole:
            raise HdgramError("heatmap() needs the rows in memory. Add sample() or aggregate().")
        labels = None if self.by is None else panel.table.column(self.by, original=True)
        if labels is not None and not (is_label(labels) and labels.n_unique() <= MAX_GROUPS):
            raise HdgramError(
                f"heatmap(by=…) takes up to {MAX_GROUPS} groups, and {labels.name!r} has more."
            )
        names, owners = self._chosen(panel, labels)
        x = dense(panel.table.replaced(features=panel.run.normalized()).narrowed(names).values())
        moments = Moments.of(x)
        z = (x - moments.centre) / np.where(moments.sd > 0, moments.sd, 1)
        if labels is None:
            return self._of_rows(panel, z, names)
        groups = Categories.of(labels)
        frame = pl.DataFrame(
            np.hstack([z, np.where(np.isnan(x), x, x != 0)]), orient="row", nan_to_null=True
        ).fill_nan(None)
        means = frame.group_by(pl.Series("code", groups.encode(labels))).mean().sort("code")
        z, shares = np.hsplit(means.drop("code").to_numpy().astype(float), 2)
        down = Dendrogram.of(z)
        if owners is None:
            across = self._feature_tree(z)
        else:  # each group's markers stand together, along the diagonal
            places = np.argsort(down.order)[groups.encode(owners)]
            across = Dendrogram.without_tree(np.argsort(places, kind="stable"))
        rows = pl.Series(labels.name or "group", groups.labels)
        dots = shares if self.dots else None
        return _plot(panel, z, "mean z-score", rows, names, down, across, dots)

    def _feature_tree(self, z: Array) -> Dendrogram:
        """Features that were named keep their order."""
        if self.features is None:
            return Dendrogram.of(z.T)
        return Dendrogram.without_tree(np.arange(z.shape[1]))

    def _chosen(
        self, panel: Panel, labels: pl.Series | None
    ) -> tuple[tuple[str, ...], pl.Series | None]:
        """The features, and if they are markers, the group of each."""
        features = panel.run.normalized()
        table, names = panel.table.replaced(features=features), features.names
        if self.features is not None:
            names = named_features(table, self.features, "heatmap()")
            if not 0 < len(names) <= MAX_FEATURES:
                raise HdgramError(
                    f"heatmap() draws 1 to {MAX_FEATURES} features, not {len(names):,}."
                )
        elif len(names) > _ALL_FEATURES and labels is not None:
            each = int(np.clip(_ALL_FEATURES * 0.6 // labels.n_unique(), 1, 10))
            found = top_markers(table, features, labels, each).unique(
                "dimension", keep="first", maintain_order=True
            )
            panel.note(Caveat("the features shown were picked to set the groups apart"))
            return tuple(found["dimension"]), found["group"]
        elif len(names) > _ALL_FEATURES:
            largest = np.argsort(-table.map_reduce(Moments.of).sd, kind="stable")[:_ALL_FEATURES]
            panel.note(Caveat(f"the {_ALL_FEATURES} most variable features are shown"))
            names = tuple(names[j] for j in largest)
        return names, None

    def _of_rows(self, panel: Panel, z: Array, names: tuple[str, ...]) -> Figure:
        members = np.flatnonzero(observed(z))
        rows = fair_sample(panel, members, _DRAWN_ROWS)
        note_sample(panel, len(rows), len(members))
        z = z[rows]
        down, across = Dendrogram.of(z), self._feature_tree(z)
        title, texts = next(iter(panel.hover.items()), ("row", pl.Series(panel.ids)))
        texts = texts[rows].cast(pl.String).fill_null("").alias(title)
        cells = _plot(panel, z, "z-score", texts, names, down, across, None)
        if not (color := panel.channels.get("color")):
            return cells
        x = cells.coordinates.x
        unit = (x.domain[1] - x.domain[0]) / cells.width
        corners = np.column_stack([np.full(len(rows), -_STRIP * unit), np.arange(len(rows))]) - 0.5
        tints = Encoded(replace(color.scale, channel="fill"), color.values[rows[down.order]])
        strip = Rows(corners, corners + np.array([0.8 * _STRIP * unit, 1]), {"fill": tints})
        wider = cells.coordinates.replaced(x=x.replaced(domain=(corners[0, 0], x.domain[1])))
        layers = (*cells.layers, Layer("rect", strip))
        return cells.replaced(coordinates=wider, layers=layers, width=cells.width + _STRIP)


def _plot(
    panel: Panel, z: Array, title: str, rows: pl.Series, features: tuple[str, ...],
    down: Dendrogram, across: Dendrogram, shares: Array | None,
) -> Plot:  # fmt: skip
    """`z` in the order of the two trees: as cells, or as dots whose areas are the `shares`."""
    order = np.ix_(down.order, across.order)
    z, rows, columns = z[order], rows[down.order], pl.Series("feature", features)[across.order]
    (tall, wide), style = z.shape, panel.style
    width = style.width or min(max(_CELL * wide, min(2 * _CELL * wide, 240)), _LONGEST)
    height = style.height or min(
        max(_CELL * tall, min(1.5 * _CELL * tall, 160)), _LONGEST if tall < 60 else 420
    )
    reach = float(np.clip(np.nanmax(np.abs(z), initial=0), 0.1, 3).round(1))
    # A white dot would vanish, so dots run through grey.
    ramp = palettes.ramp("RdBu_r" if shares is None else "coolwarm", dark=False)
    scale = Scale("color", title, ramp, None, (-reach, reach), missing=panel.theme.grey)
    cells = cell_rows(z, scale, rows, columns)
    if shares is not None:
        largest = 0.9 * min(width / wide, height / tall) ** 2
        areas = Scale("size", "% not zero", (0, largest), None, (0, 100), missing=0)
        size = Encoded(areas, 100 * shares[order].ravel())
        layers = [Layer("point", cells.replaced(channels={**cells.channels, "size": size}))]
    elif z.size <= VECTOR_CELLS:
        layers = cell_layers(cells)
    else:  # an unseen point carries the legend
        keyed = Rows(np.zeros((1, 2)), channels={"color": Encoded(scale, np.zeros(1))})
        picture = cell_picture(z, scale, (max(1, 1_000 // wide), 1))
        layers = [picture, Layer("point", keyed, opacity=0)]
    if np.nanmax(np.abs(z), initial=0) > reach + 0.05:
        panel.note(Caveat(f"colours end at ±{reach:g}"))
    right, top = _TREE * wide / width * down.has_tree, _TREE * tall / height * across.has_tree
    branches = (
        down.segments(lambda place, rise: (wide - 0.5 + right * (0.1 + 0.85 * rise), place)),
        across.segments(lambda place, rise: (place, -0.5 - top * (0.1 + 0.85 * rise))),
    )
    layers += [Layer("segment", own, panel.theme.quiet, size=0.7, guide=True) for own in branches]
    x_axis = categorical("", tuple(map(clean, columns))).replaced(domain=(-0.5, wide - 0.5 + right))
    y_axis = categorical(clean(rows.name), tuple(map(clean, rows)))
    y_axis = y_axis.replaced(domain=(-0.5 - top, tall - 0.5))
    y_axis = y_axis if height >= MIN_BAND * tall else y_axis.replaced(title="", ticks=False)
    size_of = width + _TREE * down.has_tree, height + _TREE * across.has_tree
    return Plot(Flat(x_axis, y_axis, framed=False), tuple(layers), *size_of)
