"""The sizes of plots that line up, fill their rows and columns, and make a figure of some width.

Vega sets the plots out. It starts those of a row or column in line, and parts them by what their
axes, legends and words take. Here that is foreseen, so that they end in line too.
"""

from collections.abc import Iterator
from itertools import repeat
from typing import Literal

import numpy as np

from hdgram.scene.coords.systems import Axis, Flat
from hdgram.scene.fonts import TEXT_SIZE
from hdgram.scene.layout import axes
from hdgram.scene.layout.headings import headings, heights, widest
from hdgram.scene.layout.legends import LegendPlacement, line_width, stack_legends
from hdgram.scene.layout.resize import stretched
from hdgram.scene.model import Figure, Grid, Legend, Plot
from hdgram.scene.scales.scale import Scale

Side = Literal[0, 1]
X: Side = 0
Y: Side = 1
#: The least side of a plot in a matrix, of any other, and of a cube or a tour.
_SMALLEST_CELL, _SMALLEST_PLOT, _SMALLEST_VIEW = 44, 72, 170
#: A list of categories goes beneath plots that it would take more than this share of the width of.
#: One that would fit a line there goes from half that share.
_LEGEND_SHARE = 0.5


class Box:
    """One part of a figure. `size` spans its plots, and `before` and `after` are its margins."""

    def __init__(
        self, figure: Figure, placement: LegendPlacement | None = None, *, in_matrix: bool = False
    ) -> None:
        self.figure, self._is_whole = figure, placement is None
        self._placement = placement or LegendPlacement(figure)
        self.size, self.before, self.after = np.zeros((3, 2))
        #: How much of its size can change, and how small it may get.
        self._flex, self._least = np.zeros((2, 2))
        self._is_lowered, self._cells = False, list[Box]()
        if isinstance(figure, Plot):
            self.size[:] = figure.width, figure.height
            # Names of categories shrink only if nothing else makes room.
            self._least[:], self._tightest = (
                np.where(figure.keeps_size, self.size, _least_size(figure, band, in_matrix))
                for band in (TEXT_SIZE, axes.MIN_BAND)
            )
        else:
            self._cells = [
                Box(cell, self._placement, in_matrix=figure.rigid) for cell in figure.cells
            ]
        self._measure(deep=False)

    @property
    def outer_width(self) -> float:
        return float(self.before[X] + self.size[X] + self.after[X])

    def plots(self) -> Iterator[Box]:
        if not self._cells:
            yield self
        for cell in self._cells:
            yield from cell.plots()

    def line_up(self, shrinking: float = 1) -> None:
        """Make the cells of each column as wide as each other, and those of each row as tall.

        They may grow the more, the more that the whole will be `shrinking` afterwards.
        """
        for cell in self._cells:
            cell.line_up(shrinking)
        for row in self._tracks(Y) if self._is_loose else ():
            # A plot with no shape of its own comes part of the way to meet a lower one.
            least = max(cell.size[Y] * (0.7 if cell._is_stretchable else 1) for cell in row)
            height = max(least, np.mean([cell.size[Y] for cell in row]))
            for cell in row:
                cell._grow(Y, height, most=2)
        self._measure()
        for column in self._tracks(X) if self._is_loose else ():
            width = max(cell.size[X] for cell in column)
            for cell in column:
                cell._grow(X, width, most=1.4 * shrinking)
        self._even_out()

    def fit(self, width: float) -> None:
        """Come as near as the plots' least sizes allow to this width, margins and all."""
        shapes = {plot: plot.size.copy() for plot in self.plots()}
        # Margins change with the sizes, and by jumps. So the last turns only narrow the plots.
        for turn in range(7):
            if turn >= 4 and self.outer_width < width + 0.1:
                break
            if turn == 2 and self.outer_width > width + 1:
                for plot in shapes:
                    plot._least[:] = plot._tightest
                self._measure()
            self._resize(X, width - self.before[X] - self.after[X], shapes)
            for plot, (wide, tall) in shapes.items() if turn < 4 else ():
                factor = plot.size[X] / wide
                # A wide plot gets less flat as it narrows, and flatter as it widens.
                if plot._is_stretchable and wide > tall + 1:
                    factor = min(factor**0.5, plot.size[X] / tall)
                plot._resize(Y, tall * factor)
            self._even_out()
            if turn == 1:
                self._lower_legends(is_tight=self.outer_width > width + 1)

    def finished(self) -> Figure:
        """The figure at these sizes, with its words in lines and its legends shaped."""
        return self._finished({}, self.before)

    def _finished(self, legends: dict[Scale, Legend], corner: np.ndarray) -> Figure:
        """Its tag stands in the `corner` of the margins that its column and its row have."""
        words = self._headings
        if self.figure.tag:
            words = words._replace(outdent=corner[X], lift=corner[Y] - self.before[Y])
        figure, legends = self.figure.replaced(headings=words), legends | self._legends
        if isinstance(self.figure, Plot) and isinstance(figure, Plot):
            own = {scale: legends[scale] for scale in self._placement.asked[self.figure]}
            return stretched(figure, *self.size.round(2).tolist()).replaced(legends=own)
        assert isinstance(self.figure, Grid)
        lefts, tops = (
            [max(cell.before[side] for cell in track) for track in self._tracks(side)]
            for side in (X, Y)
        )
        lefts[0], tops[0] = corner[X], tops[0] + corner[Y] - self.before[Y] - words.lift
        corners = (np.array([left, top]) for top in tops for left in lefts)
        cells = tuple(map(Box._finished, self._cells, repeat(legends), corners))
        return figure.replaced(cells=cells, apart=self._placement.apart[self.figure])

    @property
    def _is_loose(self) -> bool:
        return isinstance(self.figure, Grid) and not self.figure.rigid

    @property
    def _is_stretchable(self) -> bool:
        """Whether it is a plot whose height may change apart from its width."""
        if not isinstance(plot := self.figure, Plot):
            return False
        return not (_has_shape(plot) or plot.keeps_size[Y] or plot.coordinates.y.kind == "category")

    def _tracks(self, side: Side) -> list[list[Box]]:
        """Its columns, for X, or its rows."""
        assert isinstance(self.figure, Grid)
        cells, columns = self._cells, min(self.figure.columns, len(self._cells))
        if side == X:
            return [cells[column::columns] for column in range(columns)]
        return [cells[start : start + columns] for start in range(0, len(cells), columns)]

    def _grow(self, side: Side, length: float, *, most: float) -> None:
        """To this length. Plots that have a shape of their own grow the other way too."""
        other, free = Y if side == X else X, [plot for plot in self.plots() if plot._flex.any()]
        if self._flex[side] and all(_has_shape(plot.figure) for plot in free):
            factor = min(1 + (length - self.size[side]) / self._flex[side], most)
            grown = self.size[other] + (factor - 1) * self._flex[other]
            if isinstance(self.figure, Plot) and not self.figure.coordinates.equal:
                grown = min(grown, max(length, self.size[other]))  # a table, up to a square
            self._resize(other, grown)
        self._resize(side, length)

    def _even_out(self) -> None:
        for side in (X, Y):
            self._measure()
            self._resize(side, self.size[side])
        self._measure()

    def _resize(self, side: Side, length: float, shapes: Shapes | None = None) -> None:
        """Plots share the length in the proportions of their `shapes`, or of their sizes."""
        if not self._flex[side]:
            return
        length = max(length, self._least[side])
        if not self._cells:
            self._flex[side] = length
        elif not self._is_loose:
            factor = 1 + (length - self.size[side]) / self._flex[side]
            for plot in self.plots():
                plot._resize(side, plot.size[side] * factor)
        else:
            sizes, flexes, leasts = self._spans(side)
            # One factor scales every track's flex, down to its least size. The total is monotone
            # in that factor, so it is tabulated and inverted by interpolation.
            factors = np.geomspace(0.01, 100, 2_001)[:, None]
            shares = self._shares(side, shapes) if shapes else flexes
            tried = np.maximum(sizes - flexes + factors * shares, leasts)
            totals = tried.sum(axis=1) + self.size[side] - sizes.sum()
            for track, own in zip(self._tracks(side), tried.T, strict=True):
                for cell in track:
                    cell._resize(side, np.interp(length, totals, own), shapes)
        self.size[side] = length

    def _shares(self, side: Side, shapes: Shapes) -> np.ndarray:
        """The flex that each track would have if the plots had these shapes."""
        if not self._cells:
            return shapes[self][[side]] * bool(self._flex[side])
        return np.array(
            [max(cell._shares(side, shapes).sum() for cell in own) for own in self._tracks(side)]
        )

    def _spans(self, side: Side) -> np.ndarray:
        """The size, flex and least size of each track."""
        spans = (
            np.max([[cell.size[side], cell._flex[side], cell._least[side]] for cell in track], 0)
            for track in self._tracks(side)
        )
        return np.column_stack(list(spans))

    def _lower_legends(self, *, is_tight: bool) -> None:
        lists = [scale for scale in self._legends if scale.labels]
        is_short = all(line_width(scale) <= self.size[X] + self._legend_width for scale in lists)
        share = _LEGEND_SHARE / (2 if is_short and self._is_whole else 1)
        is_alone = len({(scale.title, scale.labels) for scale in lists}) == 1
        self._is_lowered = is_alone and (is_tight or self._legend_width > share * self.size[X])
        for cell in self._cells:
            cell._lower_legends(is_tight=is_tight)
        self._measure(deep=False)

    def _measure(self, *, deep: bool = True) -> None:
        figure = self.figure
        for cell in self._cells if deep else ():
            cell._measure()
        if isinstance(figure, Plot):
            self._measure_plot(figure)
        else:
            self._measure_grid(figure)
        scales = self._placement.beside[figure]
        stack = stack_legends(scales, *self.size, depth=self.after[Y], lowered=self._is_lowered)
        self._legends, self._legend_width = stack.legends, stack.width
        self.after += stack.width, stack.beneath
        self.after[Y] = max(self.after[Y], stack.height - self.size[Y])
        room = self.outer_width if self._is_whole else self.size[X] + self.after[X]
        self._headings = headings(figure, room - 4, is_whole=self._is_whole)
        above, beneath = heights(self._headings)
        self.after[X] += max(widest(self._headings) - room, 0)
        self.before[Y] += above
        self.after[Y] += beneath

    def _measure_plot(self, plot: Plot) -> None:
        (width, height), system = self.size, plot.coordinates
        left = axes.depth(system.y, height, is_x=False)
        if system.x.kind == "category" and system.x.ticks:
            left = max(left, axes.category_names(system.x, width, is_x=True).overhang)
        self.before[:] = left, axes.rise(system.y, height)
        self.after[:] = 0, axes.depth(system.x, width, is_x=True)
        self._flex[:] = np.where(plot.keeps_size, 0, self.size)

    def _measure_grid(self, grid: Grid) -> None:
        for side in (X, Y):
            tracks, (sizes, flexes, leasts) = self._tracks(side), self._spans(side)
            befores = [max(cell.before[side] for cell in track) for track in tracks]
            ends = [max(cell.size[side] + cell.after[side] for cell in track) for track in tracks]
            gaps = sum(ends[:-1] - sizes[:-1]) + sum(befores[1:]) + grid.spacing * len(ends[1:])
            self.before[side], self.after[side] = befores[0], ends[-1] - sizes[-1]
            self.size[side], self._least[side] = sizes.sum() + gaps, leasts.sum() + gaps
            self._flex[side] = flexes.sum()


Shapes = dict[Box, np.ndarray]


def _has_shape(figure: Figure) -> bool:
    """Whether stretching it one way would leave it half empty, or its cells misshapen."""
    system = next(figure.plots()).coordinates
    return system.equal or system.x.kind == system.y.kind == "category"


def _least_size(plot: Plot, band: float, in_matrix: bool) -> list[float]:
    """Categories that all have their names keep them."""
    system = plot.coordinates
    usual = _SMALLEST_PLOT if type(system) is Flat else _SMALLEST_VIEW
    usual = _SMALLEST_CELL if in_matrix else usual

    def least(axis: Axis, length: float, smallest: float) -> float:
        is_named = axis.kind == "category" and axis.ticks
        bands = abs(axis.domain[1] - axis.domain[0]) * is_named
        has_room = length >= 0.98 * axes.MIN_BAND * bands
        return min(length, max(smallest, has_room * band * bands))

    return [
        least(system.x, plot.width, max(usual, plot.min_width)),
        least(system.y, plot.height, usual),
    ]
