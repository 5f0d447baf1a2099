"""`factors`: each group of features gives way to a factor that stands for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from hdgram.data.categories import levels
from hdgram.data.names import distinct_names, numbered
from hdgram.data.table import Table
from hdgram.errors import HdgramError, counted, unknown
from hdgram.limits import require_memory
from hdgram.methods.arrays import Array, dense
from hdgram.methods.method import Method
from hdgram.records import kinds
from hdgram.records.columns import NAMES
from hdgram.records.kinds import Choice, Either, Flag, Scalar, Text, Whole
from hdgram.records.record import option
from hdgram.steps.chain import Chain, OtherSpec
from hdgram.steps.featurewise import observed, on_observed
from hdgram.steps.step import Context, Fit, Need, Outcome, Step

FEATURES = Either(NAMES, OtherSpec())
Groups = Mapping[str, tuple[str, ...]]


def named_features(table: Table, given: tuple[str, ...] | Chain, where: str) -> tuple[str, ...]:
    names = given.feature_names() if isinstance(given, Chain) else given
    for name in names:
        if name not in table.features.places:
            raise unknown(f"feature in {where}", name, table.features.names)
    return tuple(dict.fromkeys(names))


class Factors(Step):
    verb = "factors"
    groups: Any = option(Either(Whole(1), Text(), kinds.Table(Scalar(), FEATURES)), compares=True)
    method: str = option(Choice("pca", "mds", "medoid", "model"), default="pca", compares=True)
    dims: int = option(Whole(1), default=1)
    keep: bool = option(Flag(), default=False)
    only: Any = option(FEATURES, default=None)

    def check(self) -> None:
        if self.dims > 1 and self.method in ("medoid", "model"):
            raise HdgramError(
                f"factors(method={self.method!r}) makes one factor per group. Drop dims=."
            )

    def need(self) -> Need:
        return Need.COMPLETE_ROWS

    def takes_ragged(self) -> bool:
        return False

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
        table = table.in_memory()
        groups = (
            _found(table, self.only, self.groups) if isinstance(self.groups, int) else self.groups
        )
        fit = _FactorFit(self.replaced(groups=groups), seed)
        how = ", found by clustering correlations" if isinstance(self.groups, int) else ""
        note = f"{counted(len(groups) * self.dims, 'factor')} ({self.method}{how})"
        return Outcome(fit.apply(table), fit, (note,))

    def made(self, seed: int) -> Method:
        from hdgram.methods import factors

        simple = {"medoid": factors.Medoid, "model": factors.DistributionModel}
        return (
            simple[self.method]()
            if self.method in simple
            else factors.Projected(self.method, self.dims, seed)
        )


@dataclass(frozen=True)
class _FactorFit(Fit):
    step: Factors
    seed: int
    methods: dict[str, Method] = field(default_factory=dict)

    def apply(self, table: Table) -> Table:
        table, step = table.in_memory(), self.step
        x, features, groups = dense(table.matrix()), table.features, step.groups
        grouped = {name for own in groups.values() for name in own}
        kept = [name for name in features.names if step.keep or name not in grouped]
        blocks = [
            self._scores(name, x.take([features.places[n] for n in own], axis=1))
            for name, own in groups.items()
        ]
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
        values = np.hstack([*blocks, x[:, [features.places[name] for name in kept]]])
        return table.with_matrix(values, [*names, *kept], space=space)

    def invert(self, x: Array, group: Any) -> Array:
        raise HdgramError("factors() has no inverse.")

    def _scores(self, name: str, x: Array) -> Array:
        if name in self.methods:
            return on_observed(self.methods[name].transform, x, self.step.dims)
        try:
            return on_observed(
                self.methods.setdefault(name, self.step.made(self.seed)).fit_transform, x
            )
        except HdgramError as error:
            raise HdgramError(f"factors() cannot summarise {name!r}: {error}") from None


def _from_info(info: pl.DataFrame | None, column: str, names: tuple[str, ...]) -> Groups:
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


def _found(table: Table, names: tuple[str, ...], count: int) -> Groups:
    """Groups of correlated features, the largest first."""
    from scipy.cluster.hierarchy import cut_tree

    from hdgram.methods.correlation import correlations, similar_together

    if count > len(names):
        raise HdgramError(
            f"factors({count}) asks for more groups than the {len(names):,} features."
        )
    require_memory(
        24 * len(names) ** 2, f"Grouping {len(names):,} features", "Choose fewer with only="
    )
    x = dense(table.matrix())[:, [table.features.places[name] for name in names]]
    x = x[observed(x)]
    labels = (
        cut_tree(similar_together(correlations(x, x)), count)[:, 0]
        if 1 < count < len(names)
        else np.arange(len(names)) % count
    )
    order = np.argsort(-np.bincount(labels), kind="stable")
    return {
        name: tuple(np.array(names, object)[labels == k])
        for name, k in zip(numbered("factor", count), order, strict=True)
    }
