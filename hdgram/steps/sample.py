"""`sample`: keep some rows at random."""

from hdgram.data.table import Table
from hdgram.engine.step import Fit, Outcome, Step
from hdgram.errors import Caveat
from hdgram.records.kinds import Whole
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class Sample(Step):
    verb = "sample"
    selects_rows = True
    n: int = option(Whole(1), compares=True)

    def run(self, table: Table, seed: int) -> Outcome:
        if self.n >= table.height:
            return Outcome(table, Fit())
        note = Caveat(f"a random sample of {self.n:,} of {table.height:,} rows was used")
        return Outcome(table.sample(self.n, seed), Fit(), (note,))
