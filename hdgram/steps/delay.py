"""`delay`: each row gains the features of earlier ones in its group."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hdgram.data.parts import Parts
from hdgram.data.table import Table
from hdgram.data.timed import Timed
from hdgram.engine.time_step import TimeStep, earlier_rows, lagged
from hdgram.errors import HdgramError, counted
from hdgram.limits import require_memory
from hdgram.records.kinds import Either, Many, Whole
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class Delay(TimeStep):
    verb = "delay"
    procedure = "the features were given a time-delay embedding"
    takes_ragged = False
    reversible = False
    lags: int | tuple[int, ...] = option(Either(Whole(1, 10_000), Many(Whole(1))))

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
        return f"each row also holds the values at {counted(len(self._lags) - 1, 'earlier time')}"

    def _delayed(self, timed: Timed) -> Table:
        table, x, lags = timed.table, timed.values, self._lags
        require_memory(
            x.nbytes * len(lags), f"{len(lags) - 1:,} lags of these features", "Use fewer lags"
        )
        rows = earlier_rows(timed.timeline, np.array([lags]))
        rows[rows[:, -1] < 0] = -1  # a past that was not recorded is not to be imputed
        delayed = lagged(x, rows)
        names = [
            f"{name}_lag{lag}" if lag else name for lag in lags for name in table.features.names
        ]
        space = replace(table.space, titles=(), corners=())
        return table.with_matrix(delayed, names, gaps=None, space=space)


def _longest(timed: Timed) -> int:
    return int(np.bincount(timed.timeline.groups.codes).max())
