"""Refuse a verb or a style option that no panel of a chart acts on."""

from collections.abc import Iterable, Iterator, Mapping

from hdgram.engine.step import Step
from hdgram.errors import HdgramError, warn
from hdgram.records.record import Record
from hdgram.scene.composition import Plan, chains, nodes
from hdgram.scene.context import Panel
from hdgram.scene.model import Figure, layers_in
from hdgram.scene.style import Style
from hdgram.scene.views.view import Brush

#: A colour or tooltip may go unshown where no rows are drawn. The rest have errors of their own.
_ALWAYS = frozenset({"color", "tooltip", "style", "brush", "append", "xy", "animate"})
_FLAT, _CUBE, _SCATTER = "a flat scatter", "a cube", "points or lines"
#: What each option of `style` needs, unless every chart has it.
_NEEDS = {
    "width": "a part with no width of its own",
    "height": "a part with no height of its own",
    **dict.fromkeys(("columns", "tags"), "several panels"),
    "zoom": "a cube or a tour. On a flat chart, use x_limits= and y_limits=",
    "raster": "points",
    "max_points": _SCATTER,
    **dict.fromkeys(("x_title", "y_title", "equal"), f"{_FLAT} or {_CUBE}"),
    **dict.fromkeys(("x_limits", "y_limits"), _FLAT),
    **dict.fromkeys(("z_title", "azimuth", "elevation"), _CUBE),
}
#: For each option of `style`, the call that last set it.
Owners = Mapping[str, Record]


def owners_in(records: Iterable[Record]) -> dict[str, Record]:
    return {name: r for r in records if isinstance(r, Style) for name in r.chosen()}


class Applied:
    """What the panels have acted on. Branches of one spec share verbs that only some may suit."""

    def __init__(self) -> None:
        self.verbs, self._empty = set(_ALWAYS), set[str]()
        self._options: set[tuple[int, str]] = set()

    def add_options(self, names: Iterable[str], owners: Owners) -> None:
        self._options |= {(id(owners[name]), name) for name in names if name in owners}

    def add(self, panel: Panel, figure: Figure, owners: Owners) -> None:
        layers = [layer for layer in layers_in(figure) if not layer.guide]
        shapes = {layer.shape for layer in layers}
        self.verbs |= panel.applied | {name for layer in layers for name in layer.channels}
        self.verbs |= {n for n in panel.constants if "point" in shapes or n == "opacity"}
        self._empty |= panel.empty
        self.add_options([*panel.applied, "width", "height"], owners)

    def check(self, plan: Plan, figure: Figure) -> None:
        for record, message in self._idle(plan, figure):
            if record.folder is None:
                raise HdgramError(message)
            warn(message)

    def _idle(self, plan: Plan, figure: Figure) -> Iterator[tuple[Record, str]]:
        for record in (r for chain in chains(plan) for r in chain.records):
            if not isinstance(record, Step) and record.verb not in self.verbs:
                yield record, self._refusal(record.verb)
        for node in nodes(plan):
            for name, owner in owners_in(node.records).items():
                if name in _NEEDS and (id(owner), name) not in self._options:
                    yield owner, f"style({name}=…) does nothing here: it needs {_NEEDS[name]}."
        records = (record for node in nodes(plan) for record in node.records)
        brush = next((r for r in records if isinstance(r, Brush) and not r.is_optional), None)
        if brush and (fault := _brush_fault(figure, len(chains(plan)))):
            yield brush, fault

    def _refusal(self, verb: str) -> str:
        if verb in self._empty:
            return f"{verb}() has nothing to draw: its groups have too few rows, or no values."
        return (
            f"{verb}() does nothing in this chart, whose view or marks have no use for it. "
            "Drop it, or draw it beside this one with `|`."
        )


def _brush_fault(figure: Figure, parts: int) -> str:
    plots = list(figure.plots())
    if all(plot.brushable is None and plot.clickable is None for plot in plots):
        return "brush() needs a flat scatter or a tour to drag on, and there is none."
    origins = [
        {id(rows.origin) for rows in every if rows is not None and rows.origin is not None}
        for plot in plots
        for every in [[plot.brushable, plot.clickable, *(layer.rows for layer in plot.layers)]]
    ]
    origins = [own for own in origins if own]
    if parts > 1 and len(origins) > 1 and sum(map(len, origins)) == len(set().union(*origins)):
        return (
            "brush() links panels of the same rows, and these come from different tables. Put the "
            "columns in one table, and choose each panel's with features=."
        )
    return ""
