"""`impute`: fill the gaps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from hdgram.data.evidence import as_measured
from hdgram.data.features import Mapped, SelectedFeatures, Unpacked
from hdgram.data.groups import Keys
from hdgram.data.table import Table
from hdgram.data.timed import Timed, in_time
from hdgram.engine.catalog import check_method_options, entry
from hdgram.engine.featurewise import FeatureFit
from hdgram.engine.groupwise import feature_fit, with_datasets
from hdgram.engine.step import Context, Fit, Learned, Need, Outcome, Step
from hdgram.engine.validate import count_gaps
from hdgram.errors import HdgramError, counted
from hdgram.methods.arrays import Array, Matrix, dense, gaps_per_column, values_per_row
from hdgram.methods.lazy import Lazy
from hdgram.methods.method import Method
from hdgram.methods.neighbors.distance_matrix import completed, with_estimates
from hdgram.records.columns import KEYS
from hdgram.records.kinds import Choice, Whole
from hdgram.records.record import option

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

    def mixes_rows(self) -> bool:
        return self.method == "linear"

    def resolved(self, table: Table, context: Context) -> Step:
        if table.space.distances and self.method == "auto" and not self.by:
            return CompleteDistances()
        if self.method == "linear":
            by, on = context.key_defaults.settle(table, self.by, self.on, self.verb)
            return self.replaced(by=by, on=on)
        method = _usual_method(table) if self.method == "auto" else self.method
        return self.replaced(method=method, by=with_datasets(table, self.by) or None)

    def run(self, table: Table, seed: int) -> Outcome:
        first = (
            self._interpolated(table) if self.method == "linear" else self._modelled(table, seed)
        )
        pooled = with_datasets(table, None) or None
        if (self.by or None) == pooled or (self.method != "linear" and not table.gaps):
            return first
        if not (gaps := first.table.gaps if self.method == "linear" else count_gaps(first.table)):
            return first
        # A group with no value of a feature, as from a dead channel, borrows from the others.
        rest = first.table.replaced(gaps=gaps)
        method = _usual_method(table) if self.method == "linear" else self.method
        second = self.replaced(method=method, by=pooled)._modelled(rest, seed)
        own = first.notes if self.method == "linear" else (self._note((table.gaps or 0) - gaps),)
        notes = (*own, *second.notes)
        return Outcome(_with_shares(second.table, table), Learned((first.fit, second.fit)), notes)

    def _interpolated(self, table: Table) -> Outcome:
        filled = (lines := _Interpolation(self)).apply(table)
        gaps = int((table.map_reduce(gaps_per_column) - filled.map_reduce(gaps_per_column)).sum())
        return Outcome(filled, lines, (self._note(gaps),))

    def _modelled(self, table: Table, seed: int) -> Outcome:
        sparse = "sparse" in METHODS[self.method].traits and not (self.by or table.space.encoded)
        make, table = self._maker(table, seed), _packed(table) if sparse else table
        fit = feature_fit(
            self.by, self.verb, make, keeps_sparse=sparse, allows_empty=False, seed=seed
        )
        # Nothing is learned until there is a gap, so that complete data costs nothing.
        filled = _with_shares(fit.fit(table) if table.gaps else table, table)
        taught = Lazy(partial(_taught, fit, None if table.gaps else table))
        filling = _Filling(taught, table.rows.is_remote, bool(self.by))
        return Outcome(filled, filling, (self._note(table.gaps or 0), fit.note))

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
        how = f"({METHODS[self.method].label}{within})"
        return f"{counted(gaps, 'cell')} filled {how}" if gaps else ""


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
            return Outcome(_with_shares(table, table), fit)
        note = f"{counted(table.gaps // 2, 'missing distance')} estimated from the others"
        filled = table.with_matrix(fit.among, table.features.names)
        return Outcome(_with_shares(filled, table), fit, (note,))


@dataclass(frozen=True)
class _Estimates(Fit):
    among: Array

    def apply(self, table: Table) -> Table:
        filled = table.mapped(partial(with_estimates, among=self.among), table.features.names)
        return _with_shares(filled, table)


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


def _packed(table: Table) -> Table:
    """The table as sparse as it came, unless it has blank rows, which are to stay blank."""
    if not isinstance(table.features, Unpacked):
        return table
    packed = table.replaced(features=table.features.packed)
    return table if packed.map_reduce(lambda x: int((values_per_row(x) == 0).sum())) else packed


def _taught(fit: FeatureFit, teacher: Table | None) -> FeatureFit:
    if teacher is not None:
        fit.fit(teacher)
    fit.gather()
    return fit


@dataclass(frozen=True)
class _Filling(Fit):
    fit: Lazy[FeatureFit]
    is_remote: bool
    is_grouped: bool

    def apply(self, table: Table) -> Table:
        if table.gaps == 0:
            return _with_shares(table, table)
        table = _packed(table) if self.fit().keeps_sparse else table
        filled = _with_shares(self.fit().apply(table), table)
        return filled.replaced(gaps=count_gaps(filled)) if self.is_grouped else filled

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
        filled = _with_shares(parts.map(self._filled).joined(), parts.table)
        return filled.replaced(gaps=count_gaps(filled))

    def _filled(self, part: Timed) -> Table:
        from hdgram.methods.impute.simple import interpolate

        times = part.times()
        x = part.along_paths(lambda own, rows: interpolate(own, times[rows]))
        return part.table.with_matrix(x, part.table.features.names)


def _with_shares(filled: Table, before: Table) -> Table:
    """Add the by-product `imputed`: the share of each row that was filled in."""
    had = Mapped(("had",), before.features, _values_per_row)
    has = Mapped(("has",), filled.features, _values_per_row)
    shares = Mapped(("imputed",), SelectedFeatures(("had", "has"), (had, has)), _share_gained)
    earlier = (*(filled.earlier or (before.features,)), shares)
    is_whole = before.gaps == 0 or before.features.sparse or filled.features.sparse
    unfilled = before.unfilled or (None if is_whole else before.features)
    return filled.replaced(earlier=earlier, gaps=0, unfilled=unfilled)


def _values_per_row(x: Matrix) -> Array:
    return values_per_row(x)[:, None]


def _share_gained(counts: Array) -> Array:
    return 1 - counts[:, :1] / np.where(counts[:, 1:], counts[:, 1:], np.nan)
