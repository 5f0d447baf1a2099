"""`impute`: fill the gaps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from hdgram.data.features import Mapped, Picked, Unpacked
from hdgram.data.keys import Keys
from hdgram.data.table import Table
from hdgram.data.timed import Timed, in_time
from hdgram.errors import HdgramError, counted
from hdgram.methods.arrays import Array, Matrix, gaps_per_column, values_per_row
from hdgram.methods.later import Later
from hdgram.methods.method import Method
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Choice, Whole
from hdgram.records.record import option
from hdgram.steps.catalog import check_method_options, entry
from hdgram.steps.featurewise import FeatureFit
from hdgram.steps.groupwise import feature_fit, with_datasets
from hdgram.steps.step import Context, Fit, Need, Outcome, Step

METHODS = {
    "gaussian": entry("Gaussian EM", "impute.gaussian:GaussianImputer"),
    "ppca": entry("PPCA", "impute.ppca:PPCAImputer", "seed dims"),
    "knn": entry("nearest neighbours", "impute.nearest:NeighborImputer", "n_neighbors"),
    "iterative": entry("iterative regression", "impute.iterative:IterativeImputer"),
    "mean": entry("mean", "impute.simple:Mean", traits="sparse"),
    "median": entry("median", "impute.simple:Median", traits="sparse"),
    "mode": entry("mode", "impute.simple:Mode", traits="sparse"),
    "linear": entry("linear interpolation", "", "on"),
}
#: With more features than this, or than rows, `auto` chooses PPCA.
WIDE = 400


class Impute(Step):
    verb = "impute"
    method: str = option(Choice("auto", *METHODS), default="auto", compares=True)
    by: Keys | None = option(KEYS, default=None)
    on: Keys | None = option(KEYS, default=None)
    dims: int | None = option(Whole(1, 100), default=None, compares=True)
    n_neighbors: int | None = option(Whole(1), default=None, compares=True)

    def check_comparison(self) -> None:
        check_method_options(self, {**METHODS, "auto": entry("", "")})

    def need(self) -> Need:
        return Need.FEATURES

    def resolved(self, table: Table, context: Context) -> Self:
        if self.method == "linear":
            by, on = context.habits.settle(table, self.by, self.on, self.verb)
            return self.replaced(by=by, on=on)
        method, width = self.method, len(table.features.names)
        if method == "auto":
            method = "ppca" if width > min(WIDE, table.height) else "gaussian"
        return self.replaced(method=method, by=with_datasets(table, self.by) or None)

    def run(self, table: Table, seed: int) -> Outcome:
        if self.method == "linear":
            filled = (lines := _Interpolation(self)).apply(table)
            gaps = int((table.total(gaps_per_column) - filled.total(gaps_per_column)).sum())
            return Outcome(filled, lines, (self._note(gaps),) if gaps else ())
        sparse = "sparse" in METHODS[self.method].traits and not (self.by or table.space.encoded)
        make, table = self._maker(table, seed), _packed(table) if sparse else table
        fit = feature_fit(
            self.by, self.verb, make, keeps_sparse=sparse, allows_empty=False, seed=seed
        )
        # Nothing is learned until there is a gap, so that complete data costs nothing.
        filled = _with_shares(fit.fit(table) if table.gaps else table, table)
        taught = Later(partial(_taught, fit, None if table.gaps else table))
        filling = _Filling(taught, table.is_partitioned)
        return Outcome(filled, filling, (self._note(table.gaps), fit.note) if table.gaps else ())

    def _maker(self, table: Table, seed: int) -> Callable[[], Method]:
        make, places = METHODS[self.method].maker(self, seed), table.features.places
        blocks = [
            np.array([places[name] for name in names if name in places], int)
            for names in table.space.encoded.values()
        ]
        if blocks := [block for block in blocks if len(block)]:
            from hdgram.methods.impute.simple import WithCategories

            return partial(WithCategories, make, blocks)
        return make

    def _note(self, gaps: int) -> str:
        within = f" within {', '.join(self.by)}" if self.by else ""
        return f"{counted(gaps, 'cell')} filled ({METHODS[self.method].label}{within})"


def _packed(table: Table) -> Table:
    """The table as sparse as it came, unless it has blank rows, which are to stay blank."""
    if not isinstance(table.features, Unpacked):
        return table
    packed = table.replaced(features=table.features.packed)
    return table if packed.total(lambda x: int((values_per_row(x) == 0).sum())) else packed


def _taught(fit: FeatureFit, teacher: Table | None) -> FeatureFit:
    if teacher is not None:
        fit.fit(teacher)
    fit.gather()
    return fit


@dataclass(frozen=True)
class _Filling(Fit):
    fit: Later[FeatureFit]
    is_remote: bool

    def apply(self, table: Table) -> Table:
        if table.gaps == 0:
            return _with_shares(table, table)
        table = _packed(table) if self.fit().keeps_sparse else table
        return _with_shares(self.fit().apply(table), table)

    def gather(self) -> None:
        if self.is_remote:
            self.fit()


@dataclass(frozen=True)
class _Interpolation(Fit):
    step: Impute

    def apply(self, table: Table) -> Table:
        if table.members is not None:
            raise HdgramError("impute('linear') needs datasets with the same columns. Use 'auto'.")
        parts = in_time(table, self.step.by or (), self.step.on or (), "impute")
        return _with_shares(parts.map(self._filled).joined(), parts.table)

    def _filled(self, part: Timed) -> Table:
        from hdgram.methods.impute.simple import interpolate

        table, timeline = part.table, part.timeline
        times = part.times()
        x = part.along_paths(lambda own, rows: interpolate(own, times[rows]))
        for group, rows in enumerate(timeline.paths):
            if (empty := np.isnan(x[rows[0]])).any() and not empty.all():
                raise HdgramError(
                    f"impute('linear') has no value of {table.features.names[empty.argmax()]!r} "
                    f"to start from where {timeline.groups.name(group)}. Use impute('auto')."
                )
        return table.with_matrix(x, table.features.names)


def _with_shares(filled: Table, before: Table) -> Table:
    """Add the by-product `imputed`: the share of each row that was filled in."""
    had = Mapped(("had",), before.features, _values_per_row)
    has = Mapped(("has",), filled.features, _values_per_row)
    shares = Mapped(("imputed",), Picked(("had", "has"), (had, has)), _share_gained)
    return filled.replaced(earlier=(*(filled.earlier or (before.features,)), shares), gaps=0)


def _values_per_row(x: Matrix) -> Array:
    return values_per_row(x)[:, None]


def _share_gained(counts: Array) -> Array:
    return 1 - counts[:, :1] / np.where(counts[:, 1:], counts[:, 1:], np.nan)
