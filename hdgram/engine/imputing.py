"""Fit an imputer, and take its work back."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from hdgram.data.evidence import as_measured, with_shares
from hdgram.data.features import Unpacked
from hdgram.data.table import Table
from hdgram.engine.featurewise import FeatureFit
from hdgram.engine.groupwise import GroupFit
from hdgram.engine.step import Fit, Outcome, Step
from hdgram.engine.validate import count_gaps
from hdgram.methods.arrays import Matrix, dense, values_per_row
from hdgram.methods.lazy import Lazy


def imputed(fit: FeatureFit, table: Table) -> tuple[Table, Fit]:
    """Nothing is learned until there is a gap, so that complete data costs nothing."""
    table = _as_taken(fit, table)
    filled = with_shares(fit.fit(table) if table.gaps else table, table)
    fitted = Lazy(partial(_fitted, fit, None if table.gaps else table))
    return filled, _Filling(fitted, table.rows.is_remote)


def _as_taken(fit: FeatureFit, table: Table) -> Table:
    """As sparse as it came if the method can take it so, and it has no blank rows to keep blank."""
    if isinstance(fit, GroupFit) or not (
        isinstance(table.features, Unpacked) and fit.make().tags.sparse_gaps
    ):
        return table
    packed = table.replaced(features=table.features.packed)
    return table if packed.map_reduce(lambda x: int((values_per_row(x) == 0).sum())) else packed


def _fitted(fit: FeatureFit, training: Table | None) -> FeatureFit:
    if training is not None:
        fit.fit(training)
    fit.gather()
    return fit


@dataclass(frozen=True)
class _Filling(Fit):
    fit: Lazy[FeatureFit]
    is_remote: bool

    def apply(self, table: Table) -> Table:
        if table.gaps == 0:
            return with_shares(table, table)
        table = _as_taken(fit := self.fit(), table)
        filled = with_shares(fit.apply(table), table)
        return filled.replaced(gaps=count_gaps(filled)) if isinstance(fit, GroupFit) else filled

    def gather(self) -> None:
        if self.is_remote:
            self.fit()


class RestoreGaps(Step):
    """For a metric that counts matches, which would take a filled 0.2 as a presence."""

    verb = "restore_gaps"
    is_plumbing = True

    def run(self, table: Table, seed: int) -> Outcome:
        fit = _Restoring() if table.map_reduce(_fractions) else Fit()
        return Outcome(fit.apply(table), fit)


class _Restoring(Fit):
    def apply(self, table: Table) -> Table:
        table = table.replaced(features=as_measured(table), unfilled=None)
        return table.replaced(gaps=count_gaps(table))


def _fractions(x: Matrix) -> int:
    return int(np.count_nonzero(dense(x) % 1 > 0))
