"""Geometric shapes in any number of dimensions, as Polars frames with columns x1, x2, ..."""

import itertools

import numpy as np
import polars as pl

from hdgram.data.examples import example
from hdgram.data.names import numbered
from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array, helmert
from hdgram.records.kinds import Whole


def _frame(x: Array) -> pl.DataFrame:
    return pl.DataFrame(np.asarray(x, float), list(numbered("x", x.shape[1])), orient="row")


def shape_generator(
    shape: str, n: int, seed: int, dims: int = 3, fewest: int = 2
) -> np.random.Generator:
    Whole(fewest, 1_000).check(dims, f"{shape}(dims=…)")
    Whole(1, 100_000_000 // dims).check(n, f"{shape}(n=…)")
    return np.random.default_rng(Whole(0).check(seed, f"{shape}(seed=…)"))


def _directions(rng: np.random.Generator, n: int, dims: int) -> Array:
    x = rng.normal(size=(n, dims))
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def _mixtures(rng: np.random.Generator, n: int, parts: int, solid: bool) -> Array:
    """Uniform weights that sum to one. On the surface, one of them is zero."""
    weights = rng.exponential(size=(n, parts))
    if not solid:
        weights[np.arange(n), rng.integers(parts, size=n)] = 0
    return weights / weights.sum(axis=1, keepdims=True)


@example
def cube(dims: int = 3, n: int | None = None, solid: bool = False, seed: int = 0) -> pl.DataFrame:
    """The unit cube's vertices, or `n` points on its faces or, if `solid`, inside it."""
    if n is None:
        Whole(1, 16).check(dims, "cube(dims=…)")
        return _frame(np.array(list(itertools.product((0, 1), repeat=dims))))
    rng = shape_generator("cube", n, seed, dims, 1)
    x = rng.random((n, dims))
    if not solid:
        x[np.arange(n), rng.integers(dims, size=n)] = rng.integers(2, size=n)
    return _frame(x)


@example
def simplex(
    dims: int = 3, n: int | None = None, solid: bool = False, seed: int = 0
) -> pl.DataFrame:
    """A regular simplex's vertices, or `n` points on its faces or, if `solid`, inside it."""
    rng = shape_generator("simplex", 1 if n is None else n, seed, dims, 1)
    corners = helmert(dims + 1)
    return _frame(corners if n is None else _mixtures(rng, n, dims + 1, solid) @ corners)


@example
def cross_polytope(
    dims: int = 3, n: int | None = None, solid: bool = False, seed: int = 0
) -> pl.DataFrame:
    """The vertices ±1 on each axis, or `n` points on the faces or, if `solid`, inside."""
    rng = shape_generator("cross_polytope", 1 if n is None else n, seed, dims, 1)
    if n is None:
        return _frame(np.vstack([np.eye(dims), -np.eye(dims)]))
    return _frame(_mixtures(rng, n, dims + solid, True)[:, :dims] * rng.choice([-1, 1], (n, dims)))


@example
def sphere(dims: int = 3, n: int = 1_000, solid: bool = False, seed: int = 0) -> pl.DataFrame:
    """Points on the unit sphere or, if `solid`, in the unit ball."""
    rng = shape_generator("sphere", n, seed, dims)
    return _frame(_directions(rng, n, dims) * (rng.random((n, 1)) ** (1 / dims) if solid else 1))


@example
def cone(dims: int = 3, n: int = 1_000, solid: bool = False, seed: int = 0) -> pl.DataFrame:
    """Points on a cone with its tip at the origin or, if `solid`, inside it."""
    rng = shape_generator("cone", n, seed, dims)
    height = rng.random((n, 1)) ** (1 / (dims - 1 + solid))
    radius = height * (rng.random((n, 1)) ** (1 / (dims - 1)) if solid else 1)
    return _frame(np.hstack([radius * _directions(rng, n, dims - 1), height]))


@example
def torus(dims: int = 3, n: int = 1_000, solid: bool = False, seed: int = 0) -> pl.DataFrame:
    """A unit circle, or disc if `solid`, swept round circles of radius 2, 4, 8, ..."""
    rng = shape_generator("torus", n, seed, dims, 3)
    x = _directions(rng, n, 2) * (np.sqrt(rng.random((n, 1))) if solid else 1)
    for radius in 2.0 ** np.arange(1, dims - 1):
        x = np.hstack([(radius + x[:, :1]) * _directions(rng, n, 2), x[:, 1:]])
    return _frame(x)


@example
def flat_torus(dims: int = 4, n: int = 1_000, seed: int = 0) -> pl.DataFrame:
    """A unit circle in each pair of dimensions."""
    rng = shape_generator("flat_torus", n, seed, dims)
    if dims % 2:
        raise HdgramError(f"flat_torus() needs an even number of dimensions, not {dims}.")
    return _frame(np.hstack([_directions(rng, n, 2) for _ in range(dims // 2)]))


@example
def mobius(n: int = 1_000, seed: int = 0) -> pl.DataFrame:
    """A Möbius strip in three dimensions."""
    rng = shape_generator("mobius", n, seed)
    u, w = rng.uniform(0, 2 * np.pi, n), rng.uniform(-0.4, 0.4, n)
    radius = 1 + w * np.cos(u / 2)
    return _frame(np.column_stack([radius * np.cos(u), radius * np.sin(u), w * np.sin(u / 2)]))


@example
def klein_bottle(n: int = 1_000, seed: int = 0) -> pl.DataFrame:
    """A Klein bottle in four dimensions, where it does not cross itself."""
    u, v = shape_generator("klein_bottle", n, seed).uniform(0, 2 * np.pi, (2, n))
    radius, twist = 3 + np.cos(v), np.sin(v)
    return _frame(
        np.column_stack(
            [radius * np.cos(u), radius * np.sin(u), twist * np.cos(u / 2), twist * np.sin(u / 2)]
        )
    )


@example
def boy_surface(n: int = 1_000, seed: int = 0) -> pl.DataFrame:
    """Boy's surface, the projective plane immersed in three dimensions."""
    a, b, c = _directions(shape_generator("boy_surface", n, seed), n, 3).T
    s, ab = a + b + c, a * b * (b * b - a * a)
    x = (3 * a * a - 1 + 2 * b * c * (b * b - c * c) + c * a * (a * a - c * c) + ab) / 2
    y = np.sqrt(3) * (b * b - c * c + c * a * (c * c - a * a) + ab) / 2
    return _frame(np.column_stack([x, y, s * (s**3 + 4 * (b - a) * (c - b) * (a - c)) / 8]))
