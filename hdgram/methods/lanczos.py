"""The leading axes of a sparse matrix, or of one with very many rows and features."""

import numpy as np

from hdgram.methods.arrays import Array, Matrix, is_by_columns, is_sparse, spans, sum_of_squares
from hdgram.methods.summaries import rough_centre
from hdgram.methods.tall import Leading
from hdgram.methods.workers import Workers

_PIECE_CELLS = 1 << 17
_PIECE_NONZEROS = 1 << 19


def lanczos_axes(x: Matrix, dims: int, tolerance: float) -> Leading:
    """Each product takes a piece there and back while it is in cache, and so reads `x` once."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    (n, p), centre = x.shape, 0 if is_sparse(x) else rough_centre(x).astype(float)
    x = x - centre if np.any(centre) else x.astype(float, copy=False)
    # Laid out by columns, the iteration finds the scores, and they give the axes.
    turned = is_by_columns(x)
    lines = x.T if turned else x
    side = lines.shape[1]
    size = _PIECE_NONZEROS * n // (x.nnz + 1) if is_sparse(x) else max(_PIECE_CELLS // side, 4)
    with Workers() as workers:
        pieces = workers.map(lambda span: lines[span], spans(lines.shape[0], size))
        sums, squares = zip(*workers.map(lambda own: _totals(own, turned), pieces), strict=True)
        offset = (np.concatenate(sums) if turned else sum(sums)) / n
        if (total := sum(squares) - n * (offset @ offset)) <= 1e-15 * sum(squares):
            return Leading(centre + offset, np.zeros(dims), np.eye(dims, p), 0)
        pairs = [(piece, piece.T) for piece in pieces]
        shares = [pairs[part :: workers.count] for part in range(workers.count)]

        def times(vector: Array) -> Array:
            v = vector.ravel() - (vector.mean() if turned else 0)
            image: Array = np.sum(workers.map(lambda share: _through(share, v), shares), axis=0)
            # Dividing by the total, since ARPACK's tolerance has an absolute floor.
            return (image - (image.mean() if turned else n * (offset @ v) * offset)) / total

        start = np.random.default_rng(0).normal(size=side)
        operator = LinearOperator((side, side), times, dtype=float)
        values, vectors = eigsh(operator, dims, which="LA", v0=start, tol=tolerance, rng=0)
        values, axes = np.maximum(values[::-1], 0) * total, vectors.T[::-1]
        if turned:
            scores = np.ascontiguousarray((axes - axes.mean(axis=1, keepdims=True)).T)
            loadings = np.vstack(workers.map(lambda piece: piece @ scores, pieces))
            axes = np.linalg.qr(loadings).Q.T
    return Leading(centre + offset, values, axes, total)


def _totals(piece: Matrix, turned: bool) -> tuple[Array, float]:
    """Each feature's sum, and the sum of all squares."""
    squares = piece.data @ piece.data if is_sparse(piece) else sum_of_squares(piece)
    return piece @ np.ones(piece.shape[1]) if turned else np.ones(piece.shape[0]) @ piece, squares


def _through(pairs: list[tuple[Matrix, Matrix]], vector: Array) -> Array:
    image = np.zeros(len(vector))
    for piece, back in pairs:
        image += back.dot(piece.dot(vector))
    return image
