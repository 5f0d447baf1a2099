"""Each feature's mean and spread over the brushed rows, worked out in the chart."""

from typing import Any

from hdgram.render.vega.brush import Links
from hdgram.scene.model import Layer, Rows


def summary_spec(layer: Layer, summary: Rows, links: Links) -> dict[str, Any]:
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
    transform += [
        {"filter": picked},
        {"aggregate": moments},
        *({"calculate": values, "as": name} for name, values in lists.items()),
        {"flatten": list(lists)},
    ]
    mark = {
        "type": "rule",
        "color": layer.color,
        "opacity": layer.opacity,
        "clip": True,
        "aria": False,
    }
    encoding = {name: {"field": name} for name in lists}
    return {
        "data": fields.dataset.reference,
        "transform": transform,
        "mark": mark,
        "encoding": encoding,
    }
