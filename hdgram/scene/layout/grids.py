"""Charts in rows and columns, with what they have in common said once."""

from collections.abc import Sequence

import numpy as np

from hdgram.scene.model import Figure, Grid

SPACING = 20
#: Rows whose columns differ in width by no more than this factor share those columns.
_ALIKE = 1.15


def with_shared_notes(cells: Sequence[Figure], columns: int) -> Grid:
    """What all cells say is said once, beneath them."""
    shared = tuple(note for note in cells[0].notes if all(note in cell.notes for cell in cells))
    own = (cell.replaced(notes=tuple(n for n in cell.notes if n not in shared)) for cell in cells)
    return Grid(tuple(own), columns, notes=shared, spacing=SPACING)


def without_notes(figure: Figure) -> Figure:
    if isinstance(figure, Grid):
        figure = figure.replaced(cells=tuple(map(without_notes, figure.cells)))
    return figure.replaced(notes=())


def with_guides_beneath(figure: Figure, room: float) -> Figure:
    """For views whose guides keep their size, and would take most of the room beside them."""
    if not isinstance(figure, Grid):
        return figure
    guides = figure.cells[-1]
    if all(plot.keeps_size[0] for plot in guides.plots()):
        return figure.replaced(columns=1) if guides.width > 0.4 * room else figure
    share = room / min(figure.columns, len(figure.cells))
    return figure.replaced(cells=tuple(with_guides_beneath(own, share) for own in figure.cells))


def is_table(lines: Sequence[Figure], *, are_rows: bool) -> bool:
    """Whether rows, or else columns, are alike enough to be one table, and so line up within."""
    grids = [own for own in lines if isinstance(own, Grid)]
    shapes = {(len(grid.cells), grid.columns) for grid in grids}
    count = len(grids[0].cells) if grids else 0
    if len(grids) < len(lines) or shapes != {(count, count if are_rows else 1)}:
        return False
    if any(grid.title or grid.subtitle or grid.caption is not None for grid in grids):
        return False
    widths = np.array([[cell.width for cell in grid.cells] for grid in grids])
    shares = widths / widths.sum(axis=1, keepdims=True)
    return not are_rows or bool((shares.max(axis=0) / shares.min(axis=0)).max() <= _ALIKE)


def as_table(lines: Sequence[Figure], *, are_rows: bool) -> Grid:
    cells = [
        [cell.replaced(notes=(*line.notes, *cell.notes)) for cell in line.cells]
        for line in lines
        if isinstance(line, Grid)
    ]
    rows = cells if are_rows else list(map(list, zip(*cells, strict=True)))
    return with_shared_notes([cell for row in rows for cell in row], len(rows[0]))
