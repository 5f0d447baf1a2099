"""How well each feature tells each group from the rest: Mann and Whitney's U (1947), as an AUC.

Only the stored values of a column are sorted, since its zeros all tie.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from hdgram.methods.arrays import Array, Matrix, is_sparse, spans
from hdgram.methods.jit import kernel
from hdgram.methods.workers import Workers

#: A value's last bits give way to its group, so that one plain sort carries both.
_GROUP_BITS = 16
MAX_GROUPS = 2**_GROUP_BITS
_PIECE_CELLS = 1_000_000


class Contrasts(NamedTuple):
    """Each is (groups, features), over the cells that are no gaps."""

    auc: Array
    #: The group's mean less that of the other rows, and its share of values that are not zero.
    difference: Array
    nonzero: Array


def contrasts(x: Matrix, groups: Array, count: int) -> Contrasts:
    if is_sparse(x) and not (x := x.tocsr()).has_sorted_indices:
        x = x.sorted_indices()
    width, codes = x.shape[1], groups.astype(np.uint16)
    sizes = np.bincount(groups, minlength=count).astype(float)
    ranks, sums, stored, seen = np.zeros((4, width, count))

    def tally(span: slice) -> None:
        values, own, starts = _stored_in(x, span, codes)
        keys = _keyed(values, own, starts, sums[span], sizes, seen[span], stored[span])
        for low, high in pairwise(starts):
            keys[low:high].sort()
        _rank_sums(keys, starts, seen[span], stored[span], ranks[span])

    with Workers() as workers:
        cells = x.nnz if is_sparse(x) else x.size
        piece = max(_PIECE_CELLS, 100 * x.shape[0])  # each piece visits every row
        workers.map(tally, spans(width, max(1, piece * width // max(cells, 1))))
    rest = seen.sum(axis=1, keepdims=True) - seen
    with np.errstate(all="ignore"):
        auc = (ranks - seen * (seen + 1) / 2) / (seen * rest)
        difference = sums / seen - (sums.sum(axis=1, keepdims=True) - sums) / rest
        return Contrasts(auc.T, difference.T, (stored / seen).T)


def _stored_in(x: Matrix, span: slice, groups: Array) -> tuple[Array, Array, Array]:
    """Some columns' stored values, the group of each, and where each column starts.

    SciPy would copy the whole matrix, on one core, or read all of it for each piece.
    """
    if not is_sparse(x):
        own = csc_array(x[:, span])
        return own.data.astype(float, copy=False), groups[own.indices], own.indptr
    return _columns(x.data, x.indices, x.indptr, groups, *span.indices(x.shape[1])[:2])


@kernel
def _columns(
    data: Array, indices: Array, indptr: Array, groups: Array, first: int, last: int
) -> tuple[Array, Array, Array]:
    lows, starts = np.empty(len(indptr) - 1, np.int64), np.zeros(last - first + 2, np.int32)
    for row in range(len(lows)):
        low, high = indptr[row], indptr[row + 1]
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if indices[middle] < first else (low, middle)
        lows[row] = low
        while low < indptr[row + 1] and indices[low] < last:
            starts[indices[low] - first + 2] += 1
            low += 1
    for j in range(2, len(starts)):
        starts[j] += starts[j - 1]
    values, owners = np.empty(starts[-1]), np.empty(starts[-1], np.uint16)
    for row in range(len(lows)):
        i, end = lows[row], indptr[row + 1]
        while i < end and indices[i] < last:
            column = np.uint64(indices[i] - first + 1)
            place = np.uint64(starts[column])
            values[place], owners[place] = data[i], groups[row]
            starts[column] += 1
            i += 1
    return values, owners, starts[:-1]


_SIGN, _LAST = np.uint64(1 << 63), np.uint64(2**64 - 1)
_GROUP, _SHIFT = np.uint64(MAX_GROUPS - 1), np.uint64(_GROUP_BITS)


@kernel
def _keyed(
    values: Array,
    groups: Array,
    starts: Array,
    sums: Array,
    sizes: Array,
    seen: Array,
    stored: Array,
) -> Array:
    """Integers in the order of the values, with gaps and zeros last. Fills the tallies too."""
    keys, bits = np.empty(len(values), np.uint64), values.view(np.uint64)
    for column in range(len(starts) - 1):
        for group in range(len(sizes)):
            seen[column, group] = sizes[group]
        for i in range(starts[column], starts[column + 1]):
            group, keys[i] = groups[i], _LAST
            if values[i] != values[i]:
                seen[column, group] -= 1
            elif values[i] != 0:
                sums[column, group] += values[i]
                stored[column, group] += 1
                keys[i] = ((~bits[i] if values[i] < 0 else bits[i] | _SIGN) & ~_GROUP) | np.uint64(
                    group
                )
    return keys


@kernel
def _rank_sums(keys: Array, starts: Array, seen: Array, stored: Array, ranks: Array) -> None:
    for column in range(len(starts) - 1):
        own = keys[starts[column] : starts[column] + int(stored[column].sum())]
        zeros, negatives, low = seen[column].sum() - len(own), 0, 0
        while low < len(own):
            high = low + 1
            while high < len(own) and own[high] >> _SHIFT == own[low] >> _SHIFT:
                high += 1
            negatives = high if own[low] < _SIGN else negatives
            rank = (low + high + 1) / 2 + (0 if own[low] < _SIGN else zeros)
            for i in range(low, high):
                ranks[column, own[i] & _GROUP] += rank
            low = high
        for group in range(seen.shape[1]):
            count = seen[column, group] - stored[column, group]
            ranks[column, group] += count * (negatives + (zeros + 1) / 2)
