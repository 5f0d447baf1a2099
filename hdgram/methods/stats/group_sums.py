"""The one pass over a square matrix that a batch of PERMANOVA's shuffles takes."""

from typing import Any

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.methods.jit import kernel


@kernel
def sums_in_own_group(matrix: Array, labels: Array, zero: Any) -> Array:
    """For (shuffles, rows) labels: each row of the matrix, summed over the columns of its label.

    The sums have the type of `zero`. They are masked, not gathered, so that they vectorise.
    """
    sums = np.empty(labels.shape[::-1])
    for i in range(len(matrix)):
        cells = matrix[i]
        for shuffle in range(len(labels)):
            own, total = labels[shuffle], zero
            label = own[i]
            for j in range(len(cells)):
                total += cells[j] if own[j] == label else zero
            sums[i, shuffle] = total
    return sums
