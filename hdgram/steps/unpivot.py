"""`unpivot`: one row per row and feature."""

import numpy as np
import polars as pl

from hdgram.data.names import distinct_names
from hdgram.data.parts import by_partition
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.engine.step import Need, Outcome, Rerun, Step
from hdgram.methods.arrays import dense
from hdgram.records.registry import register


@register
class Unpivot(Step):
    verb = "unpivot"
    procedure = "the table was reshaped to one row for each value"
    need = Need.FEATURES

    def run(self, table: Table, seed: int) -> Outcome:
        return Outcome(by_partition(table).map(_long).joined(), Rerun(self))


def _long(table: Table) -> Table:
    names, own = table.features.names, distinct_names(table.metadata, ("dimension", "value"))
    cells = len(names) * (2 + len(own))
    table.require_room(cells, f"Unpivoting {len(names):,} features", "Choose fewer features")
    rows = pl.Series(np.arange(table.height, dtype=np.uint32).repeat(len(names)))
    metadata = table.frame[list(table.metadata)].rename(dict(zip(table.metadata, own, strict=True)))
    dimension = pl.Series("dimension", names, pl.Enum(names)).reshape((1, -1))
    dimension = dimension.new_from_index(0, table.height).reshape((-1,))
    frame = pl.DataFrame([*(metadata[rows] if own else ()), dimension])
    values = dense(table.matrix()).reshape(-1, 1)
    return table.with_new_rows(frame, values, ["value"], space=Space(), members=None, noun="value")
