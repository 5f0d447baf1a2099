"""`facet`: one plot per category, on the same axes."""

from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.limits import MAX_PANELS
from hdgram.methods.arrays import Array
from hdgram.records.columns import ColumnOrVector
from hdgram.records.kinds import Many, Scalar, Whole
from hdgram.records.record import Record, option
from hdgram.records.registry import register
from hdgram.scene.context import Panel
from hdgram.scene.model import Grid, Plot
from hdgram.scene.scales.scale import Categories


@register
class Facet(Record):
    verb = "facet"
    overrides = True
    column: Any = option(ColumnOrVector(key=True), compares=True)
    columns: int | None = option(Whole(1), default=None)
    order: tuple[Any, ...] | None = option(Many(Scalar()), default=None)

    def split(self, panel: Panel, rows: Array) -> dict[str, Array]:
        """Each facet's title and rows."""
        values = panel.table.column(self.column, original=True).gather(rows)
        if (count := values.n_unique()) > MAX_PANELS:
            raise HdgramError(
                f"facet({values.name!r}) would draw {count:,} panels, and the limit is "
                f"{MAX_PANELS}. Use color(), or group the values with with_columns()."
            )
        categories = Categories.of(values, self.order)
        codes = categories.encode(values)
        is_plain = values.dtype.is_numeric() or values.dtype.to_python() is bool
        prefix = f"{values.name} = " if is_plain and values.name else ""
        return {prefix + label: rows[codes == code] for code, label in enumerate(categories.labels)}

    def arranged(self, plots: list[Plot], columns: int | None) -> Grid:
        """The plots in rows, with axis titles only at the left and bottom."""
        columns = min(self.columns or columns or wrapped_columns(len(plots)), len(plots))
        cells = []
        for place, plot in enumerate(plots):
            x, y = plot.coordinates.x, plot.coordinates.y
            x = x if place + columns >= len(plots) else x.untitled()
            y = y if place % columns == 0 else y.untitled()
            cells.append(plot.replaced(coordinates=plot.coordinates.replaced(x=x, y=y)))
        return Grid(tuple(cells), columns, spacing=14)


def wrapped_columns(count: int) -> int:
    return count if count <= 3 else int(np.ceil(np.sqrt(count)))


def panel_side(count: int) -> float:
    """A plot's side, in pixels, when there are this many."""
    columns, sides = [1, 2, 3, 4, 6, 12], [420, 330, 270, 215, 150, 90]
    return float(np.interp(wrapped_columns(count), columns, sides).round())
