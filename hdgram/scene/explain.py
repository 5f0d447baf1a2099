"""A chain's plan, in words."""

import textwrap

import polars as pl

from hdgram.data.names import HIDDEN
from hdgram.data.roles import IS_KEY, IS_LABEL, IS_SHOWN
from hdgram.engine.account import unused_text
from hdgram.engine.chain import Chain, Variant
from hdgram.engine.runner import Run
from hdgram.engine.step import Step
from hdgram.errors import HdgramError, counted, listing
from hdgram.scene.account import Account
from hdgram.scene.marks.mark import Mark
from hdgram.scene.views.view import View


def explain(chain: Chain) -> str:
    sections = []
    for account in Account.of_each(chain, chain.claims()):
        variant, drawn = account.variant, account.drawn
        heading = ", ".join(f"{name}={value!r}" for name, value in variant.choices.items())
        lines = [
            *([f"Panel {heading}"] if heading else []),
            *_steps(variant, drawn, len(account.written.stages)),
            *(f"  {note}" for note in _drawing_notes(account)),
        ]
        sections.append(
            "\n".join([*lines, "Polars plan:", textwrap.indent(_polars_plan(drawn), "  ")])
        )
    return "\n\n".join(sections)


def _steps(variant: Variant, run: Run, written: int) -> list[str]:
    roles, table = run.context.roles, run.input
    size = "a lazy table" if not table.rows.in_memory else counted(table.height, "row")
    lines = [f"Input: {size}, {counted(len(roles.features), 'feature')}"]
    named = {"features": roles.features, "metadata": table.metadata}
    lines += [
        f"  {role}: {listing(names, 12, quote=False)}" for role, names in named.items() if names
    ]
    lines += [f"  left out {name}: {reason}" for name, reason in _left_out(run).items()]
    lines += [f"  {note}" for note in run.profile.data.notes]
    for place, stage in enumerate(run.stages):
        notes = [*stage.notes(), *stage.outcome.details]
        if not stage.step.is_plumbing:
            added = (
                (" (added to draw)" if place >= written else " (added)") if stage.implied else ""
            )
            lines.append(f"Step {stage.step!r}{added}")
        lines += [f"  {note}" for note in notes]
    drawing = [repr(record) for record in variant.records if not isinstance(record, Step)]
    return [*lines, f"Draw: {', '.join(drawing) or 'points()'}"]


def _drawing_notes(account: Account) -> list[str]:
    if not any(isinstance(record, Mark | View) for record in account.variant.records):
        return []
    try:
        return account.drawing_notes()
    except HdgramError as error:  # the steps above may be what the user needs to see the cause
        return [f"cannot be drawn: {error}"]


def _left_out(run: Run) -> dict[str, str]:
    """Each of the input's columns that is no feature, with the reason."""
    roles, claims, profile = run.context.roles, run.context.claimed, run.profile
    used = {*roles.features}.union(*(stage.outcome.table.space.encoded for stage in run.stages))
    reasons = dict.fromkeys(unused_text(run), "it holds text")
    reasons |= dict.fromkeys(profile.data.labels, IS_LABEL)
    reasons |= dict.fromkeys(claims.shown, IS_SHOWN)
    reasons |= dict.fromkeys(claims.keys, IS_KEY)
    reasons |= {name: f"it is text because of {cells}" for name, cells in roles.nearly_numeric}
    reasons |= {**roles.left_out, **dict.fromkeys(roles.excluded, "named in exclude=")}
    # Thousands of genes that `features=` passed over need no line each.
    names = (
        run.input.metadata if roles.rule == "named" else [*profile.schema, *profile.data.omitted]
    )
    return {
        name: reasons.get(name)
        or ("not in features=" if roles.rule == "named" else _kind(profile.schema[name]))
        for name in names
        if name not in used
    }


def _kind(dtype: pl.DataType) -> str:
    return "it holds dates or times" if dtype.is_temporal() else f"it holds {dtype} values"


def _polars_plan(run: Run) -> str:
    """The plan as far as it stays lazy. In memory, that is as far as the first fitted step."""
    tables = [run.input, *(stage.outcome.table for stage in run.stages)]
    if not run.input.rows.in_memory:
        last = [table for table in tables if not table.rows.in_memory][-1]
    else:
        last = [table for table in tables if table.features is run.input.features][-1]
    return last.rows.plan.explain().replace(HIDDEN, "_")
