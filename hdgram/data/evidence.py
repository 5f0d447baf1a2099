"""Features as they were measured, for whatever must not take filled or mixed values as data."""

import numpy as np

from hdgram.data.features import Features, Mapped, SelectedFeatures
from hdgram.data.names import HIDDEN
from hdgram.data.table import Table
from hdgram.methods.arrays import Array, Matrix, values_per_row


def as_measured(table: Table) -> Features:
    """The current features, with a gap again wherever one was filled."""
    names, unfilled = table.features.names, table.unfilled
    if unfilled is None or unfilled.names != names:
        return table.features
    before = Mapped(tuple(HIDDEN + name for name in names), unfilled, np.asarray)
    return Mapped(
        names, SelectedFeatures(names + before.names, (table.features, before)), _with_gaps
    )


def _with_gaps(both: Array) -> Array:
    values, before = np.hsplit(both, 2)
    return np.where(np.isnan(before), np.nan, values)


def evidence(table: Table) -> Features | None:
    """Those from before any step that made a row depend on others, or None if they are lost."""
    return table.unmixed or (None if table.space.warped else as_measured(table))


def with_shares(filled: Table, before: Table) -> Table:
    """Add the by-product `imputed`: the share of each row that was filled in."""
    had = Mapped(("had",), before.features, _values_per_row)
    has = Mapped(("has",), filled.features, _values_per_row)
    shares = Mapped(("imputed",), SelectedFeatures(("had", "has"), (had, has)), _share_gained)
    earlier = (*(filled.earlier or (before.features,)), shares)
    is_whole = before.gaps == 0 or before.features.sparse or filled.features.sparse
    unfilled = before.unfilled or (None if is_whole else before.features)
    return filled.replaced(earlier=earlier, gaps=0, unfilled=unfilled)


def _values_per_row(x: Matrix) -> Array:
    return values_per_row(x)[:, None]


def _share_gained(counts: Array) -> Array:
    return 1 - counts[:, :1] / np.where(counts[:, 1:], counts[:, 1:], np.nan)
