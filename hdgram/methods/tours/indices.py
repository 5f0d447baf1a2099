"""Projection pursuit indices: how interesting a view is. Larger is better.

Holes, central mass and skewness are from Cook, Buja and Cabrera (1993).
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from hdgram.errors import HdgramError
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, group_means
from hdgram.methods.tours.frames import orthonormal

#: For every two features or rows: the scatters, their eigenvectors and LAPACK's workspace.
_BYTES_PER_PAIR = 88
_MAX_PLAIN = 256


class Index:
    #: Whether the value depends on the plane alone, and not on the frame within it.
    is_planar = True

    def values(self, frames: Array) -> Array:
        """One value for each of the (count, p, d) frames."""
        raise NotImplementedError


class SmoothIndex(Index):
    def with_gradients(self, frames: Array) -> tuple[Array, Array]:
        raise NotImplementedError

    def values(self, frames: Array) -> Array:
        return np.concatenate(
            [self.with_gradients(frames[i : i + 16])[0] for i in range(0, len(frames), 16)]
        )


class SolvedIndex(Index):
    def best(self, d: int) -> Array:
        raise NotImplementedError


class Holes(SmoothIndex):
    """High when the centre of the view is empty. With `sign=-1`, high when it is full."""

    def __init__(self, x: Array, sign: int = 1) -> None:
        self._x, self._sign = x, sign

    def with_gradients(self, frames: Array) -> tuple[Array, Array]:
        y, full = _times(frames.mT, self._x.T), 1 - np.exp(-frames.shape[2] / 2)
        weights = np.exp(-np.einsum("fdn,fdn->fn", y, y) / 2)
        holes = (1 - weights.mean(axis=1)) / full
        gradients = _times(y * weights[:, None], self._x).mT / (len(self._x) * full)
        return (holes, gradients) if self._sign > 0 else (1 - holes, -gradients)


class Skewness(SmoothIndex):
    is_planar = False

    def __init__(self, x: Array) -> None:
        self._x = x

    def with_gradients(self, frames: Array) -> tuple[Array, Array]:
        y = _times(frames.mT, self._x.T)
        weights = np.exp(-y * y / 2) / len(self._x)
        return (y * weights).sum(axis=(1, 2)), _times((1 - y * y) * weights, self._x).mT


class Discriminant(SolvedIndex):
    """The LDA index (Lee and others, 2005), or with a `penalty` PDA (Lee and Cook, 2010)."""

    def __init__(self, x: Array, classes: Array, penalty: float = 0) -> None:
        x = x - x.mean(axis=0)
        known, classes = np.unique(classes, return_inverse=True)
        if len(known) < 2:
            raise HdgramError("The lda and pda indices need at least two classes.")
        n, p = x.shape
        require_memory(
            _BYTES_PER_PAIR * min(n, p) ** 2,
            f"Separating classes in {n:,} × {p:,} values",
            "Add reduce(dims=50) before this",
        )
        # No direction outside the rows' span separates them, so a wide table is solved within it.
        self._span = np.linalg.qr(x.T).Q if p > max(n, _MAX_PLAIN) else None
        x = x if self._span is None else x @ self._span
        means = group_means(x, classes)
        self._parts = [(1 - penalty) * part.T @ part for part in (x - means[classes], x)]
        self._ridge = n * penalty

    def values(self, frames: Array) -> Array:
        inside = frames if self._span is None else self._span.T @ frames
        ridge = self._ridge * frames.mT @ frames
        within, total = (np.linalg.det(inside.mT @ part @ inside + ridge) for part in self._parts)
        return 1 - np.divide(within, total, out=np.ones_like(total), where=total > 0)

    def best(self, d: int) -> Array:
        within, total = (part + self._ridge * np.eye(len(part)) for part in self._parts)
        frame = _leading_directions(-within, total, d)
        return frame if self._span is None else self._span @ frame


class Anomaly(SolvedIndex):
    """How far out, in the view, the rows outside a reference ellipsoid are."""

    def __init__(self, x: Array, mean: Array, covariance: Array, cutoff: float) -> None:
        moved, self._covariance = x - mean, covariance
        self.squared_distances = np.einsum("ij,ji->i", moved, np.linalg.solve(covariance, moved.T))
        self.outside = self.squared_distances > cutoff
        if not self.outside.any():
            raise HdgramError(
                "No row lies outside the reference, so there is no anomaly to tour towards. "
                "Use a grand tour."
            )
        self._spread = moved[self.outside].T @ moved[self.outside] / self.outside.sum()

    def values(self, frames: Array) -> Array:
        ratios = np.linalg.solve(
            frames.mT @ self._covariance @ frames, frames.mT @ self._spread @ frames
        )
        return np.trace(ratios, axis1=1, axis2=2)

    def best(self, d: int) -> Array:
        return _leading_directions(self._spread, self._covariance, d)


class OfView(Index):
    """Any function of the projected rows."""

    def __init__(
        self, x: Array, function: Callable[[Array], Any], *, is_planar: bool = False
    ) -> None:
        self._x, self._function, self.is_planar = x, function, is_planar

    def values(self, frames: Array) -> Array:
        values = [self._function(self._x @ frame) for frame in frames]
        if any(
            np.ndim(value) or not isinstance(np.asarray(value).item(), int | float)
            for value in values
        ):
            raise HdgramError(
                "An index function takes the (rows, dims) view, and must return one number."
            )
        return np.nan_to_num(np.array(values, float), nan=-np.inf, neginf=-np.inf)


def dcor(y: Array) -> float:
    """The distance correlation of the view's two axes (Székely, Rizzo and Bakirov, 2007)."""
    a, b = (np.abs(axis[:, None] - axis) for axis in y.T)
    for apart in (a, b):
        means = apart.mean(axis=0)
        apart -= means + means[:, None] - means.mean()
    return float(
        np.sqrt(max(np.vdot(a, b), 0) / (np.sqrt(np.vdot(a, a) * np.vdot(b, b)) or np.inf))
    )


def splines(y: Array) -> float:
    """The larger share of one axis's variance that a cubic spline of the other explains."""

    def explained(x: Array, target: Array) -> float:
        x, target = (x - x.mean()) / (x.std() or 1), target - target.mean()
        knots = np.quantile(x, np.linspace(0, 1, min(8, len(x) // 10 + 2))[1:-1])
        basis = np.column_stack([np.vander(x, 4), np.maximum(x[:, None] - knots, 0) ** 3])
        fitted = basis @ np.linalg.lstsq(basis, target)[0]
        return float(fitted @ fitted / (target @ target or np.inf))

    return max(explained(*y.T), explained(*y.T[::-1]))


def stringy(y: Array) -> float:
    """The longest path in the view's minimum spanning tree, as a share of the whole tree."""
    from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree
    from scipy.spatial.distance import pdist, squareform

    tree = minimum_spanning_tree(squareform(pdist(y) + 1e-7))
    far = dijkstra(tree, directed=False, indices=0).argmax()
    return float(dijkstra(tree, directed=False, indices=far).max() / tree.sum())


def _times(stack: Array, matrix: Array) -> Array:
    """`stack @ matrix` as one product, which reads the matrix once."""
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:2], -1)


def _leading_directions(top: Array, bottom: Array, d: int) -> Array:
    """An orthonormal frame for the d leading solutions of top·v = μ·bottom·v."""
    scale = np.sqrt(np.diag(bottom))
    scale[scale == 0] = 1
    sizes, axes = np.linalg.eigh(bottom / np.outer(scale, scale))
    real = sizes > 1e-12 * sizes[-1]
    if real.sum() < d:
        raise HdgramError(f"The rows vary in fewer than {d} directions. Lower dims.")
    whiten = axes[:, real] / np.sqrt(sizes[real]) / scale[:, None]
    return orthonormal(whiten @ np.linalg.eigh(whiten.T @ top @ whiten)[1][:, ::-1][:, :d])
