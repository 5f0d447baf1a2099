"""What a mark reads: one panel's rows, with their positions and looks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.features import Features, SelectedFeatures
from hdgram.data.names import NEIGHBORS, ROW
from hdgram.data.table import Table
from hdgram.engine.chain import Variant
from hdgram.engine.runner import Run
from hdgram.errors import HdgramError
from hdgram.frozen import Frozen
from hdgram.methods.arrays import Array
from hdgram.scene.coords.framing import Frame
from hdgram.scene.coords.placement import XY, Placement, placement_of, titled
from hdgram.scene.details import Search, Tooltip
from hdgram.scene.model import Rows
from hdgram.scene.scales.channels import Encoder
from hdgram.scene.scales.palettes import as_hex
from hdgram.scene.scales.scale import Encoded, Scale
from hdgram.scene.scales.themes import Theme
from hdgram.scene.style import Style

#: In a panel's `applied`: a page would show more of it than Vega-Lite can.
PAGE = "page"


@dataclass(frozen=True, eq=False)
class Panel(Frozen):
    """One variant of a chain, computed and ready to be placed."""

    run: Run
    variant: Variant
    style: Style
    theme: Theme
    #: For every row of the table.
    channels: Mapping[str, Encoded]
    #: The looks that `color("red")` and its like give to every row.
    constants: Mapping[str, Any]
    #: The length of a plot's side, unless the style says otherwise.
    side: float
    #: Whether other panels stand beside this one.
    crowded: bool
    brushed: bool
    origin: object
    #: For colouring rows beyond the table's, if that is a sample: the column, and its encoder.
    coloring: tuple[Any, Encoder] | None
    #: Whether it is drawn for a page, whose script can show every row.
    live: bool
    #: Phrases for the caption, which marks and views add to as they draw.
    notes: list[str] = field(default_factory=list)
    #: For print: the pixels to a unit of the layout.
    detail: float | None = None
    #: The verbs and options of `style` that have been acted on, and marks that drew nothing.
    applied: set[str] = field(default_factory=set)
    empty: set[str] = field(default_factory=set)

    @property
    def table(self) -> Table:
        return self.run.table

    def placement(self) -> Placement:
        return placement_of(self.table, self.variant)

    def note(self, phrase: str) -> None:
        if phrase and phrase not in self.notes:
            self.notes.append(phrase)

    def note_steps(self, run: Run) -> None:
        """Say what was done in a run that goes on from this panel's."""
        for stage in run.stages[len(self.run.stages) :]:
            for phrase in stage.notes():
                self.note(phrase)

    def input_features(self) -> Features:
        """The chain's first features, or the first that these rows have had."""
        first = next((own for own in self.table.history if own.names), self.table.features)
        names = self.run.input.features.names
        is_within = names and first.names != names and set(names) <= first.places.keys()
        return SelectedFeatures(names, (first,)) if is_within else first

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.run.seed)

    @cached_property
    def ids(self) -> Array:
        return self.table.select([ROW]).to_series().to_numpy()

    @cached_property
    def hover(self) -> dict[str, pl.Series]:
        records = [*self.variant.all(Tooltip), *(self.variant.all(Search) if self.live else ())]
        columns = [column for record in records for column in record.columns]
        values = (titled(self.table, column, original=True) for column in columns)
        named = {v.name or f"value {n}": v for n, v in enumerate(values, 1)}
        is_turned = self.table.of_features and "dimension" in self.table.metadata
        return {"dimension": self.table.column("dimension"), **named} if is_turned else named

    @cached_property
    def links(self) -> pl.Series | None:
        name = next((t.link for t in reversed(self.variant.all(Tooltip)) if t.link), None)
        if name is None:
            return None
        links = self.table.column(name).cast(pl.String)
        if len(unsafe := links.filter(~links.str.contains("(?i)^(https?://|mailto:)"))):
            raise HdgramError(
                f"tooltip(link={name!r}) takes addresses that begin with http://, https:// or "
                f"mailto:, and one is {unsafe[0]!r}."
            )
        return links

    def rows(self, at: Array) -> Rows:
        """Every row of the table, at these positions."""
        hover, links = self.hover, self.links
        rows = Rows(at, None, self.channels, hover, link=links, ids=self.ids, origin=self.origin)
        return rows.replaced(**self._for_page) if self.live else rows

    @property
    def has_neighbors(self) -> bool:
        return NEIGHBORS in self.table.modelled and self.table.schema[NEIGHBORS] == pl.List

    @cached_property
    def _for_page(self) -> dict[str, Any]:
        table = self.table
        columns = (column for search in self.variant.all(Search) for column in search.columns)
        pictured = next((t for t in reversed(self.variant.all(Tooltip)) if t.image), None)
        return {
            "searched": tuple(table.title(column, original=True) for column in columns),
            "neighbors": table.column(NEIGHBORS) if self.has_neighbors else None,
            "picture": pictured and pictured.pictures(table),
        }

    def ink(self, own: str | None = None) -> str:
        """The colour of marks that no channel colours."""
        return (own and as_hex(own)) or self.constants.get("color") or self.theme.mark


@dataclass(frozen=True, eq=False)
class MarkContext(Frozen):
    """One plot's share of a panel."""

    panel: Panel
    frame: Frame
    #: Every row of the table, in the coordinate system's own space.
    everything: Rows
    #: The table rows that belong in this plot, and those of them that get a mark each.
    members: Array
    drawn: Array
    #: How many rows the fullest plot of the panel draws, which sets the size of marks.
    crowd: int
    #: How many dimensions of data the plot shows.
    dims: int
    #: Whether points are drawn as pixels, with `drawn` kept only for hovering.
    rastered: bool = False
    #: In a page, the rows whose points the script draws, and the most that it draws as dots.
    live: Array | None = None
    most_dots: int = 0
    #: Phrases that hold for this plot alone.
    notes: list[str] = field(default_factory=list)

    def moved(self, at: Array) -> MarkContext:
        return replace(self, everything=self.everything.replaced(at=at))

    @property
    def at(self) -> Array:
        return self.everything.at[self.members]

    @property
    def shows_features(self) -> bool:
        """Whether positions are the table's features, all and in order."""
        named = self.panel.variant.last(XY)
        return not named and self.everything.at.shape[1] == len(self.panel.table.features.names)

    @property
    def drawn_features(self) -> list[int] | None:
        """Each axis's place among the table's features, if every axis is plainly one of them."""
        places, xy = self.panel.table.features.places, self.panel.variant.last(XY)
        names = xy.columns() if xy else list(places)
        is_plain = len(names) == self.everything.at.shape[1] and not (xy and xy.log)
        if is_plain and all(isinstance(name, str) and name in places for name in names):
            return [places[name] for name in names]
        return None

    @cached_property
    def rows(self) -> Rows:
        return self.everything.take(self.drawn)

    def pixels(self, at: Array) -> Array:
        """Where positions fall in the still."""
        frame = self.frame
        return frame.coordinates.pixels(frame.coordinates.project(at), frame.width, frame.height)

    def from_pixels(self, pixels: Array) -> Array:
        return self.frame.coordinates.from_pixels(pixels, self.frame.width, self.frame.height)

    def point_size(self) -> float:
        room = np.sqrt(self.frame.width * self.frame.height) / 400
        fitted = np.clip(460 * room / max(self.crowd, 1) ** 0.43, 3, 70)
        return self.panel.constants.get("size", round(float(fitted), 1))

    def point_radii(self) -> Array:
        """Of each member, in pixels."""
        size = self.panel.channels.get("size")
        sizes = size.visual()[self.members].astype(float) if size else self.point_size()
        return np.broadcast_to(np.sqrt(sizes) / 2, len(self.members))

    def point_opacity(self) -> float:
        fitted = np.interp(np.log10(max(self.crowd, 1)), [2, 3.3, 4.3], [0.9, 0.75, 0.5])
        return self.panel.constants.get("opacity", round(float(fitted), 2))

    def color_groups(self) -> Iterator[tuple[Array, Paint]]:
        """The places among `members` of each colour category, and how to paint in it."""
        color = self.panel.channels.get("color")
        if color is None or color.scale.labels is None:
            yield np.arange(len(self.members)), Paint(None)
            return
        own = color.values[self.members]
        for code in np.unique(own):
            yield np.flatnonzero(own == code), Paint(color.scale, code)


@dataclass(frozen=True)
class Paint:
    """One category of a colour scale, by its place among the labels. With no scale, plain ink."""

    scale: Scale | None
    code: int = 0

    @property
    def label(self) -> str:
        return self.scale.labels[self.code] if self.scale and self.scale.labels else ""

    def rows(self, at: Array, **fields: Any) -> Rows:
        channels = {"color": Encoded(self.scale, np.full(len(at), self.code))} if self.scale else {}
        return Rows(at, channels=channels, **fields)

    def path(self, at: Array) -> Rows:
        return self.rows(at, path=np.zeros(len(at), int))
