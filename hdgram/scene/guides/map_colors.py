"""Many categories on a map: colours that part neighbours, and labels in place of a legend."""

from dataclasses import replace
from typing import Any

from hdgram.methods.arrays import Array
from hdgram.scene.context import Panel
from hdgram.scene.coords.placement import Placement
from hdgram.scene.marks.label import MAX_GROUPS, Label
from hdgram.scene.scales.neighbors import cohesion
from hdgram.scene.scales.scale import Encoded

#: A page keeps a legend this short, to click on. One longer than the second gives way to labels.
_SHORT, _LONG = 10, 20
#: The narrowest plot that has room for so many labels.
_LABELLED_SIDE = 300


def with_map_colors(panel: Panel, at: Array) -> Panel:
    if panel.coloring is None:
        return panel
    codes = panel.channels["color"].values
    return _with_color(panel, range=panel.coloring[1].arranged(at, codes))


def without_needless_legend(panel: Panel, placement: Placement) -> tuple[Panel, Label | None]:
    """The panel with no legend if an axis or labels name its colours, and any labels to add."""
    color, style = panel.channels.get("color"), panel.style
    if not (color and panel.coloring) or style.legend is not None or color.scale.raised:
        return panel, None
    names, label = color.scale.labels or (), panel.variant.last(Label)
    is_short = len(names) <= _SHORT
    if not names or (is_short and panel.live):
        return panel, None
    if any(axis.kind == "category" for axis in placement.axes):
        is_on_axis = any(axis.categories == names for axis in placement.axes)
        return _with_color(panel, has_legend=not is_on_axis), None
    own = Label(column=panel.coloring[0], centers=True)
    side = style.width or style.height or panel.side
    if label:
        is_named = label.names_groups(panel) and label.column_of(panel).equals(own.column_of(panel))
        is_named &= not is_short or cohesion(placement.at, color.values) >= 0.75
    else:  # a name at the heart of a group that is strewn among others would mislead
        is_named = len(names) > _LONG and cohesion(placement.at, color.values) >= 0.5
    if not is_named or side < _LABELLED_SIDE / (1 + is_short) or len(names) > MAX_GROUPS:
        return panel, None
    return _with_color(panel, has_legend=False), None if label else own


def _with_color(panel: Panel, **changes: Any) -> Panel:
    scale, codes = panel.channels["color"]
    color = Encoded(replace(scale, **changes), codes)
    return panel.replaced(channels={**panel.channels, "color": color})
