"""Which of a layer's marks show at a moment, where they are, and how they fade.

Both renderers run these formulas. A value is an array with an entry for each mark, or a Vega
expression, so they use only NumPy's arithmetic. A point has one value for each dimension.
"""

from typing import Any, NamedTuple

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.scene.coords.systems import Flat, Namer, Value
from hdgram.scene.model import Layer, Motion

ELLIPSE_VERTICES = 64


class Timing(NamedTuple):
    """Where the marks of a layer stand in its plot's motion."""

    motion: Motion
    now: Value
    #: Whether the chart shows all times at once.
    whole: Value
    #: Each mark's tick, whether its path goes on, and if so the tick of the next vertex.
    tick: Value
    goes_on: Value
    next_tick: Value

    @property
    def until(self) -> Value:
        return np.where(self.goes_on, self.next_tick, self.tick + 1)

    def shows(self, layer: Layer) -> Value:
        now, whole, tick, until = self.now, self.whole, self.tick, self.until
        return {
            "still": whole,
            "instant": np.where(whole, not layer.guide, tick == np.rint(now)),
            "head": np.where(whole, ~self.goes_on, (tick <= now) & (now < until)),
            "tail": ~whole & (tick < now) & (until > now - self.motion.tail),
            "trail": ~whole & (tick < now),
        }[str(layer.role)]

    def fade(self, layer: Layer) -> Value:
        if layer.role != "tail":
            return 1
        return 1 - (self.now - np.minimum(self.until, self.now)) / self.motion.tail

    def ends(
        self, layer: Layer, coordinates: Flat, start: Array, end: Array | None, named: Namer
    ) -> tuple[Array, Array | None]:
        """A head is part of the way from one vertex to the next, and a tail ends there."""
        if end is None or layer.role in ("still", "instant"):
            return start, end
        passed = np.minimum((self.now - self.tick) / (self.until - self.tick), 1)
        share = named(np.where(self.goes_on, passed, 0))
        is_log = [kind == "log" for kind in coordinates.kinds]
        here = np.array([
            a * (b / a) ** share if any(is_log[j : j + 1]) else a + (b - a) * share
            for j, (a, b) in enumerate(zip(start, end, strict=True))
        ])  # fmt: skip
        return (here, None) if layer.role == "head" else (start, here)


class Pose(NamedTuple):
    #: On the page's axes: x and y, and then those of the far end, if there is one.
    places: tuple[Value, ...]
    #: What multiplies each mark's opacity, and its size.
    fade: Value
    growth: Value
    #: If marks lie at different depths, the order to paint them in.
    nearness: Value | None
    #: If the layer has a `shade`, the value that it colours.
    shade: Value | None


def posed(
    layer: Layer, coordinates: Flat, basis: Any, start: Array, end: Array | None, named: Namer
) -> Pose:
    if layer.rung is not None:
        places = tuple(v for j in (layer.rung, layer.rung + 1) for v in (j, basis[:, j] @ start))
    else:
        places = tuple(
            value
            for point in ([start] if end is None else [start, end])
            for value in (
                point[:2]
                if layer.flat
                else coordinates.page(point, basis, named, plain=layer.guide)
            )
        )
    places = tuple(map(named, places))
    is_cued = layer.shape == "point" and not (layer.flat or layer.guide)
    fade, growth, nearness = coordinates.cues(start, basis, named) if is_cued else (1, 1, None)
    if layer.clearing:
        fade = fade * np.clip(np.hypot(places[0], places[1]) / layer.clearing - 1, 0, 1)
    shade = None if layer.shade is None else basis[:, 0] @ start
    return Pose(places, fade, 1 if "size" in layer.channels else growth, nearness, shade)


def shadow_terms(u: Value, v: Value, tip_u: Value, tip_v: Value) -> dict[str, Value]:
    """Summed over an ellipsoid's semi-axes, these are the covariance of its shadow."""
    du, dv = tip_u - u, tip_v - v
    return {"uu": du * du, "uv": du * dv, "vv": dv * dv}


def ellipse_vertex(
    corner: Value, u: Value, v: Value, uu: Value, uv: Value, vv: Value
) -> tuple[Value, Value]:
    """A circle, through the Cholesky factor of the covariance."""
    angle, wide = corner * (2 * np.pi / ELLIPSE_VERTICES), np.sqrt(uu + 1e-300)
    lean = uv / wide
    tall = np.sqrt(np.maximum(vv - lean**2, 0))
    return u + wide * np.cos(angle), v + lean * np.cos(angle) + tall * np.sin(angle)
