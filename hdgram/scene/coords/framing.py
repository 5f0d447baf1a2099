"""Fit a coordinate system around positions."""

import itertools
from dataclasses import dataclass

import numpy as np
import polars as pl

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.scene.coords.placement import Placement
from hdgram.scene.coords.systems import Axis, Cube, Flat, evened
from hdgram.scene.guides.spacing import text_boxes
from hdgram.scene.model import Layer, Rows
from hdgram.scene.scales.themes import Theme
from hdgram.scene.style import Style
from hdgram.scene.text import as_number, clean

#: The options of `style` that each kind of frame acts on.
FLAT_OPTIONS = ("x_title", "y_title", "equal", "x_limits", "y_limits")
CUBE_OPTIONS = (*FLAT_OPTIONS[:3], "z_title", "azimuth", "elevation", "zoom")
_MARGIN = 0.05
_TITLE_SIZE = 11
#: The share of a plot that labels should take at most, and the side that it may grow to for them.
_WORDS_SHARE, _LARGEST = 0.12, 760


@dataclass(frozen=True)
class Frame:
    coordinates: Flat
    width: float
    height: float
    #: Takes positions on the data's axes into the coordinate system's own space.
    centre: Array | float = 0.0
    radius: Array | float = 1.0
    axes: tuple[Axis, ...] = ()
    scaffold: tuple[Layer, ...] = ()

    def inside(self, at: Array) -> Array:
        return (evened(self.axes, at) - self.centre) / self.radius if self.axes else at


def flat_frame(
    placement: Placement, style: Style, side: float, *, uniform: bool, reach: Array | None = None,
    words: float = 0,
) -> Frame:  # fmt: skip
    """Axes around the positions and `reach`. Unless `uniform`, the height may suit the data.

    Labels that take `words` square pixels get a margin, and if need be a larger plot.
    """
    if not uniform:
        side = round(float(np.clip(np.sqrt(words / _WORDS_SHARE), side, max(side, _LARGEST))))
    width = style.width or style.height or side
    margin = float(np.clip(1.1 * words / width**2, _MARGIN, 0.12))
    equal = placement.equal if style.equal is None else style.equal
    limits, titles = (style.x_limits, style.y_limits), (style.x_title, style.y_title)
    x, y = (
        _fitted(axis, limits[j], titles[j], None if reach is None else reach[:, j], margin)
        for j, axis in enumerate(placement.axes)
    )
    equal = equal and x.kind == y.kind == "number"
    height = style.height or width
    if equal:
        wide, tall = (abs(axis.domain[1] - axis.domain[0]) for axis in (x, y))
        if style.height is None and ((x.fixed and y.fixed) or not uniform):
            height = round(
                width * np.clip(tall / wide, *((0.2, 3) if x.fixed and y.fixed else (0.66, 1)))
            )
        unit = max(wide / width, tall / height)
        x, y = widened(x, unit * width), widened(y, unit * height)
    elif style.height is None:
        rows = len(y.categories) if y.kind == "category" else 0
        height = (
            float(np.clip(70 * rows, 110, 1.3 * width))
            if rows
            else round(width * (1 if uniform else 0.8))
        )
    return Frame(Flat(x, y, equal), width, height)


def _fitted(
    axis: Axis,
    limits: tuple[object, object] | None,
    title: str | None,
    reach: Array | None,
    margin: float,
) -> Axis:
    axis = axis if title is None else axis.replaced(title=clean(title))
    if not axis.fixed:
        ends = axis.even(np.array(axis.domain) if reach is None else np.r_[axis.domain, reach])
        low, high = ends.min(), ends.max()
        padded = axis.uneven(np.array([low, high]) + np.array([-1, 1]) * margin * (high - low))
        axis = axis.replaced(domain=tuple(padded.tolist()))
    if limits is None:
        return axis
    try:
        low, high = (
            own if v is None else as_number(v) for v, own in zip(limits, axis.domain, strict=True)
        )
    except ValueError:
        raise HdgramError(f"Axis limits are numbers or dates, not {limits!r}.") from None
    if low == high or (axis.kind == "log" and min(low, high) <= 0):
        raise HdgramError(f"The limits {low:g} and {high:g} cannot bound the axis {axis.title!r}.")
    return axis.replaced(domain=(low, high), fixed=True)


def widened(axis: Axis, length: float) -> Axis:
    low, high = axis.domain
    half = np.copysign(length, high - low) / 2
    return axis.replaced(domain=(float((low + high) / 2 - half), float((low + high) / 2 + half)))


def page_axes(reach: float, width: float, height: float) -> tuple[Axis, Axis]:
    """Unlabelled axes on one scale, whose shorter side runs from −`reach` to `reach`."""
    x, y = (reach * side / min(width, height) for side in (width, height))
    return Axis("", (-x, x), ticks=False), Axis("", (-y, y), ticks=False)


def ternary_frame(style: Style, side: float) -> Frame:
    """Room for a simplex of three parts, turned over so that it stands on an edge."""
    width = style.width or (style.height / 0.8 if style.height else side)
    x, y = Axis("", (0.95, -0.95), ticks=False), Axis("", (0.55, -0.97), ticks=False)
    return Frame(Flat(x, y, True, False), width, width * 0.8)


def cube_frame(
    placement: Placement, style: Style, side: float, theme: Theme, turns: float
) -> Frame:
    width = style.width or style.height or side * 1.15
    height = style.height or width
    ends = np.array([axis.even(np.array(axis.domain)) for axis in placement.axes])
    radius = np.ptp(ends, axis=1) / 2 * (1 + _MARGIN)
    equal = placement.equal if style.equal is None else style.equal
    azimuth = np.radians(30 if style.azimuth is None else style.azimuth)
    elevation = np.radians(20 if style.elevation is None else style.elevation)
    # On one scale, the box is as flat as the data, and so fills more of the page.
    half = np.maximum(radius / radius.max(), 0.3) if equal else np.ones(3)
    titles = (style.x_title, style.y_title, style.z_title)
    names = [
        _edge_title(a, equal) if t is None else clean(t)
        for a, t in zip(placement.axes, titles, strict=True)
    ]
    x, y, _ = _title_spots(half).T
    sideways = np.hypot(x, y) if turns else np.abs(x * np.cos(azimuth) - y * np.sin(azimuth))
    room = np.maximum(width - text_boxes(names, _TITLE_SIZE)[:, 0], 0.45 * width)
    reach = max(1.02 * np.linalg.norm(half), (sideways * min(width, height) / room).max())
    page = page_axes(float(reach) / (style.zoom or 1), width, height)
    cube = Cube(*page, True, False, float(azimuth), float(elevation), turns)
    radius = np.full(3, radius.max()) if equal else radius
    return Frame(
        cube,
        width,
        height,
        ends.mean(axis=1),
        radius,
        placement.axes,
        _wireframe(half, names, theme),
    )


def _edge_title(axis: Axis, equal: bool) -> str:
    """A cube has no ticks, so unequal axes state their ranges."""
    if equal or not axis.ticks:
        return axis.title.replace(" of variance", "")
    size, extent = max(map(abs, axis.domain)), abs(axis.domain[1] - axis.domain[0])
    digits = 3 + max(0, int(np.log10(size / extent)))  # enough to tell the ends apart
    low, high = (
        f"{e:.{digits}g}" if abs(e) < 10 ** (digits - 1) else f"{e:,.0f}" for e in axis.domain
    )
    if axis.kind == "time":
        low, high = (str(np.datetime64(int(end), "ms").astype("M8[D]")) for end in axis.domain)
    elif axis.kind == "category":
        low, high = axis.categories[0], axis.categories[-1]
    return f"{axis.title} ({low} to {high}{', log' if axis.kind == 'log' else ''})"


def _wireframe(half: Array, titles: list[str], theme: Theme) -> tuple[Layer, ...]:
    """A box, with a darker edge and a title for each axis where the usual camera sees them."""
    corners = np.array(list(itertools.product((-1, 1), repeat=3))) * half
    a, b = np.nonzero(np.triu((corners[:, None] != corners).sum(axis=2) == 1))
    feet = np.array([[-1, -1, -1], [-1, -1, -1], [-1, 1, -1]]) * half
    words = Rows(_title_spots(half), text=pl.Series(titles))
    return (
        Layer("segment", Rows(corners[a], corners[b]), theme.rule, guide=True),
        Layer("segment", Rows(feet, feet + 2 * np.diag(half)), theme.quiet, guide=True),
        Layer("text", words, theme.quiet, size=_TITLE_SIZE, guide=True, halo=True),
    )


def _title_spots(half: Array) -> Array:
    on_edges = np.array([[0.2, -1, -1], [-1, 0.1, -1], [-0.8, 0.8, 1]]) * half
    return on_edges + np.array([[0, -0.15, -0.12], [-0.15, 0, -0.12], [0, 0, 0.16]])
