"""Non-negative matrix factorisation: one component at a time is made best, with momentum."""

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, Matrix, is_sparse, sum_of_squares
from hdgram.methods.method import ScoringMethod, require_components
from hdgram.progress import progress

#: The fit ends when ten rounds take less than this share off the misfit.
_TOLERANCE = 1e-6


class NMF(ScoringMethod):
    label, any_layout = "NMF", True

    def __init__(self, dims: int = 2, seed: int = 0, max_iter: int = 500) -> None:
        self.dims, self.seed, self.max_iter = dims, seed, max_iter
        self.details_: list[str] = []

    def fit_transform(self, x: Matrix) -> Array:
        require_components(self.label, self.dims, *x.shape)
        x = _checked(x)
        scores, self.components_ = self._descended(x, *_start(x, self.dims, self.seed))
        return self._settled(scores, x)

    def transform(self, x: Matrix) -> Array:
        return self._settled(np.zeros((self.dims, x.shape[0])), _checked(x))

    def inverse_transform(self, scores: Array) -> Array:
        return scores @ self.components_

    def _descended(self, x: Matrix, scores: Array, parts: Array) -> tuple[Array, Array]:
        """`scores` is (dims, rows) and `parts` (dims, features). Each leads by a step ahead."""
        total = x.data @ x.data if is_sparse(x) else sum_of_squares(x)
        lead, momentum, misfits = parts, 0.5, [np.inf]
        for _ in progress(range(self.max_iter), "NMF"):
            before = scores, parts
            scores = _improved(scores.copy(), lead @ lead.T, lead @ x.T)
            scores = np.maximum(scores + momentum * (scores - before[0]), 0)
            overlaps, pulls = scores @ scores.T, scores @ x
            parts = _improved(parts.copy(), overlaps, pulls)
            misfit = total + np.vdot(overlaps @ parts - 2 * pulls, parts)
            if misfit > misfits[-1]:
                (scores, parts), lead, momentum = before, before[1], momentum / 2
            else:
                momentum = min(momentum * 1.1 + 0.01, 0.95)
                lead = np.maximum(parts + momentum * (parts - before[1]), 0)
            misfits.append(min(misfit, misfits[-1]))
            if (
                len(misfits) > 10
                and misfits[-11] - misfits[-1] <= _TOLERANCE * misfit + 1e-14 * total
            ):
                return scores, parts
        self.details_.append("not converged")
        return scores, parts

    def _settled(self, scores: Array, x: Matrix) -> Array:
        """The best scores for the fitted components. A row that has settled is left alone."""
        overlaps, pulls = self.components_ @ self.components_.T, self.components_ @ x.T
        moving = np.arange(scores.shape[1])
        for _ in range(2_000):
            before = scores.take(moving, axis=1)
            after = _improved(before.copy(), overlaps, pulls.take(moving, axis=1))
            scores[:, moving] = after
            moving = moving[np.abs(after - before).max(axis=0) > 1e-9 * after.max(axis=0)]
            if not len(moving):
                break
        return scores.T


def _checked(x: Matrix) -> Matrix:
    if x.min() < 0:
        raise HdgramError(
            f"NMF needs values of zero or more, and one is {x.min():g}. "
            "Use normalize('unit') before it."
        )
    return x.astype(float, copy=False)


def _improved(factor: Array, overlaps: Array, pulls: Array) -> Array:
    for k in np.flatnonzero(np.diag(overlaps)):
        step = (pulls[k] - overlaps[k] @ factor) / overlaps[k, k]
        np.maximum(factor[k] + step, 0, out=factor[k])
    return factor


def _start(x: Matrix, dims: int, seed: int) -> tuple[Array, Array]:
    """The larger signed half of each singular pair (Boutsidis and Gallopoulos, 2008)."""
    basis = np.random.default_rng(seed).normal(size=(x.shape[1], min(dims + 6, *x.shape)))
    for _ in range(3):
        basis = np.linalg.qr(x.T @ (x @ basis)).Q
    images = x @ basis
    turn = np.linalg.eigh(images.T @ images).eigenvectors[:, ::-1][:, :dims]
    scores, parts = (images @ turn).T.copy(), (basis @ turn).T.copy()
    for left, right in zip(scores, parts, strict=True):
        halves = ([np.maximum(sign * side, 0) for side in (left, right)] for sign in (1, -1))
        left[:], right[:] = max(halves, key=lambda half: np.prod(list(map(np.linalg.norm, half))))
        balance = np.sqrt((np.linalg.norm(left) or 1) / (np.linalg.norm(right) or 1))
        left /= balance
        right *= balance
    return scores, parts
