"""Which columns of a matrix stand for categories, whoever encoded them."""

import numpy as np

from hdgram.methods.arrays import Array, Matrix, as_lines
from hdgram.methods.stats.summaries import Moments


def is_binary(moments: Moments) -> Array:
    """For each column, whether it holds only 0 and 1: no others in that range vary as much."""
    most = moments.count * moments.mean * (1 - moments.mean)
    return (moments.low >= 0) & (moments.high <= 1) & (moments.squares >= most * (1 - 1e-9))


def indicator_blocks(x: Matrix, moments: Moments) -> list[slice]:
    """Runs of binary columns in which each row has a single 1, or gaps.

    They are sought from the right, where `onehot` puts its own.
    """
    ones = np.where(is_binary(moments), np.rint(moments.mean * moments.count), x.shape[0] + 1)
    before, lines = np.r_[0, np.cumsum(ones)], as_lines(x)
    blocks, stop = [], x.shape[1]
    while stop:
        wanted = before[stop] - moments.count[stop - 1]
        start = int(np.searchsorted(before, wanted, "right")) - 1
        if 0 <= start < stop and before[start] == wanted:
            sums = lines[start:stop].sum(axis=0)
            if ((sums == 1) | np.isnan(sums)).all():
                blocks.append(slice(start, stop))
                stop = start
                continue
        stop -= 1
    return blocks[::-1]
