"""Steps that put null data in a table's place: with no clusters, or with labels that mean nothing.

Draw 0 is the data itself, which takes the same path, so that nothing else sets it apart.
"""

from typing import Any

import numpy as np
import polars as pl

from hdgram.data.table import Table
from hdgram.engine.design import Design
from hdgram.engine.featurewise import among_blanks, observed_rows
from hdgram.engine.step import Fit, Need, Outcome, Step
from hdgram.errors import Finding, HdgramError
from hdgram.methods.arrays import dense
from hdgram.methods.stats.surrogates import is_discrete, surrogate


class Null(Step):
    verb = "lineup"
    draw: int = 0


class WithoutClusters(Null):
    need = Need.FEATURES
    takes_ragged = False
    #: Whether every column keeps its values, and not only those that are discrete.
    keeps_values: bool = False

    def check_memory(self, table: Table) -> None:
        if table.space.distances:
            raise HdgramError(
                "lineup() keeps the covariance of features, and a table of distances has none. "
                "Add color(), and it will shuffle that."
            )
        width = 8 * len(table.features.names)
        table.require_room(width, "Making null data", "Add select() or sample() before reduce()")

    def run(self, table: Table, seed: int) -> Outcome:
        table, places = table.in_memory(), table.features.places
        x, seen = observed_rows(dense(table.values(), "Add select() or sample() before reduce()"))
        if len(x) < 3:
            raise HdgramError("lineup() needs three rows or more.")
        keeps_values = is_discrete(x) | self.keeps_values
        if self.draw:
            blocks = (
                [places.get(name, -1) for name in own] for own in table.space.encoded.values()
            )
            whole = [own for own in blocks if min(own) >= 0 and _is_one_hot(x[:, own])]
            x = surrogate(x, keeps_values, whole, np.random.default_rng([seed, self.draw]))
        result = table.with_matrix(among_blanks(x, seen), table.features.names)
        # Channels look for a feature as it first was, and must find this one.
        earlier = (result.features, *table.history)
        result = result.replaced(earlier=earlier, corrections=(), unmixed=None, unfilled=None)
        kept = "values and much the same" if keeps_values.any() else "mean and"
        return Outcome(
            result, Fit(), (Finding(f"the others are noise with its {kept} covariance"),)
        )


class Shuffled(Null):
    keeps_distances = True
    #: A column or a vector, and the column that its shuffled values go in.
    column: Any = None
    into: str = ""
    subject: str | None = None

    def run(self, table: Table, seed: int) -> Outcome:
        table = table.in_memory()
        values = table.column(self.column, original=True)
        rows, donors = np.flatnonzero(values.is_not_null().to_numpy()), np.arange(len(values))
        if values.drop_nulls().n_unique() < 2:
            raise HdgramError(f"lineup() cannot shuffle {self.into!r}, which has only one value.")
        design = Design.of(table, values, rows, self.subject)
        if self.draw:
            donors[rows] = rows[next(design.exchange.shuffles(1, 1, [seed, self.draw]))[:, 0]]
        result = table.with_metadata(values.gather(pl.Series(donors)).alias(self.into))
        notes = (Finding(f"in the others, {self.into} is shuffled"), design.note)
        return Outcome(result.replaced(modelled=table.modelled), Fit(), notes)


def _is_one_hot(x: Any) -> bool:
    return bool(np.isin(np.nan_to_num(x), (0, 1)).all())
