"""The scale rule: z-scores, for one step, when a few columns would decide its result."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hdgram.data.table import Table
from hdgram.engine.featurewise import ObservedBatches
from hdgram.engine.step import Fit, Need, Outcome, Step
from hdgram.errors import Caveat
from hdgram.methods.arrays import Array
from hdgram.methods.batches import InMemory
from hdgram.methods.stats.summaries import Moments
from hdgram.records.wording import joined

_NAMED = 3
_JUDGED_CELLS = 2_000_000


def is_lopsided(variances: Array) -> bool:
    """Whether the effective number of features, (Σv)² / Σv², is far below their number."""
    shares = variances[variances > 0] / (variances.sum() or 1)
    return len(shares) > 1 and bool(1 / (shares @ shares) - 1 < (len(shares) - 1) / 5)


def may_scale(table: Table) -> bool:
    is_settled = table.space.commensurate or table.unscaled or table.members
    return not (is_settled or table.features.sparse or len(table.features.names) < 2)


class Standardize(Step):
    """Leaves the table as it is unless the rule fires. One-hot columns are never scaled."""

    verb = "normalize"
    need = Need.FEATURES

    def run(self, table: Table, seed: int) -> Outcome:
        from hdgram.methods.stats.scaling import ZScore

        moments = ObservedBatches(table).map_reduce(Moments.of)
        flags = {name for names in table.space.encoded.values() for name in names}
        scaled = np.array([name not in flags for name in table.features.names])
        if not (is_lopsided(variances := np.square(moments.sd)) and variances[scaled].any()):
            return Outcome(table, Fit())
        fit = _Scaling(ZScore.of(moments, scaled))
        largest, who = _largest(variances), "a few features"
        if variances[largest].sum() > variances.sum() / 2:
            who = _spoken(table, largest)
        done = "features were z-scored"
        note = Caveat(f"{done}, as {who} would outweigh the rest", brief=done)
        return Outcome(fit.apply(table), fit, (note,))


@dataclass(frozen=True)
class _Scaling(Fit):
    scaler: Any

    def apply(self, table: Table) -> Table:
        scaled = table.mapped(self.scaler.transform, table.features.names)
        space = replace(table.space, scaled=True)
        return scaled.replaced(earlier=table.earlier, unscaled=table.features, space=space)

    def invert(self, x: Array, group: Any) -> Array:
        return self.scaler.inverse_transform(x)


class Unscale(Step):
    """Gives the features their units back, after a step that only added a column."""

    verb = "unscale"
    is_plumbing = True
    scaling: Any = None

    def run(self, table: Table, seed: int) -> Outcome:
        fit = _Unscaling(self.scaling.scaler)
        return Outcome(fit.apply(table), fit)


@dataclass(frozen=True)
class _Unscaling(Fit):
    scaler: Any

    def apply(self, table: Table) -> Table:
        space = replace(table.space, scaled=False)
        return table.replaced(features=table.unscaled, unscaled=None, space=space)

    def invert(self, x: Array, group: Any) -> Array:
        return self.scaler.transform(x)


def dominance(table: Table) -> str:
    """For features that were not scaled: a phrase that names up to three that outweigh the rest."""
    space, width = table.space, len(table.features.names)
    if space.embedded or space.distances or table.members or width < 2:
        return ""
    count = max(200, _JUDGED_CELLS // width)
    rows = table.head(count)
    x = rows.features.read(rows.frame.gather_every(rows.height // count + 1))
    variances = np.square(InMemory(x).map_reduce(Moments.of).sd)
    largest = _largest(variances)
    share = variances[largest].sum() / (variances.sum() or 1)
    is_few = share > 0.8 and 3 * len(largest) <= np.count_nonzero(variances)
    if share <= 0.5 or not (is_few or is_lopsided(variances)):
        return ""
    amount = f"{share:.0%}" if share < 0.995 else "over 99%"
    return Caveat(f"{amount} of the variance is in {_spoken(table, largest)}")


def _largest(variances: Array) -> Array:
    """Up to three columns, each with more than an even share and than a twentieth."""
    first = np.argsort(-variances, kind="stable")[:_NAMED]
    return first[variances[first] > variances.sum() * max(1 / len(variances), 0.05)]


def _spoken(table: Table, places: Array) -> str:
    return joined([table.features.names[j] for j in places])
