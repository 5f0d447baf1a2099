"""What the steps that go along each group's rows in time order share."""

from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np

from hdgram.data.evidence import evidence
from hdgram.data.features import Deferred
from hdgram.data.groups import Keys
from hdgram.data.keys import Timeline
from hdgram.data.parts import Parts
from hdgram.data.table import Table
from hdgram.data.timed import Timed, in_time
from hdgram.engine.step import Context, Need, Outcome, Rerun, Step
from hdgram.methods.arrays import Array, dense
from hdgram.records.columns import KEYS
from hdgram.records.record import option


class TimeStep(Step):
    need = Need.FEATURES
    by: Keys | None = option(KEYS, default=None)
    on: Keys | None = option(KEYS, default=None)

    reversible: ClassVar[bool] = True
    #: Whether values go to other rows, so that it must take the unmixed features along.
    moves_rows: ClassVar[bool] = False

    @property
    def mixes_rows(self) -> bool:
        return not self.moves_rows

    def resolved(self, table: Table, context: Context) -> Self:
        by, on = context.key_defaults.settle(table, self.by, self.on, self.verb)
        return self.replaced(by=by, on=on)

    def run(self, table: Table, seed: int) -> Outcome:
        parts = in_time(table, self.by or (), self.on or (), self.verb)
        result = parts.map(self.along(parts)).joined()
        result = result.replaced(unfilled=None) if self.moves_rows else result
        return Outcome(result, Rerun(self, self.reversible), (self.note(),))

    def along(self, parts: Parts[Timed]) -> Callable[[Timed], Table]:
        """What to do with each part, once all that depends on the others is settled."""
        raise NotImplementedError

    def note(self) -> str:
        raise NotImplementedError


def with_unmixed_rows(result: Table, before: Table, rows: Array) -> Table:
    """`result`, whose rows have the unmixed features of these earlier rows, or for −1 none."""
    if (features := evidence(before)) is None:
        return result
    frame = before.frame

    def taken() -> Array:
        return np.where(rows[:, None] < 0, np.nan, dense(features.read(frame))[rows])

    return result.replaced(unmixed=Deferred(features.names, taken, result.features.inputs[0]))


def earlier_rows(timeline: Timeline, lags: Array) -> Array:
    """For each row and lag, the row that many steps earlier in its group, or −1."""
    order, codes = np.concatenate(timeline.paths), timeline.groups.codes
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    wanted = places[:, None] - lags
    rows = order.take(wanted, mode="clip")
    return np.where(
        (wanted >= 0) & (wanted < len(order)) & (codes[rows] == codes[:, None]), rows, -1
    )


def lagged(x: Array, rows: Array) -> Array:
    """Each row's `rows` of `x` side by side, with gaps for −1."""
    taken = x[rows]
    taken[rows < 0] = np.nan
    return taken.reshape(len(x), -1)
