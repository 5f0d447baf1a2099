"""Principal axes by Lanczos iteration (ARPACK), for a sparse matrix or a very large one.

A block method takes fewer passes, but OpenBLAS gains too little from a block of vectors.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hdgram.methods.arrays import (
    PIECE_NONZEROS,
    Array,
    Matrix,
    as_lines,
    is_by_columns,
    is_sparse,
    spans,
    squared_norms,
)
from hdgram.methods.stats.summaries import rough_centre
from hdgram.methods.workers import Workers

_PIECE_BYTES = 1 << 20


class Leading(NamedTuple):
    mean: Array
    #: Each axis's sum of squares, and that of all.
    squares: Array
    axes: Array
    total: float


class _Piece(NamedTuple):
    lines: Matrix
    #: Of each feature, and of all squares.
    sums: Array
    squares: float


def lanczos_eigenpairs(
    times: Callable[[Array], Array], side: int, count: int, **options: Any
) -> tuple[Array, Array]:
    """The largest eigenvalues, none below zero, and their vectors as rows.

    `times` multiplies a vector by the symmetric matrix. The options are those of SciPy's `eigsh`.
    """
    from scipy.sparse.linalg import LinearOperator, eigsh

    operator = LinearOperator((side, side), lambda vector: times(vector.ravel()), dtype=float)
    start = np.random.default_rng(0).normal(size=side)
    values, vectors = eigsh(operator, count, which="LA", v0=start, rng=0, **options)
    return np.maximum(values[::-1], 0), vectors.T[::-1]


def lanczos_axes(x: Matrix, dims: int, tolerance: float) -> Leading:
    """Each product takes a piece there and back while it is in cache, and so reads `x` once."""
    centre = np.zeros(x.shape[1]) if is_sparse(x) else rough_centre(x).astype(float)
    (n, p), kept = x.shape, max(20, min(4 * dims, 2 * dims + 20))
    # Turned over, the iteration finds the scores, and they give the axes.
    turned = is_by_columns(x) or (is_sparse(x) and (p - n) * kept > x.nnz)
    with Workers() as workers:
        pieces = _pieces(x, centre, turned, workers)
        lines, sums, squares = zip(*pieces, strict=True)
        offset = (np.concatenate(sums) if turned else sum(sums)) / n
        total = sum(squares) - n * (offset @ offset)
        if total <= 1e-15 * sum(squares):  # no variance
            return Leading(centre + offset, np.zeros(dims), np.eye(dims, p), 0)
        pairs = [(piece, piece.T) for piece in lines]
        shares = [pairs[part :: workers.count] for part in range(workers.count)]

        def times(vector: Array) -> Array:
            v = vector - (vector.mean() if turned else 0)
            image: Array = np.sum(workers.map(lambda share: _through(share, v), shares), axis=0)
            # Dividing by the total, since ARPACK's tolerance has an absolute floor.
            return (image - (image.mean() if turned else n * (offset @ v) * offset)) / total

        side = n if turned else p
        values, axes = lanczos_eigenpairs(times, side, dims, tol=tolerance, ncv=min(kept, side))
        if turned:
            scores = np.ascontiguousarray((axes - axes.mean(axis=1, keepdims=True)).T)
            loadings = np.vstack(workers.map(lambda piece: piece @ scores, lines))
            axes = np.linalg.qr(loadings).Q.T
    return Leading(centre + offset, values * total, axes, total)


def _pieces(x: Matrix, centre: Array, turned: bool, workers: Workers) -> list[_Piece]:
    lines, is_moved = as_lines(x) if turned else x, centre.any()
    count, side = lines.shape

    def piece(span: slice) -> _Piece:
        own = lines[span]
        own = own - (centre[span, None] if turned else centre) if is_moved else own
        own = own.astype(float, copy=False)
        sums = own @ np.ones(side) if turned else np.ones(own.shape[0]) @ own
        squares = own.data @ own.data if is_sparse(own) else squared_norms(own).sum()
        return _Piece(own, sums, squares)

    size = max(_PIECE_BYTES // 8 // side, 4)
    size = PIECE_NONZEROS * count // (x.nnz + 1) if is_sparse(x) else size
    return workers.map(piece, spans(count, size))


def _through(pairs: list[tuple[Matrix, Matrix]], vector: Array) -> Array:
    image = np.zeros(len(vector))
    for piece, back in pairs:
        image += back.dot(piece.dot(vector))
    return image
