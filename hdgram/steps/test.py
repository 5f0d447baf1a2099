"""`test`: whether groups differ, in the distances that the map was made from."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import polars as pl

from hdgram.data.categories import codes, is_label
from hdgram.data.groups import Groups
from hdgram.data.names import ROW
from hdgram.data.table import Table
from hdgram.engine.chain import Audit
from hdgram.engine.design import Design, likely_subject
from hdgram.engine.featurewise import observed_rows
from hdgram.engine.provenance import made_from_features
from hdgram.engine.runner import Run
from hdgram.engine.step import Fit, Outcome
from hdgram.errors import Finding, HdgramError, counted
from hdgram.methods.bases import TAKE_GAPS
from hdgram.methods.stats.permanova import Permanova, geometry_of, permanova, require_room
from hdgram.methods.stats.permutation import LEVEL, PERMUTATIONS
from hdgram.records.columns import Column, ColumnOrVector
from hdgram.records.kinds import Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.records.wording import value_words
from hdgram.steps.reduce import Reduce


@register
class GroupTest(Audit):
    verb = "test"
    procedure = "the groups of {by} were compared by permutational analysis of variance"
    is_supervised = reads_features = True
    takes_ragged = False
    by: Any = option(ColumnOrVector(key=True), compares=True)
    subject: str | None = option(Column(key=True), default=None)
    permutations: int = option(Whole(19, 1_000_000), default=PERMUTATIONS)

    #: From the chain: the table whose distances are tested, and how they are measured.
    given: Table | None = None
    metric: Any = "euclidean"
    #: Phrases on what was done to that table for the test alone, or has been done to it since.
    preparation: tuple[str, ...] = ()
    is_aligned_since: bool = False

    def key_columns(self, name: str) -> tuple[Any, ...]:
        return ()

    def following(self, run: Run) -> Self:
        self._require_independence(run)
        place = _last_reduction(run)
        if place is None:  # the distances that a drawing would reduce
            reduce = Reduce().suited(run.table)
            ready = run.ready_for(reduce)
            added = ready.stages[len(run.stages) :]
            notes = tuple(note for stage in added for note in stage.notes())
            return self.replaced(given=ready.table, metric=reduce.reducer.metric, preparation=notes)
        stage, later = run.stages[place], run.stages[place + 1 :]
        assert isinstance(stage.step, Reduce)
        return self.replaced(
            given=stage.outcome.extras["compared"],
            metric=stage.step.reducer.metric,
            is_aligned_since=any(each.step.adjusts for each in later),
        )

    def _require_independence(self, run: Run) -> None:
        if how := made_from_features(run, self.by):
            raise HdgramError(
                f"test() cannot judge {self.by!r}, which {how}: such groups differ even in pure "
                "noise. Test labels that were known beforehand. For clusters, use lineup(), or "
                "the stability in quality()."
            )

    def check_memory(self, table: Table) -> None:
        require_room(table.height, self.metric)

    def run(self, table: Table, seed: int) -> Outcome:
        given = self._checked(self.given).in_memory()
        x, seen = observed_rows(given.matrix())
        numbers = given.select([ROW])[ROW].filter(seen)
        values = self._labels(table)
        places = codes(table.select([ROW])[ROW], numbers)
        rows = np.flatnonzero((places >= 0) & values.is_not_null().to_numpy())
        groups = Groups.of([values.gather(rows)], len(rows))
        if not 1 < len(groups) < len(rows):
            raise HdgramError(
                f"test() needs two groups or more, and more rows than groups. {values.name!r} puts "
                f"{counted(len(rows), 'row')} in {counted(len(groups), 'group')}."
            )
        design = Design.of(table, values, rows, self.subject)
        geometry, labels = geometry_of(x, places[rows], self.metric), groups.codes.astype(int)
        found, is_powerless = permanova(geometry, labels, design.exchange, self.permutations, seed)
        who = f"the {values.name} groups" if values.name else "the groups"
        notes = [
            Finding(phrase, brief=phrase.replace("PERMANOVA ", ""))
            for phrase in _verdict(who, found, is_powerless, design)
        ]
        if not design.note and (key := likely_subject(table, values, rows)):
            notes.append(Finding(f"the test takes rows of one {key} as independent"))
        notes += [Finding("tested before alignment")] * self.is_aligned_since
        unlabelled = int((places >= 0).sum()) - len(rows)
        left = (
            f"{counted(unlabelled, 'row')} in no group left out of the test" if unlabelled else ""
        )
        details = (*self.preparation, *self._account(found))
        measures = found._asdict()
        return Outcome(
            table,
            Fit(),
            (*notes, Finding(design.note), Finding(left)),
            lambda k: measures,
            {},
            details,
        )

    def _checked(self, given: Table | None) -> Table:
        assert given is not None
        if given.members is not None:
            raise HdgramError("test() needs datasets with the same columns. First align() them.")
        if given.space.supervised:
            raise HdgramError(
                "test() cannot use distances from a view that was shown labels, since that parts "
                "even random groups. Put test() straight after the first reduce()."
            )
        if given.gaps and self.metric not in TAKE_GAPS:
            raise HdgramError("test() needs complete rows. Add impute() before reduce().")
        return given

    def _labels(self, table: Table) -> pl.Series:
        values = table.column(self.by, original=True)
        if not is_label(values) and 2 * values.n_unique() > values.count():
            raise HdgramError(
                f"test() compares groups, and {values.name!r} is continuous. Fit it to the map "
                f"with axes({values.name!r}), or cut it into groups with with_columns()."
            )
        return values

    def _account(self, found: Permanova) -> tuple[str, ...]:
        metric = "the given" if self.metric == "precomputed" else value_words("metric", self.metric)
        return (
            f"PERMANOVA of {metric} distances with {self.permutations:,} permutations: "
            f"pseudo-F = {found.pseudo_f:.3g}, p = {found.p_value:.2g}",
            f"distances to the groups' centroids: F = {found.dispersion_f:.3g}, "
            f"p = {found.dispersion_p_value:.2g}, or {found.adjusted_dispersion_p_value:.2g} "
            "allowing for the groups' sizes",
        )


def _last_reduction(run: Run) -> int | None:
    """The place of the last `reduce`, unless a later step has made other rows of its rows."""
    stages = reversed(list(enumerate(run.stages)))
    reductions = (place for place, stage in stages if isinstance(stage.step, Reduce))
    place = next(reductions, None)
    return place if place is None or run.stages[place].before.origin is run.table.origin else None


def _verdict(who: str, found: Permanova, is_powerless: bool, design: Design) -> Sequence[str]:
    figures = f"(PERMANOVA R² = {found.r2:.2f}, p = {found.p_value:.2g})"
    figures = figures.replace("R² = 0.00", "R² < 0.01")
    spread = f"in spread (p = {found.adjusted_dispersion_p_value:.2g})"
    is_uneven = found.adjusted_dispersion_p_value <= LEVEL
    if found.p_value > LEVEL and is_powerless:
        return [f"too few {'replicates' if design.note else 'rows'} to compare {who}"]
    if found.p_value > LEVEL:
        return [f"no sign that {who} lie apart {figures}", *[f"they differ {spread}"] * is_uneven]
    return [
        f"{who} differ {figures}",
        *[f"they differ {spread}, which may be the cause"] * is_uneven,
        *[f"each group is one {design.confounded}"] * bool(design.confounded),
    ]
