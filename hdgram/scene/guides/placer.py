"""Where labels go, in pixels: off the data and each other, and plainly with what they name.

Each label has candidate boxes on rings around its anchors, the places that a leader may point to.
Labels take their cheapest free box in turn. One that fares badly then chooses before those in its
way, if that lowers their total cost (Christensen, Marks and Shieber, 1995).
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from hdgram.methods.arrays import Array

#: The side of a cell of ink, and how far around a label ink seems to belong to it.
_CELL, _MARGIN = 2, 9
#: The lengths of leaders. One that is shorter than the first would not be seen.
_LEADERS = np.array([9, 15, 23, 33, 46, 62, 82, 108, 140, 180, 230])
#: Sixteen directions, the most readable first: right, left, above, below, then between them.
_TURNS = np.exp(2j * np.pi / 16 * np.array([0, 8, 4, 12, 2, 6, 14, 10, *range(1, 16, 2)]))
_DIRECTIONS = np.column_stack([_TURNS.real, _TURNS.imag])
#: With more labels than this, leaders would be a thicket.
_MAX_LED = 150
#: A lone point's label that would cost more than this is better left out.
_MAX_COST = 6.5
#: The cost of a group's label that lies on other groups, so that any clear place is better.
_OVERLAP_COST = 30
#: A label tries again if it pays so much more than it would alone, ahead of so many others.
_MAX_REGRET, _MAX_RIVALS = 0.8, 3
#: How many candidates are tested at a time.
_BATCH = 200


class Target(NamedTuple):
    """What a label names."""

    #: (k, 2): places that stand for it, the best first.
    anchors: Array
    #: The label's width and height, and how far it keeps from an anchor.
    box: Array
    gap: float
    #: For a group, the centres of its dots. Its label may lie on those.
    dots: Array | None = None
    #: A unit vector towards the side that the label should take.
    side: Array | None = None


class Spot(NamedTuple):
    #: Which of the target's anchors the label goes with.
    anchor: int
    centre: Array
    #: Where its leader meets it, if it has one.
    elbow: Array | None


class Ink:
    """Which parts of the plot are drawn on, as a summed-area table."""

    def __init__(self, dots: Array, radius: float, size: Array) -> None:
        from scipy.ndimage import maximum_filter

        self.radius, self.size = radius, size
        grid = np.zeros(np.ceil(size / _CELL).astype(int), bool)
        inside = dots[((dots >= 0) & (dots < size)).all(axis=1)]
        grid[tuple((inside // _CELL).astype(int).T)] = True
        grid = maximum_filter(grid, 2 * round(radius / _CELL) + 1, mode="constant")
        self._sums = np.pad(grid.cumsum(axis=0).cumsum(axis=1), (1, 0)) * _CELL**2

    @property
    def area(self) -> float:
        return float(self._sums[-1, -1])

    def under(self, centres: Array, half: Array | float) -> Array:
        """The inked area within each box."""
        last = np.array(self._sums.shape) - 1
        low, high = (np.rint((centres + sign * half) / _CELL).astype(int) for sign in (-1, 1))
        (x0, y0), (x1, y1) = np.clip(low, 0, last).T, np.clip(high, 0, last).T
        return self._sums[x1, y1] - self._sums[x0, y1] - self._sums[x1, y0] + self._sums[x0, y0]


class _Candidates(NamedTuple):
    anchor: Array
    centre: Array
    #: The leader's ends, which coincide if there is none.
    start: Array
    elbow: Array
    cost: Array


def place(
    targets: Sequence[Target], ink: Ink, taken: Array, *, leaders: bool = True, turns: bool = False
) -> list[Spot | None]:
    """A spot for each target, or None where there is no room. Earlier ones choose first.

    `taken` holds the boxes of other words, (m, 2, 2) as centres and half sides. If the view
    `turns`, what lies beside a label will change, so one that is not at its anchor gets a leader.
    """
    is_few = len(targets) <= _MAX_LED
    lengths = _LEADERS if leaders and is_few else _LEADERS[:0]
    layout = _Layout(targets, taken, cache(lambda i: _candidates(targets[i], ink, lengths, turns)))
    for i, target in enumerate(targets):
        if is_few or not _overlap(target.anchors[:1], np.zeros(2), layout.others()[0]).any():
            layout.choose(i)
    for i in [*range(len(targets))] * (2 if is_few else 0):
        layout.improve(i)
    return [layout.spot(i) for i in range(len(targets))]


class _Layout:
    """Which candidate each label has, or −1, and the boxes and leaders that those take."""

    def __init__(
        self, targets: Sequence[Target], taken: Array, options: Callable[[int], _Candidates]
    ) -> None:
        self.targets, self.options, count = targets, options, len(targets)
        self.chosen = np.full(count, -1)
        self.boxes = np.concatenate([np.full((count, 2, 2), np.nan), taken])
        self.lines = np.full((count, 2, 2), np.nan)

    def others(self) -> tuple[Array, Array]:
        boxes, lines = (own[~np.isnan(own[:, 0, 0])] for own in (self.boxes, self.lines))
        return boxes, lines

    def put(self, i: int, choice: int) -> None:
        self.chosen[i], self.boxes[i], self.lines[i] = choice, np.nan, np.nan
        if choice >= 0:
            own = self.options(i)
            self.boxes[i] = own.centre[choice], self.targets[i].box / 2
            if (own.start[choice] != own.elbow[choice]).any():
                self.lines[i] = own.start[choice], own.elbow[choice]

    def choose(self, i: int) -> None:
        self.put(i, -1)
        self.put(i, _cheapest(self.options(i), self.targets[i].box / 2, *self.others()))

    def cost(self, i: int) -> float:
        if self.chosen[i] >= 0:
            return float(self.options(i).cost[self.chosen[i]])
        return _MAX_COST if self.targets[i].dots is None else 2 * _OVERLAP_COST

    def total(self) -> float:
        lines = self.others()[1]
        return sum(map(self.cost, range(len(self.targets)))) + _cross(lines, lines).sum()

    def improve(self, i: int) -> None:
        """Let it choose before the labels that lie on its best boxes."""
        own, count = self.options(i), len(self.targets)
        better = np.flatnonzero(own.cost < self.cost(i) - _MAX_REGRET)[:_BATCH]
        if not len(better):
            return
        half, mine = self.targets[i].box / 2, np.stack([own.start, own.elbow], axis=1)[better]
        wanted = np.stack(np.broadcast_arrays(own.centre[better], half), axis=1)
        blocks = _overlap(own.centre[better], half, self.boxes[:count])
        blocks |= _pierce(self.lines, wanted).T | _pierce(mine, self.boxes[:count])
        blocks[:, i] = False
        rivals = np.flatnonzero(blocks[(own.cost[better] + 0.5 * blocks.sum(axis=1)).argmin()])
        if len(rivals) > _MAX_RIVALS:
            return
        moved, before = [i, *rivals], self.total()
        old = self.chosen[moved]
        for j in moved:
            self.put(j, -1)
        for j in moved:
            self.choose(j)
        if self.total() >= before:
            for j, choice in zip(moved, old, strict=True):
                self.put(j, choice)

    def spot(self, i: int) -> Spot | None:
        if (choice := self.chosen[i]) < 0:
            return None
        own, is_led = self.options(i), not np.isnan(self.lines[i, 0, 0])
        return Spot(
            int(own.anchor[choice]), own.centre[choice], own.elbow[choice] if is_led else None
        )


def _candidates(target: Target, ink: Ink, lengths: Array, turns: bool) -> _Candidates:
    """The boxes that are on the plot and cannot be misread, the cheapest first."""
    anchors, half = target.anchors, target.box / 2
    anchor, ring, turn = np.indices((len(anchors), len(lengths) + 1, len(_DIRECTIONS))).reshape(
        3, -1
    )
    length, direction = np.r_[0, lengths][ring], _DIRECTIONS[turn]
    elbow = anchors[anchor] + direction * (target.gap + length)[:, None]
    centre = elbow + half * np.clip(direction * 2**0.5, -1, 1)
    stray = np.linalg.norm(anchors - anchors[0], axis=1)
    cost = 0.01 * turn + 0.025 * length + 0.012 * stray[anchor]
    if target.side is not None:
        cost += 1.2 * (1 - direction @ target.side)
    if target.dots is not None:  # also right on each anchor, or as near as the plot's edge allows
        upon = np.clip(anchors, half, np.maximum(ink.size - half, half))
        anchor, length = np.r_[anchor, : len(anchors)], np.r_[length, np.zeros(len(anchors))]
        centre, elbow = np.vstack([centre, upon]), np.vstack([elbow, anchors])
        cost = np.r_[cost, 0.03 * stray - 0.3]
    tries = _Candidates(
        anchor, centre, np.where(length[:, None], anchors[anchor], elbow), elbow, cost
    )
    if len(lengths) or target.dots is not None:
        tries = _judged(tries, target, ink, may_lead=len(lengths) > 0, turns=turns)
    else:
        tries = tries._replace(cost=cost + 9 * np.sqrt(ink.under(centre, half) / target.box.prod()))
    fits = ((centre >= half) & (centre <= ink.size - half)).all(axis=1)
    kept = np.flatnonzero(fits & np.isfinite(tries.cost))
    kept = kept[np.argsort(tries.cost[kept], kind="stable")]
    return _Candidates(*(part[kept] for part in tries))


def _judged(
    tries: _Candidates, target: Target, ink: Ink, *, may_lead: bool, turns: bool
) -> _Candidates:
    """With the cost of the ink that each hides or crosses, or could be taken to name."""
    if target.dots is None:
        own = Ink(target.anchors, max(ink.radius, target.gap - 1), ink.size)
    else:
        own = Ink(target.dots, ink.radius, ink.size)

    def inked(centres: Array, half: Array | float) -> tuple[Array, Array]:
        mine = own.under(centres, half)
        return mine, (ink.under(centres, half) - mine).clip(0)

    half, area, leader = target.box / 2, target.box.prod(), tries.elbow - tries.start
    hides_own, hides = inked(tries.centre, half)
    near_own, near = inked(tries.centre, half + _MARGIN)
    touches_own, touches = inked(tries.centre, half + _MARGIN / 2)
    is_led = np.hypot(*leader.T) > 0
    cost = tries.cost + 4 * np.sqrt(hides_own / area) + 9 * np.sqrt(hides / area)
    if target.dots is None:
        cost += 3 * (hides > 0) + np.where(is_led, 0.3, 1.8) * (touches > 0)
    else:
        # Without a leader, nearly all the ink around a label must be its group's.
        is_beside = (near_own > 0) & (near <= 0.12 * near_own)
        is_upon = (tries.elbow == target.anchors[tries.anchor]).all(axis=1) & (hides_own >= hides)
        cost += 2 * np.sqrt(near / area) + 4 * hides_own / max(own.area, 1)
        cost += _OVERLAP_COST * (hides > 0.06 * area)  # more than a stray dot
        cost += np.where(is_led | is_beside | is_upon, 0, np.inf if may_lead else 10)
        is_led &= turns | ~(is_beside & (touches_own > 0))
    steps = tries.start + np.linspace(0.05, 1, 20)[:, None, None] * leader
    crossed = inked(steps.reshape(-1, 2), _CELL / 2)[1].reshape(20, -1).mean(axis=0) / _CELL**2
    toll = 0.25 if target.dots is None else 0.03  # through a dot, a leader seems to end there
    cost += is_led * (0.5 + toll * crossed * np.linalg.norm(leader, axis=1))
    if target.dots is None and target.side is None:
        cost[cost > _MAX_COST] = np.inf
    return tries._replace(start=np.where(is_led[:, None], tries.start, tries.elbow), cost=cost)


def _cheapest(own: _Candidates, half: Array, boxes: Array, lines: Array) -> int:
    """No label lies on a label or a leader. Leaders cross only to save a far worse place."""
    best, least = -1, np.inf
    for first in range(0, len(own.cost), _BATCH):
        if own.cost[first] >= least:
            break
        is_covered = _overlap(own.centre[first : first + _BATCH], half, boxes).any(axis=1)
        free = first + np.flatnonzero(~is_covered)
        leaders = np.stack([own.start[free], own.elbow[free]], axis=1)
        is_led = (leaders[:, 0] != leaders[:, 1]).any(axis=1)
        cost = own.cost[free]
        if len(lines):
            mine = np.stack(np.broadcast_arrays(own.centre[free], half), axis=1)
            cost = np.where(_pierce(lines, mine).any(axis=0), np.inf, cost)
            cost += 2 * _cross(leaders, lines).sum(axis=1)
        if is_led.any():
            cost = np.where(is_led & _pierce(leaders, boxes).any(axis=1), np.inf, cost)
        if cost.min(initial=np.inf) < least:
            best, least = int(free[cost.argmin()]), cost.min()
    return best


def _overlap(centres: Array, half: Array, boxes: Array) -> Array:
    """(centres, boxes): whether a box with these `half` sides would overlap each other box."""
    (x, y), (wide, tall) = boxes[:, 0].T, (boxes[:, 1] + half).T
    return (np.abs(centres[:, :1] - x) < wide) & (np.abs(centres[:, 1:] - y) < tall)


def _pierce(lines: Array, boxes: Array) -> Array:
    """(lines, boxes): whether they meet, which they do if no axis separates them."""
    middle, (dx, dy) = lines.mean(axis=1), (lines[:, 1] - lines[:, 0]).T[:, :, None] / 2
    x, y, (wide, tall) = (
        boxes[:, 0, 0] - middle[:, :1],
        boxes[:, 0, 1] - middle[:, 1:],
        boxes[:, 1].T,
    )
    meets = np.abs(x * dy - y * dx) < wide * np.abs(dy) + tall * np.abs(dx)
    return meets & (np.abs(x) < wide + np.abs(dx)) & (np.abs(y) < tall + np.abs(dy))


def _cross(lines: Array, others: Array) -> Array:
    """(lines, others): whether each has the other's ends on its two sides."""
    (a, b), (c, d) = (lines @ [1, 1j]).T[:, :, None], (others @ [1, 1j]).T

    def parts(start: Array, end: Array, p: Array, q: Array) -> Array:
        along = np.conj(end - start)
        return (along * (p - start)).imag * (along * (q - start)).imag < 0

    return parts(a, b, c, d) & parts(c, d, a, b)
