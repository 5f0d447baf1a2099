"""`shift` and `delay`: each row takes the features of earlier ones in its group."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hdgram.data.keys import Timeline
from hdgram.data.parts import Parts
from hdgram.data.table import Table
from hdgram.data.timed import Timed
from hdgram.engine.time_step import TimeStep, with_unmixed_rows
from hdgram.errors import HdgramError, counted, unknown
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array
from hdgram.records import kinds
from hdgram.records.kinds import Either, Many, Scalar, Whole
from hdgram.records.record import option


class Shift(TimeStep):
    verb = "shift"
    moves_rows = True
    n: int | Mapping[Any, int] = option(
        Either(Whole(), kinds.Dict(Scalar(), Whole())), compares=True
    )

    def along(self, parts: Parts[Timed]) -> Callable[[Timed], Table]:
        if isinstance(self.n, Mapping):
            names = [name for part in parts.map(_group_names).fetched() for name in part]
            for name in set(map(str, self.n)) - set(names):
                raise unknown("group in shift()", name, names)
        return self._shifted

    def note(self) -> str:
        each = self.n.items() if isinstance(self.n, Mapping) else ()
        return f"shifted in time by {', '.join(f'{n} ({name})' for name, n in each) or self.n}"

    def _shifted(self, timed: Timed) -> Table:
        table, timeline, x = timed.table, timed.timeline, timed.values
        if isinstance(self.n, Mapping):
            given = {str(name): n for name, n in self.n.items()}
            steps = [given.get(name, 0) for name in _group_names(timed)]
        else:
            steps = [self.n] * len(timeline.groups)
        lags = [[max(-len(x), min(step, len(x)))] for step in steps]
        rows = _earlier_rows(timeline, np.array(lags)[timeline.groups.codes])
        result = table.with_matrix(_taken(x, rows), table.features.names, gaps=None)
        has_past = table.unmixed or table.unfilled
        return with_unmixed_rows(result, table, rows[:, 0]) if has_past else result


def _group_names(timed: Timed) -> list[str]:
    return [", ".join(map(str, label)) for label in timed.timeline.groups.labels]


class Delay(TimeStep):
    verb = "delay"
    reversible = False
    lags: int | tuple[int, ...] = option(Either(Whole(1, 10_000), Many(Whole(1))))

    def takes_ragged(self) -> bool:
        return False

    @property
    def _lags(self) -> tuple[int, ...]:
        given = range(1, self.lags + 1) if isinstance(self.lags, int) else sorted(set(self.lags))
        return (0, *given)

    def along(self, parts: Parts[Timed]) -> Callable[[Timed], Table]:
        if max(parts.map(_longest).fetched()) <= self._lags[-1]:
            raise HdgramError(
                f"delay() looks back {self._lags[-1]:,} rows, and no group is that long. "
                "Use smaller lags."
            )
        return self._delayed

    def note(self) -> str:
        return f"{counted(len(self._lags) - 1, 'lag')} added"

    def _delayed(self, timed: Timed) -> Table:
        table, x, lags = timed.table, timed.values, self._lags
        require_memory(
            x.nbytes * len(lags), f"{len(lags) - 1:,} lags of these features", "Use fewer lags"
        )
        rows = _earlier_rows(timed.timeline, np.array([lags]))
        rows[rows[:, -1] < 0] = -1  # a past that was not recorded is not to be imputed
        delayed = _taken(x, rows)
        names = [
            f"{name}_lag{lag}" if lag else name for lag in lags for name in table.features.names
        ]
        space = replace(table.space, titles=(), corners=())
        return table.with_matrix(delayed, names, gaps=None, space=space)


def _longest(timed: Timed) -> int:
    return int(np.bincount(timed.timeline.groups.codes).max())


def _earlier_rows(timeline: Timeline, lags: Array) -> Array:
    """For each row and lag, the row that many steps earlier in its group, or −1."""
    order, codes = np.concatenate(timeline.paths), timeline.groups.codes
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    wanted = places[:, None] - lags
    rows = order.take(wanted, mode="clip")
    return np.where(
        (wanted >= 0) & (wanted < len(order)) & (codes[rows] == codes[:, None]), rows, -1
    )


def _taken(x: Array, rows: Array) -> Array:
    """Each row's `rows` of `x` side by side, with gaps for −1."""
    taken = x[rows]
    taken[rows < 0] = np.nan
    return taken.reshape(len(x), -1)
