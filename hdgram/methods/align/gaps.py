"""Series without gaps, for the test of a shared path.

Filled cells are smoother than measured ones. Where the groups lack cells at the same times, any
filling is something that they share, so those rows or columns are left out instead.
"""

import numpy as np

from hdgram.methods.align.series import Series
from hdgram.methods.arrays import Array
from hdgram.methods.impute.simple import Linear


def without_gaps(groups: list[Series]) -> list[Series]:
    if not any(np.isnan(group.x).any() for group in groups):
        return groups
    groups = list(map(_without_sparse_columns, groups))
    is_common = _is_commonly_missed(groups)
    return [_completed(group, is_common[group.ticks]) for group in groups]


def _without_sparse_columns(group: Series) -> Series:
    known = np.count_nonzero(~np.isnan(group.x), axis=0)
    return Series(group.x[:, 2 * known > known.max(initial=0)], group.ticks)


def _is_commonly_missed(groups: list[Series]) -> Array:
    """For each tick, whether more cells are missing than scattered gaps would explain."""
    ticks = np.concatenate([group.ticks for group in groups])
    gaps = np.bincount(ticks, np.concatenate([np.isnan(g.x).sum(axis=1) for g in groups]))
    cells = np.bincount(ticks, np.concatenate([np.full(len(g.x), g.x.shape[1]) for g in groups]))
    shares = gaps[cells > 0] / cells[cells > 0]
    expected = cells * shares[shares <= np.quantile(shares, 1 / 3)].mean()
    return gaps > expected + 4 * np.sqrt(expected)


def _completed(group: Series, is_common: Array) -> Series:
    """Without the rows, or else the columns, that have common gaps. The rest are interpolated."""
    x, ticks = group.x, group.ticks
    common = np.isnan(x) & is_common[:, None]
    rows, columns = ~common.any(axis=1), ~common.any(axis=0)
    x, ticks = (x[rows], ticks[rows]) if rows.mean() > columns.mean() else (x[:, columns], ticks)
    x = x[:, ~np.isnan(x).all(axis=0)]
    return Series(Linear(times=ticks).transform(x), ticks) if x.size else Series(x[:0], ticks[:0])
