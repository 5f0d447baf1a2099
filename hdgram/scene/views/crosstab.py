"""`crosstab`: how two labellings of the rows agree."""

from typing import Any

import numpy as np
import polars as pl

from hdgram.engine.runner import Run
from hdgram.errors import Finding, HdgramError
from hdgram.methods.arrays import Array
from hdgram.records.columns import ColumnOrVector
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import Panel
from hdgram.scene.coords.placement import categorical
from hdgram.scene.coords.systems import Flat
from hdgram.scene.model import CELLS, Figure, Plot, Rows
from hdgram.scene.scales import palettes
from hdgram.scene.scales.scale import Categories, Scale
from hdgram.scene.text import clean, distinct_labels
from hdgram.scene.views.cells import cell_layers, cell_rows
from hdgram.scene.views.view import View

MAX_CATEGORIES = 100


@register
class Crosstab(View):
    verb = "crosstab"
    reads_features = False
    links = True
    a: Any = option(ColumnOrVector(key=True), compares=True)
    b: Any = option(ColumnOrVector(key=True), compares=True)

    def completed(self, run: Run) -> Run:
        return run

    def figure(self, panel: Panel) -> Figure:
        columns = [panel.table.column(column, original=True) for column in (self.a, self.b)]
        for column in columns:
            if not 0 < (count := column.n_unique()) <= MAX_CATEGORIES:
                raise HdgramError(
                    f"crosstab() takes 1 to {MAX_CATEGORIES} categories, "
                    f"and {column.name!r} has {count:,}."
                )
        down, across = map(Categories.of, columns)
        y, x = down.encode(columns[0]), across.encode(columns[1])
        counts = np.zeros((len(down.labels), len(across.labels)))
        np.add.at(counts, (y, x), 1)
        panel.note(Finding(f"agreement is {adjusted_rand(counts):z.2f} (adjusted Rand index)"))
        titles = distinct_labels(clean(column.name) for column in columns)
        (tall, wide), style = counts.shape, panel.style
        side = style.width / wide if style.width else style.height / tall if style.height else None
        side = side or float(np.clip(panel.side / max(counts.shape), 6, 48))
        words = [f"{count:,.0f}" for count in counts.ravel()] if side >= 24 else None
        scale = Scale(
            "color",
            "rows",
            palettes.ramp("Greys", dark=False)[1:-2],
            None,
            (0, counts.max()),
            has_legend=words is None,
        )
        sides = pl.Series(titles[0], down.labels), pl.Series(titles[1], across.labels)
        return Plot(
            Flat(
                categorical(titles[1], across.labels),
                categorical(titles[0], down.labels),
                framed=False,
            ),
            tuple(cell_layers(cell_rows(counts, scale, *sides), words, CELLS)),
            side * wide,
            style.height or side * tall,
            clickable=Rows(
                np.column_stack([x, y]) - 0.5, ids=panel.ids, origin=panel.origin, hover=panel.hover
            ),
        )


def adjusted_rand(counts: Array) -> float:
    """Hubert and Arabie's (1985) index of a contingency table: 0 by chance, and 1 at best."""
    both, a, b, pairs = (
        (n * (n - 1)).sum() / 2
        for n in (counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum())
    )
    chance = a * b / pairs if pairs else 0
    return float((both - chance) / ((a + b) / 2 - chance)) if (a + b) / 2 > chance else 1.0
