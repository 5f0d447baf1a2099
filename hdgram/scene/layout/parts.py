"""What one view has drawn, which it can draw again at the size that the layout gives it."""

from collections.abc import Callable, Hashable

from hdgram.scene.coords.systems import Touring
from hdgram.scene.model import Figure, Plot, layers_in

Size = tuple[float, float]
#: Between these factors, a plot is only stretched.
_SHRUNK, _GROWN = 0.98, 1.04


class Part:
    def __init__(self, key: Hashable, draw: Callable[[Size | None], Figure]) -> None:
        self._key, self._draw = key, draw
        self.figure = self._drawn(None)
        self._size = _size_of(self.figure)

    def refit(self, size: Size, *, always: bool) -> bool:
        """Whether it was drawn again, so that its first plot has about this size."""
        factors = [new / old for new, old in zip(size, self._size, strict=True)]
        # An image that grew would fall short of its dpi.
        has_image = any(layer.shape == "image" for layer in layers_in(self.figure))
        most = 1.001 if always and has_image else _GROWN
        if all(_SHRUNK < factor < most for factor in factors):
            return False
        if not always and all(_stretches(plot, min(factors)) for plot in self.figure.plots()):
            return False
        self.figure, self._size = self._drawn(size), size
        width, height = _size_of(self.figure)
        if abs(width - size[0]) > 2:  # as where a dendrogram adds to the size that is asked for
            self.figure = self._drawn((size[0] ** 2 / width, size[1] ** 2 / height))
        return True

    def _drawn(self, size: Size | None) -> Figure:
        return self._draw(size).map_plots(lambda plot: plot.replaced(part=self._key))


def _size_of(figure: Figure) -> Size:
    first = next(figure.plots())
    return first.width, first.height


def _stretches(plot: Plot, factor: float) -> bool:
    """Whether nothing in it was placed or sized by the pixel."""
    if isinstance(plot.coordinates, Touring):
        return True
    return factor > _SHRUNK and not any(
        layer.rows.nudge is not None or layer.shape == "image" or "size" in layer.channels
        for layer in plot.layers
    )
