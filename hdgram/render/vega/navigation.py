"""Zooming, panning and isolating a category, in plain Vega-Lite."""

from collections.abc import Callable, Hashable, Iterable

from hdgram.render.vega.brush import DRAG, ESCAPE, RESET, Links, empty_layer
from hdgram.render.vega.datasets import Spec
from hdgram.scene.coords.systems import Flat
from hdgram.scene.model import Layer, Plot
from hdgram.scene.scales.scale import Scale


def zoom_keys(plots: Iterable[Plot]) -> dict[Plot, dict[str, int]]:
    """A number for each axis that zooms. Axes that show the same thing share one, and keep step."""
    numbers: dict[Hashable, int] = {}
    keys: dict[Plot, dict[str, int]] = {}
    for plot in (plot for plot in plots if plot.zooms):
        system, keys[plot] = plot.coordinates, {}
        for name, axis in {"x": system.x, "y": system.y}.items():
            # An axis that must keep the scale of its partner keeps step only where both do.
            is_tied = system.equal or not axis.name or system.x == system.y
            tie = (name, system.x.domain, system.y.domain) if is_tied else ()
            if axis.kind != "category":
                key = axis.name, axis.domain, axis.kind, tie
                keys[plot][name] = numbers.setdefault(key, len(numbers))
    return {plot: own for plot, own in keys.items() if own}


def isolable(layer: Layer) -> Scale | None:
    color = layer.channels.get("color")
    return color.scale if color and color.scale.labels and color.scale.has_legend else None


class Navigation(Links):
    def _link(self) -> None:
        super()._link()
        self._keys = zoom_keys(p for p in self._projections if type(p.coordinates) is Flat)
        #: For each legend's field, its selection. It must be on the first layer with that legend.
        self._legends: dict[Scale, Spec] = {}

    def isolated(self, scale: Scale, field: str) -> str | None:
        name = f"isolated{len(self._legends)}"
        select, bind = {"type": "point", "fields": [field]}, {"legend": f"click, {ESCAPE}"}
        param = self._legends.setdefault(scale, {"name": name, "select": select, "bind": bind})
        chosen = f"{param['name']}.{param['select']['fields'][0]}"
        return f"!{chosen} || indexof({chosen}, datum.{field}) >= 0"

    def drawn(self, layer: Layer, plot: Plot, write: Callable[[Layer], list[Spec]]) -> list[Spec]:
        specs, scale = write(layer), isolable(layer)
        for spec in specs if scale in self._legends else ():
            param, color = self._legends[scale], spec["encoding"].get("color", {})  # type: ignore[index]
            if color.get("legend") and "views" not in param:
                param["views"] = [spec.setdefault("name", f"legend_of_{param['name']}")]
        return specs

    def own_layers(self, plot: Plot) -> list[Spec]:
        fields = {name: f"zoomed{key}" for name, key in self._keys.get(plot, {}).items()}
        zoomed = [empty_layer(self._view(plot), fields)] if fields else []
        return [*super().own_layers(plot), *zoomed]

    def params(self) -> list[Spec]:
        # The plain wheel is left to scroll the page. A touchpad's pinch comes with Control.
        select = {
            "type": "interval",
            "zoom": "wheel![event.ctrlKey || event.metaKey]",
            "clear": RESET,
        }
        select |= {"translate": DRAG.format("")} if self._plots else {}
        zooms = [
            {
                "name": f"zoom{axes}",
                "select": {**select, "encodings": [*axes]},
                "bind": "scales",
                "views": views,
            }
            for axes in ("xy", "x", "y")
            if (views := [self._view(p) for p, keys in self._keys.items() if "".join(keys) == axes])
        ]
        legends = [
            own if "views" in own else {"name": own["name"], "value": {}}
            for own in self._legends.values()
        ]
        return [*super().params(), *zooms, *legends]

    def _view(self, plot: Plot) -> str:
        return f"zooming{self._projections[plot].number}"
