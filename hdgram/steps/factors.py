"""`factors`: each group of features gives way to a factor that stands for it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from hdgram.data.categories import levels
from hdgram.data.features import SelectedFeatures
from hdgram.data.names import distinct_names, numbered
from hdgram.data.table import Table
from hdgram.engine.chain import Chain, OtherSpec
from hdgram.engine.correlations import feature_correlations
from hdgram.engine.featurewise import ObservedBatches, fitted_rows, on_observed, streams
from hdgram.engine.step import Context, Fit, Need, Outcome, Step
from hdgram.errors import Finding, HdgramError, counted, listing, unknown
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, Matrix, dense
from hdgram.methods.batches import Summariser, run_passes
from hdgram.methods.decomposition.confirmatory import ConfirmatoryFactors
from hdgram.methods.decomposition.factor_analysis import correlation_measures
from hdgram.methods.method import Method, Weighing
from hdgram.methods.stats.summaries import Keyed
from hdgram.records import kinds
from hdgram.records.columns import NAMES
from hdgram.records.kinds import Choice, Either, Flag, Scalar, Text, Whole
from hdgram.records.record import option
from hdgram.records.registry import register

FEATURES = Either(NAMES, OtherSpec())
FeatureGroups = Mapping[str, tuple[str, ...]]


def named_features(table: Table, given: tuple[str, ...] | Chain, where: str) -> tuple[str, ...]:
    names = given.feature_names() if isinstance(given, Chain) else given
    for name in names:
        if name in table.metadata:
            raise HdgramError(
                f"{where} names {name!r}, which is not among the features. "
                "Name them all in hd(…, features=)."
            )
        if name not in table.features.places:
            raise unknown(f"feature in {where}", name, table.features.names)
    return tuple(dict.fromkeys(names))


_SUMMARIES = {
    "pca": "PCA", "mds": "MDS", "medoid": "its most central member",
    "model": "a model of its distribution", "cfa": "confirmatory factor analysis",
}  # fmt: skip


@register
class Factors(Step):
    verb = "factors"
    procedure = "groups of features were summed up by {method}"
    embedding = "factors"
    reads_feature_info = True
    need = Need.COMPLETE_ROWS
    takes_ragged = False
    groups: Any = option(Either(Whole(1), Text(), kinds.Dict(Scalar(), FEATURES)), compares=True)
    method: str = option(
        Choice("pca", "mds", "medoid", "model", "cfa"), default="pca", compares=True
    )
    dims: int = option(Whole(1), default=1)
    keep: bool = option(Flag(), default=False)
    only: Any = option(FEATURES, default=None)

    def check(self) -> None:
        if self.dims > 1 and self.method in ("medoid", "model", "cfa"):
            raise HdgramError(
                f"factors(method={self.method!r}) makes one factor per group. Drop dims=."
            )

    @property
    def weighing(self) -> Weighing:
        return Weighing.SCALABLE if self.method in ("pca", "mds") else Weighing.NONE

    def resolved(self, table: Table, context: Context) -> Self:
        names = (
            table.features.names if self.only is None else named_features(table, self.only, "only=")
        )
        if isinstance(self.groups, int):
            return self.replaced(only=names)
        given = (
            _from_info(context.feature_info, self.groups, names)
            if isinstance(self.groups, str)
            else self.groups
        )
        allowed = set(names)
        groups = {
            str(k): tuple(n for n in named_features(table, own, f"group {k!r}") if n in allowed)
            for k, own in given.items()
        }
        if not groups or not all(groups.values()):
            which = next(
                (f"group {name!r}" for name, own in groups.items() if not own), "any group"
            )
            raise HdgramError(f"factors() found no features for {which}. Check groups= and only=.")
        return self.replaced(groups=groups, only=None)

    def run(self, table: Table, seed: int) -> Outcome:
        is_found = isinstance(self.groups, int)
        groups = _found(table, self.only, self.groups) if is_found else self.groups
        for name in (name for name, own in groups.items() if len(own) < self.dims):
            raise HdgramError(
                f"factors() cannot summarise {name!r}: it has fewer features than dims={self.dims}."
            )
        if self.method == "cfa":
            return self.replaced(groups=groups)._confirmed(table, is_found)
        fit = _FactorFit(self.replaced(groups=groups), seed)
        views = map(table.viewing, groups.values())
        if all(streams(self.new_method(seed), view) for view in views):
            fit.learn_in_batches(table)
            rows, sampling = table, ""
        else:
            rows, sampling = fitted_rows(table, seed)
        result = fit.apply(rows)
        which = f"{counted(len(groups), 'group')} of {'correlated ' * is_found}features"
        note = f"each of {which} was summed up by {_SUMMARIES[self.method]}"
        return Outcome(fit.apply(table) if sampling else result, fit, (note, sampling))

    def _confirmed(self, table: Table, is_found: bool) -> Outcome:
        names = tuple(dict.fromkeys(name for own in self.groups.values() for name in own))
        members = [[names.index(name) for name in own] for own in self.groups.values()]
        model = ConfirmatoryFactors(members=members)
        model.fit_batches(ObservedBatches(table.narrowed(names)))
        fit = _JointFit(self, model, [table.features.places[name] for name in names])
        measures = model.measures() | correlation_measures(model.correlations_)
        notes = (
            f"{counted(len(members), 'factor')} by {model.label}",
            *_verdicts(model, names),
            Finding("the groups were found in the same rows, which flatters the fit")
            if is_found
            else "",
        )
        extras = {"loadings": (names, model.components_.T)}
        return Outcome(fit.apply(table), fit, notes, lambda k: measures, extras)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"method": _SUMMARIES[self.method]}

    def new_method(self, seed: int) -> Any:
        from hdgram.methods.decomposition import group_summaries as factors

        classes: dict[str, Any] = {
            "pca": factors.SignedPCA,
            "mds": factors.SignedMDS,
            "medoid": factors.Medoid,
            "model": factors.DistributionModel,
        }
        return classes[self.method](dims=self.dims, seed=seed, label=self.method)


@dataclass(frozen=True)
class _Replacing(Fit):
    """Puts the factors in place of their features."""

    step: Factors
    no_inverse = "factors() has no inverse."

    def apply(self, table: Table) -> Table:
        step, features, groups = self.step, table.features, self.step.groups
        grouped = {name for own in groups.values() for name in own}
        kept = [name for name in features.names if step.keep or name not in grouped]
        places = [[features.places[name] for name in own] for own in (*groups.values(), kept)]
        wanted = [
            n
            for name in groups
            for n in (numbered(f"{name}_", step.dims) if step.dims > 1 else [name])
        ]
        names = distinct_names(wanted, {*table.metadata, *features.names, *table.space.factors})
        members = dict(
            zip(names, (own for own in groups.values() for _ in range(step.dims)), strict=True)
        )
        space = replace(
            table.space, factors={**table.space.factors, **members}, titles=(), corners=()
        )
        if table.unscaled is None:
            return table.mapped(partial(self._values, places), [*names, *kept], space=space)
        # Only the factors were to be scaled for. The other features keep their units.
        scores = table.mapped(partial(self._values, [*places[:-1], []]), names)
        features = SelectedFeatures((*names, *kept), (table.unscaled, scores.features))
        return scores.replaced(features=features, space=replace(space, scaled=False))

    def _values(self, places: list[list[int]], x: Matrix) -> Array:
        """Each group's factors, and then the last `places` as they are."""
        return np.hstack([*self._factors(places[:-1], x), dense(x[:, places[-1]])])

    def _factors(self, places: list[list[int]], x: Matrix) -> list[Array]:
        raise NotImplementedError


@dataclass(frozen=True)
class _JointFit(_Replacing):
    """One model, of these `columns`, gives all the factors."""

    model: Method
    columns: list[int]

    def _factors(self, places: list[list[int]], x: Matrix) -> list[Array]:
        return [on_observed(self.model, x[:, self.columns], len(places))]


@dataclass(frozen=True)
class _FactorFit(_Replacing):
    """Each group has a method of its own."""

    seed: int
    methods: dict[str, Method] = field(default_factory=dict)

    def learn_in_batches(self, table: Table) -> None:
        groups, places = self.step.groups, table.features.places
        members = {name: [places[member] for member in own] for name, own in groups.items()}

        def totals(asked: Mapping[str, Summariser]) -> Keyed:
            return ObservedBatches(table).map_reduce(
                lambda x: Keyed((k, own(x[:, members[k]])) for k, own in asked.items())
            )

        fitted = {name: self.step.new_method(self.seed) for name in groups}
        run_passes({name: own.passes() for name, own in fitted.items()}, totals, "factors")
        self.methods.update(fitted)

    def _factors(self, places: list[list[int]], x: Matrix) -> list[Array]:
        return list(map(self._scores, self.step.groups, (x[:, own] for own in places), strict=True))

    def _scores(self, name: str, x: Matrix) -> Array:
        if name in self.methods:
            return on_observed(self.methods[name], x, self.step.dims)
        method = self.methods[name] = self.step.new_method(self.seed)
        try:
            return on_observed(method, x, fit=True)
        except HdgramError as error:
            raise HdgramError(f"factors() cannot summarise {name!r}: {error}") from None


def _verdicts(model: ConfirmatoryFactors, names: tuple[str, ...]) -> Iterator[str]:
    """A fit is poor past the usual limits: CFI under 0.9, or RMSEA or SRMR over 0.08."""
    fit = model.measures()
    figures = f"CFI = {fit['cfi']:.2f}, RMSEA = {fit['rmsea']:.3f}, SRMR = {fit['srmr']:.3f}"
    if not fit["df"]:
        yield Finding("the model has too few features for its fit to be tested")
    elif fit["cfi"] < 0.9 or max(fit["rmsea"], fit["srmr"]) > 0.08:
        yield Finding(f"the model's fit is doubtful ({figures})")
    else:
        yield Finding(f"the model fits ({figures})")
    if len(model.improper_):
        who = listing((names[j] for j in model.improper_), 3, quote=False)
        yield Finding(f"the solution is improper: {who} would need a negative variance")
    if np.linalg.eigvalsh(model.correlations_)[0] < 0:
        yield Finding("the solution is improper: some factors are too alike to tell apart")


def _from_info(info: pl.DataFrame | None, column: str, names: tuple[str, ...]) -> FeatureGroups:
    if info is None:
        raise HdgramError(
            f"factors({column!r}) groups by a column of feature_info. Pass hd(…, feature_info=…)."
        )
    if column not in info:
        raise unknown("column of feature_info", column, info.columns)
    info = info.filter(pl.col("dimension").is_in(names))
    return {
        str(level): tuple(info.filter(pl.col(column) == level)["dimension"])
        for level in levels(info[column])
    }


def _found(table: Table, names: tuple[str, ...], count: int) -> FeatureGroups:
    """Groups of correlated features, the largest first."""
    from scipy.cluster.hierarchy import cut_tree

    from hdgram.methods.stats.correlation import similar_together

    if count > len(names):
        raise HdgramError(
            f"factors({count}) asks for more groups than the {len(names):,} features."
        )
    require_memory(
        24 * len(names) ** 2, f"Grouping {len(names):,} features", "Choose fewer with only="
    )
    table, labels = table.viewing(names), np.arange(len(names)) % count
    if 1 < count < len(names):
        labels = cut_tree(similar_together(feature_correlations(table)), count)[:, 0]
    order = np.argsort(-np.bincount(labels), kind="stable")
    return {
        name: tuple(np.array(names, object)[labels == k])
        for name, k in zip(numbered("factor", count), order, strict=True)
    }
