"""Fit a method to each group's features apart."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter
from typing import Any, cast

import numpy as np
import polars as pl

from hdgram.data.groups import Groups, Keys, Label, named
from hdgram.data.keys import key_expressions
from hdgram.data.names import DATASET
from hdgram.data.parts import Parts, by_group
from hdgram.data.table import Table
from hdgram.engine.featurewise import FeatureFit, observed, on_observed, streams, summarise_observed
from hdgram.errors import HdgramError, listing
from hdgram.methods.arrays import Array, Matrix, dense, gaps_per_column
from hdgram.methods.bases import Imputer
from hdgram.methods.batches import Passes, Summariser, run_passes
from hdgram.methods.impute.simple import LeavingEmpty
from hdgram.methods.method import StreamingMethod
from hdgram.methods.stats.summaries import Keyed

#: Smaller groups' summaries would be little smaller than their rows.
_MIN_STREAMED = 50


def feature_fit(by: Keys | None, *arguments: Any, **options: Any) -> FeatureFit:
    return GroupFit(*arguments, by=by, **options) if by else FeatureFit(*arguments, **options)


def own_columns(table: Table, groups: Groups) -> list[Array | slice]:
    """For each group, the features that it has, which differ only among ragged datasets."""
    if table.members is None:
        return [slice(None)] * len(groups)
    places = table.features.places
    return [
        np.array([places[name] for name in table.members[key]], int) for key in groups.keys[DATASET]
    ]


def with_datasets(table: Table, by: Keys | None) -> Keys:
    """`by`, with `dataset` added if the datasets share no columns to pool."""
    by = by or ()
    return (DATASET, *by) if table.members is not None and DATASET not in by else by


def group_label(verb: str, by: Keys, known: Any, group: Any) -> Label:
    """The key under which a fit keeps the group that the user named."""
    label = group if isinstance(group, tuple) else (group,)
    if label not in known:
        choices = listing(key[0] if len(key) == 1 else key for key in known)
        raise HdgramError(
            f"{verb}() fitted each {' and '.join(by)} apart. Say which to map into with group=, "
            f"one of {choices}."
        )
    return label


@dataclass(kw_only=True)
class GroupFit(FeatureFit):
    """A group that is new is fitted when it is met."""

    by: Keys
    #: On a cluster these stay with the workers until they are wanted, since some hold rows.
    _learned: Parts[dict[Label, Any]] | None = None
    _methods: dict[Label, Any] = field(default_factory=dict)

    def fit(self, table: Table) -> Table:
        self.inputs = table.features.names
        if methods := self._streamed_methods(table, {}):
            self._methods = methods
            self.names = self._names_from(next(iter(methods.values())))
            return self._streamed(table, methods)
        fitted = self._in_parts(table).kept()
        self.repeated_rows = sum(fitted.map(_repeated_rows).fetched())
        self._learned, result = fitted.map(itemgetter(1)), fitted.map(itemgetter(0)).joined()
        self.names = self._names(len(result.features.names))
        return result

    def apply(self, table: Table) -> Table:
        if methods := self._streamed_methods(table, self.methods):
            return self._streamed(table, methods)
        return self._in_parts(table).map(itemgetter(0)).joined()

    def gather(self) -> None:
        if self._learned is not None:
            parts, self._learned = self._learned.fetched(), None
            self._methods = {label: method for part in parts for label, method in part.items()}

    @property
    def methods(self) -> dict[Label, Any]:
        self.gather()
        return self._methods

    def settings(self) -> dict[str, Any]:
        each = [method.settings() for method in self.methods.values()]
        return {
            name: value if all(own[name] == value for own in each) else "set for each group"
            for name, value in (each[0] if each else {}).items()
        }

    def invert(self, x: Array, group: Any) -> Array:
        label = group_label(self.verb, self.by, self.methods, group)
        return self.methods[label].inverse_transform(x)

    def _in_parts(self, table: Table) -> Parts[tuple[Table, dict[Label, Any]]]:
        # A copy, since this fit goes on to change, and the workers may run it again.
        return by_group(table, self.by, self.verb).map(replace(self, _methods=self.methods)._part)

    def _part(self, table: Table) -> tuple[Table, dict[Label, Any]]:
        groups, methods = table.groups(self.by), dict(self._methods)
        x = self._each(groups, own_columns(table, groups), table.matrix(), methods)
        return table.with_matrix(x, self._names(x.shape[1]), **self.changes), methods

    def _each(
        self, groups: Groups, owned: list[Any], x: Matrix, methods: dict[Label, Any]
    ) -> Array:
        """Transform each group, and add to `methods` those that it lacks."""
        x = x if self.rename else dense(x)
        # Until a group has shown how many features the method makes, that is unknown.
        result = np.full((x.shape[0], len(self._names(len(self.names)))), np.nan)
        for label, rows, columns in zip(groups.labels, groups.rows(), owned, strict=True):
            own = x[rows][:, columns]
            if not observed(own).any():
                continue
            with self._naming(label):
                if label in methods:
                    values = on_observed(methods[label], own)
                else:
                    method = self.make()
                    if isinstance(method, Imputer) and (empty := np.isnan(own).all(axis=0)).any():
                        method = LeavingEmpty(method=method, empty=empty)
                    values = on_observed(methods.setdefault(label, method), own, fit=True)
            if not result.shape[1]:
                result = np.full((x.shape[0], values.shape[1]), np.nan)
            if self.rename is not None and values.shape[1] != result.shape[1]:
                raise HdgramError(
                    f"{self.verb}() gives its groups different numbers of features. Drop by=."
                )
            is_whole = self.rename is not None or isinstance(columns, slice)
            result[rows if is_whole else np.ix_(rows, columns)] = dense(values)
        return result

    def _streamed_methods(self, table: Table, known: dict[Label, Any]) -> dict[Label, Any]:
        """A method for each group from summaries of batches, or nothing if that will not do."""
        if not streams(method := self.make(), table):
            return {}
        totals = partial(_totals, table, self.by)
        counts = totals(None)
        fewest = max(_MIN_STREAMED, 10 * len(self.inputs) * method.tags.crosses_features)
        has_empty = any(own.any() and not own.all() for own in counts.values())
        if table.height < fewest * len(counts) or (has_empty and isinstance(method, Imputer)):
            return {}
        new = {
            label: cast(StreamingMethod, self.make())
            for label in counts
            if label not in known and counts[label].any()
        }

        def passes(label: Label) -> Passes:
            with self._naming(label):
                yield from new[label].passes()

        run_passes({label: passes(label) for label in new}, totals, method.label)
        return known | new

    def _streamed(self, table: Table, methods: dict[Label, Any]) -> Table:
        fit = replace(self, _methods=methods)
        keys = key_expressions(table, self.by)
        return table.derived(keys, fit._batch, self.names, **self.changes)

    def _batch(self, keys: pl.DataFrame, x: Matrix) -> Array:
        groups = Groups.of(keys.get_columns(), len(keys))
        return self._each(groups, [slice(None)] * len(groups), x, self._methods)

    @contextmanager
    def _naming(self, label: Label) -> Iterator[None]:
        try:
            yield
        except HdgramError as error:
            raise HdgramError(f"{self.verb}(), where {named(self.by, label)}: {error}") from None


def _repeated_rows(part: tuple[Table, dict[Label, Any]]) -> int:
    return sum(method.repeated_rows_ for method in part[1].values())


def _totals(table: Table, by: Keys, asked: Mapping[Label, Summariser] | None) -> dict[Label, Any]:
    """In one pass, each group's summary. With none `asked`, its count of each feature's values."""
    keys = key_expressions(table, by)
    names = [key.meta.output_name() for key in keys]

    def summarise(batch: pl.DataFrame, x: Matrix) -> Keyed:
        groups = Groups.of(batch[names].get_columns(), len(batch))
        return Keyed(
            (label, summarise_observed(_counts if asked is None else asked[label], x[rows]))
            for label, rows in zip(groups.labels, groups.rows(), strict=False)
            if asked is None or label in asked
        )

    keyed = table.replaced(rows=table.rows.with_columns(keys))
    return keyed.map_reduce_with_columns(summarise, names)


def _counts(x: Array) -> Array:
    return len(x) - gaps_per_column(x)
