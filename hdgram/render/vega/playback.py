"""The signals that make a chart move.

Vega-Lite has no timers, so vega-embed patches one into the compiled Vega. The same patch sets
`live`. Any other renderer sees `live` false and the last frame, and draws the still.
"""

from typing import Any

from hdgram.render.vega.datasets import Spec
from hdgram.scene.coords.systems import Cube
from hdgram.scene.model import Scene


class Playback:
    def __init__(self, scene: Scene, *, is_scripted: bool) -> None:
        """A page's script sets the signals itself."""
        self._is_scripted = is_scripted
        #: Parameters that derive from the signals.
        self.params: list[Spec] = []
        # In `config`, signals keep their places in the compiled Vega, where the patch finds them.
        self._signals: list[Spec] = []
        self._patch: list[Spec] = []
        self._is_busy = scene.brushed
        #: For each tour, the number of the first plot that shows it.
        self.tours: dict[int, int] = {}
        plots = list(scene.figure.plots())
        cubes = [number for number, plot in enumerate(plots) if isinstance(plot.coordinates, Cube)]
        if scene.duration:
            self._add_clock(scene.frames, scene.duration)
        elif cubes:
            self.param("still", expr="true")
            self.param("progress", expr="0")
        if cubes:
            self._add_drag(cubes if len(plots) > len(cubes) else [])

    def param(self, name: str, **definition: Any) -> str:
        if not any(param["name"] == name for param in self.params):
            self.params.append({"name": name, **definition})
        return name

    def signal(self, name: str, value: Any, *, bind: Spec | None = None, **live: Any) -> None:
        """Add a signal. Under vega-embed it gets the `live` properties, such as `on`."""
        if self._is_scripted:
            self._signals.append({"name": name, "value": live.get("start", value)})
            return
        place = len(self._signals)
        self._signals.append({"name": name, "value": value, **({"bind": bind} if bind else {})})
        for key, given in live.items():
            path = f"/config/signals/{place}/{'value' if key == 'start' else key}"
            self._patch.append({"op": "add", "path": path, "value": given})

    def config(self) -> Spec:
        return {"params": self._signals} if self._signals else {}

    def embed_options(self) -> Spec:
        if not self._patch:
            return {"renderer": "canvas"} if self._is_busy else {}
        return {"renderer": "canvas", "patch": self._patch}

    def _add_clock(self, frames: int, duration: float) -> None:
        last, beat = frames - 1, f"floor(now() / {1000 * duration / frames:.4g})"
        # Frames pass by the wall clock, so a slow machine drops some and keeps the pace.
        passed = f"min(beats[1] - beats[0], {max(1, frames // 20)})"
        slider = {"input": "range", "min": 0, "max": last, "step": 1, "name": "Frame "}
        advance = {"events": {"signal": "beats"}, "update": f"(frame + {passed}) % {frames}"}
        held = {
            "events": {
                "source": "window",
                "type": "pointerdown",
                "filter": "event.target.name == 'frame'",
            },
            "update": "false",
        }
        # A browser that goes back to the page restores the checkbox, and not the signal.
        shown = {"events": {"type": "timer", "throttle": 250}, "update": "playing", "force": True}
        tick = f"playing && {beat} > beats[1] ? [beats[1] || {beat}, {beat}] : beats"
        self.signal("frame", last, bind=slider, start=0, on=[advance])
        self.signal(
            "playing",
            False,
            bind={"input": "checkbox", "name": "Play "},
            start=True,
            on=[held, shown],
        )
        self.signal("live", False, start=True)
        self.signal(
            "beats", [0, 0], on=[{"events": {"type": "timer", "throttle": 12}, "update": tick}]
        )
        self.param("still", expr=f"!live && frame == {last}")
        self.param("progress", expr=f"frame / {last}")

    def _add_drag(self, only: list[int]) -> None:
        """Dragging turns every cube. Beside other plots, the drag must begin on one."""
        press: Spec = {"type": "pointerdown"}
        if only:
            names = "|".join(map(str, only))
            press["filter"] = f"event.item && test(/^plot({names})_/, event.item.mark.name)"
        drag = {"source": "window", "type": "pointermove", "consume": True}
        events = {**drag, "between": [press, {"source": "window", "type": "pointerup"}]}
        self.signal("yaw", 0, on=[{"events": events, "update": "yaw + event.movementX / 100"}])
        tilt = "clamp(pitch + event.movementY / 100, -PI / 2, PI / 2)"
        self.signal("pitch", 0, on=[{"events": events, "update": tilt}])
