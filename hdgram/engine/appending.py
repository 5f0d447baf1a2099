"""New rows, placed by what a run has learned and added to its table."""

from typing import Any

import numpy as np
import polars as pl

from hdgram.data.backends.local import Memory
from hdgram.data.categories import levels
from hdgram.data.features import InMemoryFeatures
from hdgram.data.names import HIDDEN, ROW
from hdgram.data.snapshot import snapshot
from hdgram.data.source import Source
from hdgram.data.table import Table
from hdgram.engine.chain import Chain
from hdgram.engine.fitted import Transform
from hdgram.engine.results import first_run
from hdgram.engine.runner import Run
from hdgram.engine.step import Fit, Learned, Outcome, Step
from hdgram.errors import Caveat, HdgramError, counted
from hdgram.methods.arrays import Array, stacked
from hdgram.records.record import Record


def appended_rows(old: pl.DataFrame | Array | None, rows: Any) -> pl.DataFrame | Array:
    """The rows that have been appended so far, and then these."""
    new = np.array(rows, ndmin=2) if isinstance(rows, np.ndarray) else snapshot(rows).as_frame()
    if old is None:
        return new
    if (
        isinstance(old, np.ndarray)
        and isinstance(new, np.ndarray)
        and old.shape[1:] == new.shape[1:]
    ):
        return np.vstack([old, new])
    if (
        isinstance(old, pl.DataFrame)
        and isinstance(new, pl.DataFrame)
        and set(old.columns) == set(new.columns)
    ):
        return pl.concat([old, new[old.columns]], how="vertical_relaxed")
    raise HdgramError("append() needs the same columns each time.")


class Appending(Record):
    """Acts after every step, also those that drawing adds, so that no fitted row moves."""

    verb = "append"
    source: Source | None = None

    def after(self, run: Run) -> Run:
        assert self.source is not None
        if run.table.input_rows is None:
            raise HdgramError("append() adds input rows, and a step in this chain makes new ones.")
        names, learned = run.input.features.names, Learned(tuple(s.outcome.fit for s in run.stages))
        source = self.source.with_fitted_features(
            names, len(run.profile.data.matrix_names or names), ragged=False
        )
        placed = first_run(Chain(source, run.seed, (Transform().replaced(learned=learned),))).table
        return run.then(_Stack().replaced(below=placed.in_memory()), implied=True)


class _Stack(Step):
    verb = "append"
    is_plumbing = True
    below: Table | None = None

    def run(self, table: Table, seed: int) -> Outcome:
        old, new = table.in_memory(), self.below
        assert new is not None and old.input_rows and new.input_rows
        first, total, slot = old.input_rows(), old.input_rows() + new.input_rows(), f"{HIDDEN}place"
        given = new.select([ROW, *(name for name in old.metadata if name in new.metadata)])
        frame = _stacked(old.select([ROW, *old.metadata]), given.with_columns(pl.col(ROW) + first))
        earliest, features = (
            InMemoryFeatures(
                a.names, stacked([a.read(old.frame), b.read(new.frame)], len(a.names)), slot
            )
            for a, b in ((old.history[0], new.history[0]), (old.features, new.features))
        )
        result = Table(
            Memory(frame.with_row_index(slot)), old.metadata, features, space=old.space,
            earlier=(earliest,), gaps=old.gaps, listed=old.listed, input_rows=lambda: total,
            origin=old.origin, modelled=old.modelled, seconds=old.seconds,
        )  # fmt: skip
        note = Caveat(f"{counted(new.height, 'new row')} placed by the fit to the earlier ones")
        return Outcome(result, Fit(), (note,))


def _stacked(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """A category that is new comes last, so that the others keep their colours."""
    for name in (name for name in new.columns if old[name].dtype in (pl.String, pl.Enum)):
        texts = new[name].cast(pl.String)
        known = pl.concat([levels(old[name]).cast(pl.String), texts.drop_nulls()])
        kind = pl.Enum(known.unique(maintain_order=True))
        old, new = (
            old.with_columns(old[name].cast(pl.String).cast(kind)),
            new.with_columns(texts.cast(kind)),
        )
    return pl.concat([old, new], how="diagonal_relaxed")
