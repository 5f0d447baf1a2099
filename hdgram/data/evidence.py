"""Features as they were measured, for whatever must not take filled or mixed values as data."""

import numpy as np

from hdgram.data.features import Features, Mapped, SelectedFeatures
from hdgram.data.names import HIDDEN
from hdgram.data.table import Table
from hdgram.methods.arrays import Array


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
