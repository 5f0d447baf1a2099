"""`swarm`: points spread across a categorical axis so that none hides another."""

import heapq
from collections import deque

import numpy as np

from hdgram.errors import Caveat, HdgramError
from hdgram.methods.arrays import Array
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.marks.piles import ties
from hdgram.scene.marks.points import Points
from hdgram.scene.model import Layer

#: The share of a category's band that its swarm may take, and in pixels a stack's height.
_WIDTH, _MAX_STACK = 0.92, 60
#: With more rows than this, no size of dot would fit.
_FITTED_ROWS = 5_000


@register
class Swarm(Points):
    verb = "swarm"
    keywords_only = True

    def layers(self, ctx: MarkContext) -> list[Layer]:
        system = ctx.frame.coordinates
        if system.kinds.count("category") != 1:
            raise HdgramError(
                "swarm() needs one numeric and one categorical axis, as in xy('class', 'dim1'), "
                "or a single dimension."
            )
        across = system.kinds.index("category")
        axis, length = system.axes[across], (ctx.frame.width, ctx.frame.height)[across]
        band = length / abs(axis.domain[1] - axis.domain[0])
        size = ctx.point_size() if self.size is None else self.size
        is_free = self.size is None and not {"size"} & {*ctx.panel.channels, *ctx.panel.constants}
        pixels, places = ctx.pixels(ctx.at), ctx.at[:, across]
        groups = [np.flatnonzero(places == place) for place in np.unique(places)]
        along, offsets = pixels[:, 1 - across], np.zeros(len(places))
        # Dots shrink until the swarm fits. Where that is not enough, ties take several lines.
        for fitted, may_stack in _tries(size, shrinks=is_free, is_few=len(places) <= _FITTED_ROWS):
            diameter = np.sqrt(fitted) + 0.5
            lanes = max(1, int(_WIDTH * band / diameter))
            stacked = _stacked(along, groups, diameter, lanes) if may_stack else along
            for own in groups:
                offsets[own] = _lanes(stacked[own], diameter) * diameter
            if (excess := np.abs(offsets).max(initial=0) / (_WIDTH * band / 2)) <= 1:
                break
        else:  # a crowd too wide for its band is squeezed, all bands alike, so that widths compare
            offsets /= excess
        pixels[:, across] += offsets
        if (stacked == along).all():
            at = ctx.everything.at.astype(float)
            at[ctx.members, across] = ctx.from_pixels(pixels)[:, across]
            return Points.layers(self.replaced(size=fitted) if is_free else self, ctx.moved(at))
        ctx.panel.note(Caveat("rows with the same value are stacked around it"))
        pixels[:, 1 - across] = stacked
        return self.displaced(ctx, ctx.from_pixels(pixels), fitted if is_free else self.size)


def _tries(size: float, *, shrinks: bool, is_few: bool) -> list[tuple[float, bool]]:
    """Sizes of dots, and whether ties may be stacked, from the most to the least faithful."""
    if not is_few:
        return [(size, True)]
    sizes = [max(round(size * 0.72**k, 1), min(size, 3)) for k in range(9 if shrinks else 1)]
    return [*((own, False) for own in sizes[:3]), *((own, True) for own in dict.fromkeys(sizes))]


def _stacked(along: Array, groups: list[Array], diameter: float, lanes: int) -> Array:
    """Ties in as many lines as the fullest needs, but never as far as the next value."""
    values, value = np.unique(along, return_inverse=True)
    gaps = np.diff(values, prepend=-np.inf, append=np.inf)
    room = np.minimum(0.85 * np.minimum(gaps[:-1], gaps[1:]), _MAX_STACK) // diameter
    found = [ties(along[own]) for own in groups]
    needed = -(-max(sizes.max() for _, _, sizes in found) // lanes)
    stacked = along.copy()
    for own, (pile, rank, sizes) in zip(groups, found, strict=True):
        lines = np.minimum(np.minimum(needed, room[value[own]]), sizes[pile]).clip(1)
        stacked[own] += (rank % lines - (lines - 1) / 2) * diameter * 1.001
    return stacked


def _lanes(along: Array, diameter: float) -> Array:
    """Give each point the innermost lane (0, 1, −1, 2, ...) in which it touches no other.

    This is greedy interval partitioning, in the order of the values.
    """
    lanes = np.empty(len(along), int)
    free: list[int] = []
    busy: deque[tuple[float, int]] = deque()
    order = np.argsort(along, kind="stable")
    for row, value in zip(order.tolist(), along[order].tolist(), strict=True):
        while busy and busy[0][0] <= value - diameter:
            heapq.heappush(free, busy.popleft()[1])
        lanes[row] = lane = heapq.heappop(free) if free else len(busy)
        busy.append((value, lane))
    return (lanes + 1) // 2 * np.where(lanes % 2, 1, -1)
