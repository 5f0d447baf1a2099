"""Axes, legends and the theme."""

import json
import textwrap
from typing import Any

from hdgram.render.stills import FONT
from hdgram.scene.coords.systems import Axis
from hdgram.scene.model import Plot
from hdgram.scene.scales.scale import Scale
from hdgram.scene.scales.themes import Theme

Spec = dict[str, Any]

#: Characters in a line of a legend's title.
_LEGEND_LINE = 32


def config(theme: Theme) -> Spec:
    text = {
        "labelColor": theme.ink,
        "titleColor": theme.ink,
        "labelFontSize": 11,
        "titleFontSize": 12,
    }
    return {
        "background": theme.page,
        "font": FONT,
        "padding": 12,
        "axis": {
            **text, "grid": False, "domainColor": theme.quiet, "tickColor": theme.quiet,
            "tickSize": 4, "titleFontWeight": "normal", "titlePadding": 6, "labelFlush": False,
        },
        "legend": {**text, "titleFontWeight": "normal", "labelLimit": 220, "titleLimit": 220},
        "title": {
            "anchor": "start", "color": theme.ink, "subtitleColor": theme.quiet,
            "subtitleFontSize": 10.5, "subtitleLineHeight": 14, "offset": 10,
        },
    }  # fmt: skip


def axis(plot: Plot, name: str) -> Spec:
    """The type, scale and axis that all of a plot's layers share for x or y."""
    own: Axis = getattr(plot.coordinates, name)
    length = plot.width if name == "x" else plot.height
    scale: Spec = {"domain": list(own.domain), "nice": False}
    scale |= {"log": {"type": "log"}, "time": {"type": "utc"}}.get(own.kind, {"zero": False})
    guide: Spec = {
        "title": own.title or None,
        "tickCount": max(2, round(length / (70 if name == "x" else 55))),
    }
    if own.kind == "category":
        scale["reverse"] = name == "y"
        guide = {"title": own.title or None, **_category_ticks(own, length, upright=name == "x")}
    elif own.kind != "time":
        size = max(map(abs, own.domain))
        guide["format"] = (
            "~s" if own.kind == "log" and size > 1e4 else "~f" if 1e-3 < size < 1e7 else "~e"
        )
    if own.whole:
        guide["tickMinStep"] = 1
    if not own.ticks:
        guide = {"title": own.title or None, "labels": False, "ticks": False}
        guide["domain"] = plot.coordinates.framed and (
            plot.coordinates.x.ticks or plot.coordinates.y.ticks
        )
    if not plot.coordinates.framed:
        guide["domain"] = False
    is_shown = own.ticks or own.title or guide["domain"]
    return {
        "type": "temporal" if own.kind == "time" else "quantitative",
        "scale": scale,
        "axis": guide if is_shown else None,
    }


def _category_ticks(own: Axis, length: float, *, upright: bool) -> Spec:
    room = length / max(len(own.categories), 1)
    shown = range(0, len(own.categories), int(8 / room) + 1)
    labels = {str(place): own.categories[place] for place in shown}
    ticks = {
        "values": list(shown),
        "labelExpr": f"{json.dumps(labels)}[datum.value]",
        "labelOverlap": False,
        "labelLimit": 150,
    }
    ticks["labelFontSize"] = min(11, max(7, round(room * shown.step)))
    if upright and max(map(len, labels.values()), default=0) * 6.2 > room * shown.step:
        ticks |= {
            "labelAngle": -40 if room * shown.step > 18 else -90,
            "labelAlign": "right",
            "labelBaseline": "middle",
        }
    return ticks


def _time_labels(first: float, last: float) -> Spec:
    """Times are numbers here, since Vega's time scales use only the first two of their colours."""
    day, step = 86_400_000, (last - first) / 3
    form = "%Y-%m-%d" if step >= day or first % day == last % day == 0 else "%Y-%m-%d %H:%M"
    form = "%H:%M:%S" if step < 60_000 or 0 <= first < last < day else form
    # Whole days from the first, so that a date stands at its own colour.
    unit = day if form.endswith("%d") else 1
    values = sorted({first + (step * tick + 1e-3) // unit * unit for tick in range(4)})
    return {"values": values, "labelExpr": f"utcFormat(datum.value, '{form}')"}


def channel(scale: Scale, field: str, theme: Theme, *, legend: bool, with_color: bool) -> Spec:
    lines = textwrap.wrap(scale.title or "", _LEGEND_LINE, max_lines=4, placeholder="…")
    guide: Spec = {"title": lines if len(lines) > 1 else scale.title or None}
    if scale.channel != "opacity":
        guide["symbolOpacity"] = 1
    is_color = scale.channel in ("color", "fill")
    if not is_color:
        guide |= (
            {"symbolStrokeColor": theme.quiet}
            if scale.channel == "dash"
            else {}
            if with_color
            else {"symbolFillColor": theme.quiet}
        )
    if scale.labels is not None:
        count = len(scale.listed or scale.labels)
        guide |= {"values": list(scale.listed)} if scale.listed else {}
        guide |= {"symbolLimit": 60, "columns": min(3, -(-count // 20)) or 1}
        mapping: Spec = {
            "domain": list(scale.labels),
            "range": [list(r) if isinstance(r, tuple) else r for r in scale.range],
        }
        if scale.channel in ("size", "opacity"):  # else a point scale, which needs two values
            mapping["type"] = "ordinal"
        if scale.channel == "dash":
            mapping["range"] = [pattern or [1, 0] for pattern in mapping["range"]]
        spec = {
            "type": "nominal" if scale.channel not in ("size", "opacity") else "ordinal",
            "scale": mapping,
        }
    else:
        mapping = {
            "domain": list(scale.domain),
            "range": list(scale.range),
            "clamp": True,
            "nice": False,
            "zero": False,
        }
        if is_color:
            mapping["interpolate"] = "rgb"
            guide |= {
                "type": "gradient",
                "gradientLength": 140,
                "gradientThickness": 12,
                "gradientOpacity": 1,
                # With under three ticks, Vega labels the two ends, and rounds 2.5 to 3.
                "tickCount": 5,
            }
        if scale.is_time:
            guide |= _time_labels(*scale.domain)
        else:
            size = max(map(abs, scale.domain))
            guide["format"] = (
                "~s"
                if 1e5 < size < 1e15 and scale.domain[0] < size / 2
                else "~f"
                if 1e-3 < size < 1e15
                else "~e"
            )
        spec = {"type": "quantitative", "scale": mapping}
    return {"field": field, **spec, "legend": guide if legend and scale.has_legend else None}
