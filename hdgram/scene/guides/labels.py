"""Labels for points, groups and arrows, as layers of text and leader lines.

    shafts = Layer("segment", Rows(origins, tips), guide=True)
    names = Labels(ctx, size=11, avoid=[shafts]).beside(tips, texts, away_from=origins)
    return [shafts, *names.layers]

That serves a plane, a cube or a tour. A mark's `over` is given the layers drawn before it, to
avoid too. Labels keep off those, the plot's rows, its frame's titles and each other. A label hangs
on a position in the data by an offset in pixels, so it stays with its point, or with the end of
its leader, as the reader zooms or turns the view.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from hdgram.methods.arrays import Array
from hdgram.scene.context import MarkContext
from hdgram.scene.coords.systems import Flat, Touring
from hdgram.scene.guides.placer import Ink, Spot, Target, place
from hdgram.scene.guides.spacing import LINE_HEIGHT, text_boxes, wrapped
from hdgram.scene.model import Layer, Rows
from hdgram.scene.scales.palettes import readable

#: How many of a group's rows are tried as its centre, and how many its label may hang on.
_SAMPLED, _MAX_ANCHORS = 150, 10
_NEIGHBORS = 12
#: How many large points are kept off as discs, and not only as dots.
_BUBBLES = 2_000


class Placed(NamedTuple):
    layers: list[Layer]
    #: Which of the texts found room.
    shown: Array


@dataclass(frozen=True)
class Labels:
    ctx: MarkContext
    size: float = 11
    #: Layers whose points, lines and words to keep off. The plot's rows are always kept off.
    avoid: Sequence[Layer] = ()
    #: Whether each label must be one line right beside its point, with no leader.
    plain: bool = False

    def beside(
        self,
        at: Array,
        texts: Sequence[str],
        colors: Sequence[str | None] | None = None,
        *,
        away_from: Array | None = None,
        gap: Array | float = 3,
    ) -> Placed:
        """A label `gap` pixels from each position. The first texts get the best places.

        `colors` are those of the things named, and `away_from` is where their arrows begin.
        """
        pixels, lines = self.ctx.pixels(at), self._lines(texts)
        gaps = np.broadcast_to(gap, len(at))
        sides: Sequence[Array | None] = [None] * len(at)
        if away_from is not None:
            outwards = pixels - self.ctx.pixels(away_from)
            sides = list(outwards / np.linalg.norm(outwards, axis=1, keepdims=True).clip(1e-9))
        targets = [
            Target(anchor[None], self._box(own), room, side=side)
            for anchor, own, room, side in zip(pixels, lines, gaps, sides, strict=True)
        ]
        return self._placed(targets, list(at[:, None]), lines, colors)

    def of_groups(
        self,
        at: Array,
        groups: Sequence[Array],
        texts: Sequence[str],
        colors: Sequence[str | None] | None = None,
    ) -> Placed:
        """One label for each group, which is some places among `at`, the plot's rows."""
        pixels, lines = self.ctx.pixels(at), self._lines(texts)
        anchors = [own[: 1 if self._turns else _MAX_ANCHORS] for own in _anchors(pixels, groups)]
        gap = np.sqrt(self.ctx.point_size()) / 2 + 2
        targets = [
            Target(pixels[own], self._box(words), gap, dots=pixels[group])
            for own, words, group in zip(anchors, lines, groups, strict=True)
        ]
        return self._placed(targets, [at[own] for own in anchors], lines, colors)

    @property
    def _turns(self) -> bool:
        return type(self.ctx.frame.coordinates) is not Flat

    def _lines(self, texts: Sequence[str]) -> list[list[str]]:
        return [[text] if self.plain else wrapped(text) for text in texts]

    def _box(self, lines: list[str]) -> Array:
        width, height = text_boxes(lines, self.size).max(axis=0)
        return np.array([width, height + (len(lines) - 1) * LINE_HEIGHT * self.size])

    def _placed(
        self,
        targets: list[Target],
        anchors: list[Array],
        lines: list[list[str]],
        colors: Sequence[str | None] | None,
    ) -> Placed:
        ctx, theme = self.ctx, self.ctx.panel.theme
        system = ctx.frame.coordinates
        has_lens = isinstance(system, Touring) and system.sage is not None
        leaders = not (self.plain or has_lens)
        spots = place(targets, self._ink(), self._words(), leaders=leaders, turns=self._turns)
        words: dict[str, list[Rows]] = {}
        strokes = []
        for i, spot in enumerate(spots):
            if spot is None:
                continue
            anchor = anchors[i][spot.anchor][None]
            hook = anchor if spot.elbow is None else self._moved(anchor, spot.elbow)
            strokes += [] if spot.elbow is None else [Rows(anchor, hook)]
            color = colors[i] if colors else None
            ink = readable(color, theme.page) if color else theme.ink
            words.setdefault(ink, []).append(self._rows(hook, spot, lines[i]))
        # Vega gives a plot one colour scale, so each darkened colour is a layer of its own.
        layers = [
            Layer("text", Rows.stack(own), ink, size=self.size, halo=True)
            for ink, own in words.items()
        ]
        if strokes:
            layers.insert(0, Layer("segment", Rows.stack(strokes), theme.ink, 0.55, 0.7))
        return Placed(layers, np.flatnonzero([spot is not None for spot in spots]))

    def _rows(self, hook: Array, spot: Spot, lines: list[str]) -> Rows:
        down = (np.arange(len(lines)) - (len(lines) - 1) / 2) * LINE_HEIGHT * self.size
        nudge = (spot.centre - self.ctx.pixels(hook)) * [1, -1] + np.outer(down, [0, 1])
        return Rows(hook.repeat(len(lines), 0), text=pl.Series(lines), nudge=nudge.round(1))

    def _moved(self, at: Array, pixel: Array) -> Array:
        """A position that the still shows at this pixel, and that is as deep as `at`."""
        system, page = self.ctx.frame.coordinates, self.ctx.from_pixels(pixel[None])
        if not self._turns:
            return page
        plane = system.basis(None)[:, system.pair if isinstance(system, Touring) else (0, 1)]
        return at + (page - system.project(at)) @ plane.T

    def _pixels(self, layer: Layer, at: Array) -> Array:
        frame = self.ctx.frame
        if layer.flat:
            return frame.coordinates.pixels(at, frame.width, frame.height)
        return self.ctx.pixels(at)

    def _ink(self) -> Ink:
        ctx = self.ctx
        steady = [own for own in self.avoid if len(own.rows) and own.rows.frame is None]
        dots = [self._pixels(own, own.rows.at) for own in steady if own.shape == "point"]
        pixels, radii = ctx.pixels(ctx.at), ctx.point_radii()
        least = radii.min(initial=np.sqrt(ctx.point_size()) / 2)
        bubbles = np.flatnonzero(radii > least + 1)[:_BUBBLES]
        dots += [pixels, _across(pixels[bubbles], radii[bubbles] - least)]
        for layer in (own for own in steady if own.shape in ("segment", "path")):
            rows, start = layer.rows, self._pixels(layer, layer.rows.at)
            if rows.to is not None:
                dots.append(_along(start, self._pixels(layer, rows.to)))
            elif rows.path is not None:
                goes_on = np.diff(rows.path) == 0
                dots.append(_along(start[:-1][goes_on], start[1:][goes_on]))
        size = np.array([ctx.frame.width, ctx.frame.height], float)
        return Ink(np.vstack(dots), least, size)

    def _words(self) -> Array:
        """The boxes of the text that is there already, as centres and half sides."""
        found = [np.empty((0, 2, 2))]
        for layer in (*self.ctx.frame.scaffold, *self.avoid):
            rows = layer.rows
            if layer.shape == "text" and rows.text is not None and len(rows):
                half = text_boxes(rows.text.to_list(), layer.size) / 2
                nudge = np.array(layer.nudge) if rows.nudge is None else rows.nudge
                shift = {"left": 1, "center": 0, "right": -1}[layer.align]
                centres = self._pixels(layer, rows.at) + nudge * [1, -1] + half * [shift, 0]
                found.append(np.stack([centres, half], axis=1))
        return np.concatenate(found)


def _along(start: Array, end: Array) -> Array:
    """Dots along lines, about three pixels apart."""
    counts = np.linalg.norm(end - start, axis=1).clip(0, 2_000).astype(int) // 3 + 1
    line = np.arange(len(counts)).repeat(counts)
    shares = (np.arange(len(line)) - (counts.cumsum() - counts)[line]) / counts[line]
    return start[line] + shares[:, None] * (end - start)[line]


def _across(centres: Array, radii: Array) -> Array:
    """Dots along six diameters of each disc."""
    turns = np.pi / 6 * np.arange(6)
    arms = radii[:, None, None] * np.column_stack([np.cos(turns), np.sin(turns)])
    return _along(*((centres[:, None] + way * arms).reshape(-1, 2) for way in (-1, 1)))


def _anchors(pixels: Array, groups: Sequence[Array]) -> list[Array]:
    """For each group, rows that lie well within it: its centre, then others spread around that.

    A mean or median will not do, since that of a bent or split group lies in some other.
    """
    from scipy.spatial import KDTree
    from scipy.spatial.distance import cdist

    owner = np.full(len(pixels), -1)
    for number, group in enumerate(groups):
        owner[group] = number
    stride = len(pixels) // 20_000 + 1
    tree, owner, found = KDTree(pixels[::stride]), owner[::stride], []
    for number, group in enumerate(groups):
        rows = group[:: len(group) // _SAMPLED + 1]
        count = int(np.clip(len(group) // stride, 1, _NEIGHBORS))
        nearest = tree.query(pixels[rows], range(1, count + 1))[1]
        purity = (owner[nearest] == number).mean(axis=1)
        apart = cdist(pixels[rows], pixels[rows])
        density = np.exp(-np.square(apart / max(0.7 * np.median(apart), 1))).sum(axis=1)
        chosen = [int((density * (purity + 0.01) ** 2).argmax())]
        is_sound = (purity >= purity[chosen[0]] - 0.1) & (density >= 0.45 * density[chosen[0]])
        while (
            len(chosen) < _MAX_ANCHORS and (room := apart[chosen].min(axis=0) * is_sound).max() > 4
        ):
            chosen.append(int(room.argmax()))
        found.append(rows[chosen])
    return found
