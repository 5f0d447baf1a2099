"""`unpivot`: one row per row and feature."""

import numpy as np
import polars as pl

from hdgram.data.names import distinct_names
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.limits import require_memory
from hdgram.methods.arrays import dense
from hdgram.steps.step import Need, Outcome, Rerun, Step


class Unpivot(Step):
    verb = "unpivot"

    def need(self) -> Need:
        return Need.FEATURES

    def run(self, table: Table, seed: int) -> Outcome:
        names, height = table.features.names, table.height
        size = height * len(names) * 8 * (2 + len(table.metadata))
        require_memory(
            size, f"Unpivoting {height:,} × {len(names):,} values", "Choose fewer features"
        )
        table = table.in_memory()
        rows, columns = np.divmod(np.arange(height * len(names)), len(names))
        own = distinct_names(table.metadata, ("dimension", "value"))
        metadata = [
            table.frame[name].gather(rows).alias(new)
            for name, new in zip(table.metadata, own, strict=True)
        ]
        frame = pl.DataFrame(
            [*metadata, pl.Series("dimension", names, pl.Enum(names)).gather(columns)]
        )
        values = dense(table.matrix()).reshape(-1, 1)
        result = table.with_new_rows(
            frame, values, ["value"], space=Space(), members=None, noun="value"
        )
        return Outcome(result, Rerun(self, reversible=False))
