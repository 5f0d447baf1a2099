"""Choose the rows to draw, and the order to draw them in."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hdgram.errors import Caveat, counted
from hdgram.methods.arrays import Array
from hdgram.scene.context import Panel
from hdgram.scene.scales.scale import Encoded
from hdgram.scene.scales.themes import Theme

_SMALL_GROUP = 30
_SHUFFLED_ROWS = 500


def fair_sample(panel: Panel, rows: Array, count: int) -> Array:
    """A seeded sample of `rows`, in order, that leaves no small colour or shape group out."""
    if len(rows) <= count:
        return rows
    priority = panel.rng().random(len(rows))
    for scale, values in panel.channels.values():
        if scale.labels is not None and (
            floor := min(_SMALL_GROUP, count // (2 * len(scale.labels)))
        ):
            sizes = np.bincount(values[rows])
            for code in np.flatnonzero(sizes * count < 2 * floor * len(rows)):
                own = np.flatnonzero(values[rows] == code)
                priority[own[np.argsort(priority[own])[:floor]]] = -1
    if (color := panel.channels.get("color")) and color.scale.raised:
        raised = np.flatnonzero(color.prominence()[rows])
        priority[raised if len(raised) <= count // 10 else []] = -1
    return rows[np.sort(np.argpartition(priority, count)[:count])]


def note_sample(panel: Panel, drawn: int, total: int) -> None:
    if drawn < total:
        done = f"a random sample of {drawn:,} of {total:,} rows is drawn"
        panel.note(Caveat(f"{done}, keeping small groups", brief=done))


def placed_rows(panel: Panel, is_placed: Any) -> Array:
    """The numbers of the rows that have a position, with a note on any others."""
    if lost := int((~is_placed).sum()):
        done = f"{counted(lost, 'row')} not drawn"
        panel.note(Caveat(f"{done} for lack of values", brief=done))
    return np.flatnonzero(is_placed)


def drawing_order(panel: Panel, rows: Array) -> Array:
    """Shuffled, so that the last group of a sorted table does not bury the others."""
    if "color" in panel.channels and len(rows) > _SHUFFLED_ROWS:
        rows = panel.rng().permutation(rows)
    channels = {name: encoded.take(rows) for name, encoded in panel.channels.items()}
    keys = precedence(channels, panel.theme)
    return rows[np.lexsort(keys)] if keys else rows


def precedence(channels: Mapping[str, Encoded], theme: Theme) -> list[Array]:
    """Sort keys, the weightiest last: large marks go beneath small, grey beneath the rest, and
    what stands out on top."""
    color, size = channels.get("color"), channels.get("size")
    keys = [-size.visual().astype(float)] if size else []
    if color and color.scale.labels is not None and theme.grey in color.scale.range:
        keys.append((np.array(color.scale.range) != theme.grey)[color.values])
    return [*keys, color.prominence()] if color and color.scale.raised else keys
