"""Run steps in order, adding those that they need and reusing those that are done."""

import functools
from dataclasses import dataclass, replace
from typing import Any

from hdgram.data.evidence import evidence
from hdgram.data.features import Features
from hdgram.data.first_table import first_table
from hdgram.data.keys import KeyDefaults
from hdgram.data.profile import InputProfile
from hdgram.data.table import Table
from hdgram.engine.cache import cache
from hdgram.engine.imputing import RestoreGaps
from hdgram.engine.standardize import Standardize, Unscale, dominance, may_scale
from hdgram.engine.step import Context, Fit, Need, Outcome, Step
from hdgram.engine.validate import Densify, ValidateFeatures
from hdgram.errors import Caveat, HdgramError, listing
from hdgram.methods.method import Weighing
from hdgram.records.record import Record, fingerprint
from hdgram.records.registry import lookup


@dataclass(frozen=True)
class Stage:
    step: Step
    before: Table
    outcome: Outcome
    #: Whether the runner added the step, and not the user.
    implied: bool

    def notes(self) -> list[str]:
        notes = (note() if callable(note) else note for note in self.outcome.notes)
        return [note for note in notes if note]


@dataclass(frozen=True)
class Run:
    """The steps done so far for one panel."""

    profile: InputProfile
    seed: int
    context: Context
    input: Table
    #: In the cache: the input's features, or the previous key with the seed and the step.
    key: tuple[Any, ...]
    stages: tuple[Stage, ...] = ()

    @classmethod
    def start(cls, profile: InputProfile, seed: int, context: Context) -> Run:
        key = context.roles.features
        outcome = cache.get(profile, key)
        if outcome is None:
            outcome = Outcome(first_table(profile, context.roles), Fit())
            cache.put(profile, key, outcome)
        return cls(profile, seed, context, outcome.table, key)

    @property
    def table(self) -> Table:
        return self.stages[-1].outcome.table if self.stages else self.input

    def then(self, step: Step, *, implied: bool = False) -> Run:
        step = step.suited(self.table)
        if not step.takes_ragged:
            self.require_shared_columns(f"{step.verb}()")
        step.check_memory(self.table)
        run = self.ready_for(step)
        done = run._after(
            step.resolved(run.table, replace(run.context, normalized=run.normalized())), implied
        )
        if self.table.unscaled or done.table.unscaled is None:
            return done
        return done._after(Unscale().replaced(scaling=run.stages[-1].outcome.fit), True)

    def ready_for(self, step: Step) -> Run:
        """This run, with its features as the step is to see them."""
        run = self.ensure(step.need)
        if run.table.features.sparse and not step.takes_sparse:
            run = run._after(Densify(), True)
        if step.counts_matches and run.table.unfilled:
            run = run._after(RestoreGaps(), True)
        return run.scaled() if step.weighing == Weighing.SCALABLE else run

    def _after(self, step: Step, implied: bool) -> Run:
        key = (self.key, self.seed, fingerprint(step))
        outcome = cache.get(self.profile, key)
        if outcome is None:
            outcome = _compute(step, self.table, self.seed)
            cache.put(self.profile, key, outcome)
        stage = Stage(step, self.table, outcome, implied)
        return replace(self, key=key, stages=(*self.stages, stage))

    def scaled(self) -> Run:
        """This run, with z-scores if a few features would outweigh the rest."""
        run = self._after(Standardize(), True) if may_scale(self.table) else self
        return run if run.table.unscaled else self

    def undone(self) -> Run:
        """This run without its last step, nor any scaling that was added for it."""
        run = replace(self, key=self.key[0], stages=self.stages[:-1])
        return run.undone() if run.stages and run.table.unscaled else run

    def ensure(self, need: Need) -> Run:
        """This run, with whatever steps it takes to meet `need`."""
        run = self
        if need >= Need.FEATURES:
            run = run.with_features()
            if not run.table.features.names:
                raise self._no_features()
            if run.table.gaps is None:
                run = run.then(ValidateFeatures(), implied=True)
        if need >= Need.COMPLETE_ROWS and run.table.gaps:
            run = run.then(lookup("impute")(), implied=True)
        return run

    def with_features(self) -> Run:
        """Categories stand in if no other feature does, and join in if `features=` names them."""
        table, roles = self.table, self.context.roles
        steps = [stage.step for stage in self.stages]
        if roles.refusal and all(step.reads_features is not False for step in steps):
            raise HdgramError(roles.refusal)
        if (
            any(step.encodes for step in steps)
            or (table.features.names and not roles.encode)
            or not set(roles.spare) & set(table.metadata)
        ):
            return self
        return self.then(lookup("onehot")(), implied=True)

    def remembering(self, record: Record) -> Run:
        """This run, with the record's `by` and `on` as the defaults from here on."""
        key_defaults = self.context.key_defaults
        by, on = record.key_columns("by"), record.key_columns("on")
        key_defaults = KeyDefaults(
            key_defaults.by + ((by,) if by else ()), key_defaults.on + ((on,) if on else ())
        )
        return replace(self, context=replace(self.context, key_defaults=key_defaults))

    def normalized(self) -> Features:
        """All the features, past any step that has dropped or mixed them."""
        history = self.table.history
        earlier = (stage.before.history[-1] for stage in self.stages if stage.step.condenses)
        return next((own for own in earlier if any(own is kept for kept in history)), history[-1])

    def extra(self, name: str) -> Any:
        """The latest by-product of this name, or None."""
        found = (stage.outcome.extras.get(name) for stage in reversed(self.stages))
        return next((value for value in found if value is not None), None)

    def require_shared_columns(self, who: str) -> None:
        members = self.table.members
        if members is not None:
            odd = set().union(*members.values()) - set.intersection(*map(set, members.values()))
            raise HdgramError(
                f"{who} would mix datasets that differ in their columns: they have "
                f"{listing(len(own) for own in members.values())} features, and not all have "
                f"{listing(sorted(odd), 3)}. First align() them or reduce(by='dataset'), or name "
                "the columns that they share in features=."
            )

    def _no_features(self) -> HdgramError:
        if not self.profile.rows():
            return HdgramError("The table has no rows.")
        taken = {*self.context.roles.left_out, *self.context.claimed.names}
        taken &= set(self.table.metadata)
        why = f" {listing(sorted(taken))} serve as keys or labels." if taken else ""
        return HdgramError(
            f"The table has no features: no column is numeric, boolean or categorical.{why} "
            "Name them with features=, or use vectorize() for text."
        )


def _compute(step: Step, table: Table, seed: int) -> Outcome:
    if not isinstance(outcome := step.run(table, seed), Outcome):
        raise HdgramError(f"The run() of {step.verb}() must return an Outcome.")
    result, notes = outcome.table, outcome.notes
    if step.weighing and table.space.distances and step.compares_by != "precomputed":
        notes = (*notes, Caveat("each row's distances were taken as its features"))
    elif step.weighing:
        notes = (*notes, functools.cache(functools.partial(dominance, table)))
    if result.space.distances and result.features is not table.features:
        result = result.replaced(space=replace(result.space, distances=step.keeps_distances))
    loses_gaps = (
        table.unfilled and result.unfilled and result.features.names != table.features.names
    )
    if step.mixes_rows or loses_gaps:
        result = result.replaced(unmixed=result.unmixed or evidence(table), unfilled=None)
    return replace(outcome, table=result, notes=notes)
