"""Gradient descent on the map, with momentum and a gain per coordinate.

The tree is rebuilt every ten steps and refitted between, while other threads sum the attraction.
"""

from concurrent.futures import Future
from functools import partial
from operator import call

import numpy as np
from scipy.sparse import csr_array

from hdgram.methods.arrays import Array
from hdgram.methods.jit import kernel
from hdgram.methods.manifold.tsne.forces import attract, repel
from hdgram.methods.manifold.tsne.tree import Tree
from hdgram.methods.workers import Workers

ANGLE = 0.6
#: While exaggerated, a large map is shaped by attraction, and rougher repulsion does as well.
_ROUGH_ANGLE, _ROUGH_ROWS = 1.0, 40_000
_REBUILD_EVERY = 10
_MAX_STEP = np.float32(5)
_PART_ROWS = 5_000


class Descent:
    """Moves `positions`, which is (dims, n) with dims of 2 or 3, one step at a time."""

    def __init__(self, affinities: csr_array, start: Array, workers: Workers) -> None:
        self.positions = np.array(start, np.float32, order="C")
        dims, n = self.positions.shape
        self._workers = workers
        self._links = (
            affinities.indptr.astype(np.uint64),
            affinities.indices.astype(np.int32, copy=False).view(np.uint32),
            affinities.data.astype(np.float32, copy=False),
        )
        self._parts = workers.count * int(np.clip(n // _PART_ROWS, 1, 6))
        shares = np.linspace(0, affinities.nnz, self._parts + 1)
        self._row_cuts = np.r_[np.searchsorted(affinities.indptr, shares[:-1]), n].tolist()
        self._sources = np.zeros((self._parts, 4, n + 16), np.float32)
        self._tree = Tree(n, dims)
        self._pull, self._push, self._velocity = np.zeros((3, dims, n), np.float32)
        self._gains = np.ones((dims, n), np.float32)
        self._totals = np.empty(n, np.float32)
        self._steps = 0

    def step(self, exaggeration: float, rate: float, momentum: float) -> None:
        if is_due := self._steps % _REBUILD_EVERY == 0:
            # Exaggeration can shrink a map to a speck, which float32 resolves only near zero.
            self.positions -= self.positions.mean(axis=1, keepdims=True)
        self._steps += 1
        is_rough = exaggeration > 1 and len(self._totals) > _ROUGH_ROWS
        angle = _ROUGH_ANGLE if is_rough else ANGLE
        # One thread sees to the tree, while the others begin on the half that needs none.
        tree: Future[Tree] = Future()
        tasks = [
            partial(self._follow, tree, is_due),
            *(partial(self._attract, part) for part in range(self._parts)),
            *(partial(self._repel, tree, angle, part) for part in range(self._parts)),
        ]
        try:
            self._workers.map(call, tasks)
        finally:
            tree.cancel()  # after Ctrl-C, no thread may be left waiting for it
        _advance(
            self.positions, self._velocity, self._gains, self._pull, self._push, self._tree.order,
            np.float32(exaggeration), np.float32(1 / self._totals.sum(dtype=np.float64)),
            np.float32(rate), np.float32(momentum),
        )  # fmt: skip

    def _follow(self, tree: Future[Tree], is_due: bool) -> None:
        try:
            (self._tree.rebuild if is_due else self._tree.refit)(self.positions)
            tree.set_result(self._tree)
        except Exception as error:
            tree.set_exception(error)

    def _attract(self, part: int) -> None:
        first, last = self._row_cuts[part : part + 2]
        attract(*_axes(self.positions), *self._links, first, last, self._pull)

    def _repel(self, ready: Future[Tree], angle: float, part: int) -> None:
        tree, parts = ready.result(), self._parts
        count = len(tree.groups)
        groups = tree.groups[count * part // parts : count * (part + 1) // parts]
        repel(
            *_axes(tree.points), tree.links, tree.cells, groups, angle,
            self._sources[part], self._push, self._totals,
        )  # fmt: skip


def _axes(points: Array) -> tuple[Array, Array, Array | None]:
    return points[0], points[1], points[2] if len(points) == 3 else None


@kernel
def _advance(
    positions: Array, velocity: Array, gains: Array, pull: Array, push: Array, order: Array,
    exaggeration: np.float32, repulsion: np.float32, rate: np.float32, momentum: np.float32,
) -> None:  # fmt: skip
    for axis in range(len(positions)):
        gradient, speed, gain = pull[axis], velocity[axis], gains[axis]
        for i in range(len(order)):
            gradient[order[i]] = exaggeration * gradient[order[i]] - repulsion * push[axis, i]
        for i in range(len(order)):
            downhill = gradient[i] * speed[i] < 0
            slower = max(gain[i] * np.float32(0.8), np.float32(0.01))
            gain[i] = gain[i] + np.float32(0.2) if downhill else slower
            step = momentum * speed[i] - rate * gain[i] * gradient[i]
            speed[i] = min(max(step, -_MAX_STEP), _MAX_STEP)
            positions[axis, i] += speed[i]
