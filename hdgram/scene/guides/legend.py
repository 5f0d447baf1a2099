"""Many categories on a map: colours that part neighbours, and labels in place of a long legend."""

from dataclasses import replace
from typing import Any

from hdgram.methods.arrays import Array
from hdgram.scene.context import Panel
from hdgram.scene.coords.placement import Placement
from hdgram.scene.marks.label import MAX_GROUPS, Label
from hdgram.scene.scales.neighbors import cohesion
from hdgram.scene.scales.scale import Encoded

#: A legend with more entries than this is dropped if the plot names them, or else past the second.
_REDUNDANT, _LONG = 10, 20
#: The narrowest plot that has room for so many labels.
_LABELLED_SIDE = 300


def with_map_colors(panel: Panel, at: Array) -> Panel:
    if panel.coloring is None:
        return panel
    codes = panel.channels["color"].values
    return _with_color(panel, range=panel.coloring[1].arranged(at, codes))


def without_long_legend(panel: Panel, placement: Placement) -> tuple[Panel, Label | None]:
    """The panel, and the labels that it must add since its legend has gone."""
    color, style = panel.channels.get("color"), panel.style
    if not (color and panel.coloring) or style.legend is not None or color.scale.raised:
        return panel, None
    names, label = color.scale.labels or (), panel.variant.last(Label)
    is_short = len(names) <= _REDUNDANT
    if not names or (is_short and not panel.detail):  # on paper, nobody clicks on it
        return panel, None
    if any(axis.kind == "category" for axis in placement.axes):
        is_on_axis = any(axis.categories == names for axis in placement.axes)
        return _with_color(panel, has_legend=not is_on_axis), None
    own = Label(column=panel.coloring[0], centers=True)
    side = style.width or style.height or panel.side
    if label:
        is_named = label.names_groups(panel) and label.column_of(panel).equals(own.column_of(panel))
    else:  # a name at the heart of a group that is strewn among others would mislead
        is_named = len(names) > _LONG and cohesion(placement.at, color.values) >= 0.5
    if not is_named or side < _LABELLED_SIDE / (1 + is_short) or len(names) > MAX_GROUPS:
        return panel, None
    return _with_color(panel, has_legend=False), None if label else own


def _with_color(panel: Panel, **changes: Any) -> Panel:
    scale, codes = panel.channels["color"]
    color = Encoded(replace(scale, **changes), codes)
    return panel.replaced(channels={**panel.channels, "color": color})
