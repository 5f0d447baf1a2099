"""From a chain or a composition to a scene, in three passes: compute, scale, draw."""

from collections.abc import Iterator
from typing import Any

from hdgram.data.inputs import Input
from hdgram.engine.chain import Chain, reads_features
from hdgram.errors import HdgramError
from hdgram.scene.applicable import Applied, Owners, owners_in
from hdgram.scene.caption import without_repeats
from hdgram.scene.composition import Composition, Plan, chains, nodes
from hdgram.scene.context import PAGE, Panel
from hdgram.scene.coords.placement import XY
from hdgram.scene.guides.alt_text import alt_text
from hdgram.scene.model import Figure, Grid, Plot, Scene
from hdgram.scene.panels import Computed, Scales, claims_within, view_of
from hdgram.scene.scales.themes import THEMES
from hdgram.scene.style import Style
from hdgram.scene.views.animate import Animate
from hdgram.scene.views.facet import panel_side, wrapped_columns
from hdgram.scene.views.scatter import Scatter, placement_of
from hdgram.scene.views.view import Brush, View


def build(plan: Plan, *, live: bool = False) -> Scene:
    """A `live` scene is for a page, whose script can show every row."""
    return _Builder(plan, live).scene()


class _Builder:
    def __init__(self, plan: Plan, live: bool) -> None:
        self.plan, self.live = plan, live
        records = [record for node in reversed(list(nodes(plan))) for record in node.records]
        self.whole = Style.merged(r for r in records if isinstance(r, Style))
        self.theme = THEMES[self.whole.theme or "light"]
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

    def scene(self) -> Scene:
        count = sum(len(self._groups(chain)) for chain in chains(self.plan))
        figure = without_repeats(self._figure(self.plan, Style(), {}, count))
        self.applied.check(self.plan, figure)
        return Scene(
            figure,
            self.theme,
            self.whole.alt or alt_text(figure),
            self.brushed,
            PAGE in self.applied.verbs,
        )

    def _figure(self, plan: Plan, inherited: Style, owners: Owners, count: int) -> Figure:
        owners = {n: r for n, r in owners.items() if n != "columns"} | owners_in(plan.records)
        own = Style.merged(r for r in plan.records if isinstance(r, Style))
        style = Style.merged([inherited.replaced(title=None, subtitle=None, columns=None), own])
        if isinstance(plan, Composition):
            cells, shared = _with_shared_notes(
                [self._figure(part, style, owners, count) for part in plan.parts]
            )
            self.applied.add_options(["columns"], owners)
            columns = own.columns or (len(cells) if plan.operator == "|" else 1)
            figure: Figure = Grid(tuple(cells), columns, notes=shared, spacing=30)
        else:
            figure = self._comparison(plan, style, owners, count)
        if own.caption not in (None, True):
            figure = _without_notes(figure).replaced(caption=own.caption or "")
        return figure.replaced(
            title=own.title or figure.title, subtitle=own.subtitle or figure.subtitle
        )

    def _groups(self, chain: Chain) -> dict[tuple[Any, ...], list[Computed]]:
        """The variants of each cell, which are several only if `animate` morphs between them."""
        groups: dict[tuple[Any, ...], list[Computed]] = {}
        for panel in self.computed[id(chain)]:
            option = _morphed(panel)
            key = tuple(item for item in panel.variant.choices.items() if item[0] != option)
            groups.setdefault(key, []).append(panel)
        return groups

    def _comparison(self, chain: Chain, style: Style, owners: Owners, count: int) -> Figure:
        groups = self._groups(chain)
        each = style if len(groups) == 1 else style.replaced(columns=None)
        cells = [self._cell(group, each, owners, count) for group in groups.values()]
        if len(cells) == 1:
            return cells[0]
        self.applied.add_options(["columns"], owners)
        titles = (
            ", ".join(group[0].variant.titles[name] for name, _ in key)
            for key, group in groups.items()
        )
        cells, shared = _with_shared_notes(
            [cell.replaced(title=title) for title, cell in zip(titles, cells, strict=True)]
        )
        last = {key[-1] for key in groups}
        columns = len(last) if len(next(iter(groups))) > 1 else wrapped_columns(len(cells))
        columns = (
            max(1, min(columns, int(1_400 // cells[0].width)))
            if len(last) == len(cells)
            else columns
        )
        return Grid(tuple(cells), style.columns or columns, notes=shared)

    def _cell(self, group: list[Computed], style: Style, owners: Owners, count: int) -> Figure:
        panels = [self._panel(computed, style, count) for computed in group]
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
            from hdgram.scene.views.morph import morph

            figure = morph(panels, option, animate)
        else:
            figure = Scatter(panel, placement_of(panel)).figure()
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
        done = dict.fromkeys(note for each in panels for note in _steps_taken(each))
        return figure.replaced(notes=(*done, *panel.notes, *figure.notes))

    def _panel(self, computed: Computed, style: Style, count: int) -> Panel:
        channels, notes = self.scales.encode(computed, legend=style.legend is not False)
        encoder = self.scales.encoder(computed, "color")
        return Panel(
            computed.run, computed.variant, style, self.theme, channels, computed.constants,
            panel_side(count), count > 1, self.brushed, self._origin(computed.run.table.origin),
            (computed.columns["color"][0].column, encoder) if encoder else None, self.live, notes,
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


def _with_shared_notes(cells: list[Figure]) -> tuple[list[Figure], tuple[str, ...]]:
    """Take out what all cells say, to be said once beneath them."""
    shared = tuple(note for note in cells[0].notes if all(note in cell.notes for cell in cells))
    own = (tuple(note for note in cell.notes if note not in shared) for cell in cells)
    return [cell.replaced(notes=notes) for cell, notes in zip(cells, own, strict=True)], shared


def _without_notes(figure: Figure) -> Figure:
    if isinstance(figure, Grid):
        figure = figure.replaced(cells=tuple(map(_without_notes, figure.cells)))
    return figure.replaced(notes=())


def _morphed(panel: Computed) -> str | None:
    animate = panel.variant.last(Animate)
    return next(
        (name for name in (animate and animate.on) or () if name in panel.variant.choices), None
    )


def _steps_taken(panel: Panel) -> Iterator[str]:
    is_of_features = reads_features(panel.variant.records) and not panel.table.of_features
    yield panel.run.size_note(features=is_of_features)
    yield from panel.run.notes(features=is_of_features)
