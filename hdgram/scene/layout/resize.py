"""Plots that are drawn already, at another size."""

from dataclasses import replace
from functools import cache

from hdgram.scene.coords.framing import widened
from hdgram.scene.model import Figure, Grid, Layer, Live, Plot, Rows
from hdgram.scene.scales.scale import Encoded, Scale


def stretched(plot: Plot, width: float, height: float) -> Plot:
    """Axes on one scale stay so, and show more of the plane."""
    system = plot.coordinates
    if (width, height) == (plot.width, plot.height):
        return plot
    if system.equal:
        across, up = width / plot.width, height / plot.height
        x, y = (
            widened(axis, abs(axis.domain[1] - axis.domain[0]) * own / min(across, up))
            for axis, own in ((system.x, across), (system.y, up))
        )
        system = system.replaced(x=x, y=y)
    return plot.replaced(coordinates=system, width=width, height=height)


def zoomed(figure: Figure, zoom: float) -> Figure:
    """A figure in the units of its layout, in points. Rows that layers share stay shared."""

    def of_scale(scale: Scale) -> Scale:
        if scale.channel == "dash":
            return replace(scale, range=tuple(map(lengths, scale.range)))
        if scale.channel == "size":
            missing = scale.missing if isinstance(scale.missing, str) else scale.missing * zoom**2
            return replace(scale, range=lengths(lengths(scale.range)), missing=missing)
        return scale

    def lengths(own: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(length * zoom for length in own)

    @cache
    def of_rows(rows: Rows) -> Rows:
        channels = {
            name: Encoded(of_scale(own.scale), own.values) for name, own in rows.channels.items()
        }
        nudge = None if rows.nudge is None else (rows.nudge * zoom).round(2)
        return rows.replaced(channels=channels, nudge=nudge)

    def of_layer(layer: Layer) -> Layer:
        live = layer.live and Live(
            layer.live.most_dots,
            tuple((size * zoom**2, *rest) for size, *rest in layer.live.dots),  # type: ignore[misc]
        )
        return layer.replaced(
            rows=of_rows(layer.rows),
            size=round(layer.size * zoom ** (2 if layer.shape == "point" else 1), 3),
            dash=lengths(layer.dash),
            nudge=lengths(layer.nudge),
            live=live,
        )

    def of_part(part: Figure) -> Figure:
        if isinstance(part, Grid):
            cells = tuple(map(of_part, part.cells))
            return part.replaced(cells=cells, spacing=part.spacing * zoom)
        return part.replaced(
            layers=tuple(map(of_layer, part.layers)),
            width=part.width * zoom,
            height=part.height * zoom,
            legends={of_scale(scale): own for scale, own in part.legends.items()},
        )

    return figure if zoom == 1 else of_part(figure)
