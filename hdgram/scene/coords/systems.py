"""Coordinate systems. Each takes positions in its own space to the page's two axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hdgram.frozen import Frozen
from hdgram.methods.arrays import Array
from hdgram.methods.tours.displays import plane_distances, sage, stereo

#: An array with an entry for each mark, or a Vega expression. See `scene.pose`.
Value = Any
#: Marks a value as one to work out once, since it is used again.
Namer = Callable[[Value], Value]


@dataclass(frozen=True)
class Axis(Frozen):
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
    #: If a neighbouring plot shows the title in its place, that title.
    shared_title: str = ""
    has_ticks_elsewhere: bool = False

    @property
    def name(self) -> str:
        """What a tooltip calls its values, if they mean something."""
        return self.shared_title or (self.title if self.ticks else "")

    def untitled(self) -> Axis:
        return self.replaced(title="", shared_title=self.name)

    def borrowed(self) -> Axis:
        """As for a cell of a matrix, whose title and ticks stand at the matrix's edge."""
        return self.untitled().replaced(ticks=False, has_ticks_elsewhere=self.ticks)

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


def evened(axes: Sequence[Axis], at: Array) -> Array:
    """(n, axes) positions, each column in its axis's evenly spaced units."""
    return np.column_stack([axis.even(own) for axis, own in zip(axes, at.T, strict=True)])


@dataclass(frozen=True, eq=False)
class Flat(Frozen):
    x: Axis
    y: Axis
    #: Whether a unit is as long on one axis as on the other.
    equal: bool = False
    framed: bool = True

    @property
    def axes(self) -> tuple[Axis, Axis]:
        return self.x, self.y

    @property
    def kinds(self) -> tuple[str, str]:
        return self.x.kind, self.y.kind

    @property
    def is_bare(self) -> bool:
        """Whether it has no scale to read, and so a box in place of axes."""
        return not any(axis.ticks or axis.has_ticks_elsewhere for axis in self.axes)

    @property
    def frames(self) -> int:
        return 0

    def project(self, at: Array, progress: float | None = None) -> Array:
        """Positions on the page's axes, (n, 2), at a share of the loop or else in the still."""
        return np.column_stack(self.page(at.T, self.basis(progress), np.asarray))

    def basis(self, progress: float | None) -> Any:
        """The (dimensions, directions) by which it projects, if it does."""
        return None

    def page(
        self, point: Array, basis: Any, named: Namer, *, plain: bool = False
    ) -> tuple[Value, ...]:
        """A point's place on the page's axes. If `plain`, no lens distorts it."""
        return tuple(point)

    def cues(self, point: Array, basis: Any, named: Namer) -> tuple[Value, Value, Value | None]:
        """What shows a point's depth: its fade, its growth, and its place in the order."""
        return 1, 1, None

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

    def basis(self, progress: Value, yaw: Value = 0, pitch: Value = 0) -> Array:
        """Columns that point right, up and towards the viewer, who may have turned the cube."""
        yaw = self.azimuth + yaw + (0 if progress is None else 2 * np.pi * self.turns * progress)
        pitch = self.elevation + pitch
        cos, sin, level, tilt = np.cos(yaw), np.sin(yaw), np.cos(pitch), np.sin(pitch)
        return np.array(
            [[cos, sin * tilt, -sin * level], [-sin, cos * tilt, -cos * level], [0, level, tilt]]
        )

    def page(
        self, point: Array, basis: Any, named: Namer, *, plain: bool = False
    ) -> tuple[Value, ...]:
        return tuple(basis[:, :2].T @ point)

    def cues(self, point: Array, basis: Any, named: Namer) -> tuple[Value, Value, Value | None]:
        near = named(basis[:, 2] @ point / 1.5)  # from about −1 at the back to 1 at the front
        return 1 - 0.25 * (1 - near), 1 + 0.45 * near, near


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

    def frame(self, progress: Value) -> Value:
        return self.still if progress is None else np.floor(progress * (self.frames - 1) + 0.5)

    def basis(self, progress: float | None) -> Array:
        return self.bases[int(self.frame(progress))]

    def page(
        self, point: Array, basis: Any, named: Namer, *, plain: bool = False
    ) -> tuple[Value, ...]:
        if self.eye:
            return stereo(basis.T @ point, *self.eye)
        u, v = map(named, basis[:, self.pair].T @ point)
        stretch = 1 if plain or self.sage is None else named(sage(u, v, self.sage))
        return u * stretch, v * stretch

    def cues(self, point: Array, basis: Any, named: Namer) -> tuple[Value, Value, Value | None]:
        if (cut := self.slice) is None:
            return 1, 1, None
        is_inside = plane_distances(point, basis, cut.anchor) < cut.thickness
        return np.where(is_inside, 1, OUTSIDE_SLICE), 1, None
