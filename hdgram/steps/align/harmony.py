"""What `align(method="harmony")` does with batches of rows that are not paired."""

from dataclasses import dataclass

import numpy as np

from hdgram.data.groups import Keys, Label
from hdgram.data.parts import by_group
from hdgram.data.space import Space
from hdgram.data.table import Table
from hdgram.engine.featurewise import among_blanks, fitted_rows, observed, observed_rows
from hdgram.engine.step import Fit, Outcome
from hdgram.errors import Caveat, HdgramError, listing
from hdgram.methods.align.harmony import Harmony, mixing
from hdgram.methods.arrays import dense
from hdgram.methods.neighbors.knn import Neighbors
from hdgram.methods.workers import Workers
from hdgram.steps.align.space import aligned_space


def harmonized(table: Table, by: Keys, seed: int) -> Outcome:
    if table.members is not None or not table.space.shared:
        raise HdgramError(
            "align(method='harmony') needs columns that mean the same in every batch."
        )
    rows, sampling = fitted_rows(table, seed)
    groups, (x, seen) = rows.groups(by), observed_rows(dense(rows.matrix()))
    if lost := int(groups.is_null().sum()):
        raise HdgramError(
            f"align() cannot place {lost:,} rows with no {listing(by)}. Drop them with filter()."
        )
    present, batches = np.unique(groups.codes[seen], return_inverse=True)
    if len(present) < 2:
        raise HdgramError(
            f"align() needs two or more groups, and all rows have {groups.name(present[0])}."
        )
    moved = (model := Harmony(seed)).fit_transform(x, batches)
    space = aligned_space(table.space, table.features.names)
    fit = _BatchFit(by, model, {groups.labels[g]: b for b, g in enumerate(present)}, space)

    def measures(k: int) -> dict[str, float]:
        with Workers() as workers:
            graphs = (
                Neighbors(v, "euclidean", workers, seed).graph(min(k, len(x) - 1), workers)
                for v in (x, moved)
            )
            before, after = (mixing(found, batches) for found, _ in graphs)
        return {"mixing_before": before, "mixing": after}

    result = (
        fit.apply(table)
        if sampling
        else rows.with_matrix(among_blanks(moved, seen), rows.features.names, space=space)
    )
    note = Caveat(f"differences by {' and '.join(by)} were removed (Harmony)")
    return Outcome(result, fit, (note, sampling), measures)


@dataclass(frozen=True)
class _BatchFit(Fit):
    by: Keys
    model: Harmony
    batches: dict[Label, int]
    space: Space
    no_inverse = "align(method='harmony') has no inverse."

    def apply(self, table: Table) -> Table:
        return by_group(table, self.by, "align").map(self._moved).joined()

    def _moved(self, table: Table) -> Table:
        groups, x = table.groups(self.by), np.array(dense(table.matrix()), float)
        seen = observed(x)
        for label, rows in zip(groups.labels, groups.rows(), strict=True):
            x[rows[seen[rows]]] = self.model.transform(x[rows[seen[rows]]], self.batches.get(label))
        return table.with_matrix(x, table.features.names, space=self.space)
