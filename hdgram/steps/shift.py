"""`shift`: each row takes the features of an earlier one in its group."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from hdgram.data.parts import Parts
from hdgram.data.table import Table
from hdgram.data.timed import Timed
from hdgram.engine.time_step import TimeStep, earlier_rows, lagged, with_unmixed_rows
from hdgram.errors import Caveat, unknown
from hdgram.records import kinds
from hdgram.records.kinds import Either, Scalar, Whole
from hdgram.records.record import option
from hdgram.records.registry import register


@register
class Shift(TimeStep):
    verb = "shift"
    procedure = "the features were shifted in time by {n}"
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
        steps = ", ".join(f"{n} ({name})" for name, n in each) or self.n
        return Caveat(f"shifted in time by {steps}")

    def _shifted(self, timed: Timed) -> Table:
        table, timeline, x = timed.table, timed.timeline, timed.values
        if isinstance(self.n, Mapping):
            given = {str(name): n for name, n in self.n.items()}
            steps = [given.get(name, 0) for name in _group_names(timed)]
        else:
            steps = [self.n] * len(timeline.groups)
        lags = [[max(-len(x), min(step, len(x)))] for step in steps]
        rows = earlier_rows(timeline, np.array(lags)[timeline.groups.codes])
        result = table.with_matrix(lagged(x, rows), table.features.names, gaps=None)
        has_past = table.unmixed or table.unfilled
        return with_unmixed_rows(result, table, rows[:, 0]) if has_past else result


def _group_names(timed: Timed) -> list[str]:
    return [", ".join(map(str, label)) for label in timed.timeline.groups.labels]
