"""Axes, legends and the theme."""

import json
from collections.abc import Sequence

from hdgram.render.vega.datasets import Spec
from hdgram.scene.coords.systems import Axis
from hdgram.scene.fonts import TEXT_SIZE, Font
from hdgram.scene.layout import axes, legends
from hdgram.scene.layout.headings import LEADING
from hdgram.scene.model import MARGIN, PAPER_MARGIN, Legend, Plot, Scene
from hdgram.scene.scales.scale import Scale


def config(scene: Scene) -> Spec:
    theme, points = scene.theme, scene.font.points

    def sizes(**units: float) -> Spec:
        return {name: points(own) for name, own in units.items()}

    text = {"labelColor": theme.ink, "titleColor": theme.ink, "titleFontWeight": "normal"}
    text |= sizes(labelFontSize=TEXT_SIZE, titleFontSize=TEXT_SIZE, titleLineHeight=axes.LINE)
    axis = text | sizes(
        tickSize=axes.TICK, tickWidth=1, domainWidth=1, translate=0.5, labelPadding=axes.LABEL_GAP,
        titlePadding=axes.TITLE_GAP, labelSeparation=3,
    )  # fmt: skip
    axis |= {"grid": False, "domainColor": theme.quiet, "tickColor": theme.quiet}
    # On paper a point is too coarse a step for a tick.
    axis |= {"labelFlush": False, "tickRound": scene.font.zoom >= 1}
    legend = text | sizes(
        labelLimit=legends.LONGEST_ENTRY, titleLimit=0, titlePadding=legends.TITLE_GAP,
        labelOffset=4, columnPadding=legends.COLUMN_GAP, symbolStrokeWidth=1.5,
        gradientLabelOffset=2, labelSeparation=2,
    )  # fmt: skip
    # Vega rounds each entry up to whole points, which parts small ones enough.
    legend["rowPadding"] = points(2) if scene.font.zoom > 0.9 else 0
    legend["symbolSize"] = round(points(legends.SYMBOL) ** 2, 1)
    legend |= sizes(offset=legends.OFFSET - legends.APART / 2, padding=legends.APART / 2)
    title = {"anchor": "start", "color": theme.ink, "subtitleColor": theme.quiet}
    title |= sizes(subtitleFontSize=TEXT_SIZE, subtitleLineHeight=LEADING * TEXT_SIZE)
    return {
        "background": theme.page,
        "font": scene.font.css,
        "padding": points(PAPER_MARGIN if scene.width else MARGIN),
        "axis": axis,
        "legend": legend,
        "title": title,
    }


def axis(plot: Plot, name: str, font: Font) -> Spec:
    """The type, scale and axis that all of a plot's layers share for x or y."""
    own: Axis = getattr(plot.coordinates, name)
    length = (plot.width if name == "x" else plot.height) / font.zoom
    title = _text(axes.title_lines(own, length))
    scale: Spec = {"domain": list(own.domain), "nice": False}
    scale |= {"log": {"type": "log"}, "time": {"type": "utc"}}.get(own.kind, {"zero": False})
    guide: Spec = {"title": title, "tickCount": axes.tick_count(own, length, is_x=name == "x")}
    if own.kind == "category":
        scale["reverse"] = name == "y"
        guide = {"title": title, **_category_ticks(own, length, font, is_x=name == "x")}
    elif own.kind != "time":
        size = max(map(abs, own.domain))
        guide["format"] = (
            "~s" if own.kind == "log" and size > 1e4 else "~f" if 1e-3 < size < 1e7 else "~e"
        )
    if own.whole:
        guide["tickMinStep"] = 1
    if not own.ticks:
        guide = {"title": title, "labels": False, "ticks": False}
        guide["domain"] = not plot.coordinates.is_bare
    if not plot.coordinates.framed:
        guide["domain"] = False
    is_shown = own.ticks or own.title or guide["domain"]
    return {
        "type": "temporal" if own.kind == "time" else "quantitative",
        "scale": scale,
        "axis": guide if is_shown else None,
    }


def _text(lines: Sequence[str]) -> list[str] | str | None:
    return list(lines) if len(lines) > 1 else next(iter(lines), None)


def _category_ticks(own: Axis, length: float, font: Font, *, is_x: bool) -> Spec:
    places, size, angle, _ = axes.category_names(own, length, is_x=is_x)
    labels = {str(place): own.categories[place] for place in places}
    ticks = {
        "values": list(places),
        "labelExpr": f"{json.dumps(labels)}[datum.value]",
        "labelOverlap": False,
        "labelLimit": font.points(axes.LONGEST_LABEL),
        "labelFontSize": font.points(size),
    }
    if angle:
        ticks |= {"labelAngle": angle, "labelAlign": "right", "labelBaseline": "middle"}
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


def channel(
    scale: Scale, field: str, scene: Scene, legend: Legend | None, *, with_color: bool
) -> Spec:
    """An encoding. `with_color` says that its legend is merged with that of the colour."""
    shape, quiet = legend or Legend(()), scene.theme.quiet
    guide: Spec = {"title": _text(shape.title)}
    if shape.place != "beside":
        guide |= {"orient": "bottom", "direction": "horizontal"}
    if shape.place == "line":
        guide |= {"titleOrient": "left", "titlePadding": scene.font.points(legends.COLUMN_GAP)}
    if scale.channel != "opacity":
        guide["symbolOpacity"] = 1
    if scale.channel == "dash":
        guide["symbolStrokeColor"] = quiet
    elif not (scale.is_color or with_color):
        guide["symbolFillColor"] = quiet
    if scale.labels is None:
        spec = _continuous(scale)
        guide |= _color_bar(scale, shape.length, scene.font) if scale.is_color else {}
        guide |= _time_labels(*scale.domain) if scale.is_time else _number_labels(scale)
    else:
        spec = _discrete(scale, scale.labels)
        guide |= {"values": list(scale.listed)} if scale.listed else {}
        guide |= {"symbolLimit": legends.MAX_ENTRIES, "columns": shape.columns}
    return {"field": field, **spec, "legend": guide if legend else None}


def _discrete(scale: Scale, labels: Sequence[str]) -> Spec:
    is_dash = scale.channel == "dash"
    looks = [list(look) or [1, 0] if is_dash else look for look in scale.range]
    mapping = {"domain": list(labels), "range": looks}
    if scale.channel in ("size", "opacity"):  # else a point scale, which needs two values
        return {"type": "ordinal", "scale": {**mapping, "type": "ordinal"}}
    return {"type": "nominal", "scale": mapping}


def _continuous(scale: Scale) -> Spec:
    mapping: Spec = {"domain": list(scale.domain), "range": list(scale.range)}
    mapping |= {"clamp": True, "nice": False, "zero": False}
    if scale.is_color:
        mapping["interpolate"] = "rgb"
    return {"type": "quantitative", "scale": mapping}


def _color_bar(scale: Scale, length: float, font: Font) -> Spec:
    guide = {
        "type": "gradient",
        "gradientLength": font.points(length),
        "gradientThickness": font.points(legends.BAR),
        "gradientOpacity": 1,
        # With under three ticks, Vega labels the two ends, and rounds 2.5 to 3.
        "tickCount": 5,
    }
    if length < 100:  # else Vega would thin the labels down to the two ends
        guide["values"] = axes.few_ticks(min(scale.domain), max(scale.domain), length / 16)
    return guide


def _number_labels(scale: Scale) -> Spec:
    size = max(map(abs, scale.domain))
    has_prefixes = 1e5 < size < 1e15 and scale.domain[0] < size / 2
    guide: Spec = {"format": "~s" if has_prefixes else "~f" if 1e-3 < size < 1e15 else "~e"}
    if scale.channel == "size":
        guide["values"] = legends.sizes_listed(scale)
        if has_prefixes:  # each with its own: 100M, not 0.1G
            guide["labelExpr"] = "format(datum.value, '~s')"
    return guide
