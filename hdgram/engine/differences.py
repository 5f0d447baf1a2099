"""The features that set some rows apart from the others."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hdgram.data.names import ROW
from hdgram.data.table import Table
from hdgram.methods.arrays import Matrix
from hdgram.methods.stats.summaries import Moments


def differences(table: Table, ids: Sequence[int]) -> pl.DataFrame:
    """The table's first features, by the difference of means in standard deviations of all rows."""
    features = next((own for own in table.history if own.names), table.features)
    if not (features.names and ids):
        return pl.DataFrame(schema={"dimension": pl.String, "difference": pl.Float64})
    chosen = pl.Series(ids, dtype=pl.UInt32).implode()

    def both(batch: pl.DataFrame, x: Matrix) -> tuple[Moments, Moments]:
        is_chosen = batch[ROW].is_in(chosen).to_numpy()
        return Moments.of(x[is_chosen]), Moments.of(x[~is_chosen])

    ours, rest = table.replaced(features=features).map_reduce_with_columns(both, ())
    is_known = (ours.count > 0) & (rest.count > 0) & ((sd := (ours + rest).sd) > 0)
    difference = (ours.centre - rest.centre) / np.where(is_known, sd, 1)
    ranked = pl.DataFrame({"dimension": features.names, "difference": difference})
    return ranked.filter(is_known).sort(-pl.col("difference").abs(), maintain_order=True)
