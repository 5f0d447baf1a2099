"""What a page's script is handed: a Vega-Lite chart that only draws, and the rows behind it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hdgram.render.page.blobs import Blobs
from hdgram.render.page.cloud import cloud, positions
from hdgram.render.stills import VEGA_LITE
from hdgram.render.vega import RIGID, Writer
from hdgram.render.vega.brush import Links, position_fields
from hdgram.render.vega.datasets import Fields, Spec, Store
from hdgram.render.vega.navigation import isolable, zoom_keys
from hdgram.scene.coords.systems import Cube
from hdgram.scene.guides.spacing import SIDES
from hdgram.scene.marks.label import MAX_TRIED
from hdgram.scene.marks.raster import SHADING
from hdgram.scene.model import CELLS, FACTORS, UNPICKED, Layer, Plot, Rows, Scene
from hdgram.scene.scales import palettes
from hdgram.scene.scales.scale import Scale
from hdgram.scene.text import MISSING


def as_payload(scene: Scene) -> dict[str, Any]:
    """Of a live scene. `types.d.ts` describes it."""
    writer = Writer(scene, Store(as_csv=True), Scripted)
    spec, links, theme = writer.spec(), writer.links, scene.theme
    # vega-embed warns of any version but its own.
    spec["$schema"] = f"https://vega.github.io/schema/vega-lite/v{VEGA_LITE[0]}.json"
    spec.pop("usermeta", None)
    grey, paper = np.rint(palettes.rgb([theme.grey, theme.page]) * 255).tolist()
    rules = {**SHADING._asdict(), "unpicked": UNPICKED, "grey": grey, "paper": paper}
    rules |= {"sides": SIDES.tolist(), "most_labels": MAX_TRIED, "missing": MISSING, "rigid": RIGID}
    rules["font"] = scene.font.css
    return {
        "spec": spec, "plots": links.plots, "clouds": links.clouds, "blobs": links.blobs.packed(),
        "legends": [scale.labels for scale in links.legends], "rules": rules,
        "theme": theme._asdict(), "brushed": scene.brushed,
        "isolates": any(scale.has_legend for scale in links.legends),
        "clock": scene.duration and _clock(scene, writer.playback.tours),
    }  # fmt: skip


def _clock(scene: Scene, tours: dict[int, int]) -> dict[str, Any]:
    clock = {"frames": scene.frames, "seconds": scene.duration, "tours": list(tours.values())}
    for number, plot in enumerate(scene.figure.plots()):
        for layer in plot.layers:
            if layer.pinned and layer.rows.text is not None:
                return {**clock, "now": f"now{number}", "times": layer.rows.text.to_list()}
    return clock


class Scripted(Links):
    """Each thing that the reader can change is a plain parameter, for the script to set."""

    is_scripted = True

    def _link(self) -> None:
        self.blobs, self.clouds = Blobs(), list[Spec]()
        self.legends: dict[Scale, int] = {}
        self._keys, self._origins = zoom_keys(self._projections), dict[int, int]()
        self._values: Spec = {"paint": None, "revision": 0}
        self._about: dict[Plot, Spec] = {
            plot: {"painted": [], "labels": []} for plot in self._projections
        }

    def picked(self, layer: Layer, fields: Fields) -> tuple[list[Spec], str | None]:
        if layer.rows.ids is None or not len(layer.rows):
            return [], None
        mask = self._parameter(f"picked{self._origin(layer.rows)}", None)
        return [], f"!{mask} || {mask}[datum.{fields.of(layer.rows.ids)}]"

    def isolated(self, scale: Scale, field: str) -> str:
        return f"indexof(dimmed{self._legend(scale)}, datum.{field}) < 0"

    def axis(self, plot: Plot, name: str) -> Spec:
        spec = super().axis(plot, name)
        if (key := self._keys.get(plot, {}).get(name)) is not None:
            spec["scale"]["domainRaw"] = {"expr": self._parameter(f"zoomed{key}", None)}
        return spec

    def drawn(self, layer: Layer, plot: Plot, write: Callable[[Layer], list[Spec]]) -> list[Spec]:
        bare = layer.replaced(rows=layer.rows.take(np.zeros(0, int)))  # which keeps its legends
        specs, number = write(bare if layer.live else layer), self._projections[plot].number
        for spec in specs:
            spec["mark"] |= {"clip": True} if plot in self._keys else {}
            if (scale := isolable(layer)) and (
                legend := spec["encoding"].get("color", {}).get("legend")
            ):
                legend["description"] = f"legend {self.legends[scale]}"
            if layer.shape == "point" and layer.rows.ids is not None and _is_pointable(plot):
                spec["mark"].pop("tooltip", None)
                spec["encoding"].pop("href", None)
        if layer.tag in (CELLS, FACTORS):
            name = self._parameter(f"{layer.tag.removesuffix('s')}{number}", {})
            fields = (
                position_fields(self.fields(layer), layer.rows.at, plot)
                if layer.tag == CELLS
                else ["owner"]
            )
            self._about[plot]["click"] = {
                "mark": specs[0]["name"],
                "signal": name,
                "fields": fields,
            }
        if layer.labels is not None:
            self._free_labels(layer, layer.labels, plot, specs)
        if layer.live:
            self._about[plot]["painted"].append(place := self._cloud(layer, plot))
            specs.append(_canvas(f"live{place}"))
        return specs

    def own_layers(self, plot: Plot) -> list[Spec]:
        return []

    def params(self) -> list[Spec]:
        """Asked for last, when every layer has been drawn."""
        self.plots = [self._described(plot) for plot in self._projections]
        return [{"name": name, "value": value} for name, value in self._values.items()]

    def _described(self, plot: Plot) -> Spec:
        about, system, projection = self._about[plot], plot.coordinates, self._projections[plot]
        rows = plot.rows if plot.clickable is None else plot.clickable
        if about["painted"]:
            about["cloud"] = about["painted"][0]
        elif rows is not None and (_is_pointable(plot) or rows.searched or plot.clickable):
            about["cloud"] = self._cloud(Layer("point", rows), plot)
        axes = [
            {"key": self._keys.get(plot, {}).get(name), "isLog": axis.kind == "log", "domain": ends}
            for name, axis, ends in zip("xy", (system.x, system.y), _ends(plot), strict=True)
        ]
        return {
            **about, "number": projection.number, "axes": axes, "basis": projection.basis,
            "now": projection.now, "turns": isinstance(system, Cube),
            "pointable": _is_pointable(plot),
            "seek": None if plot.seek is None else plot.seek.tolist(),
        }  # fmt: skip

    def _free_labels(self, layer: Layer, every: Rows, plot: Plot, specs: list[Spec]) -> None:
        """Give the labels a dataset of their own, which the script fills at each zoom."""
        assert every.text is not None and layer.rows.nudge is not None
        name = f"labels{self._projections[plot].number}_{len(self._about[plot]['labels'])}"
        for spec in specs:
            spec["data"] = {"name": name}
            spec["mark"] |= {"dx": {"expr": "datum.dx"}, "dy": {"expr": "datum.dy"}}
            spec["encoding"] |= {
                "x": {"field": "x"},
                "y": {"field": "y"},
                "text": {"field": "text"},
            }
        self._about[plot]["labels"].append({
            **positions(every, plot, self.blobs), "name": name, "size": layer.size,
            "texts": self.blobs.texts(every.text.to_list()), "nudges": layer.rows.nudge.tolist(),
        })  # fmt: skip

    def _cloud(self, layer: Layer, plot: Plot) -> int:
        own: Spec = cloud(layer, plot, self._theme, self.blobs) | {
            "origin": self._origin(layer.rows)
        }
        self._parameter(f"picked{own['origin']}", None)
        if "color" in own:
            own["color"]["legend"] = self._legend(layer.rows.channels["color"].scale)
        self.clouds.append(own)
        return len(self.clouds) - 1

    def _legend(self, scale: Scale) -> int:
        self._parameter(f"dimmed{self.legends.setdefault(scale, len(self.legends))}", [])
        return self.legends[scale]

    def _origin(self, rows: Rows) -> int:
        return self._origins.setdefault(id(rows.origin), len(self._origins))

    def _parameter(self, name: str, value: Any) -> str:
        self._values[name] = value
        return name


def _ends(plot: Plot) -> list[list[float]]:
    """What is at the left and right of the plot, and at its bottom and top, in even units."""
    system = plot.coordinates
    x, y = system.from_pixels(np.array([[0, 0], [1, 1]]), 1, 1).T
    return [system.x.even(x).tolist(), system.y.even(y).tolist()]


def _is_pointable(plot: Plot) -> bool:
    """Whether the script knows where the rows are. It does not follow paths through time."""
    rows = plot.rows
    return rows is not None and not (plot.motion and rows.stops is None and rows.tick is None)


def _canvas(name: str) -> Spec:
    box = {"x": 0, "y": 0, "x2": "width", "y2": "height"}
    return {
        "name": name,
        "data": {"values": [{}]},
        "mark": {"type": "image", "aspect": False, "aria": False},
        "encoding": {channel: {"value": value} for channel, value in box.items()},
    }
