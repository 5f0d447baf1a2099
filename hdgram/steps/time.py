"""What the steps that go along each group's rows in time order share."""

from collections.abc import Callable
from typing import ClassVar, Self

from hdgram.data.keys import Keys
from hdgram.data.parts import Parts
from hdgram.data.table import Table
from hdgram.data.timed import Timed, in_time
from hdgram.records.columns import KEYS
from hdgram.records.record import option
from hdgram.steps.step import Context, Need, Outcome, Rerun, Step


class TimeStep(Step):
    by: Keys | None = option(KEYS, default=None)
    on: Keys | None = option(KEYS, default=None)

    reversible: ClassVar[bool] = True

    def need(self) -> Need:
        return Need.FEATURES

    def resolved(self, table: Table, context: Context) -> Self:
        by, on = context.habits.settle(table, self.by, self.on, self.verb)
        return self.replaced(by=by, on=on)

    def run(self, table: Table, seed: int) -> Outcome:
        parts = in_time(table, self.by or (), self.on or (), self.verb)
        result = parts.map(self.along(parts)).joined()
        return Outcome(result, Rerun(self, self.reversible), (self.note(),))

    def along(self, parts: Parts[Timed]) -> Callable[[Timed], Table]:
        """What to do with each part, once all that depends on the others is settled."""
        raise NotImplementedError

    def note(self) -> str:
        raise NotImplementedError
