"""Coordinate systems. Each takes positions in its own space to the page's two axes."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from hdgram.methods.arrays import Array


@dataclass(frozen=True)
class Axis:
    title: str = ""
    domain: tuple[float, float] = (0.0, 1.0)
    #: Times are milliseconds since 1970, and categories are 0, 1, 2, ...
    kind: Literal["number", "log", "time", "category"] = "number"
    categories: tuple[str, ...] = ()
    ticks: bool = True
    #: Whether only whole numbers make sense as ticks.
    whole: bool = False
    #: Whether the user set the domain.
    fixed: bool = False
    #: Significant digits that positions need.
    digits: int = 4

    def replaced(self, **changes: Any) -> "Axis":
        return replace(self, **changes)

    def share(self, values: Any) -> Array:
        """How far along the axis each value lies, from 0 to 1."""
        low, high = self.even(np.array(self.domain))
        return (self.even(values) - low) / (high - low)

    def value(self, shares: Any) -> Array:
        low, high = self.even(np.array(self.domain))
        return self.uneven(low + np.asarray(shares) * (high - low))

    def even(self, values: Any) -> Array:
        """Values in units that are evenly spaced on the page."""
        return np.log10(values) if self.kind == "log" else np.asarray(values, float)

    def uneven(self, values: Array) -> Array:
        return 10**values if self.kind == "log" else values


@dataclass(frozen=True, eq=False)
class Flat:
    x: Axis
    y: Axis
    #: Whether a unit is as long on one axis as on the other.
    equal: bool = False
    framed: bool = True

    @property
    def frames(self) -> int:
        return 0

    def replaced(self, **changes: Any) -> Any:
        return replace(self, **changes)

    def project(self, at: Array, progress: float | None = None) -> Array:
        """Positions on the page's axes, (n, 2), at a share of the loop or else in the still."""
        return at

    def pixels(self, page: Array, width: float, height: float) -> Array:
        """Page positions in pixels from the plot's lower left corner."""
        up = self._upwards(self.y.share(page[:, 1]))
        return np.column_stack([self.x.share(page[:, 0]) * width, up * height])

    def from_pixels(self, pixels: Array, width: float, height: float) -> Array:
        along = self._upwards(pixels[:, 1] / height)
        return np.column_stack([self.x.value(pixels[:, 0] / width), self.y.value(along)])

    def _upwards(self, shares: Array) -> Array:
        """Categories read from the top down."""
        return 1 - shares if self.y.kind == "category" else shares


@dataclass(frozen=True, eq=False)
class Cube(Flat):
    """An orthographic view of the cube from −1 to 1. Angles are in radians."""

    azimuth: float = 0.0
    elevation: float = 0.0
    #: Full turns in one loop.
    turns: float = 0.0

    def basis(self, progress: float | None) -> Array:
        """Columns that point right, up and towards the viewer."""
        yaw, pitch = self.azimuth + 2 * np.pi * self.turns * (progress or 0), self.elevation
        right, back = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0]])
        top = np.array([0, 0, 1])
        up, near = (
            back * np.sin(pitch) + top * np.cos(pitch),
            top * np.sin(pitch) - back * np.cos(pitch),
        )
        return np.column_stack([right, up, near])

    def project(self, at: Array, progress: float | None = None) -> Array:
        return at @ self.basis(progress)[:, :2]

    def nearness(self, at: Array, progress: float | None) -> Array:
        """From about −1 at the back to 1 at the front."""
        return at @ self.basis(progress)[:, 2] / NEAREST


NEAREST = 1.5
#: How much larger a mark is at the front of the cube, and how much fainter at the back.
DEPTH_SIZE, DEPTH_FADE = 0.45, 0.25


@dataclass(frozen=True, eq=False)
class Slice:
    anchor: Array
    thickness: float


#: The opacity of rows outside a slice.
OUTSIDE_SLICE = 0.07


@dataclass(frozen=True, eq=False)
class Touring(Flat):
    """A sequence of projections, (frames, features, dims), of centred data in the unit ball."""

    bases: Array = None  # type: ignore[assignment]
    #: The two columns of each basis that this plot shows.
    pair: tuple[int, int] = (0, 1)
    #: The frame that the still shows.
    still: int = 0
    slice: Slice | None = None
    #: The exponent of the sage transform.
    sage: float | None = None
    #: For a stereo pair: the eye's sideways offset, and its distance from the screen.
    eye: tuple[float, float] | None = None

    @property
    def frames(self) -> int:
        return len(self.bases)

    def frame(self, progress: float | None) -> int:
        return self.still if progress is None else int(progress * (self.frames - 1) + 0.5)

    def project(self, at: Array, progress: float | None = None, *, plain: bool = False) -> Array:
        from hdgram.methods.tours.displays import sage, stereo

        view = at @ self.bases[self.frame(progress)]
        if self.eye:
            return stereo(view, *self.eye)
        page = view[:, list(self.pair)]
        return page if plain or self.sage is None else sage(page, self.sage)

    def in_slice(self, at: Array, progress: float | None) -> Array:
        from hdgram.methods.tours.displays import plane_distances

        assert self.slice is not None
        distances = plane_distances(at, self.bases[self.frame(progress)], self.slice.anchor)
        return distances < self.slice.thickness
