"""Bring a lazy table into memory for output, in one pass, so that its columns stay in step."""

from hdgram.data.table import Table
from hdgram.records.columns import NAMES
from hdgram.records.kinds import Flag
from hdgram.records.record import option
from hdgram.steps.step import Fit, Outcome, Step


class Load(Step):
    """With `only`, a large table keeps just those columns, and its features if `features`."""

    verb = "load"
    only: tuple[str, ...] | None = option(NAMES, default=None)
    features: bool = option(Flag(), default=True)

    def run(self, table: Table, seed: int) -> Outcome:
        if self.only is None:
            return Outcome(table.in_memory(), Fit())
        table = table.kept_if_small()
        return Outcome(
            table.narrowed(self.only, features=self.features) if table.streamed else table, Fit()
        )
