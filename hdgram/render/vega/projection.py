"""A plot's coordinate system and motion, as Vega expressions."""

from typing import Any

import numpy as np

from hdgram.render.vega.formula import Formula, spelled
from hdgram.render.vega.playback import Playback
from hdgram.scene.coords.systems import Cube, Touring
from hdgram.scene.model import Plot

_STILL: Any = Formula("still")
_PROGRESS: Any = Formula("progress")


class Projection:
    def __init__(self, plot: Plot, number: int, playback: Playback) -> None:
        self.plot, self.number, self.coordinates = plot, number, plot.coordinates
        #: The names of the parameters that hold the current basis, tour frame and time.
        self.basis = self.frame = self.now = ""
        self._shape = np.shape(self.coordinates.basis(None))
        if isinstance(self.coordinates, Cube):
            spun = np.where(_STILL, 0, _PROGRESS) if self.coordinates.turns else None
            camera = self.coordinates.basis(spun, Formula("yaw"), Formula("pitch"))
            self.basis = playback.param(f"basis{number}", expr=spelled(camera.T.tolist()))
        if isinstance(self.coordinates, Touring):
            self._add_tour(self.coordinates, playback)
        if motion := plot.motion:
            now = np.where(_STILL, motion.now(None), motion.now(_PROGRESS))
            self.now = playback.param(f"now{number}", expr=str(now))
            #: True while the chart shows all times at once.
            self.whole = _STILL if motion.still is None else Formula("false")

    def entries(self, basis: str = "") -> Any:
        """The current basis, or another of its shape, as a matrix of formulas."""
        name = basis or self.basis
        cells = (
            [Formula(f"{name}[{j}][{i}]") for i, j in np.ndindex(self._shape)] if name else [None]
        )
        return np.array(cells).reshape(self._shape)

    def loading(self, field: str, direction: int) -> str:
        """The current weight, as text, of the feature whose number is in `field`."""
        weight = f"{self.basis}[{direction}][datum.{field}]"
        return f"format(abs({weight}) < 0.005 ? 0 : {weight}, '+.2f')"

    def _add_tour(self, tour: Touring, playback: Playback) -> None:
        # Plots of one tour, such as facets, share one copy of its frames.
        owner = playback.tours.setdefault(id(tour.bases), self.number)
        bases, steered = f"bases{owner}", f"steered{owner}"
        if owner == self.number:
            playback.param(bases, value=tour.bases.mT.round(4).tolist())
            release = {"events": {"signal": "playing"}, "update": f"playing ? null : {steered}"}
            playback.signal(steered, None, on=[release])
        frame = str(np.where(_STILL, tour.frame(None), tour.frame(_PROGRESS)))
        self.frame = playback.param(f"step{owner}", expr=frame)
        # A widget finds the tour by this, and sets `steered` while the user drags an axis.
        playback.param(f"tour{self.number}", value=owner)
        self.basis = playback.param(f"basis{owner}", expr=f"{steered} || {bases}[{self.frame}]")
