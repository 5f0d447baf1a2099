"""`impute`: fill the gaps."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hdgram.data.evidence import with_shares
from hdgram.data.groups import Keys
from hdgram.data.table import Table
from hdgram.data.timed import Timed, in_time
from hdgram.engine.groupwise import feature_fit, with_datasets
from hdgram.engine.imputing import imputed
from hdgram.engine.method_step import MethodName, MethodStep
from hdgram.engine.step import Context, Fit, Learned, Need, Outcome, Step
from hdgram.engine.validate import count_gaps
from hdgram.errors import Caveat, HdgramError, counted, listing
from hdgram.methods.arrays import Array, dense, gaps_per_column
from hdgram.methods.impute.simple import WithCategories
from hdgram.methods.method import Weighing
from hdgram.methods.neighbors.distance_matrix import completed, with_estimates
from hdgram.methods.sklearn_adapter import SklearnImputer
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Either, Estimator
from hdgram.records.record import option
from hdgram.records.registry import register, registered
from hdgram.records.wording import joined

#: With more features than this, or than rows, `auto` chooses PPCA.
WIDE = 400


@register
class Impute(MethodStep):
    verb, adapter, words = "impute", SklearnImputer, ("auto",)
    procedure = "missing values, {gaps} in all, were filled in by {method}"
    need, weighing = Need.FEATURES, Weighing.NONE
    method: Any = option(
        Either(MethodName(verb, *words), Estimator()), default="auto", compares=True
    )
    by: Keys | None = option(KEYS, default=None)
    on: Keys | None = option(KEYS, default=None)

    def check_comparison(self) -> None:
        if self.on and not self.orders_rows:
            takers = (name for name, kind in registered(self.verb).items() if kind.tags.along_time)
            methods = listing(self.values("method"))
            raise HdgramError(
                f"impute({methods}) has no option 'on', which is for {listing(takers)}."
            )

    @property
    def orders_rows(self) -> bool:
        return any(kind.tags.along_time for kind in self.method_classes.values())

    @property
    def mixes_rows(self) -> bool:
        return self.orders_rows

    def resolved(self, table: Table, context: Context) -> Step:
        if table.space.distances and self.method == "auto" and not self.by:
            return CompleteDistances()
        if self.orders_rows:
            by, on = context.key_defaults.settle(table, self.by, self.on, self.verb)
            return self.replaced(by=by, on=on)
        step = self.using(_usual_method(table)) if self.method == "auto" else self
        return step.replaced(by=with_datasets(table, self.by) or None, on=None)

    def run(self, table: Table, seed: int) -> Outcome:
        along = self.orders_rows
        first = self._interpolated(table, seed) if along else self._modelled(table, seed)
        pooled = with_datasets(table, None) or None
        if (self.by or None) == pooled or not (along or table.gaps):
            return first
        if not (gaps := first.table.gaps if along else count_gaps(first.table)):
            return first
        # A group with no value of a feature, as from a dead channel, borrows from the others.
        step = self.using(_usual_method(table)) if along else self
        second = step.replaced(by=pooled)._modelled(first.table.replaced(gaps=gaps), seed)
        own = first.notes if along else (self._note((table.gaps or 0) - gaps),)
        notes = (*own, *second.notes)
        return Outcome(with_shares(second.table, table), Learned((first.fit, second.fit)), notes)

    def _interpolated(self, table: Table, seed: int) -> Outcome:
        filled = (lines := _Interpolation(self, seed)).apply(table)
        gaps = int((table.map_reduce(gaps_per_column) - filled.map_reduce(gaps_per_column)).sum())
        return Outcome(filled, lines, (self._note(gaps),))

    def _modelled(self, table: Table, seed: int) -> Outcome:
        make, places = self.maker(seed), table.features.places
        blocks = [
            np.array([places[name] for name in names if name in places], int)
            for names in table.space.encoded.values()
        ]
        if blocks := [block for block in blocks if len(block)]:
            make = partial(WithCategories, numeric=make, blocks=blocks)
        fit = feature_fit(self.by, self.verb, make, seed=seed)
        filled, filling = imputed(fit, table)
        return Outcome(filled, filling, (self._note(table.gaps or 0), fit.note))

    def _note(self, gaps: int) -> str:
        within = f", within each {joined(self.by)}" if self.by else ""
        done = f"{counted(gaps, 'missing value')} filled in"
        return Caveat(f"{done} ({self.label}{within})", brief=done) if gaps else ""


def _usual_method(table: Table) -> str:
    return "ppca" if len(table.features.names) > min(WIDE, table.height) else "gaussian"


class CompleteDistances(Step):
    """Imputing distances as if they were features would make them asymmetric."""

    verb = "impute"
    keeps_distances = True

    def run(self, table: Table, seed: int) -> Outcome:
        table = table.in_memory()
        fit = _Estimates(completed(dense(table.values())))
        if not table.gaps:
            return Outcome(with_shares(table, table), fit)
        note = Caveat(f"{counted(table.gaps // 2, 'missing distance')} estimated from the others")
        filled = table.with_matrix(fit.among, table.features.names)
        return Outcome(with_shares(filled, table), fit, (note,))


@dataclass(frozen=True)
class _Estimates(Fit):
    among: Array

    def apply(self, table: Table) -> Table:
        filled = table.mapped(partial(with_estimates, among=self.among), table.features.names)
        return with_shares(filled, table)


@dataclass(frozen=True)
class _Interpolation(Fit):
    step: Impute
    seed: int

    def apply(self, table: Table) -> Table:
        if table.members is not None:
            raise HdgramError(
                f"impute({self.step.method!r}) needs datasets with the same columns. Use 'auto'."
            )
        parts = in_time(table, self.step.by or (), self.step.on or (), "impute")
        filled = with_shares(parts.map(self._filled).joined(), parts.table)
        return filled.replaced(gaps=count_gaps(filled))

    def _filled(self, part: Timed) -> Table:
        times, make = part.times(), partial(self.step.maker, self.seed)
        x = part.along_paths(lambda own, rows: make(times=times[rows])().fit_transform(own))
        return part.table.with_matrix(x, part.table.features.names)
