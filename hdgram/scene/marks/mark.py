"""What a mark declares."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from hdgram.errors import HdgramError, unknown
from hdgram.methods.arrays import Array
from hdgram.records.record import Record, faults_of
from hdgram.scene.context import MarkContext
from hdgram.scene.coords.systems import Cube, Touring
from hdgram.scene.model import Layer, Rows

#: What the rows of each shape must have.
_NEEDED = {
    "point": (), "path": ("path",), "polygon": ("path",), "segment": ("to",), "rect": ("to",),
    "ellipsoid": ("to", "path"), "text": ("text",), "image": ("text",),
}  # fmt: skip


class Mark(Record):
    #: Whether the mark draws the rows themselves, so that no points are added for them.
    draws_rows: ClassVar[bool] = False
    #: Whether it goes beneath the default points.
    is_ground: ClassVar[bool] = False

    @classmethod
    def faults(cls) -> Iterator[str]:
        return faults_of(cls, ["page_layers" if issubclass(cls, PageMark) else "layers"])

    def layers(self, ctx: MarkContext) -> list[Layer]:
        raise NotImplementedError

    def over(self, ctx: MarkContext, beneath: Sequence[Layer]) -> list[Layer]:
        """The layers, for a mark that makes way for what is drawn before it."""
        return self.layers(ctx)

    def drawn(self, ctx: MarkContext, beneath: Sequence[Layer] = ()) -> list[Layer]:
        """The layers, once the panel has noted whether they show anything."""
        layers, panel = self.over(ctx, beneath), ctx.panel
        if not (
            isinstance(layers, list | tuple) and all(isinstance(each, Layer) for each in layers)
        ):
            raise HdgramError(f"{self.verb}() must give a list of layers.")
        for layer in layers:
            if layer.shape not in _NEEDED:
                raise unknown(f"shape in {self.verb}()", layer.shape, _NEEDED)
            for name in _NEEDED[layer.shape]:
                if len(layer.rows) and vars(layer.rows)[name] is None:
                    raise HdgramError(
                        f"{self.verb}() needs {name}= in the rows of a {layer.shape}."
                    )
        (panel.applied if any(len(layer.rows) for layer in layers) else panel.empty).add(self.verb)
        return layers


class PageMark(Mark):
    """A mark worked out from where rows fall on the page. In a tour, that is frame by frame."""

    def page_layers(self, ctx: MarkContext, page: Array) -> list[Layer]:
        """The layers for `ctx.members` at these (n, 2) positions: always equally many."""
        raise NotImplementedError

    def cube_layers(self, ctx: MarkContext) -> list[Layer]:
        raise HdgramError(f"{self.verb}() draws in two dimensions. Use reduce(dims=2), or tour().")

    def layers(self, ctx: MarkContext) -> list[Layer]:
        coordinates, at = ctx.frame.coordinates, ctx.at
        if isinstance(coordinates, Cube):
            return self.cube_layers(ctx)
        if not isinstance(coordinates, Touring):
            return self.page_layers(ctx, at)
        progress = np.linspace(0, 1, coordinates.frames)
        frames = [self.page_layers(ctx, coordinates.project(at, share)) for share in progress]
        return [framewise(list(layers)) for layers in zip(*frames, strict=True)]


def framewise(layers: list[Layer]) -> Layer:
    """One layer that shows each of these in its own frame of a tour."""
    parts = [
        layer.rows.replaced(frame=np.full(len(layer.rows), f)) for f, layer in enumerate(layers)
    ]
    return layers[0].replaced(rows=stacked(parts), flat=True, reaches=False)


def stacked(parts: list[Rows], dims: int = 2) -> Rows:
    filled = [part for part in parts if len(part)]
    return Rows.stack(filled) if filled else Rows(np.empty((0, dims)))
