"""Run steps in order, adding those that they need and reusing those that are done."""

from dataclasses import dataclass, replace
from typing import Any

from hdgram.data.keys import Habits
from hdgram.data.roles import Survey
from hdgram.data.table import Table
from hdgram.errors import HdgramError, counted, listing, warn
from hdgram.records.record import Record, fingerprint
from hdgram.steps.cache import cache
from hdgram.steps.impute import Impute
from hdgram.steps.onehot import OneHot
from hdgram.steps.screen import Screen, dominant_feature
from hdgram.steps.step import Context, Fit, Need, Outcome, Step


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

    survey: Survey
    seed: int
    context: Context
    input: Table
    #: In the cache: the input's features, or the previous key with the seed and the step.
    key: tuple[Any, ...]
    stages: tuple[Stage, ...] = ()

    @classmethod
    def start(cls, survey: Survey, seed: int, context: Context) -> "Run":
        key = context.roles.features
        outcome = cache.get(survey, key)
        if outcome is None:
            outcome = Outcome(survey.table(context.roles.features), Fit())
            cache.put(survey, key, outcome)
        return cls(survey, seed, context, outcome.table, key)

    @property
    def table(self) -> Table:
        return self.stages[-1].outcome.table if self.stages else self.input

    def then(self, step: Step, *, implied: bool = False) -> "Run":
        if not step.takes_ragged():
            self.require_shared_columns(f"{step.verb}()")
        step.admit(self.table)
        run = self.meeting(step.need())
        step = step.resolved(run.table, run.context)
        key = (run.key, run.seed, fingerprint(step))
        outcome = cache.get(self.survey, key)
        if outcome is None:
            outcome = _compute(step, run.table, run.seed)
            cache.put(self.survey, key, outcome)
        stage = Stage(step, run.table, outcome, implied)
        return replace(run, key=key, stages=(*run.stages, stage))

    def undone(self) -> "Run":
        """This run without its last step."""
        return replace(self, key=self.key[0], stages=self.stages[:-1])

    def meeting(self, need: Need) -> "Run":
        """This run, with whatever steps it takes to meet `need`."""
        run = self
        if need >= Need.FEATURES:
            run = run.with_features()
            if not run.table.features.names:
                raise self._no_features()
            if run.table.gaps is None:
                run = run.then(Screen(), implied=True)
        if need >= Need.COMPLETE_ROWS and run.table.gaps:
            run = run.then(Impute(), implied=True)
        return run

    def with_features(self) -> "Run":
        """Categories stand in if no other feature does, and join in if `features=` names them."""
        table, roles = self.table, self.context.roles
        is_encoded = any(
            stage.step.verb in ("onehot", "vectorize", "transform") for stage in self.stages
        )
        if (
            is_encoded
            or (table.features.names and not roles.encode)
            or not set(roles.spare) & set(table.metadata)
        ):
            return self
        return self.then(OneHot(), implied=True)

    def remembering(self, record: Record) -> "Run":
        """This run, with the record's `by` and `on` as the defaults from here on."""
        habits, given = self.context.habits, vars(record)
        by, on = given.get("by"), given.get("on")
        habits = Habits(habits.by + ((by,) if by else ()), habits.on + ((on,) if on else ()))
        return replace(self, context=replace(self.context, habits=habits))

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

    def notes(self, *, features: bool = True) -> list[str]:
        """What was done, phrase by phrase."""
        roles, notes = self.context.roles, list(self.survey.data.notes)
        if features and roles.features:
            named = listing(roles.features, quote=False)
            few = len(named) < 70 and len(roles.features) < 7 and not self.survey.data.bare
            notes.append(counted(len(roles.features), "feature") + (f": {named}" if few else ""))
        if features and roles.keys:
            notes.append(f"left out as keys: {listing(roles.keys, 4, quote=False)}")
        if features and roles.nearly_numeric:
            names = (name for name, _ in roles.nearly_numeric)
            notes.append(f"left out for stray text: {listing(names, 4, quote=False)}")
        return notes + [note for stage in self.stages for note in stage.notes()]

    def _no_features(self) -> HdgramError:
        taken = [*self.context.roles.keys, *sorted(self.context.claimed & set(self.table.metadata))]
        why = f" {listing(taken)} serve as keys or labels." if taken else ""
        return HdgramError(
            f"The table has no features: no column is numeric, boolean or categorical.{why} "
            "Name them with features=, or use vectorize() for text."
        )


def _compute(step: Step, table: Table, seed: int) -> Outcome:
    dominance = dominant_feature(table) if step.weighs_features() else ""
    if dominance:
        warn(f"{dominance}, so {step.verb}() will show little else. Add normalize() before it.")
    outcome = step.run(table, seed)
    return replace(outcome, notes=(*outcome.notes, dominance)) if dominance else outcome
