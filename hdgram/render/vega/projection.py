"""A plot's coordinate system and motion, as Vega expressions."""

from collections.abc import Sequence

from hdgram.render.vega.playback import Playback
from hdgram.scene.coords.systems import NEAREST, OUTSIDE_SLICE, Cube, Touring
from hdgram.scene.model import Plot


class Projection:
    def __init__(self, plot: Plot, number: int, playback: Playback) -> None:
        self.plot, self.number, self.coordinates = plot, number, plot.coordinates
        #: The names of the parameters that hold the current basis, tour frame and time.
        self.basis = self.frame = self.now = ""
        if isinstance(self.coordinates, Cube):
            self._add_camera(self.coordinates, playback)
        if isinstance(self.coordinates, Touring):
            self._add_tour(self.coordinates, playback)
        if motion := plot.motion:
            now = f"round(progress * {motion.ticks - 1} * 1e9) / 1e9"
            if motion.eased:
                raw = playback.param(f"raw{number}", expr=now)
                now = f"floor({raw}) + (1 - cos(PI * clamp(2 * ({raw} % 1) - 0.5, 0, 1))) / 2"
            self.now = playback.param(f"now{number}", expr=f"still ? {motion.now(None)} : {now}")
            #: True while the chart shows all times at once.
            self.whole = "still" if motion.still is None else "false"

    def page(self, point: Sequence[str], basis: str = "") -> tuple[str, str]:
        """Expressions for a point's place on the page's two axes."""
        coordinates = self.coordinates
        if not self.basis:
            return point[0], point[1]
        if not isinstance(coordinates, Touring):
            return self.along(point, 0), self.along(point, 1)
        u, v = (self.along(point, j, basis) for j in coordinates.pair)
        if coordinates.eye:
            (offset, distance), depth = coordinates.eye, self.along(point, 2, basis)
            away = f"({distance} - {depth})"
            return (
                f"({distance} * {u} - ({offset}) * {depth}) / {away}",
                f"{distance} * {v} / {away}",
            )
        return u, v

    def sage(self, u: str, v: str) -> str | None:
        """The factor by which the sage transform stretches a point, if it applies."""
        if not isinstance(self.coordinates, Touring) or self.coordinates.sage is None:
            return None
        square = f"max({u} * {u} + {v} * {v}, 1e-12)"
        return f"sqrt((1 - pow(1 - min({square}, 1), {self.coordinates.sage})) / {square})"

    def nearness(self, point: Sequence[str]) -> str | None:
        return f"{self.along(point, 2)} / {NEAREST}" if isinstance(self.coordinates, Cube) else None

    def slice_opacity(self, point: Sequence[str]) -> str | None:
        if not isinstance(self.coordinates, Touring) or (cut := self.coordinates.slice) is None:
            return None
        moved = [f"({x} - ({c:.5g}))" if c else x for x, c in zip(point, cut.anchor, strict=True)]
        seen = " - ".join(f"pow({self.along(moved, j)}, 2)" for j in self.coordinates.pair)
        whole = " + ".join(f"{x} * {x}" for x in moved)
        return f"({whole} - {seen} < {cut.thickness**2:.6g} ? 1 : {OUTSIDE_SLICE})"

    def loading(self, field: str, direction: int) -> str:
        """The current weight, as text, of the feature whose number is in `field`."""
        weight = f"{self.basis}[{direction}][datum.{field}]"
        return f"format(abs({weight}) < 0.005 ? 0 : {weight}, '+.2f')"

    def along(self, point: Sequence[str], direction: int, basis: str = "") -> str:
        terms = (f"{x} * {basis or self.basis}[{direction}][{j}]" for j, x in enumerate(point))
        return f"({' + '.join(terms)})"

    def _add_camera(self, cube: Cube, playback: Playback) -> None:
        spun = f" + (still ? 0 : progress * {cube.turns} * 2 * PI)" if cube.turns else ""
        a = playback.param(f"yaw{self.number}", expr=f"{cube.azimuth:.6f} + yaw{spun}")
        b = playback.param(f"pitch{self.number}", expr=f"{cube.elevation:.6f} + pitch")
        right = f"[cos({a}), -sin({a}), 0]"
        up = f"[sin({a}) * sin({b}), cos({a}) * sin({b}), cos({b})]"
        near = f"[-sin({a}) * cos({b}), -cos({a}) * cos({b}), sin({b})]"
        self.basis = playback.param(f"basis{self.number}", expr=f"[{right}, {up}, {near}]")

    def _add_tour(self, tour: Touring, playback: Playback) -> None:
        # Plots of one tour, such as facets, share one copy of its frames.
        owner = playback.tours.setdefault(id(tour.bases), self.number)
        bases = playback.param(
            f"bases{owner}", value=tour.bases.mT.round(4).tolist() if owner == self.number else None
        )
        frame = f"still ? {tour.still} : floor(progress * {tour.frames - 1} + 0.5)"
        self.frame = playback.param(f"step{owner}", expr=frame)
        # A widget finds the tour by the first, and sets the second while the user drags an axis.
        playback.param(f"tour{self.number}", value=owner)
        steered = f"steered{owner}"
        if owner == self.number:
            release = {"events": {"signal": "playing"}, "update": f"playing ? null : {steered}"}
            playback.signal(steered, None, on=[release])
        self.basis = playback.param(f"basis{owner}", expr=f"{steered} || {bases}[{self.frame}]")
