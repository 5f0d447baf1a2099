"""From a chain or a composition to a scene, in four passes: compute, scale, draw, lay out."""

import itertools
from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

from hdgram.data.inputs import Input
from hdgram.engine.account import run_notes, size_note
from hdgram.engine.chain import Chain, reads_features
from hdgram.errors import Caveat, HdgramError
from hdgram.scene.applicable import Applied, Owners, owners_in
from hdgram.scene.caption import without_repeats
from hdgram.scene.composition import Composition, Plan, chains, nodes
from hdgram.scene.context import PAGE, Panel
from hdgram.scene.coords.placement import XY
from hdgram.scene.fonts import TEXT_SIZE, find_font
from hdgram.scene.guides.alt_text import alt_text
from hdgram.scene.layout.fitting import fitted, size_for_print, size_for_screen
from hdgram.scene.layout.grids import (
    as_table,
    is_table,
    with_guides_beneath,
    with_shared_notes,
    without_notes,
)
from hdgram.scene.layout.parts import Part, Size
from hdgram.scene.layout.resize import zoomed
from hdgram.scene.layout.tags import tags_from, with_one_caption
from hdgram.scene.model import Figure, Grid, Plot, Scene
from hdgram.scene.panels import Computed, Scales, claims_within, view_of
from hdgram.scene.scales.themes import THEMES
from hdgram.scene.style import Style
from hdgram.scene.views.animate import Animate
from hdgram.scene.views.facet import panel_side, wrapped_columns
from hdgram.scene.views.morph import morph
from hdgram.scene.views.scatter import Scatter
from hdgram.scene.views.view import Brush, View

#: Of text on paper, in points, unless the figure is wider than a page.
_PRINTED_SIZE, _LETTERS_ACROSS = 7, 80
#: In pixels: a row of compared panels wraps before it is wider.
_MAX_ROW_WIDTH = 1_400
#: Where a part stands in the plan.
Path = tuple[int, ...]


def build(plan: Plan, *, live: bool = False) -> Scene:
    """A `live` scene is for a page, whose script can show every row."""
    return Builder(plan, live=live).scene()


class Builder:
    """For print, `width` is that of the whole figure, in points."""

    def __init__(
        self, plan: Plan, *, live: bool, width: float | None = None, dpi: float | None = None
    ) -> None:
        self.plan, self.live, self.width, self.dpi = plan, live, width, dpi
        records = [record for node in reversed(list(nodes(plan))) for record in node.records]
        self.whole = Style.merged(records)
        self.theme = THEMES[self.whole.theme or "light"]
        usual = max(_PRINTED_SIZE, round(width / _LETTERS_ACROSS)) if width else TEXT_SIZE
        self.font = find_font(self.whole.font, self.whole.font_size or usual)
        self.computed = {
            id(chain): [Computed.of(chain, variant, claimed, live) for variant in chain.variants()]
            for chain in chains(plan)
            for claimed in [claims_within(plan, chain)]
        }
        every = [panel for panels in self.computed.values() for panel in panels]
        self.brushed = any(
            isinstance(r, Brush) or (isinstance(r, View) and r.links) for r in records
        )
        self.scales = Scales(every, self.theme)
        self.origins: list[object] = []
        self.applied = Applied()
        self.count = sum(len(self._groups(chain)) for chain in chains(plan))
        self.parts: dict[Hashable, Part] = {}
        #: What the parts' first sizes decided, which must hold when they are drawn again.
        self._columns: dict[Path, int] = {}
        self._is_table: dict[Path, bool] = {}

    def scene(self, error: float = 0) -> Scene:
        """`error` is how many points wider than foreseen the figure has turned out."""
        size = (
            partial(size_for_print, font=self.font, width=self.width, error=error)
            if self.width
            else partial(
                size_for_screen, font=self.font, is_composed=isinstance(self.plan, Composition)
            )
        )
        with self.font.measuring():
            figure = fitted(self._assembled, self.parts, size, for_print=bool(self.width))
        return Scene(
            zoomed(figure, self.font.zoom), self.theme, self.whole.alt or alt_text(figure),
            self.brushed, PAGE in self.applied.verbs, self.font, self.width, self.dpi,
        )  # fmt: skip

    def _assembled(self) -> Figure:
        is_first = not self.parts
        tags = tags_from(self.whole.tags) if self.whole.tags else itertools.repeat("")
        figure = without_repeats(self._figure(self.plan, (), Style(), {}, tags))
        if self.width:
            figure = with_guides_beneath(figure, self.width / self.font.zoom)
        if is_first:
            self.applied.check(self.plan, figure)
        return with_one_caption(figure) if self.whole.tags else figure

    def _figure(
        self, plan: Plan, path: Path, inherited: Style, owners: Owners, tags: Iterator[str]
    ) -> Figure:
        owners = {n: r for n, r in owners.items() if n != "columns"} | owners_in(plan.records)
        own = Style.merged(plan.records)
        style = Style.merged([inherited.replaced(title=None, subtitle=None, columns=None), own])
        if isinstance(plan, Composition):
            cells = [
                self._figure(part, (*path, place), style, owners, tags)
                for place, part in enumerate(plan.parts)
            ]
            self.applied.add_options(["columns"], owners)
            figure: Figure = self._composed(plan, path, cells, own.columns)
        else:
            figure = self._comparison(plan, path, style, owners)
            if path:
                figure = figure.replaced(tag=next(tags))
                self.applied.add_options(["tags"], owners)
            elif isinstance(figure, Grid) and not figure.rigid:  # a lone chart's own panels
                cells = [cell.replaced(tag=next(tags)) for cell in figure.cells]
                figure = figure.replaced(cells=tuple(cells))
                self.applied.add_options(["tags"], owners)
        if own.caption not in (None, True):
            figure = without_notes(figure).replaced(caption=own.caption or "")
        return figure.replaced(
            title=own.title or figure.title, subtitle=own.subtitle or figure.subtitle
        )

    def _composed(
        self, plan: Composition, path: Path, cells: list[Figure], columns: int | None
    ) -> Grid:
        is_stack = plan.operator == "&"
        is_nested = not columns and all(isinstance(part, Composition) for part in plan.parts)
        if self._is_table.setdefault(path, is_nested and is_table(cells, are_rows=is_stack)):
            return as_table(cells, are_rows=is_stack)
        return with_shared_notes(cells, columns or (1 if is_stack else len(cells)))

    def _groups(self, chain: Chain) -> dict[tuple[Any, ...], list[Computed]]:
        """The variants of each cell, which are several only if `animate` morphs between them."""
        groups: dict[tuple[Any, ...], list[Computed]] = {}
        for panel in self.computed[id(chain)]:
            option = _morphed(panel)
            key = tuple(item for item in panel.variant.choices.items() if item[0] != option)
            groups.setdefault(key, []).append(panel)
        return groups

    def _comparison(self, chain: Chain, path: Path, style: Style, owners: Owners) -> Figure:
        groups = self._groups(chain)
        each = style if len(groups) == 1 else style.replaced(columns=None)
        cells = [
            self._part((*path, place), group, each, owners)
            for place, group in enumerate(groups.values())
        ]
        if len(cells) == 1:
            return cells[0]
        self.applied.add_options(["columns"], owners)
        titles = (
            ", ".join(group[0].variant.titles[name] for name, _ in key)
            for key, group in groups.items()
        )
        cells = [cell.replaced(title=title) for title, cell in zip(titles, cells, strict=True)]
        # If several options are compared, the values of the last one make the columns.
        last = {key[-1] for key in groups}
        columns = len(last) if len(next(iter(groups))) > 1 else wrapped_columns(len(cells))
        if len(last) == len(cells):
            columns = max(1, min(columns, int(_MAX_ROW_WIDTH // cells[0].width)))
        return with_shared_notes(cells, style.columns or self._columns.setdefault(path, columns))

    def _part(self, path: Path, group: list[Computed], style: Style, owners: Owners) -> Figure:
        # On a screen, a size that the user set holds. On paper it gives the proportions.
        unit = 1 if self.width else self.font.zoom
        asked = style.width and style.width / unit, style.height and style.height / unit
        keeps = bool(style.width and not self.width), bool(style.height and not self.width)

        def as_styled(plot: Plot) -> Plot:
            sides = plot.keeps_size if any(plot.keeps_size) else keeps
            return plot.replaced(keeps_size=sides, keeps_points=style.raster is False)

        def draw(size: Size | None) -> Figure:
            width, height = size or asked
            sized = style.replaced(width=width, height=height)
            figure = self._cell(group, sized, owners, panel_side(self.count) / unit)
            return figure.map_plots(as_styled)

        if path not in self.parts:
            self.parts[path] = Part(path, draw)
        return self.parts[path].figure

    def _cell(self, group: list[Computed], style: Style, owners: Owners, side: float) -> Figure:
        panels = [self._panel(computed, style, side) for computed in group]
        panel, variant = panels[0], panels[0].variant
        view, animate = view_of(variant), variant.last(Animate)
        if view and not view.is_coordinate_system and (clash := animate or variant.last(XY)):
            raise HdgramError(
                f"{view.verb}() and {clash.verb}() cannot be combined. "
                "Set them side by side with `|`."
            )
        if view:
            panel.applied.add(view.verb)
            figure = view.figure(panel)
        elif animate and (option := _morphed(group[0])):
            figure = morph(panels, option, animate)
        else:
            figure = Scatter(panel, panel.placement()).figure()
        if (
            isinstance(figure, Grid)
            and view
            and view.is_coordinate_system
            and isinstance(shown := figure.cells[0], Plot)
        ):
            figure = figure.replaced(
                cells=(shown.replaced(notes=()), *figure.cells[1:]), notes=shown.notes
            )
        self.applied.add(panel, figure, owners)
        return figure.replaced(notes=(*_true_throughout(panels), *panel.notes, *figure.notes))

    def _panel(self, computed: Computed, style: Style, side: float) -> Panel:
        channels, notes = self.scales.encode(computed, legend=style.legend is not False)
        encoder = self.scales.encoder(computed, "color")
        return Panel(
            computed.run, computed.variant, style, self.theme, channels, computed.constants,
            side, self.count > 1, self.brushed, self._origin(computed.run.table.origin),
            (computed.columns["color"][0].column, encoder) if encoder else None, self.live, notes,
            self.dpi and self.dpi / 72 * self.font.zoom,
        )  # fmt: skip

    def _origin(self, origin: object) -> object:
        """One token for the same rows, even if `hd` took them twice, so that a brush links them."""
        for known in self.origins:
            if known is origin or (
                self.brushed and isinstance(origin, Input) and origin.has_rows_of(known)
            ):
                return known
        self.origins.append(origin)
        return origin


def _morphed(panel: Computed) -> str | None:
    animate = panel.variant.last(Animate)
    return next(
        (name for name in (animate and animate.on) or () if name in panel.variant.choices), None
    )


def _true_throughout(panels: list[Panel]) -> list[str]:
    """A morph has one caption for all its maps. What holds of one alone stays only as a caveat."""
    each = [list(_steps_taken(panel)) for panel in panels]
    notes = dict.fromkeys(note for own in each for note in own)
    return [n for n in notes if isinstance(n, Caveat) or all(n in own for own in each)]


def _steps_taken(panel: Panel) -> Iterator[str]:
    is_of_features = reads_features(panel.variant.records) and not panel.table.of_features
    yield size_note(panel.run, features=is_of_features)
    yield from run_notes(panel.run, features=is_of_features)
