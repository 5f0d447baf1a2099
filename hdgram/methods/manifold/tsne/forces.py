"""The two halves of t-SNE's gradient.

Repulsion walks the tree once for a group of up to 64 points, and sums in vector registers.
"""

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.methods.jit import kernel
from hdgram.methods.manifold.tsne.tree import CENTRE, HIGH, LEAF, LOW, NEXT, SIZE, START, STOP

_ZERO, _ONE = np.float32(0), np.float32(1)
_LANES = 16


@kernel
def attract(
    x: Array, y: Array, z: Array | None, starts: Array, columns: Array, p: Array,
    first: int, last: int, pull: Array,
) -> None:  # fmt: skip
    """For rows `first` to `last`, the sum over neighbours of p·w·(yᵢ − yⱼ), w = 1/(1 + d²)."""
    for i in range(first, last):
        fx = fy = fz = _ZERO
        for link in range(starts[i], starts[i + 1]):
            j = columns[link]
            dx, dy = x[i] - x[j], y[i] - y[j]
            spread = _ONE + dx * dx + dy * dy
            if z is not None:
                dz = z[i] - z[j]
                spread += dz * dz
            strength = p[link] / spread
            fx += strength * dx
            fy += strength * dy
            if z is not None:
                fz += strength * dz
        pull[0, i], pull[1, i] = fx, fy
        if z is not None:
            pull[2, i] = fz


@kernel
def repel(
    x: Array, y: Array, z: Array | None, links: Array, cells: Array, groups: Array,
    angle: float, sources: Array, push: Array, totals: Array,
) -> None:  # fmt: skip
    """For the points of `groups`, in tree order, the sums of w²·(yᵢ − yⱼ) and of w.

    In 3-D the kernel has two degrees of freedom, which makes these w^2.5·(yᵢ − yⱼ) and w^1.5.

    Barnes-Hut walks the tree once per point. Here a group of nearby points walks it once, lists
    the cells and points that it sees in `sources`, and sums over that list in vector registers.
    """
    sx, sy, sz, mass = sources[0], sources[1], sources[2], sources[3]
    opening = np.float32(angle * angle)
    for group in groups:
        x0, x1 = cells[group, LOW], cells[group, HIGH]
        y0, y1 = cells[group, LOW + 1], cells[group, HIGH + 1]
        z0, z1 = cells[group, LOW + 2], cells[group, HIGH + 2]
        node, count = np.uint64(0), np.uint64(0)
        while node < np.uint64(len(links)):
            cx, cy, cz = cells[node, CENTRE], cells[node, CENTRE + 1], cells[node, CENTRE + 2]
            dx, dy = cx - min(max(cx, x0), x1), cy - min(max(cy, y0), y1)
            # The one is the kernel's own: below that distance it is nearly flat.
            spread = _ONE + dx * dx + dy * dy
            if z is not None:
                dz = cz - min(max(cz, z0), z1)
                spread += dz * dz
            start, stop = links[node, START], links[node, STOP]
            if cells[node, SIZE] < opening * spread:
                sx[count], sy[count], sz[count], mass[count] = cx, cy, cz, stop - start
                count += np.uint64(1)
                node = np.uint64(links[node, NEXT])
                continue
            if stop - start <= LEAF:
                for j in range(np.uint64(start), np.uint64(stop)):
                    sx[count], sy[count], mass[count] = x[j], y[j], _ONE
                    if z is not None:
                        sz[count] = z[j]
                    count += np.uint64(1)
            node += np.uint64(1)
        while count % np.uint64(_LANES):
            mass[count] = _ZERO
            count += np.uint64(1)
        for i in range(links[group, START], links[group, STOP]):
            fx = fy = fz = total = _ZERO
            for j in range(count):
                dx, dy = x[i] - sx[j], y[i] - sy[j]
                spread = _ONE + dx * dx + dy * dy
                if z is not None:
                    dz = z[i] - sz[j]
                    spread += dz * dz
                w = _ONE / spread
                weight = mass[j] * w
                if z is not None:
                    weight *= np.sqrt(w)
                total += weight
                fx += weight * w * dx
                fy += weight * w * dy
                if z is not None:
                    fz += weight * w * dz
            push[0, i], push[1, i], totals[i] = fx, fy, total - _ONE
            if z is not None:
                push[2, i] = fz
