"""Fit a method to a table's features: pooled or group by group, in memory or in batches."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeGuard, TypeVar

import numpy as np

from hdgram.data.keys import Groups, Keys
from hdgram.data.names import DATASET
from hdgram.data.table import Table
from hdgram.errors import HdgramError, listing
from hdgram.methods.arrays import Array, Matrix, dense, is_sparse
from hdgram.methods.batches import summarise_pieces
from hdgram.methods.method import Method, StreamingMethod
from hdgram.methods.pca import DIRECT_SIDE
from hdgram.steps.rows import sampled
from hdgram.steps.step import Fit

S = TypeVar("S")

#: On a cluster, a method that cannot stream is fitted to a sample of this many rows.
FITTED_ROWS = 50_000


def observed(x: Matrix) -> Array:
    """For each row, whether it has any value."""
    seen = np.ones(x.shape[0], bool)
    if not is_sparse(x):
        suspects = np.flatnonzero(np.isnan(x[:, :1]).all(axis=1))
        seen[suspects] = ~np.isnan(x[suspects]).all(axis=1)
    return seen


def on_observed(function: Callable[[Matrix], Matrix], x: Matrix, width: int = 0) -> Matrix:
    """Apply `function` to the rows that have values, and leave the others blank."""
    seen = observed(x)
    if not seen.any():
        return np.full((len(seen), width), np.nan)
    if seen.all():
        return function(x)
    values = function(x[seen])
    result = np.full((len(seen), *values.shape[1:]), np.nan, values.dtype)
    result[seen] = values
    return result


@dataclass(frozen=True)
class ObservedBatches:
    """A table's rows that have values, as a streaming method reads them."""

    table: Table

    def total(self, summarise: Callable[[Array], S]) -> S:
        return self.table.total(partial(_summarise_observed, summarise))


def _summarise_observed(summarise: Callable[[Array], S], x: Matrix) -> S:
    seen = observed(x)
    return summarise_pieces(dense(x if seen.all() else x[seen]), summarise)


def _streams(method: Method, table: Table) -> TypeGuard[StreamingMethod]:
    if not isinstance(method, StreamingMethod):
        return False
    # The cross-products of a wide table would take more room than its rows do.
    width = len(table.features.names)
    return not (method.crosses_features and width > DIRECT_SIDE and table.height < 3 * width)


def fitted_rows(table: Table, verb: str, seed: int) -> tuple[Table, str]:
    """What a method that cannot stream learns from, in memory, and a note if that is a sample."""
    if not (table.is_partitioned and table.height > FITTED_ROWS):
        return table.in_memory(), ""
    note = f"{verb}() fitted on a random {FITTED_ROWS:,} rows and applied to the rest"
    return sampled(table, FITTED_ROWS, seed).in_memory(), note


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


@dataclass
class FeatureFit(Fit):
    """A fitted method for each group. A group that is new is fitted when it is met."""

    verb: str
    make: Callable[[], Method]
    by: Keys = ()
    #: The names of `count` new features, or None if the features stay what they are.
    rename: Callable[[int], tuple[str, ...]] | None = None
    #: Changes to the table besides its features.
    changes: dict[str, Any] = field(default_factory=dict)
    keeps_sparse: bool = False
    #: Whether a group may lack a feature altogether.
    allows_empty: bool = True
    seed: int = 0
    #: For the subtitle, if the fit saw only a sample.
    note: str = ""
    methods: dict[tuple[Any, ...], Any] = field(default_factory=dict)
    inputs: tuple[str, ...] = ()
    names: tuple[str, ...] = ()

    @property
    def method(self) -> Any:
        """The one fitted method, or None if groups have their own."""
        return self.methods.get(())

    def fit(self, table: Table) -> Table:
        """Learn from `table`, and return it transformed."""
        self.inputs = table.features.names
        method = self.make()
        if table.streamed and not self.by and _streams(method, table):
            self.methods[()] = method.fit_batches(ObservedBatches(table))
            self.names = self._names(method.transform(np.ones((1, len(self.inputs)))).shape[1])
            return self.apply(table)
        if self.by:
            return self._by_group(table.in_memory(), self.methods)
        rows, self.note = fitted_rows(table, self.verb, self.seed)
        result = self._by_group(rows, self.methods)
        return self.apply(table) if self.note else result

    def apply(self, table: Table) -> Table:
        if self.by:
            return self._by_group(table.in_memory(), dict(self.methods))
        return table.mapped(self._transform, self.names, **self.changes)

    def invert(self, x: Array, group: Any) -> Array:
        method = self.methods[group_label(self.verb, self.by, self.methods, group)]
        if not hasattr(method, "inverse_transform"):
            name = getattr(method, "label", type(method).__name__)
            raise HdgramError(f"{self.verb}() has no inverse here: {name} cannot map points back.")
        return method.inverse_transform(x)

    def _transform(self, x: Matrix) -> Matrix:
        return on_observed(self.method.transform, self._usable(x), len(self.names))

    def _usable(self, x: Matrix) -> Matrix:
        return x if self.keeps_sparse else dense(x)

    def _names(self, count: int) -> tuple[str, ...]:
        return self.inputs if self.rename is None else self.rename(count)

    def _by_group(self, table: Table, methods: dict[tuple[Any, ...], Any]) -> Table:
        x = self._usable(table.matrix())
        if not self.by:
            result = on_observed(methods.setdefault((), self.make()).fit_transform, x)
        else:
            result = self._each_group(table, x, methods)
        self.names = self._names(result.shape[1])
        return table.with_matrix(result, self.names, **self.changes)

    def _each_group(self, table: Table, x: Matrix, methods: dict[tuple[Any, ...], Any]) -> Array:
        groups, result = Groups.by(table, self.by), None
        parts = zip(groups.labels, groups.rows(), own_columns(table, groups), strict=True)
        for group, (label, rows, columns) in enumerate(parts):
            own = x[rows][:, columns]
            if not observed(own).any():
                continue
            try:
                if label in methods:
                    values = on_observed(methods[label].transform, own)
                else:
                    self._check_group(own, np.array(self.inputs, object)[columns])
                    values = on_observed(methods.setdefault(label, self.make()).fit_transform, own)
            except HdgramError as error:
                raise HdgramError(f"{self.verb}(), where {groups.name(group)}: {error}") from None
            if result is None:
                width = x.shape[1] if self.rename is None else values.shape[1]
                result = np.full((x.shape[0], width), np.nan)
            if self.rename is not None and values.shape[1] != result.shape[1]:
                raise HdgramError(
                    f"{self.verb}() gives its groups different numbers of features. Drop by=."
                )
            places = np.arange(result.shape[1])[columns if self.rename is None else slice(None)]
            result[np.ix_(rows, places)] = dense(values)
        return np.full((x.shape[0], len(self.names)), np.nan) if result is None else result

    def _check_group(self, x: Matrix, names: Array) -> None:
        if not self.allows_empty and (empty := np.isnan(x).all(axis=0)).any():
            raise HdgramError(
                f"{listing(names[empty])} has no value in this group to learn from. Pool the "
                "groups by dropping by=, or leave the column out with exclude=."
            )


def group_label(verb: str, by: Keys, known: Any, group: Any) -> tuple[Any, ...]:
    """The key under which a fit keeps the group that the user named."""
    label = () if not by else group if isinstance(group, tuple) else (group,)
    if label not in known:
        choices = listing(key[0] if len(key) == 1 else key for key in known)
        raise HdgramError(
            f"{verb}() fitted each {' and '.join(by)} apart. Say which to map into with group=, "
            f"one of {choices}."
        )
    return label
