"""The frames of a video: what stands still is drawn once, and moving plots are painted on it."""

import numpy as np
from PIL import Image

from hdgram.methods.arrays import Array
from hdgram.render.paint.easel import Easel
from hdgram.render.stills import require_pixels
from hdgram.scene.model import Scene


class Canvas:
    def __init__(self, scene: Scene, scale: float) -> None:
        require_pixels(scene, scale, copies=8)
        self._easel = easel = Easel(scene, scale, lambda plot: plot.layers if plot.duration else ())
        easel.paint_ground()
        self.ground = np.asarray(
            Image.alpha_composite(Image.fromarray(easel.pixels), easel.drawn_by_vega())
        )

    def paint(self, progress: float) -> Array:
        """The frame at this share of the loop, as RGBA. The next call paints over it."""
        self._easel.pixels[:] = self.ground
        self._easel.paint_marks(progress)
        return self._easel.pixels
