"""The leading axes of a sparse matrix, or of one with very many rows and features."""

from typing import Any, NamedTuple

import numpy as np

from hdgram.methods.arrays import (
    Array,
    Matrix,
    as_lines,
    is_by_columns,
    is_sparse,
    spans,
    sum_of_squares,
)
from hdgram.methods.summaries import glimpse, rough_centre
from hdgram.methods.tall import Leading
from hdgram.methods.workers import Workers

_PIECE_BYTES = 1 << 20
_PIECE_NONZEROS = 1 << 19
#: Each step over a larger dense matrix waits for memory, and so takes half as long in float32.
_CACHED_CELLS = 20_000_000


class _Piece(NamedTuple):
    lines: Matrix
    #: Of each feature, and of all squares, before any rounding.
    sums: Array
    squares: float


def lanczos_axes(x: Matrix, dims: int, tolerance: float) -> Leading:
    if is_sparse(x):
        return _iterated(x, np.zeros(x.shape[1]), float, dims, tolerance)
    if x.size > _CACHED_CELLS:
        found = _iterated(x, glimpse(x).mean(axis=0), np.float32, dims, max(tolerance, 1e-7))
        if found.squares[-1] > 1e-4 * found.squares[0]:  # or rounding blurs the smallest
            return found
    return _iterated(x, rough_centre(x).astype(float), float, dims, tolerance)


def _iterated(x: Matrix, centre: Array, dtype: Any, dims: int, tolerance: float) -> Leading:
    """Each product takes a piece there and back while it is in cache, and so reads `x` once."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    (n, p), kept = x.shape, max(20, min(4 * dims, 2 * dims + 20))
    # Turned over, the iteration finds the scores, and they give the axes.
    turned = is_by_columns(x) or (is_sparse(x) and (p - n) * kept > x.nnz)
    with Workers() as workers:
        pieces = _pieces(x, centre, dtype, turned, workers)
        lines, sums, squares = zip(*pieces, strict=True)
        offset = (np.concatenate(sums) if turned else sum(sums)) / n
        total = sum(squares) - n * (offset @ offset)
        # No variance, or none that float32 can hold, on which the caller turns to float64.
        if total <= 1e-15 * sum(squares) or not _is_in_range(sum(squares), dtype):
            return Leading(centre + offset, np.zeros(dims), np.eye(dims, p), 0)
        pairs = [(piece, piece.T) for piece in lines]
        shares = [pairs[part :: workers.count] for part in range(workers.count)]

        def times(vector: Array) -> Array:
            v = (vector.ravel() - (vector.mean() if turned else 0)).astype(dtype)
            image: Array = np.sum(workers.map(lambda share: _through(share, v), shares), axis=0)
            # Dividing by the total, since ARPACK's tolerance has an absolute floor.
            return (image - (image.mean() if turned else n * (offset @ v) * offset)) / total

        side = n if turned else p
        values, vectors = eigsh(
            LinearOperator((side, side), times, dtype=float), dims, which="LA", tol=tolerance,
            ncv=min(kept, side), v0=np.random.default_rng(0).normal(size=side), rng=0,
        )  # fmt: skip
        values, axes = np.maximum(values[::-1], 0) * total, vectors.T[::-1]
        if turned:
            scores = np.ascontiguousarray((axes - axes.mean(axis=1, keepdims=True)).T, dtype)
            loadings = np.vstack(workers.map(lambda piece: piece @ scores, lines), dtype=float)
            axes = np.linalg.qr(loadings).Q.T
    return Leading(centre + offset, values, axes, total)


def _pieces(x: Matrix, centre: Array, dtype: Any, turned: bool, workers: Workers) -> list[_Piece]:
    lines, is_moved = as_lines(x) if turned else x, centre.any()
    count, side = lines.shape

    def piece(span: slice) -> _Piece:
        own = lines[span]
        own = own - (centre[span, None] if turned else centre) if is_moved else own
        own = own.astype(float, copy=False)
        sums = own @ np.ones(side) if turned else np.ones(own.shape[0]) @ own
        squares = own.data @ own.data if is_sparse(own) else sum_of_squares(own)
        with np.errstate(over="ignore"):
            return _Piece(own.astype(dtype, copy=False), sums, squares)

    size = max(_PIECE_BYTES // np.dtype(dtype).itemsize // side, 4)
    size = _PIECE_NONZEROS * count // (x.nnz + 1) if is_sparse(x) else size
    return workers.map(piece, spans(count, size))


def _is_in_range(squares: float, dtype: Any) -> bool:
    return dtype is float or 1e-15 < squares < 1e30


def _through(pairs: list[tuple[Matrix, Matrix]], vector: Array) -> Array:
    image = np.zeros(len(vector))
    for piece, back in pairs:
        image += back.dot(piece.dot(vector))
    return image
