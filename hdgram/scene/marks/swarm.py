"""`swarm`: points spread across a categorical axis so that none hides another."""

import heapq
from collections import deque

import numpy as np

from hdgram.errors import HdgramError
from hdgram.methods.arrays import Array
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.marks.points import Points
from hdgram.scene.model import Layer


@register
class Swarm(Points):
    verb = "swarm"
    keywords_only = True

    def layers(self, ctx: MarkContext) -> list[Layer]:
        frame = ctx.frame
        kinds = [axis.kind == "category" for axis in (frame.coordinates.x, frame.coordinates.y)]
        if sum(kinds) != 1:
            raise HdgramError(
                "swarm() needs one numeric and one categorical axis, as in xy('class', 'dim1'), "
                "or a single dimension."
            )
        across = kinds.index(True)
        axis, length = [(frame.coordinates.x, frame.width), (frame.coordinates.y, frame.height)][
            across
        ]
        band = length / abs(axis.domain[1] - axis.domain[0])
        diameter = np.sqrt(ctx.point_size() if self.size is None else self.size) + 0.5
        at = ctx.everything.at.astype(float)
        along, places = ctx.pixels(ctx.at)[:, 1 - across], ctx.at[:, across]
        offsets = np.zeros(len(places))
        for place in np.unique(places):
            offsets[places == place] = _lanes(along[places == place], diameter) * diameter / band
        # A crowd too wide for its band is squeezed, all bands alike, so that widths compare.
        at[ctx.members, across] += offsets * min(
            1, 0.46 / max(np.abs(offsets).max(initial=0), 1e-9)
        )
        return super().layers(ctx.moved(at))


def _lanes(along: Array, diameter: float) -> Array:
    """Give each point the innermost lane (0, 1, −1, 2, ...) in which it touches no other."""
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
