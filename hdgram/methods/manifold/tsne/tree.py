"""A binary space tree over the map, stored depth first so that it is walked without a stack.

Here and in `forces`, a map is the arrays `x`, `y` and `z`. A flat map passes `z=None`, and numba
compiles the depth away.
"""

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.methods.jit import kernel

LEAF = 8
GROUP = 64
# The kernel is nearly flat across a box of this squared diagonal, so no walk opens it.
_FLAT = 0.05
# Up to here, walking a stretched tree for a few steps costs less than rebuilding it.
_FEW_POINTS = 10_000

# Columns of `links`: a node's points are order[START:STOP], and NEXT is the node after its subtree.
START, STOP, NEXT = 0, 1, 2
# Columns of `cells`: the centre of mass, the squared diagonal, then two corners of the box.
CENTRE, SIZE, LOW, HIGH = 0, 3, 4, 7


class Tree:
    def __init__(self, n: int, dims: int) -> None:
        self.order = np.arange(n, dtype=np.uint32)
        #: The map in tree order, one row per axis.
        self.points = np.zeros((dims, n), np.float32)
        self._links = np.empty((2 * n, 3), np.int32)
        self._cells = np.zeros((2 * n, 10), np.float32)

    def rebuild(self, positions: Array) -> None:
        """Split the (dims, n) positions afresh."""
        positions.take(self.order, axis=1, out=self.points, mode="clip")
        groups = np.empty(len(self.order), np.int32)
        nodes, count = _split(self.points, self.order, self._links, groups, np.empty_like(groups))
        self.links, self.cells = self._links[:nodes], self._cells[:nodes]
        #: The largest nodes of at most GROUP points. Their points share one walk of the tree.
        self.groups = groups[:count]
        self._tidy_spread = self._fit_boxes(positions)

    def refit(self, positions: Array) -> None:
        """Follow points that have moved, and rebuild if the groups have come apart.

        Stretched boxes stay true, but every walk must open them, which takes quadratic time.
        """
        is_stretched = self._fit_boxes(positions) > 2 * self._tidy_spread + _FLAT
        if is_stretched and len(self.order) > _FEW_POINTS:
            self.rebuild(positions)

    def _fit_boxes(self, positions: Array) -> float:
        """Returns the groups' mean squared diagonal."""
        _refit(positions, self.order, self.links, self.points, self.cells)
        return float(self.cells[self.groups, SIZE].sum()) / len(self.groups)


@kernel
def _split(
    points: Array, order: Array, links: Array, groups: Array, stops: Array
) -> tuple[int, int]:
    """Halve each node's box along its longest side. Returns the counts of nodes and groups."""
    nodes = count = start = grouped = depth = 0
    stops[0] = len(order)
    while depth >= 0:
        stop = stops[depth]
        links[nodes, START], links[nodes, STOP] = start, stop
        if start >= grouped and stop - start <= GROUP:
            groups[count], grouped = nodes, stop
            count += 1
        nodes += 1
        if stop - start <= LEAF:
            start, depth = stop, depth - 1
            continue
        longest, side, middle = 0, np.float32(-1), np.float32(0)
        for axis in range(len(points)):
            along = points[axis, start:stop]
            low = high = along[0]
            for i in range(len(along)):
                low, high = min(low, along[i]), max(high, along[i])
            if high - low > side:
                longest, side, middle = axis, high - low, low + (high - low) * np.float32(0.5)
        cut = start
        for i in range(start, stop):  # swaps every point, as a branch here is a coin toss
            a, b = np.uint64(i), np.uint64(cut)
            cut += points[longest, a] < middle
            order[a], order[b] = order[b], order[a]
            for axis in range(len(points)):
                points[axis, a], points[axis, b] = points[axis, b], points[axis, a]
        depth += 1
        stops[depth] = cut if start < cut < stop else (start + stop) // 2
    for node in range(nodes - 1, -1, -1):
        is_leaf = links[node, STOP] - links[node, START] <= LEAF
        links[node, NEXT] = node + 1 if is_leaf else links[links[node + 1, NEXT], NEXT]
    return nodes, count


@kernel
def _refit(positions: Array, order: Array, links: Array, points: Array, cells: Array) -> None:
    for axis in range(len(points)):
        for i in range(len(order)):
            points[axis, i] = positions[axis, order[i]]
    for node in range(len(links) - 1, -1, -1):
        start, stop = links[node, START], links[node, STOP]
        size = np.float32(0)
        for axis in range(len(points)):
            if stop - start <= LEAF:
                low = high = total = points[axis, start]
                for i in range(start + 1, stop):
                    value = points[axis, np.uint64(i)]
                    low, high, total = min(low, value), max(high, value), total + value
            else:
                left, right = node + 1, links[node + 1, NEXT]
                cut = links[left, STOP]
                low = min(cells[left, LOW + axis], cells[right, LOW + axis])
                high = max(cells[left, HIGH + axis], cells[right, HIGH + axis])
                total = cells[left, CENTRE + axis] * np.float32(cut - start)
                total += cells[right, CENTRE + axis] * np.float32(stop - cut)
            cells[node, CENTRE + axis] = total / np.float32(stop - start)
            cells[node, LOW + axis], cells[node, HIGH + axis] = low, high
            size += (high - low) * (high - low)
        cells[node, SIZE] = size
