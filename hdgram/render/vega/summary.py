"""Each feature's mean and spread over the brushed rows, worked out in the chart."""

import json
from typing import Any

from hdgram.render.vega.brush import Links
from hdgram.scene.model import Layer, Rows, Scene
from hdgram.scene.text import as_text

#: So many of the features that move most are ranked and named, and the others are faint.
_NAMED = 8


def summary_specs(layer: Layer, summary: Rows, links: Links, scene: Scene) -> list[dict[str, Any]]:
    """A segment from each feature's place among all rows to its place among the picked ones.

    Folding the rows first would copy every column once per column, so they are summed up wide.
    """
    items = layer.replaced(rows=summary)
    fields = links.fields(items)
    transform, picked = links.picked(items, fields)
    columns, ops = [fields.numbers(column, 3) for column in summary.at.T], ("mean", "stdev")
    moments = [
        {"op": op, "field": c, "as": f"{op}_{c}"} for c in dict.fromkeys(columns) for op in ops
    ]
    starts = (str(axis.round(4).tolist()) for axis in layer.rows.at.T)
    ends = (f"[{', '.join(f'datum.{op}_{c}' for c in columns)}]" for op in ops)
    lists = dict(zip(("x", "y", "x2", "y2"), (*starts, *ends), strict=True))
    assert layer.rows.text is not None
    lists["name"] = json.dumps(as_text(layer.rows.text).to_list())
    transform += [
        {"filter": picked},
        {"aggregate": moments},
        *({"calculate": values, "as": name} for name, values in lists.items()),
        {"flatten": list(lists)},
        {"calculate": "hypot(datum.x2 - datum.x, datum.y2 - datum.y)", "as": "change"},
        {"filter": "datum.change > 0.01"},
        {
            "window": [{"op": "row_number", "as": "rank"}],
            "sort": [{"field": "change", "order": "descending"}],
        },
    ]
    base = {"data": fields.dataset.reference, "transform": transform}
    fade = {"expr": f"datum.rank <= {_NAMED} ? 1 : 0.2"}
    line = {"type": "rule", "color": layer.color, "opacity": layer.opacity, "strokeOpacity": fade}
    word = {
        "type": "text",
        "color": scene.theme.ink,
        "fontSize": scene.font.points(10),
        "align": "left",
    }
    named = {**base, "transform": [*transform, {"filter": f"datum.rank <= {_NAMED}"}]}
    ranks = {**word, "dx": 3, "fontWeight": "bold", "text": {"expr": "datum.rank"}}
    key = {
        **word,
        "dx": 6,
        "dy": {"expr": f"{scene.font.points(12)} * datum.rank"},
        "text": {"expr": "datum.rank + '  ' + datum.name"},
    }
    parts = (
        (base, line, {name: {"field": name} for name in ("x", "y", "x2", "y2")}),
        (named, ranks, {"x": {"field": "x2"}, "y": {"field": "y2"}}),
        (named, key, {"x": {"value": 0}, "y": {"value": 0}}),
    )
    return [
        {**own, "mark": {**mark, "clip": True, "aria": False}, "encoding": encoding}
        for own, mark, encoding in parts
    ]
