"""Fit a method to a table's features, in memory or in batches."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeGuard

import numpy as np

from hdgram.data.table import Table
from hdgram.engine.step import Fit
from hdgram.errors import Caveat
from hdgram.limits import DENSE_CELLS
from hdgram.methods.arrays import Array, Matrix, dense, is_sparse
from hdgram.methods.bases import Reducer
from hdgram.methods.batches import InMemory
from hdgram.methods.decomposition.pca import DIRECT_SIDE, AfterPCA
from hdgram.methods.method import Method, StreamingMethod, transformed

#: On a cluster, a method that cannot stream is fitted to a sample of this many rows.
FITTED_ROWS = 50_000
_SPARSE_DIMS = 50


def observed(x: Matrix) -> Array:
    """For each row, whether it has any value."""
    seen = np.ones(x.shape[0], bool)
    if not is_sparse(x):
        suspects = np.flatnonzero(np.isnan(x[:, :1]).all(axis=1))
        seen[suspects] = ~np.isnan(x[suspects]).all(axis=1)
    return seen


def observed_rows(x: Matrix) -> tuple[Matrix, Array]:
    """The rows that have values, and which those are."""
    seen = observed(x)
    return x if seen.all() else x[seen], seen


def on_observed(method: Method, x: Matrix, width: int = 0, *, fit: bool = False) -> Matrix:
    """Transform the rows that have values, and leave the others blank."""
    x, seen = observed_rows(x)
    if not seen.any():
        return np.full((len(seen), width), np.nan)
    result = transformed(method, x, fit=fit)
    return result if seen.all() else among_blanks(result, seen)


def among_blanks(values: Array, seen: Array) -> Array:
    """With a blank row for each that was not `seen`."""
    result = np.full((len(seen), *values.shape[1:]), np.nan, values.dtype)
    result[seen] = values
    return result


@dataclass(frozen=True)
class ObservedBatches:
    """A table's rows that have values, as a streaming method reads them."""

    table: Table

    def map_reduce[S](self, summarise: Callable[[Array], S]) -> S:
        return self.table.map_reduce(partial(summarise_observed, summarise))


def summarise_observed[S](summarise: Callable[[Array], S], x: Matrix) -> S:
    return InMemory(dense(observed_rows(x)[0])).map_reduce(summarise)


def streams(method: Method, table: Table) -> TypeGuard[StreamingMethod]:
    """Whether to fit it a batch at a time."""
    if table.rows.in_memory or not isinstance(method, StreamingMethod):
        return False
    # The cross-products of a wide table would take more room than its rows do.
    width = len(table.features.names)
    return not method.tags.crosses_features or not (
        table.features.sparse or (width > DIRECT_SIDE and table.height < 3 * width)
    )


def within_reach(make: Callable[[], Reducer], table: Table) -> tuple[Callable[[], Reducer], str]:
    """The reducer, after PCA if the rows are sparse and too many for it to have dense."""
    method, width = make(), len(table.features.names)
    if (
        table.features.sparse
        and not method.tags.sparse
        and method.metric in ("euclidean", "cosine")
        and width > _SPARSE_DIMS
        and table.height * width > DENSE_CELLS
    ):
        note = Caveat(f"first reduced to {_SPARSE_DIMS} principal components")
        return partial(AfterPCA, dims=_SPARSE_DIMS, make=make), note
    return make, ""


def is_sampled(table: Table) -> bool:
    return table.rows.is_remote and table.height > FITTED_ROWS


def fitted_rows(table: Table, seed: int) -> tuple[Table, str]:
    """What a method that cannot stream learns from, in memory, and a note if that is a sample."""
    if not is_sampled(table):
        return table.in_memory(), ""
    note = Caveat(f"fitted on a random {FITTED_ROWS:,} rows and applied to the rest")
    return table.sample(FITTED_ROWS, seed).in_memory(), note


def same_rows(before: Table, after: Table, seed: int) -> tuple[Table, Table]:
    """In memory, to judge a step by. The rows after it have every column that they had before."""
    after = fitted_rows(after, seed)[0]
    return before.holding(after.frame), after


@dataclass
class FeatureFit(Fit):
    """One method, fitted to all rows."""

    verb: str
    make: Callable[[], Method]
    #: The names of `count` new features, or None if the features stay what they are.
    rename: Callable[[int], tuple[str, ...]] | None = None
    #: Changes to the table besides its features.
    changes: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    #: For the caption, if the fit saw only a sample.
    note: str = ""
    #: The one fitted method, or None if groups have their own.
    method: Any = None
    repeated_rows: int = 0
    inputs: tuple[str, ...] = ()
    names: tuple[str, ...] = ()

    def fit(self, table: Table) -> Table:
        """Learn from `table`, and return it transformed."""
        self.inputs, self.method = table.features.names, self.make()
        if streams(self.method, table):
            self.names = self._names_from(self.method.fit_batches(ObservedBatches(table)))
            return self.apply(table)
        rows, self.note = fitted_rows(table, self.seed)
        x = on_observed(self.method, rows.values(), fit=True)
        self.names = self._names(x.shape[1])
        self.repeated_rows = self.method.repeated_rows_
        return self.apply(table) if self.note else rows.with_matrix(x, self.names, **self.changes)

    def apply(self, table: Table) -> Table:
        return table.mapped(self._transform, self.names, **self.changes)

    def settings(self) -> dict[str, Any]:
        return self.method.settings() if self.method else {}

    def invert(self, x: Array, group: Any) -> Array:
        return self.method.inverse_transform(x)

    def _transform(self, x: Matrix) -> Matrix:
        return on_observed(self.method, x, len(self.names))

    def _names(self, count: int) -> tuple[str, ...]:
        return self.inputs if self.rename is None else self.rename(count)

    def _names_from(self, method: Method) -> tuple[str, ...]:
        return self._names(method.transform(np.ones((1, len(self.inputs)))).shape[1])
