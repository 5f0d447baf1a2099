"""The default points, where rows coincide: each pile shows how many it holds."""

import numpy as np
import polars as pl

from hdgram.errors import Caveat
from hdgram.methods.arrays import Array
from hdgram.scene.context import MarkContext
from hdgram.scene.guides.labels import Labels
from hdgram.scene.marks.points import Points
from hdgram.scene.model import Layer

#: Among so few discs, all but those that can be counted by eye are numbered.
_FEW_DISCS, _COUNTABLE = 36, 4
#: Otherwise a pile is numbered if it has so many rows, and this share of them all.
_LARGE, _LARGE_SHARE = 10, 0.04
#: A narrower plot, such as a cell of a matrix, has no room for words.
_ANNOTATED_SIDE = 220
#: The least and greatest radius of the largest disc, in pixels.
_RADII = 14, 42
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class Piles(Points):
    """If most rows would be hidden, each pile is a disc of dots (Vogel's spiral, 1979)."""

    def layers(self, ctx: MarkContext) -> list[Layer]:
        pile, rank, sizes = ties(ctx.at)
        least = max(_LARGE, _LARGE_SHARE * len(pile))
        radii = np.full(len(sizes), np.sqrt(ctx.point_size()) / 2)
        if step := _step(ctx):
            spiral = step * np.sqrt(rank + 0.5) * np.exp(1j * _GOLDEN_ANGLE * rank)
            offsets = np.column_stack([spiral.real, spiral.imag]) * (sizes[pile, None] > 1)
            size = float(np.clip(round((1.7 * step) ** 2, 1), 3, ctx.point_size()))
            own = None if "size" in ctx.panel.constants else size
            layers = self.displaced(ctx, ctx.from_pixels(ctx.pixels(ctx.at) + offsets), own)
            radii = step * np.sqrt(sizes) + np.sqrt(size) / 2
            ctx.panel.note(Caveat("rows at the same position are spread in a disc around it"))
            least = _COUNTABLE + 1 if len(sizes) <= _FEW_DISCS else least
        else:
            layers = super().layers(ctx)
        if ctx.frame.width < _ANNOTATED_SIDE:
            return layers
        if not step and (hidden := len(pile) - len(sizes)) >= max(_LARGE, 0.1 * len(pile)):
            ctx.notes.append(Caveat(f"{hidden:,} rows lie exactly under others"))
        if not len(largest := np.flatnonzero(sizes >= least)):
            return layers
        at = ctx.at[np.flatnonzero(rank == 0)[largest]]
        numbers = [f"×{count:,}" for count in sizes[largest]]
        below = ctx.from_pixels(ctx.pixels(at) - 1)  # so that each goes to the upper right
        labels = Labels(ctx, 9, layers).beside(at, numbers, away_from=below, gap=radii[largest] + 1)
        return [*layers, *labels.layers]


def ties(at: Array) -> tuple[Array, Array, Array]:
    """Each row's pile, numbered as they first appear, and its place in it; and the piles' sizes."""
    frame = pl.DataFrame(at.reshape(len(at), -1) + 0.0, orient="row")
    frame = frame.select(pl.all().round_sig_figs(13))  # a projection may round copies apart
    row = pl.col("index")
    found = frame.with_row_index().select(
        pile=row.first().over(frame.columns).rank("dense") - 1,
        rank=pl.int_range(pl.len()).over(frame.columns),
    )
    pile, rank = (own.cast(pl.Int64).to_numpy() for own in found)
    return pile, rank, np.bincount(pile)


def _step(ctx: MarkContext) -> float:
    """A disc's radius over the root of its count, alike in all facets. Zero if none is needed."""
    from scipy.spatial import KDTree

    at = ctx.everything.at[np.isfinite(ctx.everything.at).all(axis=1)]
    _, rank, sizes = ties(at)
    if 2 * len(sizes) > len(at) or sizes.max() <= _COUNTABLE:
        return 0
    roots, places = np.sqrt(sizes), ctx.pixels(at[rank == 0])
    room = np.inf
    if len(places) > 1:
        apart, nearest = KDTree(places).query(places, [*range(2, min(len(places), 5) + 1)])
        fitting = (apart / (roots[:, None] + roots[nearest])).min(axis=1)
        room = 0.8 * np.quantile(fitting, 0.1, weights=sizes, method="inverted_cdf")
    if room * roots.max() < _RADII[0] / 2:  # discs would run together, and lie about their values
        return 0
    touching = np.sqrt(ctx.point_size()) / 1.7
    return float(min(touching, np.clip(room * roots.max(), *_RADII) / roots.max()))
