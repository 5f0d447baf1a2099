"""Correlations between a table's features, by whichever route suits where its rows are."""

import numpy as np

from hdgram.data.table import Table
from hdgram.engine.featurewise import ObservedBatches, observed_rows
from hdgram.methods.arrays import Array, dense
from hdgram.methods.stats import correlation


def feature_correlations(table: Table) -> Array:
    if not table.rows.in_memory:
        return correlation.streamed_correlations(ObservedBatches(table))
    return correlation.correlations(x := dense(observed_rows(table.values())[0]), x)


def member_correlations(table: Table, factor: str) -> Array:
    both = table.viewing([*table.space.factors[factor], factor])
    if not table.rows.in_memory:
        return feature_correlations(both)[:-1, -1]
    x = dense(both.matrix())
    return correlation.correlations(x[:, :-1], x[:, -1:])[:, 0]


def strongest_correlations(table: Table) -> Array:
    if table.rows.in_memory:
        return correlation.strongest_correlations(table.values())
    sizes = np.abs(feature_correlations(table))
    np.fill_diagonal(sizes, np.nan)
    return np.minimum(np.fmax.reduce(sizes), 1)
