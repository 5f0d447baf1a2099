"""Join a plot's rows into paths through time."""

import numpy as np

from hdgram.data.groups import Keys
from hdgram.data.key_values import identities
from hdgram.data.keys import Timeline
from hdgram.errors import Caveat, counted
from hdgram.methods.arrays import Array
from hdgram.scene.context import MarkContext, Panel
from hdgram.scene.marks.sampling import fair_sample
from hdgram.scene.model import Rows

#: Beyond this many vertices, a browser no longer keeps up.
MAX_VERTICES = 60_000


def timeline_of(panel: Panel, by: Keys | None, on: Keys | None, verb: str) -> Timeline:
    """The panel's timeline. If times repeat and nothing says why, a key that explains it serves."""
    table = panel.table
    given, (by, on) = by, panel.run.context.key_defaults.settle(table, by, on, verb)
    timeline = Timeline.of(table, by, on)
    if given is None and timeline.repeat():
        shown = [
            vars(r).get("column")
            for r in panel.variant.records
            if r.verb in ("color", "label", "facet")
        ]
        for name in (*identities(table.metadata), *shown):
            if isinstance(name, str) and name in table.metadata and name not in (*by, *on):
                finer = Timeline.of(table, (*by, name), on)
                if not finer.repeat() and 2 * len(finer.groups) <= table.height:
                    panel.note(f"one line for each {' and '.join((*by, name))}")
                    return finer
    return timeline


def unbroken(ctx: MarkContext, timeline: Timeline, rows: Rows) -> Rows:
    """Joined rows with one path for each group, across the rows that have no position."""
    assert rows.ids is not None
    groups = timeline.groups.codes[np.searchsorted(ctx.panel.ids, rows.ids)]
    return rows.replaced(path=np.cumsum(np.diff(groups, prepend=-1) != 0) - 1)


def joined(ctx: MarkContext, timeline: Timeline) -> Rows:
    """The plot's rows, path by path. A row that has no position breaks its path."""
    panel, groups, ticks = ctx.panel, timeline.groups, timeline.ticks
    order = np.concatenate(timeline.paths)
    lost = timeline.is_null()
    if lost[ctx.members].any():
        panel.note(Caveat(f"lines skip {counted(int(lost.sum()), 'row')} with no group or time"))
    present = np.zeros(len(order), bool)
    present[ctx.members] = True
    kept = (present & ~lost)[order]
    begins = np.diff(groups.codes[order], prepend=-1) != 0
    begins[1:] |= ~kept[:-1]
    order, path = order[kept], np.cumsum(begins[kept]) - 1
    if len(order) > (most := panel.style.max_points or MAX_VERTICES):
        order, path = _thinned(panel, order, path, most)
    keys = {
        key.name: key.gather(own.codes[order])
        for own in (groups, ticks)
        for key in own.keys
        if panel.table.has(key.name)
    }
    rows = ctx.everything.take(order)
    return rows.replaced(path=path, tick=ticks.codes[order], hover={**keys, **rows.hover})


def _thinned(panel: Panel, order: Array, path: Array, most: int) -> tuple[Array, Array]:
    """Fewer paths if they are short, and fewer vertices of each if they are long."""
    count = int(path[-1]) + 1
    if len(order) < 200 * count:
        firsts = order[np.flatnonzero(np.diff(path, prepend=-1))]
        chosen = np.isin(firsts, fair_sample(panel, firsts, max(1, most * count // len(order))))
        panel.note(Caveat(f"a random sample of {chosen.sum():,} of {count:,} lines is drawn"))
        return order[chosen[path]], (np.cumsum(chosen) - 1)[path[chosen[path]]]
    stride = -(-len(order) // most)
    panel.note(Caveat(f"lines join only 1 in {stride} of their rows"))
    kept = (np.arange(len(path)) - np.searchsorted(path, path)) % stride == 0
    kept |= np.diff(path, append=count) != 0
    return order[kept], path[kept]
