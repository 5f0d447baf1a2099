"""Outlines of regions on a grid over the unit square, with no more vertices than the eye needs."""

import numpy as np

from hdgram.methods.arrays import Array


def regions(scores: Array) -> list[list[Array]]:
    """For each class of the (y, x, classes) scores, the polygons in which its score is highest."""
    from contourpy import contour_generator

    ticks, found = np.linspace(0, 1, len(scores)), []
    for own in range(scores.shape[2]):
        lead = scores[:, :, own] - np.delete(scores, own, axis=2).max(axis=2, initial=-1e9)
        contours = contour_generator(ticks, ticks, lead, fill_type="OuterOffset")
        found.append(
            [
                _with_holes(np.split(points, cuts[1:-1]))
                for points, cuts in zip(*contours.filled(0, np.inf), strict=False)
            ]
        )
    return found


def _with_holes(rings: list[Array]) -> Array:
    """One outline that visits each hole, by a bridge of no width."""
    outer, *holes = map(simplified, rings)
    return np.vstack([outer, *(np.vstack([hole, outer[:1]]) for hole in holes)])


def simplified(line: Array) -> Array:
    """Without the vertices within about half a pixel of the line through their neighbours."""
    from matplotlib.path import Path

    path = Path(line * 400)
    path.should_simplify, path.simplify_threshold = True, 0.5
    return np.asarray(path.cleaned(simplify=True).vertices)[:-1] / 400
