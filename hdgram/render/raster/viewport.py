"""Where a plot lies in the picture, and the colours and font that its marks default to."""

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.render.raster.moment import Marks
from hdgram.scene.model import Plot, Scene
from hdgram.scene.scales import palettes


class Viewport:
    def __init__(self, plot: Plot, scene: Scene, corner: Array, scale: float) -> None:
        self.plot, self.scale, self.font = plot, scale, scene.font
        self.ink, self.page = palettes.rgb([scene.theme.ink, plot.ground or scene.theme.page])
        #: The top left and bottom right corners, in pixels.
        self.corners = np.array([corner, corner + np.array([plot.width, plot.height]) * scale])

    def pixels(self, page: Array | None) -> Array:
        """Positions on the plot's axes, as pixels from the picture's top left."""
        assert page is not None
        at = self.plot.coordinates.pixels(page, self.plot.width, self.plot.height)
        return self.corners[[0, 1], [0, 1]] + at * [self.scale, -self.scale]

    def colors(self, marks: Marks) -> Array:
        colors = self.ink if marks.colors is None else marks.colors
        return np.broadcast_to(colors, (len(marks.rows), 3))
