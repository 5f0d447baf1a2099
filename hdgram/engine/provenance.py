"""Whether a column was made from the features, so that a test of it against them is circular."""

from collections.abc import Iterator, Sequence
from typing import Any

from hdgram.engine.runner import Run, Stage
from hdgram.records.expressions import NamedExpressions, as_expression


def made_from_features(run: Run, column: Any) -> str:
    """How the column comes from the features that the run is left with, if it does."""
    if not isinstance(column, str):
        return ""
    used = _inputs(run, run.stages)
    if column in used:
        return "is one of the features"
    verbs = (verb for verb, names in _sources(run, run.stages, column) if names & used)
    return next((f"comes from {verb}() of the same features" for verb in verbs), "")


def _sources(run: Run, stages: Sequence[Stage], column: str) -> Iterator[tuple[str, set[str]]]:
    """The steps that the column comes from, each with the columns that it read."""
    for place, stage in reversed(list(enumerate(stages))):
        step, earlier = stage.step, stages[:place]
        kinds = ((name, own.kind) for name, own in step.options.items())
        formulas = [vars(step)[name] for name, kind in kinds if isinstance(kind, NamedExpressions)]
        for formula in (own[column] for own in formulas if column in own):
            names = as_expression(formula).meta.root_names()
            yield step.verb, set(names)
            yield from (source for name in names for source in _sources(run, earlier, name))
            return
        is_new = stage.outcome.table.has(column) and not stage.before.has(column)
        if step.need and (is_new or vars(step).get("into") == column):
            yield step.verb, _inputs(run, earlier)
            return


def _inputs(run: Run, stages: Sequence[Stage]) -> set[str]:
    """The columns that these stages' last features are made of, before any step mixed them."""
    names = set(run.input.features.names)
    for table in (stage.outcome.table for stage in stages):
        if table.space.embedded and names:
            return {*names, *table.space.encoded}
        names = {*table.features.names, *table.space.encoded}
    return names
