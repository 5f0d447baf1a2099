"""The check that comes before any step reads the features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hdgram.data.features import Unpacked
from hdgram.data.names import DATASET, ROW
from hdgram.data.table import Table
from hdgram.engine.featurewise import observed
from hdgram.engine.groupwise import own_columns
from hdgram.engine.step import Fit, Outcome, Rerun, Step
from hdgram.errors import Caveat, HdgramError, listing
from hdgram.methods.arrays import Array, Matrix, dense, gaps_per_column, is_sparse, values_per_row
from hdgram.methods.batches import InMemory


class ValidateFeatures(Step):
    """Refuses infinite values, leaves out empty columns and counts the gaps."""

    verb = "validate"
    keeps_distances = is_plumbing = True

    def run(self, table: Table, seed: int) -> Outcome:
        table = table.kept_if_small()
        if not table.height:
            raise HdgramError("The table has no rows. Check the data, and any filter().")
        if absent := _absent_rows(table):
            return Outcome(Drop(absent).apply(table), Drop(absent))
        filled, gaps = _values_and_gaps(table)
        names = np.array(table.features.names, object)
        if not filled.any():
            raise HdgramError(f"Every value of {listing(names)} is missing. Choose other features.")
        fit = Drop(frozenset(names[filled == 0]))
        if filled.all():
            return Outcome(_with_gap_count(table, filled, gaps), fit)
        note = Caveat(f"left out as empty: {listing(names[filled == 0], 4, quote=False)}")
        return Outcome(fit.apply(table), fit, (note,))


def _absent_rows(table: Table) -> frozenset[str]:
    """Of distances, the columns whose own rows a filter or sample has dropped."""
    if not table.space.distances or table.height == len(table.features.names):
        return frozenset()
    kept = np.array(table.history[0].names, object)[table.select([ROW]).to_series().to_numpy()]
    return frozenset(table.features.names) - set(kept)


@dataclass(frozen=True)
class Drop(Fit):
    names: frozenset[str]

    def apply(self, table: Table) -> Table:
        if self.names:
            kept = dict.fromkeys(name for name in table.features.names if name not in self.names)
            members = {
                k: tuple(n for n in own if n in kept) for k, own in (table.members or {}).items()
            }
            is_ragged = len(set(members.values())) > 1
            table = table.narrowed(list(kept), members=members if is_ragged else None)
        return _with_gap_count(table, *_values_and_gaps(table))


def _with_gap_count(table: Table, filled: Array, gaps: int) -> Table:
    if table.features.sparse and filled.min() < table.height:
        table = table.replaced(features=Unpacked(table.features.names, table.features))
    return table.replaced(gaps=gaps)


def count_gaps(table: Table) -> int:
    return _values_and_gaps(table)[1]


def _values_and_gaps(table: Table) -> tuple[Array, int]:
    """Values per column, and the gaps in rows that have any value."""
    filled, rows, wild = table.map_reduce(lambda x: InMemory(x).map_reduce(_count))
    if wild.any():
        raise _wild_value(table, table.features.names[wild.argmax()])
    cells = rows * len(filled)
    if table.members is not None:
        groups, seen = table.groups((DATASET,)), observed(table.matrix())
        parts = zip(groups.rows(), own_columns(table, groups), strict=True)
        cells = sum(seen[own].sum() * len(filled[columns]) for own, columns in parts)
    return filled, int(cells - filled.sum())


def _count(x: Matrix) -> tuple[Array, int, Array]:
    """Values per column, rows with any value, and values per column that are too large."""
    (n, p), ceiling, cells = x.shape, _ceiling(x), x.data if is_sparse(x) else x
    if -ceiling <= cells.min(initial=0) and cells.max(initial=0) <= ceiling:
        return np.full(p, n), n, np.zeros(p, int)
    wild = (x > ceiling).sum(axis=0) + (x < -ceiling).sum(axis=0)
    return n - gaps_per_column(x), int(np.count_nonzero(values_per_row(x))), wild


def _ceiling(x: Any) -> float:
    """The largest value whose square can be summed over many cells."""
    return 1e15 if x.dtype == np.float32 else 1e70


def _wild_value(table: Table, name: str) -> HdgramError:
    pick, needed = table.picker([ROW, name])
    found = pl.concat(
        table.map_reduce_batches(
            lambda b: [pick(b).filter(pl.col(name).cast(float).fill_nan(0).abs() > 1e15)], needed
        )
    )
    place = found[name].cast(float).abs().arg_max()
    row, value = found.row(place or 0)
    return HdgramError(
        f"Column {name!r} holds {value:g} in row {row}, which is too large to compute with. "
        f"Make it a gap, drop the row with filter(), or leave the column out with exclude=."
    )


class Densify(Step):
    verb = "densify"
    keeps_distances = is_plumbing = True

    def run(self, table: Table, seed: int) -> Outcome:
        result = table.mapped(dense, table.features.names, earlier=table.earlier)
        return Outcome(result, Rerun(self, reversible=True))
