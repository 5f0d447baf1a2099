"""Array types, and the small operations that several methods share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdgram.limits import require_memory

Array = NDArray[Any]
#: A 2-D NumPy array, or a SciPy CSR array.
Matrix = Any
#: How many of a sparse matrix's stored values to work on at a time, so that they stay in cache.
PIECE_NONZEROS = 1 << 19


def spans(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into slices of at most `size`."""
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def sampled_rows(rows: int, most: int, seed: int) -> Array:
    """The numbers of at most `most` random rows, in their order."""
    return np.sort(np.random.default_rng(seed).permutation(rows)[:most])


def group_means(x: Array, groups: Array) -> Array:
    """(groups, features), for groups that are numbered from zero and each have a row."""
    sums = np.column_stack([np.bincount(groups, column) for column in x.T])
    return sums / np.bincount(groups)[:, None]


def squared_norms(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def as_queries(x: Array) -> Array:
    """Rows extended so that their product with `as_targets` rows is the squared distance."""
    return np.column_stack([x, squared_norms(x), np.ones(len(x), x.dtype)])


def as_targets(x: Array) -> Array:
    return np.column_stack([-2 * x, np.ones(len(x), x.dtype), squared_norms(x)])


def middle(x: Array) -> Array:
    """A centre for rounding's sake: unlike the mean, it stays among the rows beside an outlier."""
    return np.median(x[:: len(x) // 200 + 1].astype(float), axis=0)


def typical(sizes: Array) -> float:
    """The median of the sizes above zero, or one if there is none."""
    sizes = sizes.ravel()[:: sizes.size // 10_000 + 1]
    return float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 1.0


def balanced_unit(sizes: Array) -> float:
    """A unit in which float32 holds the squares of both the usual sizes and the largest."""
    largest = float(sizes.max(initial=0)) or 1.0
    return max(float(np.sqrt(typical(sizes) * largest)), 1e-15 * largest)


def peak_signs(rows: Array) -> Array:
    """Per row, the sign that makes its largest entry positive.

    The first of nearly equal peaks decides, so that rounding cannot mirror a picture.
    """
    size = np.abs(rows)
    peaks = (size >= size.max(axis=1, keepdims=True) * (1 - 1e-6)).argmax(axis=1)
    return np.where(rows[np.arange(len(rows)), peaks] < 0, -1.0, 1.0)


def distinct_rows(x: Array) -> tuple[Array, Array]:
    """Where each distinct row first occurs, and for every row which of those it equals."""
    rows = np.ascontiguousarray(x)
    order = np.argsort(rows.view((np.void, rows.itemsize * rows.shape[1])).ravel(), kind="stable")
    fresh = np.ones(len(x), bool)
    for span in spans(len(x) - 1, 1_000_000 // x.shape[1]):
        fresh[1:][span] = (rows[order[1:][span]] != rows[order[span]]).any(axis=1)
    original = np.empty_like(order)
    original[order] = order[fresh][np.cumsum(fresh) - 1]
    return np.unique(original, return_inverse=True)


def fewest_distinct(x: Matrix) -> int:
    """A quick lower bound on the number of distinct rows, which ties alone can make too low."""
    x = x if is_sparse(x) else np.nan_to_num(x[:, :8], posinf=0, neginf=0)
    weights = np.random.default_rng(0).random(x.shape[1]) / x.shape[1]
    return len(np.unique(x @ weights if is_sparse(x) else (x * weights).sum(axis=1)))


def is_sparse(x: object) -> bool:
    return hasattr(x, "tocsr")


def dense(
    x: Matrix, instead: str = "Add reduce('pca', dims=50) before this, which keeps it sparse"
) -> Array:
    if not is_sparse(x):
        return x
    rows, width = x.shape
    job = f"Making the sparse {rows:,} × {width:,} matrix dense"
    require_memory(rows * width * x.dtype.itemsize, job, instead)
    return x.toarray()


def narrowly_indexed(x: Matrix) -> Matrix:
    """A sparse matrix with the 32-bit indices that scikit-learn asks for."""
    from scipy.sparse import csr_array, safely_cast_index_arrays

    return csr_array((x.data, *safely_cast_index_arrays(x)), x.shape)


def is_by_columns(x: Matrix) -> bool:
    """Whether a column's cells lie together in memory, as they do in data frames."""
    return not is_sparse(x) and x.shape[1] > 1 and x.strides[0] < x.strides[1]


def as_lines(x: Matrix) -> Matrix:
    """A line for each column, such that a few lines are quick to take."""
    return x.T.tocsr() if is_sparse(x) else x.T


def gaps_per_column(x: Matrix) -> Array:
    if is_sparse(x):
        return np.bincount(x.indices[np.isnan(x.data)], minlength=x.shape[1])
    return np.count_nonzero(np.isnan(x), axis=0)


def values_per_row(x: Matrix) -> Array:
    if not is_sparse(x):
        return (~np.isnan(x)).sum(axis=1)
    return x.shape[1] - np.diff(np.searchsorted(np.flatnonzero(np.isnan(x.data)), x.indptr))


def stacked(blocks: list[Matrix], width: int) -> Matrix:
    """One below another, and sparse if any is."""
    if any(map(is_sparse, blocks)):
        from scipy.sparse import csr_array, vstack

        return vstack(list(map(csr_array, blocks)), format="csr")
    return np.concatenate(blocks) if blocks else np.empty((0, width))


def polar(matrix: Array) -> Array:
    """The nearest matrix with orthonormal columns, or rows if it is wide."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


def helmert(parts: int) -> Array:
    """(parts, parts − 1): orthonormal columns, and rows at the corners of a regular simplex."""
    rows, steps = np.arange(parts)[:, None], np.arange(1, parts)
    return ((rows < steps) - steps * (rows == steps)) / np.sqrt(steps * (steps + 1))


def sketched(x: Matrix, width: int) -> Array:
    """Dense rows with nearly the same products: if sparse, a random projection of them."""
    if not is_sparse(x):
        return x
    return x @ np.random.default_rng(0).normal(size=(x.shape[1], min(x.shape[1], width)))
