"""The scene: everything that a picture shows, in terms that no renderer owns."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from hdgram.frozen import Frozen
from hdgram.methods.arrays import Array
from hdgram.scene.coords.systems import Flat, Value
from hdgram.scene.fonts import Font
from hdgram.scene.scales.scale import Encoded, Scale
from hdgram.scene.scales.themes import Theme


@dataclass(frozen=True, eq=False)
class Rows(Frozen):
    """The data of one or more layers. Every array has one entry per row."""

    #: Positions in the coordinate system's own space, (n, d).
    at: Array
    #: Far ends of segments and rectangles, or the semi-axes' tips of ellipsoids.
    to: Array | None = None
    channels: Mapping[str, Encoded] = field(default_factory=dict)
    hover: Mapping[str, pl.Series] = field(default_factory=dict)
    #: Which path or polygon each row is a vertex of. Vertices stand together, in order.
    path: Array | None = None
    #: The tick of the plot's motion at which the row happens.
    tick: Array | None = None
    #: The frame of the plot's tour in which alone the row is shown.
    frame: Array | None = None
    #: The number of the feature that the row is about.
    feature: Array | None = None
    #: Words to write, or for pictures their data URLs.
    text: pl.Series | None = None
    link: pl.Series | None = None
    #: Row numbers in `origin`, for rows that a brush can pick.
    ids: Array | None = None
    origin: Any = None
    #: For text: how many pixels each stands right of and below its position, (n, 2).
    nudge: Array | None = None

    #: For a page alone. The titles in `hover` that the reader can search.
    searched: tuple[str, ...] = ()
    #: The `ids` of each row's neighbours, and its picture as a path or as bytes.
    neighbors: pl.Series | None = None
    picture: pl.Series | None = None
    #: In a morph, each row's position at every tick, (n, ticks, d).
    stops: Array | None = None

    def __len__(self) -> int:
        return len(self.at)

    def is_steady(self, values: Array | pl.Series) -> bool:
        """Whether `values` stay the same along each path."""
        assert self.path is not None
        series = pl.Series(values)
        changes = series[1:].ne_missing(series[:-1]).to_numpy()
        return not (changes & (self.path[1:] == self.path[:-1])).any()

    def take(self, rows: Array) -> Rows:
        def pick(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {name: pick(part) for name, part in value.items()}
            if isinstance(value, Encoded):
                return value.take(rows)
            return value[rows] if isinstance(value, np.ndarray | pl.Series) else value

        return Rows(**{name: pick(value) for name, value in vars(self).items()})

    @staticmethod
    def stack(parts: Sequence[Rows]) -> Rows:
        """Rows of the same make, one part after another. Paths of different parts stay apart."""

        def join(values: list[Any]) -> Any:
            first = values[0]
            if isinstance(first, Mapping):
                shared = [name for name in first if all(name in value for value in values)]
                return {name: join([value[name] for value in values]) for name in shared}
            if isinstance(first, Encoded):
                return Encoded(first.scale, join([value.values for value in values]))
            if isinstance(first, pl.Series):
                return pl.concat([v.to_frame("v") for v in values], how="vertical_relaxed")["v"]
            return np.concatenate(values) if isinstance(first, np.ndarray) else first

        joined = Rows(**{name: join([getattr(p, name) for p in parts]) for name in vars(parts[0])})
        if joined.path is None:
            return joined
        part = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        begins = (np.diff(joined.path, prepend=-1) != 0) | (np.diff(part, prepend=-1) != 0)
        return joined.replaced(path=np.cumsum(begins) - 1)


Shape = Literal["point", "path", "segment", "polygon", "ellipsoid", "rect", "text", "image"]
#: How a layer takes part in its plot's motion.
#: head: one mark per path, where the path is now. tail: the recent past, fading.
#: trail: all the past. instant: the rows of the current tick. still: only in the still.
Role = Literal["head", "tail", "trail", "instant", "still"]


class Live(NamedTuple):
    """How a page's script draws points, by the number that are in view."""

    #: Past this many, they are pixels.
    most_dots: int
    #: For 1, 2, 4, ... of them: the size, the opacity, and whether they have a halo.
    dots: tuple[tuple[float, float, bool], ...]


@dataclass(frozen=True, eq=False)
class Layer(Frozen):
    shape: Shape
    rows: Rows
    #: Used where no channel says otherwise. None is the theme's ink.
    color: str | None = None
    opacity: float = 1.0
    #: In pixels: a point's squared diameter, a line's width, a font's size or a picture's side.
    size: float = 1.0
    #: A point's symbol, or a line's pattern of dashes.
    symbol: str = "circle"
    dash: tuple[float, ...] = ()
    #: For text: its alignment, and how many pixels it stands right of and below its position.
    align: Literal["left", "center", "right"] = "center"
    nudge: tuple[float, float] = (0, 0)
    #: Whether marks get a rim in the colour of the page, which parts them from what lies behind.
    halo: bool = False
    role: Role | None = None
    #: Whether positions are already on the page's two axes, and so are not projected.
    flat: bool = False
    #: Whether the axes should widen to hold this layer.
    reaches: bool = False
    #: Whether this is scaffolding, which takes no depth cues, slicing or sage.
    guide: bool = False
    #: For a tour in parallel coordinates: the segment joins this axis to the next.
    rung: int | None = None
    #: For text: write each row's `feature`'s loading in this direction of the tour's view.
    direction: int | None = None
    #: Marks this near the origin would pile up, and are hidden. They fade in up to twice as far.
    clearing: float = 0.0
    #: Colours each row by the first direction of the tour's view.
    shade: Scale | None = None
    #: For a segment per feature: rows of all the features, whose mean and sd, over those that the
    #: brush picks, are its far end.
    summary: Rows | None = None
    #: A name by which interactions find the layer.
    tag: str = ""
    #: For text: whether it stays in the plot's top right corner when the reader zooms.
    pinned: bool = False
    #: In a page: how the script draws these points, or every label, in order, for it to place.
    live: Live | None = None
    labels: Rows | None = None

    @property
    def channels(self) -> dict[str, Encoded]:
        """The rows' channels that this shape can show."""
        usable = _CHANNELS.get(self.shape, ("color",))
        return {name: encoded for name, encoded in self.rows.channels.items() if name in usable}

    def emptied(self) -> Layer:
        """With no rows, so that it draws nothing but keeps its legends."""
        return self.replaced(rows=self.rows.take(np.zeros(0, int)))

    @cached_property
    def is_segmented(self) -> bool:
        """Whether a path is drawn piece by piece, because its look changes along it."""
        if self.shape != "path" or not len(self.rows):
            return False
        steady = all(self.rows.is_steady(encoded.values) for encoded in self.channels.values())
        return self.role in ("tail", "trail") or not steady


_CHANNELS = {
    "point": ("color", "fill", "size", "shape", "opacity"),
    "path": ("color", "opacity", "dash"),
    "segment": ("color", "opacity", "dash"),
    "rect": ("color", "fill"),
    "image": (),
}
#: The opacity of rows that a brush passes over, and of categories that the legend does.
UNPICKED, ISOLATED = 0.35, 0.08


@dataclass(frozen=True)
class Motion:
    """How a plot's ticks pass."""

    ticks: int
    tail: float = 0
    #: Whether time slows at each tick, so that the reader can see it.
    eased: bool = False
    #: The tick that heads stand at in the still. None leaves each at the end of its path.
    still: int | None = None

    def now(self, progress: Value) -> Value:
        """The time at a share of the loop, or else in the still."""
        if progress is None:
            return self.ticks - 1 if self.still is None else self.still
        now = np.rint(progress * (self.ticks - 1) * 1e9) / 1e9
        if not self.eased:
            return now
        return np.floor(now) + (1 - np.cos(np.pi * np.clip(2 * (now % 1) - 0.5, 0, 1))) / 2


class Legend(NamedTuple):
    title: tuple[str, ...]
    columns: int = 1
    #: A colour bar's.
    length: float = 0
    #: Beside the plots, beneath them, or beneath them in one line.
    place: Literal["beside", "beneath", "line"] = "beside"


class Headings(NamedTuple):
    """Lines of text, with the title's size, and how far left and up it is moved."""

    title: tuple[str, ...] = ()
    subtitle: tuple[str, ...] = ()
    caption: tuple[str, ...] = ()
    size: float = 0
    outdent: float = 0
    lift: float = 0


@dataclass(frozen=True, eq=False, kw_only=True)
class _Headed(Frozen):
    tag: str = ""
    subtitle: str = ""
    #: What stands beneath in place of the notes.
    caption: str | None = None
    #: All the words, once the figure is laid out.
    headings: Headings = field(default_factory=Headings)


@dataclass(frozen=True, eq=False)
class Plot(_Headed):
    coordinates: Flat
    layers: tuple[Layer, ...]
    width: float
    height: float
    title: str = ""
    notes: tuple[str, ...] = ()
    motion: Motion | None = None
    #: Seconds that one loop should take, for a plot that moves.
    duration: float | None = None
    ground: str | None = None
    #: Every row that a brush on this plot could pick, also those that a sample left out.
    brushable: Rows | None = None
    #: The rows that a click picks, each at the position of its cell in the layer tagged CELLS.
    clickable: Rows | None = None
    #: Whether the reader can zoom, and in a page the rows that answer the pointer and the search.
    zooms: bool = False
    rows: Rows | None = None
    #: Where each tick of the motion is on the x axis, if a click there goes to it.
    seek: Array | None = None
    #: Whether the layout must leave its width, and its height, as they are.
    keeps_size: tuple[bool, bool] = (False, False)
    #: How narrow it may be made, if its words need more room than most.
    min_width: float = 0
    #: Whether the user wants each point to stay a shape, however many there are.
    keeps_points: bool = False
    #: The part of the figure that drew it.
    part: Hashable = None
    #: Once it is laid out: the scales whose legends it asks for.
    legends: Mapping[Scale, Legend] = field(default_factory=dict)

    @property
    def is_clipped(self) -> bool:
        """Whether marks could stray beyond the plot, and so are cut off at its edge."""
        is_bounded = any(axis.fixed and axis.kind != "category" for axis in self.coordinates.axes)
        return is_bounded or bool(self.duration) or type(self.coordinates) is not Flat

    def plots(self) -> Iterator[Plot]:
        yield self

    def map_plots(self, change: Callable[[Plot], Plot]) -> Plot:
        return change(self)


@dataclass(frozen=True, eq=False)
class Grid(_Headed):
    cells: tuple[Plot | Grid, ...]
    columns: int
    title: str = ""
    notes: tuple[str, ...] = ()
    spacing: float = 24
    #: Whether the cells mean what they do only in these places, and so must not be stacked.
    rigid: bool = False
    #: Once it is laid out: the channels whose legends its cells do not share.
    apart: frozenset[str] = frozenset()

    def plots(self) -> Iterator[Plot]:
        return (plot for cell in self.cells for plot in cell.plots())

    def map_plots(self, change: Callable[[Plot], Plot]) -> Grid:
        return self.replaced(cells=tuple(cell.map_plots(change) for cell in self.cells))

    @property
    def width(self) -> float:
        rows = (self.cells[i : i + self.columns] for i in range(0, len(self.cells), self.columns))
        return max(sum(cell.width + self.spacing + 20 for cell in row) for row in rows) - 40


Figure = Plot | Grid
#: Around a figure, on a screen and on paper.
MARGIN, PAPER_MARGIN = 12, 2
FRAME_RATE = 40
#: Tags. A click on a layer of FACTORS shows the MEMBERS whose `feature` is the same.
CELLS, FACTORS, MEMBERS = "cells", "factors", "members"


def layers_in(figure: Figure) -> list[Layer]:
    return [layer for plot in figure.plots() for layer in plot.layers]


@dataclass(frozen=True, eq=False)
class Scene:
    figure: Figure
    theme: Theme
    alt: str
    brushed: bool = False
    #: Whether a page would show more of it than Vega-Lite can.
    needs_page: bool = False
    font: Font = field(default_factory=Font)
    #: For print: the whole width in points, and the pixels to an inch.
    width: float | None = None
    dpi: float | None = None

    @property
    def duration(self) -> float | None:
        return max((plot.duration for plot in self.figure.plots() if plot.duration), default=None)

    @property
    def frames(self) -> int:
        """How many places the scrubber has. Every tick and every frame of a tour is one of them."""
        plots = list(self.figure.plots())
        steps = max(max(p.motion.ticks if p.motion else 0, p.coordinates.frames) for p in plots) - 1
        wanted = (self.duration or 0) * FRAME_RATE
        if any(plot.motion or not plot.coordinates.frames for plot in plots if plot.duration):
            steps = max(steps, 1) * max(1, round(wanted / max(steps, 1)))
        return max(steps, 1) + 1
