"""A private copy of a matrix of numbers, dense or sparse."""

from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.limits import require_memory
from hdgram.methods.arrays import Matrix, is_sparse


def private_matrix(values: Any, *, copy: bool = True) -> Matrix:
    """One that was just read from a file is private already, and needs no `copy`."""
    if is_sparse(values):
        from scipy.sparse import csr_array

        matrix = csr_array(_checked(values, copy))
        matrix.sum_duplicates()
        return matrix
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.result_type(values.dtype, 0.0)), np.nan)
    array = np.asarray(values)
    if array.dtype.kind not in "iubf":
        raise HdgramError(f"hd() takes matrices of real numbers, not {array.dtype}.")
    dtype = array.dtype.newbyteorder("=") if array.dtype.itemsize <= 8 else float
    return np.array(array, dtype, copy=copy or None)


def _checked(sparse: Any, copy: bool) -> Any:
    """SciPy trusts a matrix's indices, and would read or write beyond its memory."""
    job = f"Numbering the rows and columns of a matrix of shape {sparse.shape}"
    require_memory(16 * sparse.shape[0] + 200 * sparse.shape[-1], job, "Check its shape")
    try:
        own = sparse.copy() if copy else sparse
        if hasattr(own, "check_format"):
            own.check_format(full_check=True)
    except ValueError as error:
        raise HdgramError(f"The sparse matrix is damaged: {error}.") from None
    if own.dtype.kind not in "iubf" or own.ndim != 2:
        raise HdgramError(f"hd() takes 2-D sparse matrices of real numbers, not {own.dtype}.")
    return own
